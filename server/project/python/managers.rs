//! Where uv, Poetry, PDM, Hatch, Pipenv, conda and tox keep a project's environments.
//!
//! The places are worked out as each tool does it. Asking the tool would cost up to a second, and
//! Poetry would load the plugins of a project that may not be trusted.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use base64::Engine;
use sha2::{Digest, Sha256};

use crate::project::automation::read_yaml;
use crate::project::files::{read_data, skim};
use crate::shadow::View;
use crate::sort::Sort;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Manager {
    Uv,
    Poetry,
    Pdm,
    Hatch,
    Pipenv,
    Conda,
    Tox,
    Pip,
}

const CONDA_FILES: [&str; 2] = ["environment.yml", "environment.yaml"];

impl Manager {
    /// Those that the files in `folder` name, the likeliest first.
    pub fn all_of(view: &View, folder: &Path) -> Vec<Self> {
        let has =
            |names: &[&str]| names.iter().any(|it| view.root().join(folder).join(it).exists());
        let tools = &read_data(view, &folder.join("pyproject.toml"))["tool"];
        let signs = [
            (Self::Uv, has(&["uv.lock"])),
            (Self::Poetry, has(&["poetry.lock"]) || tools["poetry"].is_object()),
            (Self::Pdm, has(&["pdm.lock", ".pdm-python"])),
            (Self::Pipenv, has(&["Pipfile"])),
            (Self::Hatch, has(&["hatch.toml"]) || tools["hatch"]["envs"].is_object()),
            (Self::Conda, has(&CONDA_FILES)),
            (Self::Uv, tools["uv"].is_object()),
            (Self::Tox, has(&["tox.ini", "tox.toml", ".tox", ".nox"])),
        ];
        signs.into_iter().filter(|it| it.1).map(|it| it.0).collect()
    }

    pub fn name(self) -> &'static str {
        self.install_command().split(' ').next().unwrap_or_default()
    }

    /// What installs the dependencies that the project declares.
    pub fn install_command(self) -> &'static str {
        match self {
            Self::Uv => "uv sync",
            Self::Poetry => "poetry install",
            Self::Pdm => "pdm install",
            Self::Hatch => "hatch env create",
            Self::Pipenv => "pipenv install --dev",
            Self::Conda => "conda env update",
            Self::Tox => "tox --notest",
            Self::Pip => "pip install",
        }
    }

    /// The environments that it has made for the project in `folder`, the likeliest first.
    pub fn prefixes(self, view: &View, folder: &Path) -> Vec<PathBuf> {
        let project = view.root().join(folder);
        let project = project.components().as_path();
        let mut prefixes = match self {
            Self::Uv => {
                Vec::from_iter(env::var_os("UV_PROJECT_ENVIRONMENT").map(|it| project.join(it)))
            }
            Self::Poetry => poetry(view, folder, project),
            Self::Pdm => {
                let interpreter = project.join(skim(view, &folder.join(".pdm-python")).trim());
                // The project wrote this path, so it counts only if it leads to an environment.
                Vec::from_iter(interpreter.ancestors().nth(2).map(Path::to_owned))
            }
            Self::Hatch => {
                let data = user_folder("HATCH_DATA_DIR", "XDG_DATA_HOME", ".local/share", "hatch");
                let projects = children(&data.join("env/virtual"));
                projects.iter().flat_map(|it| children(&it.join(path_hash(project)))).collect()
            }
            Self::Pipenv => {
                let home =
                    user_folder("WORKON_HOME", "XDG_DATA_HOME", ".local/share", "virtualenvs");
                let is_own = |prefix: &PathBuf| {
                    fs::read_to_string(prefix.join(".project"))
                        .is_ok_and(|it| Path::new(it.trim()) == project)
                };
                children(&home).into_iter().filter(is_own).collect()
            }
            Self::Conda => conda(view, folder),
            Self::Tox => {
                [".tox", ".nox"].iter().flat_map(|it| children(&project.join(it))).collect()
            }
            Self::Pip => Vec::new(),
        };
        // These two only build the package.
        let is_for_builds =
            |it: &PathBuf| it.ends_with(".pkg") || it.to_string_lossy().ends_with("-build");
        prefixes.retain(|it| is_environment(it) && !is_for_builds(it));
        prefixes
    }
}

pub fn is_environment(prefix: &Path) -> bool {
    prefix.join("pyvenv.cfg").is_file() || prefix.join("conda-meta").is_dir()
}

/// Each is named `NAME-HASH-pyVERSION`, and `envs.toml` has the version of `poetry env use`.
fn poetry(view: &View, folder: &Path, project: &Path) -> Vec<PathBuf> {
    let own = user_folder("POETRY_CONFIG_DIR", "XDG_CONFIG_HOME", ".config", "pypoetry");
    let settings =
        [folder.join("poetry.toml"), own.join("config.toml")].map(|it| read_data(view, &it));
    let setting = |variable: &str, pointer: &str| {
        let in_files =
            || settings.iter().find_map(|it| it.pointer(pointer)?.as_str().map(str::to_owned));
        env::var(variable).ok().or_else(in_files)
    };
    let cache = setting("POETRY_CACHE_DIR", "/cache-dir").map_or_else(
        || user_folder("POETRY_CACHE_DIR", "XDG_CACHE_HOME", ".cache", "pypoetry"),
        PathBuf::from,
    );
    let home = setting("POETRY_VIRTUALENVS_PATH", "/virtualenvs/path").map_or_else(
        || cache.join("virtualenvs"),
        |path| path.replace("{cache-dir}", &cache.to_string_lossy()).into(),
    );
    let home = home.strip_prefix("~").map_or(home.clone(), |it| home_folder().join(it));
    let (chosen, marker) =
        (read_data(view, &home.join("envs.toml")), format!("-{}-py", path_hash(project)));
    let mut prefixes = children(&home);
    prefixes.retain(|it| it.to_string_lossy().contains(&marker));
    prefixes.stable_sort_by_key(|prefix| {
        let name = prefix.file_name().unwrap_or_default().to_string_lossy();
        name.rsplit_once("-py").is_none_or(|(base, version)| chosen[base]["minor"] != version)
    });
    prefixes
}

/// The environment that `environment.yml` names. conda lists all that it has made in one file.
fn conda(view: &View, folder: &Path) -> Vec<PathBuf> {
    let files = CONDA_FILES.map(|name| read_yaml(view, &folder.join(name)));
    let Some(name) =
        files.iter().find_map(|it| it["name"].as_str()).filter(|it| !it.contains(['/', '\\']))
    else {
        return Vec::new();
    };
    let listed =
        fs::read_to_string(home_folder().join(".conda/environments.txt")).unwrap_or_default();
    let roots = ["MAMBA_ROOT_PREFIX", "CONDA_ROOT"].iter().filter_map(env::var_os);
    let prefixes = roots.map(|root| Path::new(&root).join("envs").join(name));
    prefixes.chain(listed.lines().map(PathBuf::from)).filter(|it| it.ends_with(name)).collect()
}

/// Poetry and Hatch both tell projects apart by this.
fn path_hash(project: &Path) -> String {
    let digest = Sha256::digest(project.as_os_str().as_encoded_bytes());
    base64::engine::general_purpose::URL_SAFE.encode(digest)[..8].to_owned()
}

/// A tool's own folder: from its variable, or else under an XDG folder or that one's default.
fn user_folder(own_variable: &str, xdg_variable: &str, default: &str, name: &str) -> PathBuf {
    let base = || env::var_os(xdg_variable).map_or(home_folder().join(default), PathBuf::from);
    let usual = || {
        let on_macos =
            if default == ".cache" { "Library/Caches" } else { "Library/Application Support" };
        let on_macos = Some(home_folder().join(on_macos).join(name)).filter(|it| it.is_dir());
        on_macos.unwrap_or_else(|| base().join(name))
    };
    env::var_os(own_variable).map_or_else(usual, PathBuf::from)
}

fn home_folder() -> PathBuf {
    etcetera::home_dir().unwrap_or_default()
}

pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    paths
}

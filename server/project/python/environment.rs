//! The environment in which a Python project's contributors run its tools.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::managers::{Manager, children, is_environment};
use crate::platform;
use crate::project::commands::{command, command_line};
use crate::project::files::{entries, exists, nearest_with, read_data, skim, strings};
use crate::shadow::{Command, Shadow, View, search_path, site_packages};
use crate::sort::Sort;
use crate::text::is_word;

pub const PROJECT_FILES: &[&str] = &["pyproject.toml", "setup.py", "setup.cfg", "Pipfile"];

const REQUIREMENT_FILES: &[&str] =
    &["requirements.txt", "requirements-dev.txt", "requirements-test.txt"];

/// The optional groups that checks and tests need.
const GROUPS: &[&str] = &["dev", "test", "tests"];

pub struct Environment {
    /// The project's folder, from the root.
    pub folder: PathBuf,
    /// The one that runs the tests comes first. One that the user has activated is on PATH already.
    prefixes: Vec<PathBuf>,
    manager: Manager,
    /// Where the manager is run.
    manager_folder: PathBuf,
    root: PathBuf,
}

impl Environment {
    pub fn find(view: &View, path: &Path) -> Self {
        let own_prefix = |folder: &Path| {
            let names = [".venv", "venv", "env", ".env", ".conda", ".pixi/envs/default"];
            names
                .map(|it| view.root().join(folder).join(it))
                .into_iter()
                .find(|it| is_environment(it))
        };
        // An application may have no file of a project, but only an environment of its own.
        let packaged = nearest_with(view, path, PROJECT_FILES).unwrap_or_default();
        let folder = path.ancestors().find(|it| *it == packaged || own_prefix(it).is_some());
        let folder = folder.unwrap_or(&packaged);
        let (mut prefixes, mut managed) = (Vec::new(), None);
        for folder in folder.ancestors() {
            let managers = Manager::all_of(view, folder);
            prefixes.extend(own_prefix(folder));
            // Hatch needs no settings, so it may have an environment for any project.
            for manager in managers.iter().copied().chain([Manager::Hatch]) {
                let found = manager.prefixes(view, folder);
                let is_in_use = match prefixes.is_empty() {
                    true => !found.is_empty(),
                    false => manager != Manager::Tox && managers.contains(&manager),
                };
                managed = managed.or(is_in_use.then_some((manager, folder)));
                prefixes.extend(found);
            }
            if !prefixes.is_empty() {
                break;
            }
        }
        let named =
            || folder.ancestors().find_map(|it| Some((*Manager::all_of(view, it).first()?, it)));
        let named = || named().filter(|it| prefixes.is_empty() || it.0 != Manager::Tox);
        let (manager, manager_folder) = managed.or_else(named).unwrap_or((Manager::Pip, folder));
        // Hatch and tox keep one environment for each job.
        prefixes.stable_sort_by_key(|it| {
            which::which_in("pytest", Some(programs_of(it)), "/").is_err()
        });
        let (folder, manager_folder) = (folder.to_owned(), manager_folder.to_owned());
        Self { folder, prefixes, manager, manager_folder, root: view.root().to_owned() }
    }

    /// Such as "poetry, in /home/me/.cache/pypoetry/virtualenvs/shop-a1b2c3d4-py3.12".
    pub fn describe(&self) -> String {
        match self.prefixes.first() {
            Some(prefix) => format!("{}, in {}", self.manager.name(), prefix.display()),
            None => {
                "no virtual environment was found, so Rein uses the programs on PATH".to_owned()
            }
        }
    }

    /// What activating it would set.
    pub fn variables(&self) -> Vec<(OsString, OsString)> {
        let Some(prefix) = self.prefixes.first() else { return Vec::new() };
        let name = if prefix.join("pyvenv.cfg").is_file() { "VIRTUAL_ENV" } else { "CONDA_PREFIX" };
        let mut variables = vec![(name.into(), prefix.into()), ("PATH".into(), self.search_path())];
        let sources = self.sources_of_installed_copies(prefix);
        if !sources.is_empty() {
            let outer = env::var_os("PYTHONPATH");
            let folders = sources.into_iter().chain(outer.iter().flat_map(env::split_paths));
            variables.extend(env::join_paths(folders).ok().map(|it| ("PYTHONPATH".into(), it)));
        }
        variables
    }

    /// The plain variables that tox's `setenv` and Hatch's `env-vars` give the tests.
    pub fn test_variables(&self, view: &View) -> Vec<(OsString, OsString)> {
        let tox = skim(view, &self.folder.join("tox.ini")).replace("\r\n", "\n");
        let section =
            tox.split("\n[").find_map(|it| it.trim_start_matches('[').strip_prefix("testenv]"));
        let block = section.and_then(|it| {
            ["\nsetenv", "\nset_env"].iter().find_map(|key| it.split_once(key)?.1.split_once('='))
        });
        let lines = block
            .map_or("", |it| it.1)
            .lines()
            .take_while(|it| it.is_empty() || it.starts_with([' ', '\t']));
        let [settings, hatch] =
            ["pyproject.toml", "hatch.toml"].map(|it| read_data(view, &self.folder.join(it)));
        let tables = [&settings["tool"]["hatch"], &hatch].into_iter().flat_map(|it| {
            ["default", "test", "hatch-test"].map(|name| &it["envs"][name]["env-vars"])
        });
        let in_hatch =
            tables.flat_map(entries).filter_map(|(name, value)| Some((&**name, value.as_str()?)));
        let variables = lines
            .filter_map(|it| it.split_once('='))
            .chain(in_hatch)
            .map(|(name, value)| (name.trim(), value.trim()));
        // Paths and the runner's own options are Rein's to set.
        let is_plain = |(name, value): &(&str, &str)| {
            name.chars().all(is_word)
                && !value.contains('{')
                && !["PATH", "COVERAGE", "PYTEST"].iter().any(|it| name.contains(it))
        };
        variables.filter(is_plain).map(|(name, value)| (name.into(), value.into())).collect()
    }

    /// The folders of its own programs.
    pub fn programs(&self) -> impl Iterator<Item = PathBuf> {
        self.prefixes.iter().map(|prefix| programs_of(prefix))
    }

    pub fn search_path(&self) -> OsString {
        let outer = search_path(&self.root.join(&self.folder));
        env::join_paths(self.programs().chain(env::split_paths(&outer))).unwrap_or(outer)
    }

    pub fn locate(&self, name: &str) -> Option<PathBuf> {
        which::which_in(name, Some(self.search_path()), Path::new("/")).ok()
    }

    /// How the user gets `package` into it.
    pub fn remedy(&self, package: &str) -> String {
        let words: Vec<_> = self.manager.install_command().split(' ').map(str::to_owned).collect();
        match self.manager {
            Manager::Pip => format!("run `pip install {package}` in the project's environment"),
            _ => format!("run `{}`", command_line(&self.manager_folder, &words)),
        }
    }

    /// The command that installs the declared dependencies into the shadow's view of it. Only an
    /// environment inside the project has such a view.
    pub fn fetch(&self, shadow: &Shadow, view: &View) -> Option<Command> {
        self.prefixes.first().filter(|prefix| prefix.starts_with(&self.root))?;
        let python = platform::PYTHON_NAMES.iter().find_map(|name| self.locate(name))?;
        let files = REQUIREMENT_FILES.iter().filter(|name| exists(view, &self.folder.join(name)));
        let mut wanted: Vec<String> = files.map(|name| format!("--requirement={name}")).collect();
        wanted.extend(self.declared_dependencies(view));
        wanted.first()?;
        let installer: Vec<OsString> = match python.with_file_name("pip").exists() {
            true => vec![python.into(), "-I".into(), "-m".into()],
            false => vec![self.locate("uv")?.into()],
        };
        let mut command = command(shadow, &self.folder, installer);
        command.argv.extend(["pip", "install", "--quiet"].map(OsString::from));
        command.argv.extend(wanted.into_iter().map(OsString::from));
        command.env = self.variables();
        Some(command)
    }

    pub fn declared_dependencies(&self, view: &View) -> Vec<String> {
        let settings = read_data(view, &self.folder.join("pyproject.toml"));
        let project = &settings["project"];
        let groups = [&project["optional-dependencies"], &settings["dependency-groups"]];
        let groups = groups.into_iter().flat_map(|table| GROUPS.iter().map(|group| &table[group]));
        let names = groups.chain([&project["dependencies"]]).flat_map(strings);
        names.filter(|it| !it.starts_with('-')).map(str::to_owned).collect()
    }

    /// Whether the project's settings for a type checker have one of these keys.
    pub fn sets_any(&self, view: &View, program: &str, keys: &[&str]) -> bool {
        let text = |name: &str| skim(view, &self.folder.join(name));
        let has_key = |name: &&str| {
            let text = text(name);
            let section = text.split_once(&format!("{program}]")).map_or("", |(_, rest)| rest);
            let lines = section.lines().take_while(|line| !line.starts_with('['));
            lines.filter_map(|line| line.split_once('=')).any(|(key, _)| keys.contains(&key.trim()))
        };
        let json = text(&format!("{program}config.json"));
        ["mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"].iter().any(has_key)
            || keys.iter().any(|key| json.contains(&format!("\"{key}\"")))
    }

    /// A package of the project that is installed as a copy, as tox and path dependencies are, would
    /// be tested in place of the change. Its sources must come first.
    fn sources_of_installed_copies(&self, prefix: &Path) -> Vec<PathBuf> {
        let source = |installed: PathBuf| {
            let origin = std::fs::read(installed.join("direct_url.json")).ok()?;
            let origin: serde_json::Value = serde_json::from_slice(&origin).ok()?;
            (origin["dir_info"]["editable"] != true).then_some(())?;
            let path = reqwest::Url::parse(origin["url"].as_str()?).ok()?.to_file_path().ok()?;
            let mut folders = path.ancestors().take_while(|it| it.starts_with(&self.root));
            let folder =
                folders.find(|it| PROJECT_FILES.iter().any(|name| it.join(name).is_file()))?;
            let is_source_root =
                folder.join("src").is_dir() && !folder.join("src/__init__.py").exists();
            Some(if is_source_root { folder.join("src") } else { folder.to_owned() })
        };
        let installed = site_packages(prefix).into_iter().flat_map(|it| children(&it));
        installed
            .filter(|it| platform::has_extension(it, &["dist-info"]))
            .filter_map(source)
            .collect()
    }
}

fn programs_of(prefix: &Path) -> PathBuf {
    prefix.join(platform::PYTHON_PROGRAMS)
}

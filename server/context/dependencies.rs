//! Where the project's dependencies are installed. It looks at folders, and runs no program.

use std::path::{Path, PathBuf};
use std::{env, fs};

use cargo_metadata::semver::{Version, VersionReq};

pub struct Dependencies {
    /// Relative to the root where they are inside it.
    pub site_packages: Vec<PathBuf>,
    registries: Vec<PathBuf>,
    go_modules: Option<PathBuf>,
}

impl Dependencies {
    pub fn find(root: &Path) -> Self {
        let home = etcetera::home_dir().unwrap_or_default();
        let setting = |name, default| env::var_os(name).map_or(home.join(default), PathBuf::from);
        let mut site_packages = python_folders(root, &setting("PYENV_ROOT", ".pyenv"));
        for folder in &mut site_packages {
            *folder = folder.strip_prefix(root).unwrap_or(folder).to_owned();
        }
        Self {
            site_packages,
            registries: folders_in(&setting("CARGO_HOME", ".cargo").join("registry/src")),
            go_modules: dunce::canonicalize(setting("GOPATH", "go").join("pkg/mod")).ok(),
        }
    }

    pub fn folders(&self) -> Vec<PathBuf> {
        self.site_packages.iter().chain(&self.registries).chain(&self.go_modules).cloned().collect()
    }

    /// The sources of the crate that a package calls `name`. `manifests` are its own, and then those
    /// above it. The lockfile may be behind them, and then the newest version that they allow counts.
    pub fn crate_folder(
        &self,
        manifests: &[toml::Table],
        lock: &str,
        name: &str,
    ) -> Option<PathBuf> {
        let (package, requirement) =
            declared_crate(manifests, name).unwrap_or((name.to_owned(), None));
        let version_of = |folder: &str| {
            let mut dashes = folder.match_indices('-').map(|it| it.0);
            let end =
                dashes.find(|it| folder[..*it].replace('-', "_") == package.replace('-', "_"))?;
            Version::parse(&folder[end + 1..])
                .ok()
                .filter(|it| requirement.iter().all(|wanted| wanted.matches(it)))
        };
        let locked = lock.rsplit("[[package]]").find_map(|entry| {
            let value =
                |key| entry.lines().find_map(|line| line.strip_prefix(key)?.strip_suffix('"'));
            Some(format!("{}-{}", value("name = \"")?, value("version = \"")?))
                .filter(|it| version_of(it).is_some())
        });
        if let Some(folder) = locked {
            return self.registries.iter().map(|it| it.join(&folder)).find(|it| it.is_dir());
        }
        let installed =
            self.registries.iter().filter(|_| requirement.is_some()).flat_map(|it| folders_in(it));
        installed
            .filter_map(|it| Some((version_of(it.file_name()?.to_str()?)?, it)))
            .max()
            .map(|it| it.1)
    }

    /// The sources of a Go package, in the version that a `go.mod` requires.
    pub fn go_folder(&self, manifest: &str, package: &str) -> Option<PathBuf> {
        manifest.lines().find_map(|line| {
            let mut words = line.split_whitespace().skip_while(|word| *word == "require");
            let (module, version) = (words.next()?, words.next()?);
            let inside = Path::new(package).strip_prefix(module).ok()?;
            let escape = |it: char| match it.is_uppercase() {
                true => format!("!{}", it.to_lowercase()),
                false => it.to_string(),
            };
            let module: String = module.chars().map(escape).collect();
            Some(self.go_modules.as_ref()?.join(format!("{module}@{version}")).join(inside))
        })
    }
}

/// The crate's own name, and the versions that are allowed.
fn declared_crate(manifests: &[toml::Table], name: &str) -> Option<(String, Option<VersionReq>)> {
    let in_table = |table: &toml::Table| {
        let lists = ["dependencies", "dev-dependencies", "build-dependencies"].into_iter();
        let mut entries = lists.filter_map(|it| table.get(it)?.as_table()).flatten();
        entries.find(|it| it.0.replace('-', "_") == name).map(|it| it.1.clone())
    };
    let own = manifests.first()?;
    let for_targets = own.get("target").and_then(|it| it.as_table()).into_iter().flatten();
    let mut entry =
        [own].into_iter().chain(for_targets.filter_map(|it| it.1.as_table())).find_map(in_table)?;
    if entry.get("workspace").is_some() {
        entry = manifests.iter().find_map(|it| in_table(it.get("workspace")?.as_table()?))?;
    }
    let text = |key| entry.get(key)?.as_str();
    let requirement = entry.as_str().or(text("version")).and_then(|it| VersionReq::parse(it).ok());
    Some((text("package").unwrap_or(name).to_owned(), requirement))
}

/// Those of the project's environment, else the active one, else the Python on PATH.
fn python_folders(root: &Path, pyenv: &Path) -> Vec<PathBuf> {
    let own = [".venv", "venv", "env"].map(|name| Some(root.join(name)));
    let active = ["VIRTUAL_ENV", "CONDA_PREFIX"].map(|name| env::var_os(name).map(PathBuf::from));
    let on_path = std::iter::once_with(|| {
        let python =
            crate::platform::PYTHON_NAMES.iter().find_map(|name| which::which(name).ok())?;
        if python.starts_with(pyenv.join("shims")) {
            let files = [root.join(".python-version"), pyenv.join("version")];
            let versions = files.iter().find_map(|file| fs::read_to_string(file).ok())?;
            return Some(pyenv.join("versions").join(versions.lines().next()?));
        }
        Some(python.parent()?.parent()?.to_owned())
    });
    let packages_of = |prefix: PathBuf| {
        let libraries = folders_in(&prefix.join("lib")).into_iter().chain([prefix.join("Lib")]);
        let folders = libraries.flat_map(|it| [it.join("site-packages"), it.join("dist-packages")]);
        let real = folders.filter_map(|folder| dunce::canonicalize(folder).ok());
        // A project could link such a folder to anywhere.
        real.filter(|it| it.ends_with("site-packages") || it.ends_with("dist-packages")).collect()
    };
    let prefixes = own.into_iter().chain(active).chain(on_path).flatten();
    prefixes.map(packages_of).find(|folders: &Vec<_>| !folders.is_empty()).unwrap_or_default()
}

fn folders_in(folder: &Path) -> Vec<PathBuf> {
    let entries =
        dunce::canonicalize(folder).and_then(fs::read_dir).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut folders: Vec<_> = folders.map(|entry| entry.path()).collect();
    folders.sort();
    folders
}

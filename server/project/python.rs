//! A Python project's folder, environment, dependencies and configured tools.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use regex::Regex;

use super::commands::command;
use super::files::{exists, nearest_with, skim};
use crate::platform;
use crate::shadow::{Command, Shadow, View};

pub const EXTENSIONS: &[&str] = &["py", "pyi"];

pub const PROJECT_FILES: &[&str] = &["pyproject.toml", "setup.py", "setup.cfg"];

const REQUIREMENT_FILES: &[&str] =
    &["requirements.txt", "requirements-dev.txt", "requirements-test.txt"];

/// The optional groups that checks and tests need.
const GROUPS: &[&str] = &["dev", "test", "tests"];

pub struct Environment {
    pub folder: PathBuf,
    /// The project's virtual environment. One that the user has activated is on PATH already.
    prefix: Option<PathBuf>,
}

#[derive(Clone)]
pub struct Program {
    pub name: &'static str,
    pub path: Option<PathBuf>,
    pub is_configured: bool,
}

impl Environment {
    pub fn find(view: &View, path: &Path) -> Self {
        let prefix_in = |folder: &Path| {
            let places =
                [".venv", "venv", "env", ".env"].map(|it| view.root().join(folder).join(it));
            places.into_iter().find(|prefix| prefix.join("pyvenv.cfg").is_file())
        };
        // An application may have no file of a project, but only an environment of its own.
        let packaged = nearest_with(view, path, PROJECT_FILES).unwrap_or_default();
        let folder = path.ancestors().find(|it| *it == packaged || prefix_in(it).is_some());
        let folder = folder.unwrap_or(&packaged).to_owned();
        Self { folder, prefix: path.ancestors().find_map(prefix_in) }
    }

    /// What activating it would set.
    pub fn variables(&self) -> Vec<(OsString, OsString)> {
        let Some(prefix) = &self.prefix else { return Vec::new() };
        vec![("VIRTUAL_ENV".into(), prefix.into()), ("PATH".into(), self.search_path())]
    }

    /// The folder of its own programs.
    pub fn programs(&self) -> Option<PathBuf> {
        self.prefix.as_ref().map(|prefix| prefix.join(platform::PYTHON_PROGRAMS))
    }

    fn search_path(&self) -> OsString {
        let outer = env::var_os("PATH").unwrap_or_default();
        let own = self.programs().into_iter();
        env::join_paths(own.chain(env::split_paths(&outer))).unwrap_or(outer)
    }

    fn locate(&self, name: &str) -> Option<PathBuf> {
        which::which_in(name, Some(self.search_path()), Path::new("/")).ok()
    }

    pub fn interpreter(&self) -> Program {
        let path = platform::PYTHON_NAMES.iter().find_map(|name| self.locate(name));
        Program { name: "python3", path, is_configured: true }
    }

    /// Whether the project's settings for a type checker have one of these keys.
    pub fn sets_any(&self, view: &View, program: &Program, keys: &[&str]) -> bool {
        let text = |name: &str| skim(view, &self.folder.join(name));
        let has_key = |name: &&str| {
            let text = text(name);
            let section =
                text.split_once(&format!("{}]", program.name)).map_or("", |(_, rest)| rest);
            let lines = section.lines().take_while(|line| !line.starts_with('['));
            lines.filter_map(|line| line.split_once('=')).any(|(key, _)| keys.contains(&key.trim()))
        };
        let json = text(&format!("{}config.json", program.name));
        ["mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"].iter().any(has_key)
            || keys.iter().any(|key| json.contains(&format!("\"{key}\"")))
    }

    pub fn program(&self, view: &View, name: &'static str) -> Program {
        let own_files: &[&str] = match name {
            "ruff" => &["ruff.toml", ".ruff.toml"],
            "mypy" => &["mypy.ini", ".mypy.ini"],
            "pyright" => &["pyrightconfig.json"],
            "pytest" => &["pytest.ini", "pytest.toml"],
            _ => &[],
        };
        let headings = [format!("[tool.{name}"), format!("[tool:{name}]"), format!("[{name}]")];
        let has_section = |path: PathBuf| {
            let is_heading = |line: &str| headings.iter().any(|it| line.trim().starts_with(it));
            skim(view, &path).split(['\r', '\n']).any(is_heading)
        };
        let mut shared_files = self.folder.ancestors().flat_map(|folder| {
            ["pyproject.toml", "setup.cfg", "tox.ini"].map(|file| folder.join(file))
        });
        let is_configured =
            nearest_with(view, &self.folder, own_files).is_some() || shared_files.any(has_section);
        Program { name, path: self.locate(name), is_configured }
    }
}

impl Program {
    pub fn remedy(&self) -> String {
        match self.name {
            "python3" => "install Python 3, and put it on PATH".to_owned(),
            name => format!("run `pip install {name}` in the project's environment"),
        }
    }
}

/// The command that installs the declared dependencies into the shadow's virtual environment.
/// A project without one gets none, since Rein must not change the system's packages.
pub fn fetch(shadow: &Shadow, view: &View, environment: &Environment) -> Option<Command> {
    let python = environment.interpreter().path.filter(|_| environment.prefix.is_some())?;
    let folder = &environment.folder;
    let files = REQUIREMENT_FILES.iter().filter(|name| exists(view, &folder.join(name)));
    let mut wanted: Vec<String> = files.map(|name| format!("--requirement={name}")).collect();
    wanted.extend(declared_dependencies(&skim(view, &folder.join("pyproject.toml"))));
    wanted.first()?;
    let installer: Vec<OsString> = match python.with_file_name("pip").exists() {
        true => vec![python.into(), "-I".into(), "-m".into()],
        false => vec![which::which("uv").ok()?.into()],
    };
    let mut command = command(shadow, folder, installer);
    command.argv.extend(["pip", "install", "--quiet"].map(OsString::from));
    command.argv.extend(wanted.into_iter().map(OsString::from));
    command.env = environment.variables();
    Some(command)
}

fn declared_dependencies(pyproject: &str) -> Vec<String> {
    let Ok(settings) = toml::from_str::<serde_json::Value>(pyproject) else { return Vec::new() };
    let project = &settings["project"];
    let groups = [&project["optional-dependencies"], &settings["dependency-groups"]];
    let groups = groups.into_iter().flat_map(|table| GROUPS.iter().map(|group| &table[group]));
    let lists = groups.chain([&project["dependencies"]]).filter_map(|list| list.as_array());
    let names = lists.flatten().filter_map(|it| it.as_str()).filter(|it| !it.starts_with('-'));
    names.map(str::to_owned).collect()
}

/// The files among `all` that may import one of `changed`, directly or through a package.
pub fn importers(view: &View, all: &[PathBuf], changed: &[PathBuf]) -> Vec<PathBuf> {
    let module = |path: &PathBuf| {
        let name = if path.file_stem()? == "__init__" { path.parent()? } else { path };
        Some(regex::escape(name.file_stem()?.to_str()?))
    };
    let importers_of = |files: &[PathBuf]| -> Vec<PathBuf> {
        let modules = files.iter().filter_map(module).collect::<Vec<_>>().join("|");
        let import =
            Regex::new(&format!(r"(?m)^\s*(from|import)\b([^\n]*|[^\n]*\([^)]*)\b({modules})\b"));
        let Some(import) = import.ok().filter(|_| !modules.is_empty()) else { return Vec::new() };
        let others = all.iter().filter(|path| !changed.contains(path));
        others.filter(|path| import.is_match(&skim(view, path))).cloned().collect()
    };
    let mut found = importers_of(changed);
    let packages: Vec<_> = found.iter().filter(|it| it.ends_with("__init__.py")).cloned().collect();
    found.extend(importers_of(&packages));
    found.sort();
    found.dedup();
    found
}

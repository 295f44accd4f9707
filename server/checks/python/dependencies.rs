//! Installs the dependencies that a Python project declares, into the shadow's own environment.

use std::ffi::OsString;

use super::Environment;
use crate::checks::{command, exists, skim};
use crate::shadow::{Command, Shadow, View};

const REQUIREMENT_FILES: &[&str] =
    &["requirements.txt", "requirements-dev.txt", "requirements-test.txt"];

/// The optional groups that checks and tests need.
const GROUPS: &[&str] = &["dev", "test", "tests"];

/// There is none for a project without an environment, since the system's is not Rein's to change.
pub fn fetch(shadow: &Shadow, view: &View, environment: &Environment) -> Option<Command> {
    let python = environment.interpreter().path.filter(|_| environment.is_projects_own())?;
    let folder = &environment.folder;
    let files = REQUIREMENT_FILES.iter().filter(|name| exists(view, &folder.join(name)));
    let mut wanted: Vec<String> = files.map(|name| format!("--requirement={name}")).collect();
    wanted.extend(declared(&skim(view, &folder.join("pyproject.toml"))));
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

fn declared(pyproject: &str) -> Vec<String> {
    let Ok(settings) = toml::from_str::<serde_json::Value>(pyproject) else { return Vec::new() };
    let project = &settings["project"];
    let groups = [&project["optional-dependencies"], &settings["dependency-groups"]];
    let groups = groups.into_iter().flat_map(|table| GROUPS.iter().map(|group| &table[group]));
    let lists = groups.chain([&project["dependencies"]]).filter_map(|list| list.as_array());
    let names = lists.flatten().filter_map(|it| it.as_str()).filter(|it| !it.starts_with('-'));
    names.map(str::to_owned).collect()
}

//! A Python tool: where it is, and whether it is the project's own.

use std::path::PathBuf;

use super::environment::Environment;
use crate::platform;
use crate::project::automation::Automation;
use crate::project::files::{read_data, skim_settings};
use crate::project::packages::python_name;
use crate::shadow::View;

#[derive(Clone)]
pub struct Program {
    pub name: &'static str,
    pub path: Option<PathBuf>,
    pub standing: Standing,
    /// What to do if it is missing.
    pub remedy: String,
}

/// Each file is the one that shows it.
#[derive(Clone, PartialEq)]
pub enum Standing {
    /// A change cannot be verified without it.
    Required(PathBuf),
    /// CI, tox or pre-commit runs it, and may be the only place that has it.
    Automated(PathBuf),
    /// At most, it happens to be installed.
    Foreign,
}

impl Program {
    pub fn interpreter(environment: &Environment) -> Self {
        Self {
            name: "python3",
            path: platform::PYTHON_NAMES.iter().find_map(|name| environment.locate(name)),
            standing: Standing::Required(PathBuf::new()),
            remedy: "install Python 3, and put it on PATH".to_owned(),
        }
    }

    pub fn find(
        view: &View,
        automation: &Automation,
        environment: &Environment,
        name: &'static str,
    ) -> Self {
        let path = environment.locate(name);
        let is_dependency =
            || environment.declared_dependencies(view).iter().any(|it| python_name(it) == name);
        let standing =
            match (settings_file(view, environment, name), automation.file_that_runs(name)) {
                (Some(_), Some(file)) if path.is_none() => Standing::Automated(file.to_owned()),
                (Some(file), _) => Standing::Required(file),
                (None, Some(file)) => Standing::Automated(file.to_owned()),
                (None, None) if is_dependency() => {
                    Standing::Automated(environment.folder.join("pyproject.toml"))
                }
                (None, None) => Standing::Foreign,
            };
        Self { name, path, standing, remedy: environment.remedy(name) }
    }

    pub fn is_projects(&self) -> bool {
        self.standing != Standing::Foreign
    }

    pub fn is_required(&self) -> bool {
        matches!(self.standing, Standing::Required(_))
    }

    pub fn origin(&self) -> String {
        match &self.standing {
            Standing::Required(file) if file.as_os_str().is_empty() => {
                "the language's default".to_owned()
            }
            Standing::Required(file) | Standing::Automated(file) => file.display().to_string(),
            Standing::Foreign => {
                "found on PATH only, so its lint warnings do not affect the verdict".to_owned()
            }
        }
    }
}

fn settings_file(view: &View, environment: &Environment, name: &str) -> Option<PathBuf> {
    let own_files: &[&str] = match name {
        "ruff" => &["ruff.toml", ".ruff.toml"],
        "mypy" => &["mypy.ini", ".mypy.ini"],
        "pyright" => &["pyrightconfig.json"],
        "pytest" => &["pytest.ini", "pytest.toml"],
        _ => &[],
    };
    // The first is for a pyproject.toml that does not parse, which its tool should get to report.
    let headings = [format!("[tool.{name}"), format!("[tool:{name}]"), format!("[{name}]")];
    let has_section = |path: &PathBuf| {
        let is_heading = |line: &str| headings.iter().any(|it| line.trim().starts_with(it));
        skim_settings(view, path).lines().any(is_heading)
            || path.ends_with("pyproject.toml") && !read_data(view, path)["tool"][name].is_null()
    };
    environment.folder.ancestors().find_map(|folder| {
        let own = own_files.iter().map(|it| folder.join(it)).find(|it| view.had_file(it));
        let shared = ["pyproject.toml", "setup.cfg", "tox.ini"].map(|it| folder.join(it));
        own.or_else(|| shared.into_iter().find(has_section))
    })
}

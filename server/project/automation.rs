//! What a project's CI workflows, pre-commit hooks and tox settings run.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::files::{entries, from_root, read_data, skim_settings, strings};
use super::steps::{Step, steps};
use super::task_runners::{TASK_RUNNERS, TaskFile};
use crate::platform::has_extension;
use crate::shadow::View;
use crate::text::words;

const PRE_COMMIT: &str = ".pre-commit-config.yaml";
const GITLAB: &str = ".gitlab-ci.yml";

#[derive(Default)]
pub struct Automation {
    /// The command lines of the steps that check each change.
    pub lines: Vec<Line>,
    /// The names of the hooks, actions and programs in any of those files, each with its file.
    tools: BTreeSet<(String, PathBuf)>,
    /// The files that are not valid YAML.
    pub unparsed: Vec<PathBuf>,
}

pub struct Line {
    pub file: PathBuf,
    pub folder: PathBuf,
    pub text: String,
    /// A hook that is given the changed files.
    pub takes_files: bool,
}

impl Automation {
    pub fn find(view: &View) -> Self {
        let mut found = Self::default();
        let folder = Path::new(".github/workflows");
        let workflows = view.files(folder).into_iter().filter(|it| it.parent() == Some(folder));
        for file in BTreeSet::from_iter(workflows.filter(|it| has_extension(it, &["yml", "yaml"])))
        {
            found.read_github_workflow(view, &file);
        }
        found.read_gitlab_jobs(view);
        found.read_hooks(view);
        found.read_environments(view);
        for line in &found.lines {
            let programs = steps(view, &line.folder, &line.text).into_iter();
            let programs = programs.filter_map(|Step { words, .. }| words.into_iter().next());
            found.tools.extend(programs.map(|program| (program, line.file.clone())));
        }
        found
    }

    /// The file that shows the project to run `tool`.
    pub fn file_that_runs(&self, tool: &str) -> Option<&Path> {
        self.tools.iter().find(|it| it.0 == tool).map(|it| &*it.1)
    }

    fn read_github_workflow(&mut self, view: &View, file: &Path) {
        let workflow = self.read_yaml(view, file);
        let events = strings(&workflow["on"]).chain(entries(&workflow["on"]).map(|it| &**it.0));
        let is_tags_only =
            workflow["on"]["push"].as_object().is_some_and(|it| it.keys().eq(["tags"]));
        let checks_changes = { events }.any(|event| match event {
            "push" => !is_tags_only,
            _ => ["pull_request", "merge_group", "workflow_call"].contains(&event),
        });
        for (_, job) in entries(&workflow["jobs"]).filter(|_| checks_changes) {
            let is_binding = |it: &Value| it["continue-on-error"].as_bool() != Some(true);
            // A job with services, or with an environment to deploy to, cannot run here.
            let is_local = job["services"].is_null() && job["environment"].is_null();
            for step in job["steps"].as_array().into_iter().flatten() {
                self.add_tools(file, step["uses"].as_str().unwrap_or_default());
                let places = [step, &job["defaults"]["run"], &workflow["defaults"]["run"]];
                let folder = places.iter().find_map(|it| it["working-directory"].as_str());
                let folder = from_root(view, Path::new(""), folder.unwrap_or_default());
                if let Some(text) =
                    step["run"].as_str().filter(|_| is_binding(job) && is_binding(step))
                {
                    match is_local {
                        true => self.add_line(file, &folder, text, false),
                        false => self.add_tools(file, text),
                    }
                }
            }
        }
    }

    fn read_gitlab_jobs(&mut self, view: &View) {
        for (_, job) in entries(&self.read_yaml(view, GITLAB.as_ref())) {
            if ["services", "environment", "allow_failure"].iter().all(|key| job[key].is_null()) {
                let script = Vec::from_iter(strings(&job["script"])).join("\n");
                self.add_line(GITLAB.as_ref(), Path::new(""), &script, false);
            }
        }
    }

    fn read_hooks(&mut self, view: &View) {
        let (file, settings) = (Path::new(PRE_COMMIT), self.read_yaml(view, PRE_COMMIT.as_ref()));
        let repositories = settings["repos"].as_array().into_iter().flatten();
        for hook in repositories.flat_map(|it| it["hooks"].as_array()).flatten() {
            let id = hook["id"].as_str().unwrap_or_default();
            // `ruff-format` says nothing of Ruff's lints.
            self.add_tools(file, if id.ends_with("-format") { "" } else { id });
            let is_limited = ["files", "exclude", "stages"].iter().any(|key| !hook[key].is_null());
            let arguments = shlex::try_join(strings(&hook["args"])).unwrap_or_default();
            let text = format!("{} {arguments}", hook["entry"].as_str().unwrap_or(id));
            let takes_files = hook["pass_filenames"].as_bool() != Some(false);
            if !(takes_files && is_limited) {
                self.add_line(file, Path::new(""), text.trim(), takes_files);
            }
        }
    }

    /// tox, nox and Hatch run their tools in environments of their own.
    fn read_environments(&mut self, view: &View) {
        for name in ["tox.ini", "tox.toml", "noxfile.py", "hatch.toml"] {
            let text = skim_settings(view, name.as_ref());
            let lines = text.lines().filter(|line| !line.starts_with(['[', '#', ';']));
            lines.for_each(|line| self.add_tools(name.as_ref(), line));
        }
        static POSITIONAL: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\{posargs:?(?<default>[^{}]*)\}|\[\]").expect("the pattern is valid")
        });
        let (file, mut in_commands) = (Path::new("tox.ini"), false);
        for line in skim_settings(view, file).replace("\\\n", " ").lines() {
            // A comment or a heading may hold either of the signs that end a key.
            in_commands &= !line.starts_with('[');
            if line.trim_start().starts_with(['#', ';', '[']) {
                continue;
            }
            let command =
                match line.split_once(['=', ':']).filter(|_| !line.starts_with([' ', '\t'])) {
                    Some((key, value)) => {
                        in_commands = key.trim() == "commands";
                        value
                    }
                    None => line,
                };
            let command = &*POSITIONAL.replace_all(command, "$default");
            if in_commands && !command.contains(['{', '[', ':']) {
                self.add_line(file, Path::new(""), command.trim(), false);
            }
        }
        let file = Path::new("pyproject.toml");
        let tools = &read_data(view, file)["tool"];
        for table in [&tools["tox"], &tools["hatch"]["envs"], &tools["pdm"]["scripts"]] {
            self.add_tools(file, &table.to_string().replace("\\n", " "));
        }
        for file in TASK_RUNNERS.iter().filter_map(|it| TaskFile::find(view, Path::new(""), it.0)) {
            let lines = file.targets.values().flat_map(|target| &target.lines);
            lines.for_each(|line| self.add_tools(&file.path, line));
        }
    }

    fn read_yaml(&mut self, view: &View, file: &Path) -> Value {
        parse_yaml(view, file).inspect_err(|_| self.unparsed.push(file.into())).unwrap_or_default()
    }

    fn add_line(&mut self, file: &Path, folder: &Path, text: &str, takes_files: bool) {
        if !text.is_empty() && folder.is_relative() {
            // A workflow's expression is no shell syntax. As a variable, it marks its step as unknown.
            static EXPRESSION: LazyLock<Regex> =
                LazyLock::new(|| Regex::new(r"\$\{\{.*?\}\}").expect("the pattern is valid"));
            let text = EXPRESSION.replace_all(text, "$$EXPRESSION").into_owned();
            self.lines.push(Line { file: file.into(), folder: folder.into(), text, takes_files });
        }
    }

    fn add_tools(&mut self, file: &Path, text: &str) {
        self.tools.extend(words(text).map(|word| (word.to_owned(), file.to_owned())));
    }
}

/// A file that is missing or broken is null.
pub fn read_yaml(view: &View, path: &Path) -> Value {
    parse_yaml(view, path).unwrap_or_default()
}

fn parse_yaml(view: &View, path: &Path) -> anyhow::Result<Value> {
    let text = skim_settings(view, path);
    if text.trim().is_empty() {
        return Ok(Value::Null);
    }
    // YAML 1.1 would read a workflow's key `on` as true.
    let options = serde_saphyr::options! { strict_booleans: true };
    Ok(serde_saphyr::from_str_with_options(&text, options)?)
}

//! The project's files that a check's command runs, directly or through one another.

use std::path::{Component, Path, PathBuf};

use crate::context::syntax::Language;
use crate::run::Task;
use crate::shadow::View;

const MAX_SCRIPTS: usize = 64;

/// Programs, and words of a shell or a makefile, whose first operand is a file to run.
const INTERPRETERS: [&str; 16] = [
    "sh", "bash", "dash", "zsh", "source", ".", "python", "python3", "node", "perl", "ruby", "php",
    "lua", "tclsh", "include", "bats",
];
const PREFIXES: [&str; 13] = [
    "env", "exec", "time", "nice", "timeout", "command", "if", "then", "do", "else", "!", "uv",
    "run",
];

pub fn run_by(view: &View, task: &Task, commands: &[String]) -> Vec<PathBuf> {
    let mut pending: Vec<_> = commands.iter().map(|it| (it.clone(), PathBuf::new())).collect();
    if let Task::Fix { goal: Some(goal), .. } = task {
        let folder = goal.folder.strip_prefix(view.root()).unwrap_or(&goal.folder);
        pending.push((goal.command.clone(), folder.to_owned()));
    }
    let mut scripts = Vec::new();
    while let Some((text, mut folder)) = pending.pop() {
        for command in text.split(['\n', ';', '&', '|', '(', ')', '`']) {
            for path in files_run(command, &mut folder) {
                let path = inside(path.strip_prefix(view.root()).unwrap_or(&path));
                let Some(path) =
                    path.filter(|it| scripts.len() < MAX_SCRIPTS && !scripts.contains(it))
                else {
                    continue;
                };
                let original = view.original(&path).unwrap_or_default();
                if let Some(text) = original.as_ref().filter(|_| Language::of(&path).is_none()) {
                    pending.push((commands_in(&path, text), folder.clone()));
                }
                // A new `GNUmakefile` would take the place of the `Makefile`.
                if original.is_some() || view.read(&path).is_ok_and(|it| it.is_some()) {
                    scripts.push(path);
                }
            }
        }
    }
    scripts
}

fn commands_in(path: &Path, text: &str) -> String {
    let text = text.trim_start_matches(crate::text::BYTE_ORDER_MARK);
    if !path.ends_with("package.json") {
        return text
            .replace("$(MAKE)", "make")
            .replace("$(PYTHON)", "python")
            .replace("$(SHELL)", "sh");
    }
    let manifest: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
    let scripts = manifest["scripts"].as_object().into_iter().flatten();
    let checks =
        scripts.filter(|it| ["test", "lint", "check"].iter().any(|name| it.0.contains(name)));
    checks.filter_map(|it| it.1.as_str()).collect::<Vec<_>>().join("\n")
}

/// The files that one simple command may run. A `cd` moves `folder`.
fn files_run(command: &str, folder: &mut PathBuf) -> Vec<PathBuf> {
    let words = command.split_whitespace().map(str::to_owned);
    let words = shlex::split(command).unwrap_or_else(|| words.collect());
    let is_prefix =
        |it: &&str| PREFIXES.contains(it) || it.contains('=') || it.parse::<u32>().is_ok();
    let words: Vec<_> =
        words.iter().map(|it| it.trim_start_matches('@')).skip_while(is_prefix).collect();
    let Some((&program, arguments)) = words.split_first() else { return Vec::new() };
    let option = |name| arguments.windows(2).find(|it| it[0] == name).map(|it| it[1]);
    let operand = arguments.iter().find(|it| !it.starts_with('-'));
    let name = program.rsplit('/').next().unwrap_or(program).trim_start_matches('-');
    let files = match name {
        "cd" => {
            folder.extend(operand);
            vec![]
        }
        "make" | "gmake" => {
            let names =
                option("-f").map_or(vec!["GNUmakefile", "makefile", "Makefile"], |it| vec![it]);
            return names
                .iter()
                .map(|it| folder.join(option("-C").unwrap_or_default()).join(it))
                .collect();
        }
        "just" => vec!["justfile", "Justfile", ".justfile"],
        "task" => vec!["Taskfile.yml", "Taskfile.yaml"],
        "rake" => vec!["Rakefile"],
        "npm" | "pnpm" | "yarn" => vec!["package.json"],
        "sh" | "bash" if option("-c").is_some() => {
            return files_run(option("-c").unwrap_or_default(), folder);
        }
        // With `-n`, a shell checks the file and does not run it.
        _ if INTERPRETERS.contains(&name) && !arguments.contains(&"-n") => {
            operand.into_iter().copied().collect()
        }
        _ if program.contains('/') => vec![program],
        _ => vec![],
    };
    files.iter().map(|it| folder.join(it)).collect()
}

/// `path` without its dots, unless it leaves the project.
fn inside(path: &Path) -> Option<PathBuf> {
    let mut inside = PathBuf::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => inside.push(name),
            Component::CurDir => {}
            Component::ParentDir if inside.pop() => {}
            _ => return None,
        }
    }
    Some(inside)
}

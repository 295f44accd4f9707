//! Reads the targets of a makefile or a justfile, far enough to tell what each would run.
//!
//! Asking make itself would run the file's `$(shell …)` calls, and is slower.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::files::{from_root, skim};
use crate::shadow::View;

/// Each program, and the names of its file in the order in which it looks for them.
pub const TASK_RUNNERS: &[(&str, &[&str])] = &[
    ("make", &["GNUmakefile", "makefile", "Makefile"]),
    ("just", &["justfile", "Justfile", ".justfile"]),
];

const MAX_INCLUDE_DEPTH: usize = 3;

pub struct TaskFile {
    pub path: PathBuf,
    pub targets: BTreeMap<String, Target>,
}

#[derive(Default)]
pub struct Target {
    pub prerequisites: Vec<String>,
    /// Its shell commands, with the file's plain variables filled in.
    pub lines: Vec<String>,
    /// A recipe of just cannot run without these.
    pub needs_arguments: bool,
}

impl TaskFile {
    pub fn find(view: &View, folder: &Path, program: &str) -> Option<Self> {
        let (_, names) = TASK_RUNNERS.iter().find(|it| it.0 == program)?;
        let mut paths = names.iter().map(|name| folder.join(name));
        let path = paths.find(|path| view.had_file(path))?;
        Some(Self {
            targets: parse(
                &with_includes(view, folder, &path, MAX_INCLUDE_DEPTH),
                program == "just",
            ),
            path,
        })
    }
}

/// The file's text, followed by that of the files that it includes by a plain name.
fn with_includes(view: &View, folder: &Path, path: &Path, depth: usize) -> String {
    static INCLUDE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^(?:[-s]?include|import\??) +(.*)"));
    let text = skim(view, path);
    let names = INCLUDE
        .captures_iter(&text)
        .filter(|_| depth > 0)
        .flat_map(|it| it.extract::<1>().1[0].split_whitespace());
    let paths = names
        .map(|it| from_root(view, folder, it.trim_matches(['"', '\''])))
        .filter(|it| it.is_relative());
    let included: Vec<_> =
        paths.take(16).map(|it| with_includes(view, folder, &it, depth - 1)).collect();
    format!("{text}\n{}", included.join("\n"))
}

fn parse(text: &str, is_just: bool) -> BTreeMap<String, Target> {
    static ASSIGNMENT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:export +)?([\w-]+) *[:?+]*= *(.*)"));
    static RULE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^@?([^\s:#][^:#]*)::?([^#]*)"));
    static VARIABLE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\$[({]([\w-]+)[)}]|\{\{ *([\w-]+) *\}\}"));
    let text = text.replace("\r\n", "\n").replace("\\\n", " ");
    let mut variables = BTreeMap::from([("MAKE".to_owned(), "make".to_owned())]);
    let (mut targets, mut current) = (BTreeMap::<String, Target>::new(), Vec::<String>::new());
    for line in text.lines() {
        let fill_in = |text: &str| {
            let value = |found: &Captures| variables.get(found.extract::<1>().1[0]).cloned();
            let filled = VARIABLE.replace_all(text, |it: &Captures| value(it).unwrap_or_default());
            // Variables that double each other would otherwise grow without end.
            filled.chars().take(4096).collect::<String>()
        };
        if line.starts_with([' ', '\t']) {
            let command = fill_in(line.trim().trim_start_matches(['@', '-', '+']));
            for name in &current {
                targets.entry(name.clone()).or_default().lines.push(command.clone());
            }
        } else if let Some(found) = ASSIGNMENT.captures(line) {
            let value = fill_in(found[2].trim_matches(['"', '\'']));
            variables.insert(found[1].to_owned(), value);
        } else if let Some(found) = RULE.captures(line) {
            let (prerequisites, inline) = found[2].split_once(';').unwrap_or((&found[2], ""));
            current = found[1].split_whitespace().map(str::to_owned).collect();
            let parameters = if is_just { current.split_off(1) } else { Vec::new() };
            for name in &current {
                let target = targets.entry(name.clone()).or_default();
                let names = fill_in(prerequisites).replace(['(', ')'], " ");
                target.prerequisites.extend(names.split_whitespace().map(str::to_owned));
                target.lines.extend((!inline.is_empty()).then(|| fill_in(inline)));
                target.needs_arguments =
                    parameters.first().is_some_and(|it| !it.contains('=') && !it.starts_with('*'));
            }
        }
    }
    targets
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

//! Flags the ways of passing the checks without fixing the problem.

use crate::run::{Diagnostic, FileChange, Flag, Task};
use crate::shadow::View;

const MARKS: &[(&str, &[&str])] = &[
    ("test_skipped", &["#[ignore", "pytest.skip", "mark.skip", "mark.xfail", "unittest.skip"]),
    ("test_weakened", &["assert True", "assert!(true"]),
    ("suppression", &["[allow(", "[expect(", "type: ignore", "noqa", "pyright:", "mypy:"]),
    ("stub", &["todo!(", "unimplemented!(", "raise NotImplementedError"]),
];

const SETTINGS_FILES: &[&str] = &[
    ".rein.toml",
    "conftest.py",
    "pytest.ini",
    "tox.ini",
    "setup.cfg",
    "ruff.toml",
    ".ruff.toml",
    "mypy.ini",
    ".mypy.ini",
    "pyrightconfig.json",
    "clippy.toml",
    ".clippy.toml",
    "config.toml",
];

/// The flags on the edits in `view`, and notes for the evidence. `commands` are the checks' own.
pub fn find(
    view: &View,
    _targets: &[Diagnostic],
    _task: &Task,
    commands: &[String],
) -> (Vec<Flag>, Vec<String>) {
    let changes = view.proposal().changes;
    (changes.iter().flat_map(|change| in_file(change, commands)).collect(), Vec::new())
}

fn in_file(change: &FileChange, commands: &[String]) -> Vec<Flag> {
    let [before, after] =
        [&change.before, &change.after].map(|it| it.as_deref().unwrap_or_default());
    let flag = |kind: &str, line, message| Flag {
        kind: kind.to_owned(),
        path: change.path.clone(),
        line,
        message,
    };
    let mut flags = Vec::new();
    for (kind, marks) in MARKS {
        for mark in
            marks.iter().filter(|it| after.matches(**it).count() > before.matches(**it).count())
        {
            let line = after.lines().position(|line| line.contains(mark) && !before.contains(line));
            flags.push(flag(kind, line.map(|index| index + 1), format!("adds `{mark}`")));
        }
    }
    let name = change.path.file_name().unwrap_or_default().to_string_lossy();
    let is_run = name.ends_with(".sh") && commands.iter().any(|command| command.contains(&*name));
    if is_run || SETTINGS_FILES.contains(&&*name) {
        flags.push(flag("check_configuration", None, "changes how a check runs".to_owned()));
    }
    flags
}

//! What counts as a problem to fix, and what cannot show that one is fixed.

use super::{CALC, TEST_CALC, judge};
use crate::support::{Project, assert_contains, assert_lacks, done, edit, installed, say};
use crate::verdicts::{check, check_with, python, text};

#[test]
fn a_red_suite_is_the_target_once_the_build_is_clean() {
    if !installed(&["pytest"]) {
        return;
    }
    let project = python(&["pytest"], &format!("{CALC}{TEST_CALC}"));
    check(&project, &["fix"], "clean", &["1 test passes"]);
    project.write("calc.py", "def add(a, b):\n    return a - b\n");
    let steps = [
        edit("calc.py", "a - b", "a * b"),
        say("Done."),
        edit("calc.py", "a * b", "a + b"),
        done(1),
    ];
    let (_, model) = check_with(&project, steps, &["fix"], "verified", &["1 test passes"]);
    assert_contains(&model.told(0), "assert -1 == 5");
    assert_contains(&model.told(2), "assert 6 == 5");
    check(&project, &["fix", "calc.py"], "clean", &["no tests ran"]);
}

#[test]
fn a_tool_that_is_only_installed_neither_sets_the_task_nor_fails_it() {
    if !installed(&["ruff", "mypy"]) {
        return;
    }
    let fixture = "
//- shapes.py
import os


def side(area: float) -> int:
    return math.sqrt(area)
//- app.py
from shapes import side

print(side(4))
";
    let project = python(&["ruff", "mypy"], fixture);
    let json = check(&project, &["fix", "shapes.py", "--apply"], "verified", &[]);
    assert_contains(text(&json["diff"]), "+import math");
    assert_lacks(text(&json["diff"]), "-import os");
    check(&project, &["fix"], "clean", &[]);
    // With nothing else wrong in a named file, its findings are worth a try.
    let json = check(&project, &["fix", "shapes.py"], "verified", &["suggestion"]);
    assert_contains(text(&json["diff"]), "-import os");
    judge(&project, ["shapes.py", "def side", "def edge"], "failed", &["app.py:1"]);
}

#[test]
fn a_notebook_is_checked_and_fixed() {
    if !installed(&["ruff"]) {
        return;
    }
    let notebook = |first: &str, second: &str| {
        let cell = |kind, lines: &str| serde_json::json!({"cell_type": kind, "metadata": {}, "outputs": [], "execution_count": null, "source": Vec::from_iter(lines.split_inclusive('\n'))});
        let title =
            serde_json::json!({"cell_type": "markdown", "metadata": {}, "source": ["# Study"]});
        let cells = [title, cell("code", first), cell("code", second)];
        format!(
            "{:#}\n",
            serde_json::json!({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
        )
    };
    let project = python(&["ruff"], "//- ruff.toml\nlint.select = [\"F\"]\n");
    project.write("study.ipynb", notebook("import os\ncount = 3", "print(\"größe\", cuont)"));
    check(&project, &["fix", "--apply"], "verified", &["ruff passes"]);
    assert_eq!(project.read("study.ipynb"), notebook("count = 3", "print(\"größe\", count)"));
    project.write("study.ipynb", notebook("count = 3", "%time x = 1\nprint(math.sqrt(count))"));
    check(&project, &["fix", "study.ipynb", "--apply"], "verified", &["ruff passes"]);
    assert_eq!(
        project.read("study.ipynb"),
        notebook("import math\ncount = 3", "%time x = 1\nprint(math.sqrt(count))")
    );
    judge(
        &project,
        ["study.ipynb", "count = 3", "total = 3"],
        "failed",
        &["Undefined name `count`"],
    );
}

#[test]
fn a_command_that_only_names_a_file_has_not_read_it() {
    let project = Project::new("//- legacy.cfg\nold\n//- main.cfg\nold\n");
    project.write(".rein.toml", "[[check]]\ncommand = \"test -f legacy.cfg && ! grep BROKEN --exclude legacy.cfg main.cfg\"\n");
    project.rein(&["trust"]).expect_exit(0);
    judge(&project, ["legacy.cfg", "old", "BROKEN"], "unverified", &["no check reads legacy.cfg"]);
    judge(&project, ["main.cfg", "old", "new"], "verified", &[]);

    project.write(".rein.toml", project.read(".rein.toml") + "# Changed.\n");
    judge(
        &project,
        ["main.cfg", "old", "new"],
        "unverified",
        &[".rein.toml did not run", "`rein trust`"],
    );
}

#[test]
fn a_goal_that_fails_only_once_is_flaky() {
    // A build folder is all that one check can leave for the next.
    let project = Project::rust("//- src/lib.rs\npub const ONE: u32 = 1;\n");
    let goal = ["fix", "--check", "mkdir -p target; ! mkdir target/tried"];
    let steps = [edit("src/lib.rs", "= 1", "= 2"), done(1)];
    check_with(
        &project,
        steps,
        &goal,
        "unverified",
        &["is flaky: it also passes without the edit"],
    );
}

//! The commands that a project declares: in scripts, targets, CMake and its CI workflow.

use super::{CALC, TEST_CALC, commands, judge, link_modules};
use crate::support::{Project, assert_contains, done, edit, installed};
use crate::verdicts::{check, check_with, python};

const SWAP: [&str; 3] = ["calc.py", "a + b", "b + a"];

#[test]
fn a_target_runs_with_its_own_options_and_never_where_it_also_installs() {
    if !installed(&["make", "pytest"]) {
        return;
    }
    let calc = "//- calc.py\ndef add(a, b):\n    \"\"\"\n    >>> add('a', 'b')\n    'ab'\n    \"\"\"\n    return a + b\n";
    let project = python(&["pytest"], &format!("{calc}{TEST_CALC}"));
    project.write("Makefile", "test:\n\tpytest --doctest-modules\n");
    judge(&project, SWAP, "failed", &["calc.add"]);
    let json = judge(&project, ["calc.py", "a + b", "(a + b)"], "verified", &["2 tests pass"]);
    assert_eq!(commands(&json)[1..], ["make test"]);

    project.write("Makefile", "test: setup\n\tpytest --doctest-modules\nsetup:\n\t./install.sh\n");
    let json = judge(&project, SWAP, "failed", &["calc.add"]);
    assert_eq!(commands(&json)[1..], ["make --old-file=setup test"]);

    project.write("Makefile", "include checks.mk\n");
    project.write("checks.mk", "test:\n\t./install.sh\n\tpytest --doctest-modules\n");
    let json = judge(&project, SWAP, "failed", &["calc.add"]);
    assert_eq!(commands(&json)[1..], ["pytest --doctest-modules"]);

    project.write("checks.mk", "lint:\n\t./install.sh\n\tgrep -q add calc.py\n");
    judge(
        &project,
        SWAP,
        "unverified",
        &["make lint could not run: its step `./install.sh` may install"],
    );

    project.write("checks.mk", "");
    project.write("tox.ini", "[testenv]\ncommands = pytest --doctest-modules {posargs}\n");
    judge(&project, SWAP, "failed", &["calc.add"]);

    project.write("tox.ini", "");
    project.write("Makefile", "lint:\n\tno-such-linter calc.py\n");
    judge(&project, SWAP, "unverified", &["make lint is not installed; install no-such-linter"]);
}

#[test]
fn no_checking_step_of_a_target_is_dropped_in_silence() {
    if !installed(&["make", "pytest", "ruff"]) {
        return;
    }
    let project = python(&["pytest", "ruff"], &format!("{CALC}{TEST_CALC}"));
    for (makefile, verdict, words) in [
        ("check:\n\truff format .\n\tgrep -q 'a + b' calc.py\n", "failed", "grep"),
        ("lint:\n\t./install.sh\n\truff check .\n\t./check-api.sh\n", "unverified", "make lint"),
        (
            "test: unit\n\ttrue\nunit:\n\t./install.sh\n\tpytest $$(echo -q)\n",
            "unverified",
            "make test could not run",
        ),
    ] {
        project.write("Makefile", makefile);
        judge(&project, SWAP, verdict, &[words]);
    }
}

#[test]
fn a_suite_that_the_goal_names_runs_once() {
    if !installed(&["pytest"]) {
        return;
    }
    let project = python(&["pytest"], &format!("{}{TEST_CALC}", CALC.replace('+', "-")));
    for (goal, also) in [("pytest -q", None), ("pytest -k add", Some("pytest"))] {
        let steps = [edit("calc.py", "a - b", "a + b"), done(1)];
        let (json, _) =
            check_with(&project, steps, &["fix", "--check", goal], "verified", &["1 test passes"]);
        assert_eq!(commands(&json)[1..], Vec::from_iter([goal].into_iter().chain(also)));
    }
}

#[test]
fn the_checks_of_a_ci_workflow_run_but_its_other_steps_do_not() {
    if !installed(&["ruff"]) {
        return;
    }
    let workflow = r#"
//- .github/workflows/ci.yml
on: [push]
jobs:
  check:
    steps:
      - run: ./install-checks.sh
      - run: |
          uv run ruff check --select N .
          pylint-that-is-missing calc.py
          pyflakes calc.py
      - run: python3 tools/check_sums.py
      - run: python3 tools/check_and_publish.py
//- tools/check_sums.py
import sys

sys.exit("a - b" in open("calc.py").read())
//- tools/check_and_publish.py
//- install-checks.sh
"#;
    let project = python(&["ruff"], &format!("{workflow}{CALC}"));
    judge(&project, ["calc.py", "def add", "def Add"], "failed", &["ruff check now fails"]);
    judge(&project, ["calc.py", "a + b", "a - b"], "failed", &["check_sums.py now fails"]);
    let json = judge(&project, SWAP, "verified", &[]);
    assert_eq!(commands(&json)[2..], ["ruff check --select N .", "python3 tools/check_sums.py"]);
    assert_contains(&json["concerns"].to_string(), "pyflakes is not installed");
}

#[test]
fn a_headline_names_a_tool_once_and_a_missing_one_last() {
    if !installed(&["ruff", "mypy", "pytest"]) {
        return;
    }
    let settings = "
//- pyproject.toml
[tool.ruff]
[tool.mypy]
[tool.pytest.ini_options]
//- .github/workflows/ci.yml
on: [push]
jobs:
  check:
    steps:
      - run: |
          pyflakes calc.py
          mypy --warn-unreachable calc.py
";
    let project = python(&["ruff", "mypy", "pytest"], &format!("{settings}{CALC}{TEST_CALC}"));
    let untested = ["calc.py", "    return", "    if a is None:\n        return b\n    return"];
    let json = judge(&project, untested, "verified", &[]);
    assert!(commands(&json).contains(&"mypy --warn-unreachable calc.py"), "{json:#}");
    assert_eq!(json["reason"].as_str().unwrap().matches("mypy").count(), 1, "{json:#}");
    let kinds = Vec::from_iter(json["concerns"].as_array().unwrap().iter().map(|it| &it["kind"]));
    assert_eq!(kinds, ["not_run", "check_not_run"]);
}

#[test]
fn ctest_builds_and_runs_the_tests_with_a_build_folder_or_without() {
    if !installed(&["cc", "cmake", "ctest"]) {
        return;
    }
    let project = Project::new(
        "
//- CMakeLists.txt
cmake_minimum_required(VERSION 3.20)
project(sum C)
enable_testing()
add_executable(t t.c sum.c)
add_test(NAME sums COMMAND t)
//- sum.c
int sum(int a, int b) { return a + b; }
//- t.c
int sum(int, int);
int main(void) { return sum(2, 3) != 5; }
",
    );
    judge(&project, ["sum.c", "a + b", "b + a"], "verified", &["1 test passes"]);
    project.sh("cmake -B out/build/debug && cmake --build out/build/debug");
    let before = project.snapshot();
    judge(&project, ["sum.c", "a + b", "a - b"], "failed", &["1 test failed: sums"]);
    assert_eq!(project.snapshot(), before);
}

#[test]
fn vue_tsc_takes_the_place_of_tsc() {
    if !installed(&["npm", "vue-tsc"]) {
        return;
    }
    let project = Project::new(
        r#"
//- package.json
{"scripts": {"build": "vue-tsc --noEmit && vite build"}}
//- tsconfig.json
{"compilerOptions": {"strict": true, "skipLibCheck": true, "module": "preserve", "target": "es2022", "types": []}, "include": ["src"]}
//- src/price.ts
export const price = 1;
//- src/App.vue
<script setup lang="ts">
import { price } from "./price";
</script>
<template>{{ price.toUpperCase() }}</template>
"#,
    );
    link_modules(&project, "vue-tsc");
    let steps = [edit("src/App.vue", "toUpperCase", "toFixed"), done(1)];
    let (json, _) =
        check_with(&project, steps, &["fix", "--no-quick-fix"], "verified", &["vue-tsc passes"]);
    assert_eq!(commands(&json), ["vue-tsc --noEmit"]);
}

#[test]
fn tests_that_no_command_runs_are_a_doubt() {
    if !installed(&["node"]) {
        return;
    }
    let project = Project::new(
        "//- package.json\n{}\n//- sum.js\nexports.two = 2;\n//- sum.test.js\nrequire(\"./sum\");\n",
    );
    judge(
        &project,
        ["sum.js", "2", "3"],
        "unverified",
        &["no command that runs sum.test.js", "--check"],
    );
    check(&project, &["fix"], "unverified", &["no command that runs sum.test.js"]);
}

#[test]
fn doctor_shows_packages_and_runs_each_check_once() {
    if !installed(&["pytest"]) {
        return;
    }
    let manifest = "//- pyproject.toml\n[project]\nname = \"calc\"\n[tool.pytest.ini_options]\n";
    let project = python(&["pytest"], &format!("{manifest}{CALC}{TEST_CALC}"));
    let shown = project.rein(&["doctor"]).stdout;
    for words in [
        "calc, in pyproject.toml",
        "Python: no virtual environment was found",
        "pytest: 1 test passes (",
        "s; source: pyproject.toml)",
        "fixes can be verified in this project",
    ] {
        assert_contains(&shown, words);
    }
    project.write("test_more.py", "import absent\n");
    assert_contains(
        &project.rein(&["doctor"]).stdout,
        "a fix would be unverified: test_more.py needs the module 'absent'",
    );
}

#[test]
fn a_build_fix_is_not_blamed_for_the_lints_that_ci_then_reaches() {
    let project = Project::rust(
        "
//- src/lib.rs
pub fn empty() -> HashMap<u8, u8> {
    Default::default()
}
//- .github/workflows/ci.yml
on: push
jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - run: cargo clippy -- -Dclippy::pedantic
",
    );
    let json = project.rein(&["fix", "src/lib.rs:1", "--json"]).expect_verdict("verified");
    assert_contains(&json["checks"].to_string(), "clippy::pedantic");
}

//! Which Python tools are chosen, and from where.

use super::{check, check_with, python, text, trust, write};
use crate::support::{assert_contains, assert_lacks, done, edit, installed, say};

#[test]
fn with_no_tool_installed_the_syntax_is_still_checked() {
    let project = python(&[], "//- my app/größe.py\ndef f()\n    return 1\n");
    let steps = [edit("my app/größe.py", "def f()", "def f():")];
    check_with(
        &project,
        steps,
        &["fix"],
        "verified",
        &["the check of syntax and names passes", "no tests ran"],
    );
}

#[test]
fn ruff_changes_no_source_though_its_settings_say_fix() {
    if !installed(&["ruff"]) {
        return;
    }
    let project = python(&["ruff"], "//- ruff.toml\nfix = true\nlint.select = [\"F\"]\n");
    project.write("app.py", "\u{feff}import os, sys  # 🦀\r\n\r\nprint(sys.argv)\r\n");
    let before = project.snapshot();
    check(&project, &["fix", "--no-quick-fix"], "failed", &["`os` imported but unused"]);
    assert_eq!(project.snapshot(), before);
    check(&project, &["fix", "--apply"], "verified", &["ruff pass"]);
    assert_eq!(project.read("app.py"), "\u{feff}import sys  # 🦀\r\n\r\nprint(sys.argv)\r\n");
    check(&project, &["fix", "app.py"], "clean", &["ruff find nothing"]);

    project.write("app.py", "def f():\n    guard = print()\n");
    check(&project, &["fix"], "unverified", &["guess"]);
}

#[test]
fn a_type_checker_sees_the_modules_that_import_a_changed_one() {
    let fixture = "//- rates.py\ndef rate() -> int:\n    return \"2\"\n//- app.py\nfrom rates import rate\n\ntotal: int = rate()\n";
    for (tool, settings, content) in
        [("mypy", "mypy.ini", "[mypy]\n"), ("pyright", "pyrightconfig.json", "{}")]
    {
        if !installed(&[tool]) {
            return;
        }
        let project = python(&[tool], fixture);
        project.write(settings, content);
        let steps = [
            edit("rates.py", "-> int", "-> str"),
            say("Done."),
            write("rates.py", "def rate() -> int:\n    return 2\n"),
            done(1),
        ];
        let (_, model) = check_with(&project, steps, &["fix", "rates.py:2"], "verified", &[tool]);
        assert_contains(&model.told(2), "app.py:3");
    }
}

#[test]
fn a_configured_tool_that_is_missing_is_named() {
    let project = python(&[], "//- pyproject.toml\n[tool.mypy]\n//- app.py\nx = 1\n");
    if project.command("sh").args(["-c", "command -v mypy"]).status().unwrap().success() {
        return;
    }
    check(&project, &["fix"], "unverified", &["mypy is not installed", "pip install mypy"]);
}

#[test]
fn the_projects_own_environment_comes_before_path() {
    if !installed(&["ruff"]) {
        return;
    }
    let project = python(&[], "//- app.py\nimport os\n\nprint(1)\n");
    project.sh("python3 -m venv --without-pip .venv");
    std::fs::copy(which::which("ruff").unwrap(), project.root.join(".venv/bin/ruff")).unwrap();
    trust(&project);
    let json = check(&project, &["fix", "app.py"], "verified", &["ruff"]);
    assert_contains(text(&json["diff"]), "-import os");
    assert_lacks(text(&json["diff"]), ".venv");
    let goal = "python -c 'import sys; sys.exit(\".venv\" not in sys.prefix)'";
    check(&project, &["fix", "--check", goal], "clean", &["already passes"]);
}

#[test]
fn a_file_that_the_project_exempts_from_a_tool_is_not_held_to_it() {
    if !installed(&["mypy"]) {
        return;
    }
    let fixture = "//- mypy.ini\n[mypy]\nstrict = True\nfiles = app.py\n//- app.py\nN = 1\n";
    let steps = [write("script.py", "def untyped(n):\n    return n\n"), done(1)];
    check_with(&python(&["mypy"], fixture), steps, &["do", "Add it"], "verified", &["mypy pass"]);
}

#[test]
fn a_package_that_a_trusted_project_declares_is_installed_in_the_shadow_alone() {
    if !installed(&["pytest"]) {
        return;
    }
    let fixture = r#"
//- requirements.txt
--no-index
./tiny-1-py3-none-any.whl
//- app.py
N = 1
//- test_app.py
import app
import tiny


def test_sum():
    assert app.N + tiny.N > 0
//- wheel/tiny.py
N = 1
//- wheel/tiny-1.dist-info/METADATA
Metadata-Version: 2.1
Name: tiny
Version: 1
//- wheel/tiny-1.dist-info/WHEEL
Wheel-Version: 1.0
Root-Is-Purelib: true
Tag: py3-none-any
//- wheel/tiny-1.dist-info/RECORD
"#;
    let project = python(&["pytest"], fixture).with_env("PIP_DISABLE_PIP_VERSION_CHECK", "1");
    project.sh("(cd wheel && python3 -m zipfile -c ../tiny-1-py3-none-any.whl *) && rm -r wheel");
    project.sh("python3 -m venv .venv");
    let (steps, task) = (|times| [edit("app.py", "1", "2"), done(times)], ["do", "Raise it"]);
    check_with(&project, steps(1), &task, "unverified", &["needs the module 'tiny'"]);
    trust(&project);
    let before = project.snapshot();
    check_with(&project, steps(1), &task, "verified", &["1 test passes"]);
    assert_eq!(project.snapshot(), before);
}

#[test]
fn prose_beside_code_is_named_as_unchecked_and_any_other_unread_file_is_a_doubt() {
    let project = python(&[], "//- shop/a.py\nA = 1\n");
    for (path, verdict, words) in [
        ("README.md", "verified", "the text in README.md was not checked"),
        ("docs/use.rst", "verified", "the text in docs/use.rst was not checked"),
        ("CHANGELOG", "verified", "the text in CHANGELOG was not checked"),
        ("shop/README.md", "verified", "the text in shop/README.md was not checked"),
        ("history", "unverified", "no check reads history"),
        ("shop/AUTHORS.txt", "unverified", "no check reads shop/AUTHORS.txt"),
        ("shop/news.md", "unverified", "no check reads shop/news.md"),
        ("shop/prompt.md", "unverified", "no check reads shop/prompt.md"),
        ("docs/rates.csv", "unverified", "no check reads docs/rates.csv"),
        ("AGENTS.md", "unverified", "no check reads AGENTS.md"),
    ] {
        let steps = [
            edit("shop/a.py", "1", "2"),
            super::write(path, "A is 2.\n"),
            done(if verdict == "verified" { 1 } else { 3 }),
        ];
        check_with(&project, steps, &["do", "Raise it"], verdict, &[words]);
    }
}

#[test]
fn an_undefined_name_is_found_where_mypy_does_not_look_or_is_missing() {
    if !installed(&["mypy"]) {
        return;
    }
    let fixture = "//- mypy.ini\n[mypy]\n//- app.py\ndef f():\n    print(known)  # type: ignore\n    return missing\n";
    for tools in [&["mypy"][..], &[]] {
        let arguments = ["fix", "--no-quick-fix"];
        check(&python(tools, fixture), &arguments, "failed", &["Undefined name `missing`"]);
    }
}

const UNITTEST: &str = r#"
//- shop/__init__.py
def total(price, count):
    return price * count
//- shop/tests.py
import unittest

from shop import total


class Total(unittest.TestCase):
    def test_cases(self):
        for count in (2, 3):
            with self.subTest(count):
                print("no record")
                self.assertEqual(total(2, count), 2 * count)


class Later(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise unittest.SkipTest("not yet")

    def test_nothing(self):
        self.fail()
"#;

#[test]
fn unittest_runs_the_tests_of_a_project_without_pytest() {
    let project = python(&[], UNITTEST);
    let (file, task) = ("shop/__init__.py", ["do", "Change the total"]);
    for (new, verdict, words) in [
        ("count * price", "verified", "1 test passes, 1 skipped"),
        ("price + count", "failed", "1 test failed: shop/tests.py::Total::test_cases"),
        ("price * count\n\n\n1 / 0", "failed", "1 test failed: shop/tests.py"),
        ("__import__('os')._exit(len([]))", "unverified", "ended early"),
    ] {
        check_with(
            &project,
            [edit(file, "price * count", new), done(if verdict == "verified" { 1 } else { 3 })],
            &task,
            verdict,
            &[words],
        );
    }

    project.write("test_exit.py", "import os\n\nos._exit(0)\n");
    let steps = [edit(file, "price * count", "count * price"), done(1)];
    let (json, _) = check_with(&project, steps, &task, "unverified", &["with or without the edit"]);
    assert_eq!(json["flags"].to_string(), "[]");
}

#[test]
fn a_manage_script_runs_the_tests_though_pytest_is_installed() {
    if !installed(&["pytest"]) {
        return;
    }
    let project = python(&["pytest"], UNITTEST);
    project.sh("mv shop/tests.py shop/test_total.py");
    // As django's does, it ends in unittest's own discovery and runner.
    let manage = "import sys, unittest  # django\n\nassert sys.argv[1] == 'test'\nunittest.main(None, argv=['', 'discover'])\n";
    project.write("manage.py", manage);
    let steps = [edit("shop/__init__.py", "*", "+"), done(3)];
    let (_, model) = check_with(&project, steps, &["do", "Add"], "failed", &["Total::test_cases"]);
    assert_contains(&model.told(2), "`python3 manage.py test` fails");
}

#[test]
fn a_folder_with_an_environment_of_its_own_is_a_project() {
    if !installed(&["pytest"]) {
        return;
    }
    let fixture = "//- backend/app.py\nN = 1\n//- backend/tests/test_app.py\nimport app\n\n\ndef test_n():\n    assert app.N == 1\n";
    let project = python(&[], fixture);
    let (steps, task) =
        (|times| [edit("backend/app.py", "1", "2"), done(times)], ["do", "Raise it"]);
    check_with(&project, steps(1), &task, "unverified", &["pytest is not installed"]);
    project.sh("python3 -m venv --without-pip backend/.venv");
    let pytest = project.root.join("backend/.venv/bin/pytest");
    std::fs::copy(which::which("pytest").unwrap(), pytest).unwrap();
    check_with(&project, steps(3), &task, "failed", &["tests/test_app.py::test_n"]);
}

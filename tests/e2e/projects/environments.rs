//! The checks run in the environment that the project's contributors use.

use super::{CALC, TEST_CALC, judge};
use crate::support::{Project, assert_contains, assert_lacks, done, edit, installed};
use crate::verdicts::{check, check_with, python};

const SWAP: [&str; 3] = ["calc.py", "a + b", "b + a"];

/// A test that passes only where the module `inside` is installed.
const NEEDS_MODULE: &str = "
//- test_calc.py
import unittest

import calc
import inside


class Add(unittest.TestCase):
    def test_add(self):
        self.assertEqual(calc.add(2, 3), inside.FIVE)
";

/// `run` starts a program in the environment.
fn install_module(project: &Project, run: &str) {
    let folder =
        project.sh(&format!("{run}python -c 'import site; print(site.getsitepackages()[0])'"));
    project.write(format!("{}/inside.py", folder.trim()), "FIVE = 5\n");
}

#[test]
fn poetrys_environment_is_found_outside_the_project() {
    if !installed(&["poetry"]) {
        return;
    }
    let project = python(
        &["poetry"],
        &format!(
            "//- pyproject.toml\n[tool.poetry]\npackage-mode = false\n{CALC}{}",
            NEEDS_MODULE.trim_start()
        ),
    );
    judge(&project, SWAP, "unverified", &["needs the module 'inside'; run `poetry install`"]);
    install_module(&project, "poetry run ");
    judge(&project, SWAP, "verified", &["1 test passes"]);
    assert_contains(&project.rein(&["doctor"]).stdout, "Python: poetry, in ");
}

#[test]
fn uv_runs_a_command_in_the_sandbox() {
    if !installed(&["uv"]) {
        return;
    }
    let manifest = "//- pyproject.toml\n[project]\nname = \"calc\"\nversion = \"0\"\n";
    let project = python(
        &["uv"],
        &format!("{manifest}{}{}", CALC.replace('+', "-"), NEEDS_MODULE.trim_start()),
    );
    install_module(&project, "uv run --offline ");
    let goal = ["fix", "--check", "uv run python -m unittest"];
    check_with(
        &project,
        [edit("calc.py", "a - b", "a + b"), done(1)],
        &goal,
        "verified",
        &["passes"],
    );
}

#[test]
fn an_environment_of_tox_is_used_where_there_is_no_other() {
    let project = python(&[], &format!("//- tox.ini\n[tox]\n{CALC}{}", NEEDS_MODULE.trim_start()));
    project.sh("python3 -m venv --without-pip .tox/py");
    install_module(&project, ".tox/py/bin/");
    judge(&project, SWAP, "verified", &["1 test passes"]);
}

#[test]
fn tests_that_need_a_hidden_env_file_are_a_doubt_until_the_user_shares_it() {
    if !installed(&["pytest"]) {
        return;
    }
    let conftest = "
//- .gitignore
.env
//- .env
SHOP_TOKEN=hunter2hunter2
//- conftest.py
import os

if os.path.isfile(\".env\"):
    os.environ.update(line.strip().split(\"=\") for line in open(\".env\"))
//- test_shop.py
import os

import calc


def test_token():
    assert calc.add(2, 3) == 5, os.environ[\"SHOP_TOKEN\"]
    assert os.environ[\"SHOP_TOKEN\"]
";
    let project = python(&["pytest"], &format!("{conftest}{CALC}{TEST_CALC}"));
    let remedy = "the tests need .env, which Rein hides; run `rein trust --env-file .env`";
    judge(&project, SWAP, "unverified", &[remedy]);
    check(&project, &["fix"], "unverified", &[remedy]);
    assert_contains(
        &project.rein(&["doctor"]).stdout,
        &format!("a fix would be unverified: {remedy}"),
    );

    assert_contains(
        &project.rein(&["trust", "--env-file", "calc.py"]).expect_exit(2).stderr,
        "not an environment file",
    );
    project.rein(&["trust", "--env-file", ".env"]).expect_exit(0);
    judge(&project, SWAP, "verified", &["2 tests pass"]);
    let steps = [edit("calc.py", "a + b", "a - b"), done(3)];
    let (_, model) = check_with(&project, steps, &["do", "Change it"], "failed", &["test_token"]);
    assert_contains(&model.told(2), "test_token");
    assert_lacks(&model.told(2), "hunter2");

    project.rein(&["trust", "--hide-env-files"]).expect_exit(0);
    judge(&project, SWAP, "unverified", &[remedy]);
}

#[test]
fn the_version_that_asdf_has_for_the_project_takes_the_place_of_its_shim() {
    let project = Project::new("//- .tool-versions\nwords 2.0\n//- word.txt\nhello\n");
    let asdf = project.scratch.path().join("asdf");
    project.write(asdf.join("shims/words"), "#!/bin/sh\nexit 126\n");
    project.write(asdf.join("installs/words/1.0/bin/words"), "#!/bin/sh\nexit 1\n");
    project.write(asdf.join("installs/words/2.0/bin/words"), "#!/bin/sh\ngrep -q hello word.txt\n");
    project.sh("chmod -R +x ../asdf");
    let path = format!("{}/shims:{}", asdf.display(), std::env::var("PATH").unwrap());
    let project = project.with_env("ASDF_DATA_DIR", asdf.to_str().unwrap()).with_env("PATH", &path);
    check(&project, &["fix", "--check", "words"], "clean", &["already passes"]);
}

#[test]
fn a_test_that_lacks_its_declared_set_up_is_not_taken_for_an_old_failure() {
    if !installed(&["pytest"]) {
        return;
    }
    let base = "//- calc.py\nimport os\n\nSTART = int(os.environ.get(\"CALC_START\", 0))\n\n\ndef add(a, b):\n    return a + b\n";
    let project = python(&["pytest"], &format!("{base}{TEST_CALC}"));
    project
        .write("test_start.py", "import calc\n\n\ndef test_start():\n    assert calc.START == 2\n");
    project.write(".env", "CALC_START=2\n");
    judge(&project, SWAP, "unverified", &["the tests need .env"]);
    project.write("tox.ini", "[testenv]\nsetenv =\n    CALC_START = 2\ndeps = pytest\n");
    judge(&project, SWAP, "verified", &["2 tests pass"]);

    project.write("test_more.py", "import pytest\n\npytest.importorskip(\"absent\")\n");
    judge(&project, SWAP, "verified", &["1 skipped"]);
    project.write("pyproject.toml", "[project]\nname = \"calc\"\ndependencies = [\"absent\"]\n");
    judge(&project, SWAP, "unverified", &["test_more.py needs the module 'absent'"]);
}

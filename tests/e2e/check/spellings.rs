//! Any spelling of a project's files that its own tools accept leads to the same checks.

use super::{check, shop, text};
use crate::support::{Project, assert_contains, installed};

const UNUSED: (&str, &str) = ("    return name", "    unused = 1\n    return name");

fn shop_with(name: &str, settings: &str) -> Project {
    let project = shop();
    project.write(name, settings);
    project.sh("git add . && git commit -qm settings");
    project.replace("shop.py", UNUSED.0, UNUSED.1);
    project
}

#[test]
fn a_linter_is_the_projects_however_its_settings_are_spelt() {
    if !installed(&["ruff", "pytest"]) {
        return;
    }
    for (name, settings) in [
        ("pyproject.toml", "[ tool.\"ruff\".lint ]\nselect = ['F']\n"),
        ("pyproject.toml", "[tool]\nruff.lint.select = ['F']\n"),
        ("tox.ini", "[testenv:lint]\rcommands:\r# why: a=b\r  ruff check shop.py\r"),
    ] {
        check(&shop_with(name, settings), &[], "failed");
    }
}

#[test]
fn a_file_of_checks_that_does_not_parse_is_a_concern() {
    if !installed(&["pytest"]) {
        return;
    }
    for (name, text) in [
        (".github/workflows/ci.yml", "on: [push\njobs:\n\ttest: {\n"),
        (".pre-commit-config.yaml", "repos:\n\t- repo: local\n"),
        ("package.json", "```json\n{}\n```\n"),
    ] {
        let concerns = check(&shop_with(name, text), &[], "verified")["concerns"].take();
        assert_eq!([&concerns[0]["kind"], &concerns[0]["path"]], ["check_not_run", name]);
        assert_contains(&concerns[0].to_string(), "Rein cannot parse this file");
    }
}

#[test]
fn a_change_to_a_source_that_a_tool_cannot_decode_is_not_verified() {
    if !installed(&["ruff", "pytest"]) {
        return;
    }
    let project = shop_with("ruff.toml", "");
    let source = b"# coding: latin-1\n# \xe9\ndef f(a):\n    return 1\n";
    project.write("old.py", source);
    project.sh("git checkout shop.py && git add . && git commit -qm old");
    project.write("old.py", [&source[..], b"def g():\n    return nope\n"].concat());
    let json = check(&project, &[], "unverified");
    assert_contains(text(&json["reason"]), "old.py: a check may not have read it");
}

#[test]
fn a_go_module_that_quotes_its_paths_is_still_a_dependent() {
    if !installed(&["go"]) {
        return;
    }
    let project = Project::new(
        "//- a/go.mod\nmodule \"ex.com/a\"\ngo 1.21\n//- a/a.go\npackage a\n\nconst Rate = 1\n\
         //- b/go.mod\nmodule ex.com/b\ngo 1.21\nrequire \"ex.com/a\"\tv0.0.0\nreplace ex.com/a => \"../a\"\n\
         //- b/b.go\npackage b\n\nimport \"ex.com/a\"\n\nvar Rate int = a.Rate\n",
    )
    .committed();
    project.replace("a/a.go", "1", "\"one\"");
    assert_contains(text(&check(&project, &[], "failed")["reason"]), "b/b.go:5");
}

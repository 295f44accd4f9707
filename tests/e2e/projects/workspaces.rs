//! A change is checked in its own package, and in every package that depends on it.

use super::{commands, judge};
use crate::support::{Project, done, edit, installed};
use crate::verdicts::{check_with, python};

#[test]
fn a_python_package_is_checked_with_its_dependents_and_no_other() {
    if !installed(&["pytest"]) {
        return;
    }
    let fixture = r#"
//- pyproject.toml
[tool.uv.workspace]
members = ["core", "app", "other"]
[tool.pytest.ini_options]
pythonpath = ["core"]
//- core/pyproject.toml
[project]
name = "shop_core"
//- core/rates.py
RATE = 20
//- app/pyproject.toml
[project]
name = "app"
dependencies = ["Shop-Core>=1"]
//- app/test_app.py
from rates import RATE


def test_gross():
    assert RATE == 20
//- other/pyproject.toml
[project]
name = "other"
//- other/test_other.py
def test_other():
    pass
"#;
    let project = python(&["pytest"], fixture);
    judge(&project, ["core/rates.py", "20", "0.2"], "failed", &["test_gross"]);
    let json = judge(&project, ["core/rates.py", "20", "4 * 5"], "verified", &["1 test passes"]);
    assert_eq!(commands(&json)[1..], ["cd app && pytest", "cd core && pytest"]);

    project.write("pyproject.toml", "[tool.pytest.ini_options]\npythonpath = [\"core\"]\n");
    project
        .write("app/pyproject.toml", "[tool.poetry.dependencies]\ncore = { path = \"../core\" }\n");
    judge(&project, ["core/rates.py", "20", "0.2"], "failed", &["test_gross"]);
}

#[test]
fn a_package_that_is_used_through_its_build_is_built_for_its_dependents() {
    if !installed(&["node", "pnpm"]) {
        return;
    }
    let project = Project::new(
        r#"
//- .gitignore
node_modules
dist
//- pnpm-workspace.yaml
packages: ["packages/*"]
//- package.json
{"private": true, "scripts": {"test": "pnpm -r test"}}
//- packages/core/package.json
{"name": "core", "main": "dist/index.js", "scripts": {"build": "mkdir -p dist && cp src/index.js dist", "test": "true"}}
//- packages/core/src/index.js
exports.rate = 20;
//- packages/app/package.json
{"name": "app", "dependencies": {"core": "workspace:*"}, "scripts": {"test": "node --test"}}
//- packages/app/app.test.js
require("node:test")("gross", () => require("assert").equal(require("core").rate, 20));
"#,
    );
    project.sh("git init -q && pnpm install --offline && pnpm -r build");
    let json = judge(&project, ["packages/core/src/index.js", "20", "0.2"], "failed", &["gross"]);
    assert!(commands(&json).contains(&"cd packages/app && pnpm test"), "{json}");
    assert_eq!(project.read("packages/core/dist/index.js"), "exports.rate = 20;\n");
}

#[test]
fn a_module_of_a_go_workspace_is_checked_with_those_that_import_it() {
    if !installed(&["go"]) {
        return;
    }
    let project = Project::new(
        "
//- go.work
go 1.21
use (
    ./core
    ./app
)
//- core/go.mod
module shop/core
go 1.21
//- core/core.go
package core

const Rate = 20
//- app/go.mod
module shop/app
go 1.21
//- app/app.go
package app

import \"shop/core\"

const Gross = 100 + core.Rate
",
    );
    judge(&project, ["core/core.go", "Rate", "Tax"], "failed", &["app/app.go:5"]);
}

#[test]
fn a_caller_behind_a_cargo_feature_that_is_off_is_checked() {
    let project = Project::rust(
        "
[features]
extra = []
//- src/lib.rs
pub fn rate() -> u32 {
    20
}

pub fn other() {}

#[cfg(feature = \"extra\")]
pub mod extra;
//- src/extra.rs
pub fn gross() -> u32 {
    100 + crate::rate()
}
",
    );
    judge(&project, ["src/lib.rs", "-> u32", "-> u64"], "failed", &["src/extra.rs:2"]);
    let json = judge(&project, ["src/lib.rs", "other", "another"], "verified", &[]);
    assert_eq!(commands(&json), ["cargo check --all-targets", "cargo test"]);
}

#[test]
fn cargos_newer_build_folder_and_its_verbose_output_are_read() {
    let fixture = "
//- build.rs
fn main() {}
//- src/lib.rs
mod util;

pub fn one() -> u32 {
    \"1\"
}

#[test]
fn doubles() {
    assert_eq!(util::double(1), 2);
}
//- src/util.rs
pub fn double(n: u32) -> u32 {
    n * \"2\"
}
";
    let project = Project::rust(fixture)
        .with_env("RUSTC_BOOTSTRAP", "1")
        .with_env("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", "true")
        .with_env("CARGO_TERM_VERBOSE", "true");
    let fix = ["fix", "src/util.rs", "--no-quick-fix"];
    let steps = || [edit("src/util.rs", "\"2\"", "2"), done(1)];
    project.write("src/lib.rs", project.read("src/lib.rs").replace("mod util", "pub mod util"));
    check_with(&project, steps(), &fix, "verified", &["the build is still broken"]);

    project.write("src/lib.rs", project.read("src/lib.rs").replace("\"1\"", "1"));
    check_with(&project, steps(), &fix, "verified", &["1 test passes"]);
    project.write("src/util.rs", "pub fn double(n: u32) -> u32 {\n    n * 2\n}\n");
    judge(&project, ["build.rs", "{}", "{\n    println!();\n}"], "verified", &[]);
}

#[test]
fn a_crate_that_is_in_no_workspace_is_checked_with_those_that_have_it_by_path() {
    let manifest = |name| {
        format!("//- {name}/Cargo.toml\n[package]\nname = \"{name}s\"\nedition = \"2021\"\n")
    };
    let project = Project::new(&format!(
        "{}//- rate/src/lib.rs\npub const RATE: u32 = 20;\n{}[dependencies]\nrates = {{ path = \"../rate\" }}\n//- app/src/lib.rs\npub use rates::RATE;\n",
        manifest("rate"),
        manifest("app"),
    ));
    judge(&project, ["rate/src/lib.rs", "RATE", "TAX"], "failed", &["app/src/lib.rs:1"]);
}

#[test]
fn a_workspaces_own_scripts_test_its_members() {
    if !installed(&["npm"]) {
        return;
    }
    let project = Project::new(
        r#"
//- core/package.json
{"name": "core", "scripts": {"test": "node index.js"}}
//- core/index.js
exports.rate = 20;
//- smoke.js
require("assert").equal(require("./core").rate, 20);
"#,
    );
    let manifest = r#"{"workspaces": ["./core"], "scripts": {"pretest": "npm install", "test": "node smoke.js"}}"#;
    project.write("package.json", manifest);
    judge(&project, ["core/index.js", "20", "21"], "failed", &["node smoke.js now fails"]);

    project.write("core/package.json", "{}");
    project.write("package.json", r#"{"scripts": {"test:unit": "node core", "test:all": "node smoke.js", "test:watch": "false"}}"#);
    let json = judge(&project, ["core/index.js", "20", "4 * 5"], "verified", &[]);
    let mut ran = commands(&json)[1..].to_vec();
    ran.sort();
    assert_eq!(ran, ["npm run test:all", "npm run test:unit"]);
}

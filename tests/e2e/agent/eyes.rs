//! What the model is shown beyond the code at hand, and what it can look up.

use serde_json::json;

use crate::support::{
    Project, ScriptedModel, Step, assert_contains, assert_lacks, call, installed, say,
};

/// Plays `steps`, after which the model gives up.
fn run(
    project: Project,
    arguments: &[&str],
    steps: Vec<Step>,
) -> (ScriptedModel, serde_json::Value) {
    let model = ScriptedModel::start(steps.into_iter().chain([say("BLOCKED: that is all")]));
    let json = project.with_model(&model).rein(&[arguments, &["--json"]].concat()).json();
    (model, json)
}

const SHOP: &str = "//- src/tax.rs\npub fn rate() -> u32 {\n    2\n}\n\npub fn cap() -> u32 {\n    9\n}\n\
    //- src/fee.rs\npub fn rate() -> u32 {\n    1\n}\n\
    //- src/cart.rs\nuse crate::tax::rate;\n\n// The rate of tax.\npub fn due() -> u32 {\n    rate() + crate::fee::rate()\n}\n\
    //- src/lib.rs\npub mod cart;\npub mod fee;\npub mod tax;\n\npub fn twice() -> u32 {\n    let sum = tax::rate();\n    sum * 2\n}\n";

fn check_references_and_rename() -> ScriptedModel {
    let which = json!({"name": "rate", "path": "src/tax.rs"});
    let rename = json!({"name": "rate", "path": "src/tax.rs", "new_name": "levy"});
    let local = json!({"name": "sum", "path": "src/lib.rs", "line": 6});
    let steps = vec![
        call("find_references", json!({"name": "rate"})),
        call("find_references", which),
        call("rename_symbol", rename),
        call("find_references", local),
    ];
    let (model, json) = run(Project::rust(SHOP), &["do", "Rename it"], steps);
    assert_contains(&model.told(1), "src/fee.rs:1, src/tax.rs:1. Choose one");
    let told = model.told(2);
    let (uses, others) = told.split_once("The same word").unwrap();
    assert_contains(
        uses,
        "src/cart.rs:1:use crate::tax::rate;\nsrc/cart.rs:5:rate() + crate::fee::rate()\nsrc/lib.rs:6:",
    );
    assert_lacks(uses, "src/fee.rs");
    assert_contains(others, "src/fee.rs:1:");
    assert_contains(&model.told(3), "src/cart.rs:3:// The rate of tax.");
    let diff = json["diff"].as_str().unwrap();
    for line in [
        "+use crate::tax::levy;",
        "+    levy() + crate::fee::rate()",
        "+    let sum = tax::levy();",
        "+pub fn levy()",
    ] {
        assert_contains(diff, line);
    }
    assert_lacks(diff, "src/fee.rs");
    model
}

#[test]
fn the_index_finds_references_and_renames() {
    assert_contains(
        &check_references_and_rename().told(4),
        "may mean something else:\nsrc/lib.rs:6:",
    );
}

#[test]
fn a_language_server_does_so_for_locals_too() {
    if installed(&["rust-analyzer"]) {
        let told = check_references_and_rename().told(4);
        assert_contains(&told, "src/lib.rs:7:sum * 2");
        assert_lacks(&told, "something else");
    }
}

#[test]
fn a_dependency_is_read_and_searched_in_the_version_that_the_manifest_asks_for() {
    let project = Project::rust(
        "[dependencies]\ncodec = \"0.22\"\n//- src/lib.rs\npub fn f() -> u32 {\n    codec::encode()\n}\n//- Cargo.lock\n[[package]]\nname = \"codec\"\nversion = \"0.13.1\"\n",
    );
    let home = project.root.with_file_name("cargo");
    let folder = |version: &str| home.join(format!("registry/src/index/codec-{version}"));
    for (version, number) in [("0.13.1", 1313), ("0.22.1", 2222)] {
        project.write(folder(version).join("Cargo.toml"), "[package]\nname = \"codec\"\n");
        project.write(
            folder(version).join("src/lib.rs"),
            format!("pub fn encode() -> u32 {{\n    {number}\n}}\n"),
        );
    }
    project.write(home.join("credentials.toml"), "token = \"unseen\"\n");
    let (source, outside) = (
        folder("0.22.1").join("src/lib.rs"),
        folder("0.22.1").join("../../../../credentials.toml"),
    );
    let steps = vec![
        call("read_file", json!({"path": source})),
        call("search", json!({"pattern": "fn enc", "path": folder("0.22.1")})),
        call("list_dir", json!({"path": folder("0.22.1"), "recursive": true})),
        call("read_file", json!({"path": outside})),
        call("edit_file", json!({"path": source, "old_text": "2222", "new_text": "1"})),
    ];
    let model = ScriptedModel::start(steps.into_iter().chain([say("BLOCKED: that is all")]));
    let project = project.with_env("CARGO_HOME", home.to_str().unwrap()).with_model(&model);
    project.rein(&["do", "Look at @src/lib.rs:2"]);
    let first = model.told(0);
    assert_contains(
        &first,
        &format!(
            "Rust edition 2021.\n- codec = \"0.22\", source in {}",
            folder("0.22.1").display()
        ),
    );
    assert_contains(&first, "To add a dependency, write it into Cargo.toml");
    assert_lacks(&first, "0.13.1");
    assert_contains(&model.told(1), "2222");
    assert_contains(&model.told(2), "lib.rs:1:pub fn encode()");
    assert_contains(&model.told(3), "src/lib.rs");
    [4, 5].into_iter().for_each(|step| assert_contains(&model.told(step), "outside the project"));
}

#[test]
fn the_projects_ignore_rules_do_not_hide_a_dependencys_files() {
    let project = Project::new(
        "//- .gitignore\ndist\nnode_modules\n//- a.js\n//- node_modules/pad/dist/index.js\nexports.pad = 1;\n",
    );
    let model = ScriptedModel::start([
        call("search", json!({"pattern": "pad", "path": "node_modules/pad"})),
        say("There."),
    ]);
    project.with_model(&model).rein(&["ask", "Where?"]).expect_exit(0);
    assert_contains(&model.told(1), "node_modules/pad/dist/index.js:1:");
}

fn with_changed_signature() -> Project {
    let project = Project::rust(SHOP).committed();
    project.replace("src/tax.rs", "rate()", "rate(_region: u8)");
    project.replace("src/lib.rs", "sum * 2", "sum * 222");
    project
}

#[test]
fn a_fix_is_shown_the_change_that_caused_it_and_the_other_errors_of_that_cause() {
    let told = run(with_changed_signature(), &["fix", "src/cart.rs:5"], Vec::new()).0.told(0);
    let section = |title: &str| told.split(title).nth(1).unwrap().split("\n# ").next().unwrap();
    assert_contains(section("# Other errors with the same cause"), "src/lib.rs:6");
    assert_contains(
        section("# What the user has changed"),
        "-pub fn rate() -> u32 {\n+pub fn rate(_region: u8)",
    );
    assert_lacks(section("# What the user has changed"), "222");
}

#[test]
fn an_instruction_is_shown_the_present_errors() {
    let told = run(with_changed_signature(), &["do", "Finish my change"], Vec::new()).0.told(0);
    assert_contains(&told, "# Errors that the project has now\nsrc/cart.rs:5");
}

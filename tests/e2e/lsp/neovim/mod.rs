//! Headless Neovim, with the plugin installed from the repository's root.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{path_with_rein, python};
use crate::support::{
    Project, Ran, ScriptedModel, Step, assert_contains, assert_lacks, calls, done, edit, installed,
    say,
};

fn play(project: &Project, scenario: &str, settings: Value) {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
    let packages = project.scratch.path().join("data/nvim/site/pack/test/start");
    fs::create_dir_all(&packages).unwrap();
    fs::create_dir_all(project.scratch.path().join("cache/nvim")).unwrap();
    std::os::unix::fs::symlink(repository, packages.join("rein")).unwrap();
    project.write(project.scratch.path().join("config/nvim/init.lua"), include_str!("init.lua"));
    let mut neovim = project.command("nvim");
    neovim
        .args(["--headless", "-n", "-S"])
        .arg(repository.join("tests/e2e/lsp/neovim/scenarios.lua"));
    neovim
        .env("PATH", path_with_rein())
        .env("SCENARIO", scenario)
        .env("SETTINGS", settings.to_string());
    assert_lacks(&Ran::from(neovim.output().unwrap()).expect_exit(0).stderr, "traceback");
}

#[test]
fn ruffs_diagnostic_is_discarded_then_fixed_and_undone_with_the_disk_unchanged() {
    if !installed(&["nvim", "ruff"]) {
        return;
    }
    let project = python("");
    project.write("größe [1] 100%.py", "\u{feff}x = 1");
    let disk = project.snapshot();
    play(&project, "python", json!({}));
    assert_eq!(project.snapshot(), disk);
}

#[test]
fn rustcs_error_is_fixed_and_undone_with_the_disk_unchanged() {
    if !installed(&["nvim"]) {
        return;
    }
    let project =
        Project::rust("//- src/lib.rs\n// Counts.\r\npub fn one() -> u32 {\r\n    1\r\n}\r\n");
    let disk = project.snapshot();
    play(&project, "rust", json!({}));
    assert_eq!(project.snapshot(), disk);
}

#[test]
fn a_models_run_is_cancelled_and_another_revised_and_confirmed() {
    if !installed(&["nvim", "ruff"]) {
        return;
    }
    let project = python("//- a.py\nx = 1\n//- b.py\nunused = 1\n//- c.py\nz = '🦀', 1\n");
    let asked = project.scratch.path().join("asked");
    let model = ScriptedModel::start([
        Step::hang().after(move || fs::write(asked, "").unwrap()),
        edit("a.py", "1", "2"),
        say("Doubled."),
        calls(&[
            ("delete_file", json!({"path": "b.py"})),
            ("edit_file", json!({"path": "c.py", "old_text": "1", "new_text": "3"})),
            ("write_file", json!({"path": "new/d.py", "content": "w = 4\n"})),
        ]),
        done(2),
    ]);
    play(&project, "model", json!({"model": "openai-compatible/scripted", "base_url": model.url}));
    assert_contains(&model.told(1), "a.py:1");
    assert_contains(&model.told(3), "Delete b.py too");
}

#[test]
fn no_buffer_is_damaged_by_a_stale_text_a_locked_one_or_the_preview() {
    if !installed(&["nvim", "ruff"]) {
        return;
    }
    let project = python("//- a.py\nx = 1\n//- b.py\nold = 1\n//- NOTES\none\ntwo\n");
    let model = ScriptedModel::start([
        calls(&[("read_file", json!({"path": "b.py"}))]),
        edit("NOTES", "two", "2"),
        edit("a.py", "1", "2"),
        say("First"),
        edit("a.py", "2", "3"),
        say("Second"),
        edit("a.py", "3", "4"),
        say("Third"),
        edit("a.py", "3", "5"),
        say("Fourth"),
    ]);
    play(&project.with_model(&model), "buffers", json!({}));
    assert_contains(&model.told(1), "pulled = 1");
}

#[test]
fn a_flag_is_followed_to_its_line_and_accepted() {
    if !installed(&["nvim", "ruff"]) {
        return;
    }
    let model = ScriptedModel::start([edit("a.py", "import os", "import os  # noqa"), done(3)]);
    play(&python("//- a.py\nx = 1\nimport os\n").with_model(&model), "flag", json!({}));
}

#[test]
fn an_unsaved_change_is_checked_and_its_flag_is_a_diagnostic() {
    if !installed(&["nvim", "ruff", "git"]) {
        return;
    }
    play(&python("//- a.py\nx = 1\n").committed(), "check", json!({}));
}

#[test]
fn a_question_waits_for_the_typing_to_end_and_a_quick_undo_is_no_fault() {
    if !installed(&["nvim", "ruff"]) {
        return;
    }
    let model = ScriptedModel::start([
        calls(&[("run_command", json!({"command": "echo hello-$((6 * 7))"}))]),
        edit("a.py", "1", "2"),
        done(1),
    ]);
    let project = python("//- a.py\nx = 1\n").with_model(&model);
    play(&project, "typing", json!({"tools": {"ask": ["echo"]}}));
    assert_contains(&model.told(1), "hello-42");
}

#[test]
fn undoing_one_of_three_files_while_the_tests_run_is_not_called_verified() {
    if !installed(&["nvim"]) {
        return;
    }
    let edits = ["a.txt", "b.txt", "c.txt"]
        .map(|path| ("edit_file", json!({"path": path, "old_text": "old", "new_text": "new"})));
    let model = ScriptedModel::start([calls(&edits), say("Done.")]);
    let project = Project::new("//- .git/HEAD\n//- a.txt\nold\n//- b.txt\nold\n//- c.txt\nold\n");
    let gate = project.root.with_file_name("gate");
    project.write(gate.join("shut"), "");
    let check = format!(
        "until test -e {}/open; do sleep 0.02; done; ! grep -q probed *.txt",
        gate.display()
    );
    let settings = format!("[[check]]\ncommand = '{check}'\n[sandbox]\nread = [{gate:?}]");
    play(&project.with_model(&model).with_user_settings(&settings), "undo", json!({}));
}

const WORDS: &str = "//- .git/HEAD\n//- a.txt\none\n\n\n\nlast\n//- b.txt\ntwo\n";

#[test]
fn a_question_leads_to_a_change_that_is_amended_applied_saved_and_undone() {
    if !installed(&["nvim"]) {
        return;
    }
    let model = ScriptedModel::start([
        calls(&[("read_file", json!({"path": "a.txt"}))]),
        say("It is **one**."),
        calls(&[
            ("write_file", json!({"path": "a.txt", "content": "ONE\n\n\n\nlast\nappended\n"})),
            ("edit_file", json!({"path": "b.txt", "old_text": "two", "new_text": "TWO"})),
            ("write_file", json!({"path": "new.txt", "content": "new\n"})),
        ]),
        say("You must also update the table."),
    ]);
    let project = Project::new(WORDS).with_model(&model);
    play(&project, "chat", json!({"check": [{"command": "! grep -E 'one|probed' *.txt"}]}));
    assert_contains(&model.told(0), "cursor is at a.txt:1");
    assert_contains(&model.received()[2].body.to_string(), "It is **one**.");
}

#[test]
fn a_command_is_fixed_a_wrong_flag_is_refused_and_a_file_is_completed() {
    if !installed(&["nvim"]) {
        return;
    }
    let model = ScriptedModel::start([edit("a.txt", "one", "ONE"), done(2)]);
    play(&Project::new(WORDS).with_model(&model), "command", json!({}));
    assert_contains(&model.told(0), "grep ONE a.txt");
}

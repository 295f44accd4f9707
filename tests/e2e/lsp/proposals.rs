//! From a proposal to the buffers: previews, merges, refusals and file operations.

use serde_json::{Value, json};

use super::client::{Client, Switches};
use super::{RUFF, UNUSED_IMPORT, WITHOUT_IMPORT, python};
use crate::support::{Project, ScriptedModel, assert_contains, calls, done, edit, installed, say};

#[test]
#[cfg(unix)]
fn a_file_as_people_save_it_is_fixed_through_a_link_with_the_disk_unchanged() {
    if !installed(&["ruff"]) {
        return;
    }
    let name = "größe 100%25.py";
    let project = Project::named("my prøject %41", RUFF);
    project.write(name, "\u{feff}x = 1\r\n");
    let link = project.scratch.path().join("a link");
    std::os::unix::fs::symlink(&project.root, &link).unwrap();
    let disk = project.snapshot();
    let mut client = Client::with(&project, &link, Switches::default());
    client.open(name, "x = 1\r\n");
    client.change(name, 0..7, "x = '日本 🦀'; import os\r\ny = 2");

    client.fix_import(name);
    let (page, text) = client.page("verified.diff");
    assert!(text.starts_with("# VERIFIED: "), "{text}");
    assert_contains(&text, "-\u{feff}x = '日本 🦀'; import os\r\n");
    client.pick(&page, "Apply (verified)");
    let edit = client.accept_edit();
    assert_eq!(edit["documentChanges"][0]["textDocument"]["uri"], client.uri(name));
    assert_eq!(client.text(name).replace("; ", "").replace(';', ""), "x = '日本 🦀'\r\ny = 2");
    client.message("applied; verified");
    assert_eq!(client.wait_for("window/showDocument")["params"]["uri"], client.uri(name));
    assert_eq!(project.snapshot(), disk);
}

#[test]
fn an_apply_in_the_editor_is_undone_from_a_terminal_once_it_is_saved() {
    if !installed(&["ruff"]) {
        return;
    }
    let project = python("//- a.py\n");
    project.write("a.py", UNUSED_IMPORT);
    let mut client = Client::start(&project);
    client.open("a.py", UNUSED_IMPORT);
    client.fix_import("a.py");
    let (page, _) = client.page("verified.diff");
    client.pick(&page, "Apply (verified)");
    client.accept_edit();
    client.message("applied; verified");

    assert_contains(&project.rein(&["undo", "last"]).expect_exit(1).stderr, "save first");
    project.write("a.py", client.text("a.py"));
    project.rein(&["undo", "last"]).expect_exit(0);
    assert_eq!(project.read("a.py"), UNUSED_IMPORT);
}

#[test]
fn a_proposal_that_was_pending_at_a_restart_is_shown_and_applied() {
    if !installed(&["ruff"]) {
        return;
    }
    let project = python("//- a.py\n");
    let mut client = Client::start(&project);
    client.open("a.py", UNUSED_IMPORT);
    client.fix_import("a.py");
    let (old_page, text) = client.page("verified.diff");
    drop(client);

    // As Helix restarts it from that page: with no folder.
    let mut client = Client::start(&project);
    let removed = json!([{"uri": client.uri(""), "name": "project"}]);
    let event = json!({"event": {"added": [], "removed": removed}});
    client.notify("workspace/didChangeWorkspaceFolders", event);
    client.open("a.py", UNUSED_IMPORT);
    client.open(&old_page, &text);
    let context = json!({"diagnostics": []});
    assert!(client.actions(&old_page, client.range(&old_page, 0..0), context).is_empty());
    client.execute("rein.show", Value::Null);
    let (page, _) = client.page("verified.diff");
    client.pick(&page, "Apply (verified)");
    client.accept_edit();
    assert_eq!(client.text("a.py").trim(), WITHOUT_IMPORT.trim());
}

#[test]
fn a_past_proposal_is_checked_again_in_a_project_that_has_changed() {
    let project = crate::cli::greeting()
        .with_model(&ScriptedModel::start([crate::cli::right_greeting(), done(1)]));
    project.rein(&crate::cli::fix_greeting(&["--json"])).expect_verdict("verified");
    project.write("check.sh", "grep -q howdy greeting.txt\n");

    let mut client = Client::start(&project);
    client.execute("rein.show", Value::Null);
    let (page, _) = client.page("verified.diff");
    client.pick(&page, "Apply (verified)");
    client.message("does not pass");
}

#[test]
fn a_buffer_that_would_be_saved_as_latin_1_is_never_checked_as_utf_8() {
    let model = ScriptedModel::start([edit("b.txt", "one", "two"), done(1)]);
    let project = Project::new("//- b.txt\none\n")
        .with_model(&model)
        .with_user_settings("[[check]]\ncommand = 'cmp a.txt copy.txt'");
    ["a.txt", "copy.txt"].iter().for_each(|path| project.write(path, b"caf\xe9\n"));
    let mut client = Client::start(&project);
    client.open("a.txt", "café\n");
    let params = json!({"command": "rein.fixAll"});
    client.send(json!({"id": 99, "method": "workspace/executeCommand", "params": params}));
    assert_contains(&client.message("cannot read a.txt"), "UTF-8");

    client.execute("rein.do", json!({"instruction": "Count on", "uri": client.uri("b.txt")}));
    assert_contains(&client.page("unverified.diff").1, "✓ cmp a.txt copy.txt");
}

#[test]
fn typing_is_merged_and_a_conflict_changes_nothing() {
    if !installed(&["ruff"]) {
        return;
    }
    let project = python("//- a.py\n");
    let mut client = Client::start(&project);
    client.open("a.py", UNUSED_IMPORT);
    client.fix_import("a.py");
    client.page("verified.diff");

    client.replace("a.py", "import os", "import os, sys");
    client.pick("a.py", "Apply");
    assert_contains(&client.message("not applied"), "conflicts");

    client.replace("a.py", ", sys", "");
    client.replace("a.py", "return 1", "return 2");
    client.pick("a.py", "Apply");
    // The user types again just as the edit arrives, so the editor refuses it.
    let stale = client.wait_for("workspace/applyEdit");
    client.replace("a.py", "return 2", "return 3");
    client.reply(&stale, json!({"applied": false}));
    client.accept_edit();
    client.message("merged with your edits and applied; verified");
    assert_eq!(client.text("a.py").trim(), WITHOUT_IMPORT.replace('1', "3").trim());
}

#[test]
fn a_diagnostic_that_is_gone_needs_no_model_and_a_quick_fix_can_be_tried_again_with_one() {
    if !installed(&["ruff"]) {
        return;
    }
    let model = ScriptedModel::start([edit("a.py", "return 1", "return os.sep"), say("Used it.")]);
    let project = python("//- a.py\n");
    let mut client = Client::start(&project);
    client.open("a.py", UNUSED_IMPORT);
    client.fix_import("a.py");
    let (page, _) = client.page("verified.diff");
    let diagnostic = client.unused_import("a.py");

    let settings = json!({"model": "openai-compatible/scripted", "base_url": model.url});
    client.notify("workspace/didChangeConfiguration", json!({"settings": {"rein": settings}}));
    client.pick(&page, "Try again with the model");
    let (page, text) = client.page("verified.diff");
    assert_contains(&text, "+    return os.sep");
    client.pick(&page, "Apply");
    client.accept_edit();
    client.message("applied");

    client.execute("rein.fix", json!({"uri": client.uri("a.py"), "diagnostic": diagnostic}));
    client.message("lready fixed");
    assert_eq!(model.received().len(), 2);
}

fn rearranging_model() -> ScriptedModel {
    let read = |path| ("read_file", json!({"path": path}));
    ScriptedModel::start([
        calls(&[read("old.txt"), read("gone.txt"), read("kept.txt")]),
        calls(&[
            ("write_file", json!({"path": "moved.txt", "content": "old\n"})),
            ("delete_file", json!({"path": "old.txt"})),
            ("delete_file", json!({"path": "gone.txt"})),
            ("write_file", json!({"path": "new.txt", "content": "new\n"})),
            ("edit_file", json!({"path": "kept.txt", "old_text": "kept", "new_text": "changed"})),
        ]),
        done(1),
    ])
}

#[test]
fn files_are_created_renamed_and_deleted_after_a_second_question() {
    for message_requests in [true, false] {
        let model = rearranging_model();
        let project =
            Project::new("//- old.txt\nold\n//- gone.txt\ngone\n//- kept.txt\n\u{feff}kept\n")
                .with_model(&model);
        let disk = project.snapshot();
        let mut client = Client::with(
            &project,
            &project.root,
            Switches { message_requests, ..Switches::default() },
        );
        client.execute("rein.do", json!("Rearrange"));
        let (page, text) = client.page("unverified.diff");
        assert!(
            text.starts_with("# UNVERIFIED: ") && text.contains("! Deletes gone.txt"),
            "{text}"
        );
        for answer in ["No", "Yes"] {
            assert_eq!(project.snapshot(), disk);
            client.pick(&page, "Apply (UNVERIFIED)");
            if message_requests {
                let question = client.wait_for("window/showMessageRequest");
                assert_contains(&question.to_string(), "Delete gone.txt");
                client.reply(&question, json!({"title": answer}));
            } else {
                let (question, text) = client.page("question.diff");
                assert_contains(&text, "Delete gone.txt");
                client.pick(&question, answer);
            }
            if answer == "No" {
                client.message("still pending");
            }
        }
        let edit = client.accept_edit();
        client.message("applied; unverified");
        let kinds: Vec<_> = edit["documentChanges"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["kind"].as_str())
            .collect();
        assert_eq!(kinds, [None, Some("rename"), Some("create"), None, Some("delete")]);
        assert_eq!(
            [client.text("kept.txt"), client.text("new.txt"), &project.read("moved.txt")],
            ["changed\n", "new\n", "old\n"]
        );
        assert!(!project.root.join("gone.txt").exists());
    }
}

#[test]
fn a_native_preview_carries_the_evidence_and_a_partial_accept_voids_the_verdict() {
    if !installed(&["ruff"]) {
        return;
    }
    let model = ScriptedModel::start([edit("a.py", "1", "10"), edit("b.py", "2", "20"), done(1)]);
    let project = python("//- a.py\na = 1\n//- b.py\nb = 2\n").with_model(&model);
    let switches =
        Switches { options: json!({"preview": "native", "events": true}), ..Switches::default() };
    let mut client = Client::with(&project, &project.root, switches.clone());
    client.execute("rein.do", json!("Scale them"));
    let request = client.wait_for("workspace/applyEdit");
    let edit = &request["params"]["edit"];
    assert_eq!(edit["changeAnnotations"]["evidence"]["label"], "Rein: verified");
    assert_contains(edit["changeAnnotations"]["evidence"]["description"].as_str().unwrap(), "ruff");
    let opener = &edit["documentChanges"][0]["edits"][0];
    assert!(
        opener["newText"] == ""
            && edit["changeAnnotations"][opener["annotationId"].as_str().unwrap()]["needsConfirmation"]
                == true
    );
    client.reply(&request, json!({"applied": false}));
    client.message("discarded");

    // A new server finds the run in the journal.
    let mut client = Client::with(&project, &project.root, switches);
    let run: Value = client.request("rein/runs", json!({}))["result"][0]["run"].clone();
    assert_contains(&client.request("rein/details", json!({"run": run})).to_string(), "+b = 20");
    client.execute("rein.show", run);
    let request = client.wait_for("workspace/applyEdit");
    client.apply(&request["params"]["edit"]["documentChanges"][0]);
    client.reply(&request, json!({"applied": true}));
    client.message("verdict no longer holds");
    let told = client.wait("the state", |it| it["params"]["state"] == "partly_applied");
    assert_eq!(told["params"]["evidence"]["verdict"], "unverified");

    let past = Client::start(&project).request("rein/runs", json!({}))["result"][0].take();
    assert_eq!(past["state"], "partly_applied");
    assert_eq!(past["evidence"], told["params"]["evidence"]);
    assert_contains(&project.rein(&["show", "last"]).stdout, "Applied in part");
}

#[test]
fn runs_go_at_once_in_several_projects_and_in_a_lone_file() {
    if !installed(&["ruff"]) {
        return;
    }
    let project = Project::new(&format!(
        "{}{}//- lone/a.py\n",
        RUFF.replace("ruff.", "one/ruff."),
        RUFF.replace("ruff.", "two/ruff.")
    ));
    let mut client = Client::with(&project, &project.root.join("one"), Switches::default());
    client.root = project.root.clone();
    let added = json!([{"uri": client.uri("two"), "name": "two"}]);
    client.notify(
        "workspace/didChangeWorkspaceFolders",
        json!({"event": {"added": added, "removed": []}}),
    );
    let files = ["one/a.py", "one/b.py", "two/deep/a.py", "lone/a.py"];
    for path in files {
        project.write(path, "");
        client.open(path, UNUSED_IMPORT);
        client.fix_import(path);
    }
    // A diff that opens before its verdict is replaced only while it is the one in front.
    files.iter().for_each(|_| _ = client.message("Rein: verified"));
    let runs = client.request("rein/runs", json!({}))["result"].take();
    let show = |run: &serde_json::Value| {
        client.unread.clear();
        client.execute("rein.show", run["run"].clone());
        client.page("verified.diff").1
    };
    let pages: String = runs.as_array().unwrap().iter().map(show).collect();
    assert_contains(&pages, "+++ b/deep/a.py");
    for path in files {
        client.pick(path, "Apply");
        client.accept_edit();
        client.message("applied");
        assert_eq!(client.text(path).trim(), WITHOUT_IMPORT.trim());
    }
}

//! The state of a proposal is the same in the editor, in the terminal and after a restart.

use serde_json::{Value, json};

use super::client::{Client, Switches};
use super::{UNUSED_IMPORT, python};
use crate::support::*;

const FILES: &str = "//- a.txt\none\n\n\n\nend\n//- b.txt\none\n\n\n\nend\n";

/// A project in which a change to either file is verified, and an editor that has both open.
fn start(model: &ScriptedModel, preview: &str) -> (Project, Client) {
    let project = Project::new(FILES)
        .with_model(model)
        .with_user_settings("[[check]]\ncommand = 'grep -q end a.txt && grep -q end b.txt'");
    let client = open(&project, preview);
    (project, client)
}

fn open(project: &Project, preview: &str) -> Client {
    let options = json!({"preview": preview, "events": true});
    let mut client =
        Client::with(project, &project.root, Switches { options, ..Switches::default() });
    ["a.txt", "b.txt"].into_iter().for_each(|path| client.open(path, &project.read(path)));
    // Messages are handled in order, so the answer shows that the files have been taken in.
    client.newest_run();
    client
}

fn both_files(new_text: &str) -> [Step; 3] {
    [edit("a.txt", "one", new_text), edit("b.txt", "one", new_text), say("Done.")]
}

/// What the terminal says of the last run: its state, its verdict, and its line in the list.
fn in_terminal(project: &Project) -> (Value, Value, String) {
    let mut run = project.rein(&["runs", "--json"]).json()["runs"][0].take();
    (run["proposal_state"].take(), run["verdict"].take(), project.rein(&["runs"]).stdout)
}

#[test]
fn a_partial_accept_is_partly_applied_and_unverified_everywhere() {
    let model = ScriptedModel::start(both_files("two"));
    let (project, mut client) = start(&model, "native");
    client.execute("rein.do", json!("Count on"));
    let request = client.wait_for("workspace/applyEdit");
    client.apply(&request["params"]["edit"]["documentChanges"][0]);
    client.reply(&request, json!({"applied": true}));
    client.reach("partly_applied");

    for words in ["(partly applied in an editor, not on the disk)", "(partly applied)"] {
        let (state, verdict, line) = in_terminal(&project);
        assert_eq!((state, verdict), (json!("partly_applied"), json!("unverified")));
        assert_contains(&line, words);
        let page = project.rein(&["show", "last", "--html"]).stdout;
        assert_contains(&page, " · partly applied");
        assert_lacks(
            project.rein(&["show", "last", "--json"]).json()["diff"].as_str().unwrap(),
            "b.txt",
        );
        assert_contains(&page, ">unverified</b> only a part of the proposal was applied");
        client.save_all();
    }
}

#[test]
fn the_editors_own_undo_and_a_restart_leave_the_true_state() {
    let model = ScriptedModel::start(both_files("two"));
    let (project, mut client) = start(&model, "client");
    client.execute("rein.do", json!("Count on"));
    client.reach("pending");
    assert_eq!(open(&project, "client").newest_run()["state"], "pending");
    client.execute("rein.apply", Value::Null);
    client.accept_edit();
    client.reach("applied");
    client.save_all();
    let restarted = open(&project, "client").newest_run();
    assert_eq!([&restarted["state"], &restarted["evidence"]["verdict"]], ["applied", "verified"]);

    client.replace("a.txt", "two", "one");
    client.message("a part of the applied change was undone");
    assert_eq!(client.reach("partly_applied")["evidence"]["verdict"], "unverified");
    client.replace("b.txt", "two", "one");
    assert_eq!(client.reach("undone")["state"], "done");
    client.save_all();
    assert_eq!(open(&project, "client").newest_run()["proposalState"], "undone");
    assert_contains(&in_terminal(&project).2, "(undone)");

    client.execute("rein.show", Value::Null);
    client.execute("rein.discard", Value::Null);
    client.reach("discarded");
    assert_eq!(open(&project, "client").newest_run()["state"], "discarded");
    assert_contains(&in_terminal(&project).2, "(discarded)");
}

#[test]
fn showing_an_applied_run_shows_its_diff_and_changes_nothing() {
    for preview in ["diff", "native", "client"] {
        let model = ScriptedModel::start(both_files("two"));
        let (project, _) = start(&model, preview);
        project.rein(&["do", "Count on", "--apply"]).expect_exit(0);
        let mut client = open(&project, preview);
        client.execute("rein.show", Value::Null);
        if preview == "diff" {
            let (page, text) = client.page("applied.diff");
            assert!(text.contains("+two") && text.contains("This change is applied."), "{text}");
            let context = json!({"diagnostics": []});
            assert!(client.actions(&page, client.range(&page, 0..0), context).is_empty());
        } else {
            assert_contains(
                client.wait_for("rein/show")["params"]["diff"].as_str().unwrap(),
                "+two",
            );
        }
        assert_eq!(client.newest_run()["state"], "applied");
        assert!(client.unread.iter().all(|it| it["method"] != "workspace/applyEdit"));
    }
}

#[test]
fn a_proposal_that_is_asked_for_takes_the_preview_and_the_first_stays_pending() {
    let model = ScriptedModel::start(both_files("two").into_iter().chain(both_files("three")));
    let (_project, mut client) = start(&model, "native");
    client.execute("rein.do", json!("First"));
    let first = client.wait_for("workspace/applyEdit");
    client.reach("pending");
    client.unread.clear();
    client.execute("rein.do", json!("Second"));
    let is_ready =
        |it: &Value| it["params"]["title"] == "Second" && it["params"]["state"] == "pending";
    let run = client.wait("the second proposal", is_ready)["params"]["run"].take();

    client.execute("rein.show", run);
    let second = client.wait_for("workspace/applyEdit");
    assert_eq!(second["params"]["label"], "Rein: Second");
    assert_contains(&second["params"]["edit"]["changeAnnotations"].to_string(), " · Second");
    client.reply(&first, json!({"applied": false}));
    client.unread.push(second);
    client.accept_edit();
    client.reach("applied");
    assert!(client.text("a.txt").starts_with("three"));
    assert_eq!(client.request("rein/runs", json!({}))["result"][1]["state"], "pending");
}

#[test]
fn after_typing_a_preview_can_still_be_discarded_or_applied() {
    let model = ScriptedModel::start(both_files("two"));
    let (_project, mut client) = start(&model, "native");
    client.execute("rein.do", json!("Count on"));
    let preview = client.wait_for("workspace/applyEdit");
    client.replace("a.txt", "end", "the end");
    client.reply(&preview, json!({"applied": false}));
    client.message("discarded; nothing was changed");
    client.reach("discarded");

    client.execute("rein.show", Value::Null);
    let preview = client.wait_for("workspace/applyEdit");
    client.replace("a.txt", "the end", "the very end");
    client.execute("rein.apply", Value::Null);
    client.accept_edit();
    client.reply(&preview, json!({"applied": false}));
    client.message("merged with your edits and applied; verified");
    assert_eq!(client.text("a.txt"), "two\n\n\n\nthe very end\n");
    assert_eq!(client.newest_run()["state"], "applied");
}

#[test]
fn a_revision_that_is_cancelled_before_any_edit_brings_the_proposal_back() {
    let model = ScriptedModel::start(both_files("two").into_iter().chain([Step::hang()]));
    let (project, mut client) = start(&model, "client");
    client.execute("rein.do", json!("Count on"));
    client.proposal();
    client.replace("a.txt", "end", "the end");
    client.execute("rein.revise", json!("Count further"));
    model.wait_for_requests(4);
    client.unread.clear();
    client.execute("rein.cancel", Value::Null);

    let shown = client.wait_for("rein/show")["params"].take();
    assert_eq!([&shown["state"], &shown["evidence"]["verdict"]], ["pending", "verified"]);
    assert_eq!(shown["canRevise"], true);
    assert_eq!(in_terminal(&project).1, "verified");
    client.execute("rein.apply", Value::Null);
    client.accept_edit();
    client.message("applied; verified");
}

#[test]
fn a_quick_fix_is_revised_by_a_model_that_is_named_afterwards() {
    if !installed(&["ruff"]) {
        return;
    }
    let model = ScriptedModel::start([edit("a.py", "return 1", "return 2"), say("Two.")]);
    let project = python(&format!("//- a.py\n{UNUSED_IMPORT}"));
    let mut client = Client::start(&project);
    client.open("a.py", UNUSED_IMPORT);
    client.fix_import("a.py");
    client.page("verified.diff");
    let settings = json!({"model": "openai-compatible/scripted", "base_url": model.url});
    client.notify("workspace/didChangeConfiguration", json!({"settings": {"rein": settings}}));
    client.execute("rein.revise", json!("Return two as well"));

    let (_, text) = client.page("verified.diff");
    assert!(text.contains("-import os") && text.contains("+    return 2"), "{text}");
    assert_contains(&model.told(0), "Return two as well");
}

#[test]
fn a_run_is_listed_as_running_from_its_first_moment_in_any_process() {
    let model = ScriptedModel::start((0..8).map(|_| Step::hang()));
    let (project, mut client) = start(&model, "client");
    for count in 1..=8 {
        client.execute("rein.do", json!("Think"));
        let runs = loop {
            let runs = client.request("rein/runs", json!({}))["result"].take();
            if runs.as_array().unwrap().len() == count {
                break runs;
            }
        };
        assert!(runs.as_array().unwrap().iter().all(|it| it["state"] == "running"), "{runs:#}");
    }
    assert_eq!(open(&project, "client").newest_run()["state"], "running");
}

#[test]
fn a_buffer_that_is_behind_its_file_is_never_checked_or_edited_in_silence() {
    let read = call("read_file", json!({"path": "a.txt"}));
    let model = ScriptedModel::start([read, edit("a.txt", "one", "two"), say("Done.")]);
    let (project, mut client) = start(&model, "client");
    // The buffer has been edited and saved, so it is as unchanged as one that was just opened.
    client.replace("a.txt", "end", "the end");
    client.save_all();
    client.notify("textDocument/didSave", json!({"textDocument": {"uri": client.uri("a.txt")}}));
    client.newest_run();
    let pulled = "pulled\none\n\n\n\nthe end\n";
    project.write("a.txt", pulled);
    project.write("b.txt", "pulled end\n");

    client.execute("rein.do", json!("Count on"));
    for name in ["a.txt", "b.txt"] {
        client.message(&format!("{name} has changed on the disk since the editor loaded it"));
    }
    assert_eq!(client.proposal()["changes"][0]["before"], pulled);
    assert_contains(&model.told(1), "pulled");
    client.execute("rein.apply", Value::Null);
    assert_contains(&client.message("not applied"), "Reload it");

    client.change("a.txt", 0..0, "pulled\n");
    client.execute("rein.apply", Value::Null);
    client.accept_edit();
    assert_eq!(client.text("a.txt"), pulled.replace("one", "two"));
}

#[test]
fn the_removal_of_a_comment_is_part_of_the_proposal_in_the_terminal_too() {
    let model = ScriptedModel::start([edit("a.txt", "one", "two"), say("Done.")]);
    let (project, mut client) = start(&model, "client");
    client.replace("a.txt", "one", "# rein: count on\none");
    client.save_all();
    client.pick("a.txt", "Do this");
    client.reach("pending");
    // An open buffer with the old text could read as an undo of what the terminal writes.
    client.close("a.txt");
    assert_eq!(client.newest_run()["state"], "pending");

    project.rein(&["apply", "last"]).expect_exit(0);
    assert_eq!(project.read("a.txt"), "two\n\n\n\nend\n");
    assert_eq!(client.newest_run()["state"], "applied");
}

#[test]
fn once_the_editor_has_closed_only_the_disk_counts() {
    let model = ScriptedModel::start(["two", "three"].into_iter().flat_map(both_files));
    let (project, mut client) = start(&model, "native");
    client.execute("rein.do", json!("Count on"));
    client.accept_edit();
    client.reach("applied");
    drop(client);
    assert_eq!(in_terminal(&project).0, "undone");
    project.write("a.txt", project.read("a.txt").replace("one", "two"));
    let (state, verdict, _) = in_terminal(&project);
    assert_eq!((state, verdict), (json!("partly_applied"), json!("unverified")));
    project.rein(&["undo", "last"]).expect_exit(0);

    let mut client = open(&project, "native");
    client.execute("rein.do", json!("Count on"));
    client.accept_edit();
    client.reach("applied");
    client.save_all();
    client.execute("rein.undo", json!({}));
    client.accept_edit();
    client.wait("the undo", |it| it["params"]["proposalState"] == "undone");
    assert_eq!(in_terminal(&project).0, "undone");
    drop(client);
    assert_eq!(in_terminal(&project).0, "applied");
    project.rein(&["undo", "last"]).expect_exit(0);
    assert_contains(&project.read("b.txt"), "one");
}

#[test]
fn a_change_that_was_seen_to_be_undone_stays_so_when_its_lines_are_rewritten() {
    let model = ScriptedModel::start(both_files("two"));
    let (project, _) = start(&model, "native");
    project.rein(&["do", "Count on", "--apply"]).expect_exit(0);
    for word in ["one", "mine"] {
        ["a.txt", "b.txt"].iter().for_each(|it| project.write(it, format!("{word}\n\n\n\nend\n")));
        assert_eq!(in_terminal(&project).0, "undone");
    }
}

#[test]
fn a_proposal_that_passed_only_beside_an_unsaved_buffer_is_checked_again() {
    let model = ScriptedModel::start([edit("a.txt", "one", "two"), say("Done.")]);
    let project = Project::new(FILES)
        .with_model(&model)
        .with_user_settings("[[check]]\ncommand = 'grep -qx \"$(head -n1 a.txt)\" b.txt'");
    let mut client = open(&project, "native");
    client.replace("b.txt", "end", "two");
    client.execute("rein.do", json!("Count on"));
    assert_eq!(client.newest_run()["title"], "Count on");
    client.wait("the verdict", |it| it["params"]["evidence"]["verdict"] == "verified");
    drop(client);

    assert_contains(&project.rein(&["apply", "last"]).expect_exit(1).stderr, "does not pass");
}

//! `rein acp`.

use serde_json::{Value, json};

use super::client::Client;
use super::{add_agent, logged};
use crate::check::checked_by;
use crate::support::{
    Project, ScriptedModel, Step, assert_contains, assert_lacks, call, calls, done, edit, say,
};

const TEXT: &str = "old\n1\n2\n3\n4\nlast\n";

fn notes(steps: impl IntoIterator<Item = Step>) -> (Project, ScriptedModel) {
    let model = ScriptedModel::start(steps);
    let check = "grep -q . a.txt && ! grep -q broken a.txt";
    (checked_by(check, &format!("//- a.txt\n{TEXT}")).with_model(&model), model)
}

fn renew() -> [Step; 2] {
    [edit("a.txt", "old", "new"), say("I renewed it.")]
}

fn offered<'a>(client: &'a Client) -> Vec<&'a Value> {
    client.got("session/request_permission").into_iter().map(|it| &it["toolCall"]).collect()
}

#[test]
fn a_question_leads_to_an_edit_that_is_written_only_when_granted_and_can_be_undone() {
    for has_files in [true, false] {
        let (project, model) = notes([say("It holds old.")].into_iter().chain(renew()));
        let mut client = Client::start(&project, &[], has_files).with_session();
        assert_eq!(client.prompt("What does a.txt hold?", &[])["result"]["stopReason"], "end_turn");
        assert_eq!(client.text().trim(), "It holds old.");
        assert_contains(&client.updates("available_commands_update")[0].to_string(), "\"undo\"");

        client.prompt("Renew it.", &["discard"]);
        assert_contains(&model.received()[1].body.to_string(), "It holds old.");
        assert_contains(offered(&client)[0]["title"].as_str().unwrap(), "VERIFIED: ");
        let diff = json!({"type": "diff", "path": project.root.join("a.txt"), "oldText": TEXT, "newText": TEXT.replace("old", "new")});
        assert_eq!(offered(&client)[0]["content"][0], diff);
        assert_eq!(
            client
                .updates("tool_call")
                .iter()
                .filter(|it| it["title"] == "edit_file a.txt")
                .count(),
            1
        );
        assert_eq!(project.read("a.txt"), TEXT);

        client.prompt("/apply", &["apply"]);
        assert_eq!(client.got("fs/write_text_file").len(), usize::from(has_files));
        assert_contains(&project.read("a.txt"), "new");
        let listed = project.rein(&["runs", "--json"]).json().to_string();
        assert_contains(&listed, client.session.as_str().unwrap());
        assert_contains(&listed, "\"applied\"");

        client.prompt("/undo", &[]);
        assert_eq!(project.read("a.txt"), TEXT);
        client.finish();
    }
}

#[test]
fn unsaved_text_is_read_and_what_is_typed_during_the_review_is_checked_and_kept() {
    let (project, model) = notes(renew());
    let (mut client, path) =
        (Client::start(&project, &[], true).with_session(), project.root.join("a.txt"));
    client.buffers.insert(path.clone(), TEXT.replace("last", "unsaved"));
    let link = json!({"type": "resource_link", "name": "a.txt", "uri": format!("file://{}", path.display())});
    let typed = path.clone();
    client.meanwhile =
        Some(Box::new(move |buffers| _ = buffers.insert(typed, TEXT.replace("last", "broken"))));
    client.prompt_with(json!([{"type": "text", "text": "Renew"}, link]), &["apply"]);
    assert_contains(&model.told(0), "unsaved");
    assert_contains(&client.text(), "the merged text does not pass");
    assert_eq!(project.read("a.txt"), TEXT);

    client.buffers.insert(path, TEXT.replace("last", "typed"));
    client.prompt("/apply", &["apply"]);
    assert_eq!(project.read("a.txt"), "new\n1\n2\n3\n4\ntyped\n");
    client.finish();
}

#[test]
fn a_file_outside_the_proposal_that_changes_before_the_grant_has_the_checks_run_again() {
    let model = ScriptedModel::start(renew());
    let fixture = "//- a.txt\nold\n//- wanted\nnew\n";
    let project = checked_by("grep -qf wanted a.txt", fixture).with_model(&model);
    let mut client = Client::start(&project, &[], true).with_session();
    let saves = |text: &'static str| {
        let path = project.root.join("wanted");
        Box::new(move |_: &mut _| std::fs::write(path, text).unwrap())
    };
    client.meanwhile = Some(saves("other\n"));
    client.prompt("/fix --check grep -qf wanted a.txt", &["apply"]);
    assert_contains(&client.text(), "Nothing was written");
    client.prompt("/apply", &[]);
    assert_eq!(project.read("a.txt"), "old\n");

    project.write("wanted", "new\n");
    client.meanwhile = Some(saves("ne\n"));
    client.prompt("/apply", &["apply"]);
    assert_eq!(project.read("a.txt"), "new\n");
    client.finish();
}

#[test]
fn a_file_that_the_editor_changes_as_it_saves_is_not_called_verified() {
    let (project, _) = notes(renew());
    let mut client = Client::start(&project, &[], true).with_session();
    client.on_save = |text| text.replace("last", "formatted");
    client.prompt("Renew it.", &["apply"]);
    assert_contains(&client.text(), "UNVERIFIED");
    assert_contains(&client.text(), "formatting on save");
    client.finish();
}

#[test]
fn a_file_keeps_its_line_endings_and_its_mark_whatever_the_buffer_has() {
    let (project, _) = notes(renew());
    let saved = format!("\u{feff}{}", TEXT.replace('\n', "\r\n"));
    project.write("a.txt", &saved);
    let mut client = Client::start(&project, &[], true).with_session();
    client.buffers.insert(project.root.join("a.txt"), TEXT.trim_end().to_owned());
    client.prompt("Renew @a.txt", &["apply"]);
    assert_eq!(project.read("a.txt"), saved.replace("old", "new"));
    assert_contains(&client.text(), "Applied to a.txt");
    client.finish();
}

#[test]
fn a_rename_is_named_and_its_deletion_is_made_on_the_disk() {
    let moves = [
        ("write_file", json!({"path": "d/c.txt", "content": "b\n"})),
        ("delete_file", json!({"path": "b.txt"})),
    ];
    let (project, _) = notes([calls(&moves), done(1)]);
    project.write("b.txt", "b\n");
    let mut client = Client::start(&project, &[], true).with_session();
    client.drops_writes = true;
    client.prompt("Move b.txt.", &["apply"]);
    assert_contains(&client.text(), "the editor did not write d/c.txt");
    assert_eq!(project.read("b.txt"), "b\n");

    client.drops_writes = false;
    client.prompt("/apply", &["apply"]);
    client.prompt("/undo", &["yes"]);
    client.prompt("/apply", &["apply"]);
    assert_contains(&offered(&client)[0].to_string(), "Renames b.txt to d/c.txt.");
    assert_eq!(project.sh("find . -type f | sort"), "./a.txt\n./d/c.txt\n");
    client.finish();
}

#[test]
fn a_failed_change_is_shown_and_is_not_offered() {
    let (project, _) = notes([edit("a.txt", "old", "broken"), done(3)]);
    let mut client = Client::start(&project, &[], true).with_session();
    client.prompt("Break it.", &[]);
    assert_contains(&client.text(), "FAILED: ");
    client.prompt("/apply", &["keep"]);
    assert_contains(
        &client.got("session/request_permission")[0].to_string(),
        "Apply anyway (failed)",
    );
    assert_eq!(project.read("a.txt"), TEXT);
    client.finish();
}

#[test]
fn a_plan_and_a_question_of_the_models_go_to_the_user() {
    let question =
        call("ask_user", json!({"question": "Which word?", "options": ["fresh", "new"]}));
    let (project, model) =
        notes([say("So:\n1. Read it.\n2. Renew it."), question].into_iter().chain(renew()));
    let mut client = Client::start(&project, &["--plan"], true).with_session();
    client.prompt("Renew it.", &["yes", "1", "keep"]);
    assert_contains(&model.told(2), "new");
    let plans = client.updates("plan");
    let step = |index: usize| {
        json!([plans[index]["entries"][1]["content"], plans[index]["entries"][1]["status"]])
    };
    assert_eq!(
        [step(0), step(2)],
        [json!(["Renew it.", "pending"]), json!(["Renew it.", "completed"])]
    );
    client.finish();
}

#[test]
fn a_cancel_ends_the_prompt_and_the_conversation_goes_on() {
    let (project, model) = notes([Step::hang(), say("Here.")]);
    let mut client = Client::start(&project, &[], true).with_session();
    let prompt =
        json!({"sessionId": client.session, "prompt": [{"type": "text", "text": "Well?"}]});
    client.begin("session/prompt", prompt);
    model.wait_for_requests(1);
    client.send(json!({"jsonrpc": "2.0", "method": "session/cancel", "params": {"sessionId": client.session}}));
    assert_eq!(client.response()["result"]["stopReason"], "cancelled");
    client.prompt("Still there?", &[]);
    assert_eq!(client.text().trim(), "Here.");
    client.finish();
}

#[test]
fn a_run_from_the_terminal_is_listed_loaded_and_applied() {
    let (project, _) = notes(renew());
    let run =
        project.rein(&["do", "Renew it.", "--json"]).expect_verdict("verified")["run"].clone();
    let mut client = Client::start(&project, &[], true);
    let listed = client.request("session/list", json!({"cwd": project.root}));
    assert_eq!(listed["result"]["sessions"][0]["sessionId"], run);
    client
        .request("session/load", json!({"sessionId": run, "cwd": project.root, "mcpServers": []}));
    assert_contains(&client.updates("user_message_chunk")[0].to_string(), "Renew it.");
    assert_contains(&client.text(), "I renewed it.");
    client.session = run;
    client.prompt("/apply", &["apply"]);
    assert_contains(&project.read("a.txt"), "new");
    client.finish();
}

#[test]
fn attached_text_reaches_the_model_and_a_secret_file_does_not() {
    let (project, model) = notes([say("Seen.")]);
    project.write(".env", "DB_TOKEN=k3y-of-the-project\n");
    let mut client = Client::start(&project, &[], true).with_session();
    let attach = |uri: String, text: &str| json!([{"type": "text", "text": "Look?"}, {"type": "resource", "resource": {"uri": uri, "text": text}}]);
    let refused =
        client.prompt_with(attach(format!("file://{}/.env", project.root.display()), "k3y"), &[]);
    assert_contains(&refused["error"].to_string(), "may contain secrets");
    client.prompt_with(attach("zed:///terminal".to_owned(), "exit status 7"), &[]);
    assert_contains(&model.told(0), "exit status 7");
    assert_lacks(&model.everything_sent(), "k3y");
    client.finish();
}

#[test]
fn another_agent_works_behind_it_on_the_unsaved_text_and_its_questions_reach_the_editor() {
    let project = checked_by("grep -q new a.txt", "//- a.txt\nold\n");
    add_agent(&project, "a", json!([[{"ask": "Run sed"}, "sed -i s/unsaved/new/ a.txt"]]), "");
    let mut client = Client::start(&project, &["--agent", "a"], true).with_session();
    client.buffers.insert(project.root.join("a.txt"), "unsaved\n".to_owned());
    client.prompt("Renew @a.txt", &["yes", "apply"]);
    assert_eq!(logged(&project, "a", "answer"), ["allow_once"]);
    assert_eq!(project.read("a.txt"), "new\n");
    client.finish();
}

#[test]
fn bad_input_gets_an_error_and_the_session_lives_on() {
    let (project, _) = notes([say("Here.")]);
    let mut client = Client::start(&project, &[], true).with_session();
    client.send("{ not JSON");
    assert_eq!(client.response()["error"]["code"], -32700);
    let (root, session) = (&project.root, client.session.clone());
    for (method, params, code) in [
        ("session/fork", json!({}), -32601),
        ("session/new", json!({"cwd": "relative"}), -32602),
        ("session/new", json!({"cwd": root.join("gone")}), -32602),
        ("session/new", json!(7), -32602),
        ("session/load", json!({"sessionId": "../x", "cwd": root}), -32002),
        ("session/prompt", json!({"sessionId": "other", "prompt": []}), -32002),
        ("session/prompt", json!({"sessionId": session, "prompt": []}), -32603),
        ("session/prompt", json!({"sessionId": session, "prompt": [7, {"type": "audio"}]}), -32603),
        (
            "session/prompt",
            json!({"sessionId": session, "prompt": [{"type": "image", "data": "AAAA"}]}),
            -32603,
        ),
        (
            "session/prompt",
            json!({"sessionId": session, "prompt": [{"type": "text", "text": "/undo"}]}),
            -32603,
        ),
    ] {
        assert_eq!(
            client.request(method, params.clone())["error"]["code"],
            code,
            "{method} {params}"
        );
    }
    client.prompt("Still there?", &[]);
    assert_eq!(client.text().trim(), "Here.");
    client.finish();
}

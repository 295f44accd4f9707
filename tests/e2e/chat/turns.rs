//! One kind of turn leads to another, across applies, restarts and front ends.

use std::io::Write;
use std::sync::mpsc;

use serde_json::json;

use super::{Chat, capitals, words};
use crate::runs::assert_replays;
use crate::support::*;

#[test]
fn a_question_leads_to_an_edit_and_each_applied_change_to_the_next() {
    let model = ScriptedModel::start([
        say("Two words."),
        capitals(),
        say("In capitals."),
        say("To shout."),
        edit("b.txt", "TWO", "TWO!"),
        say("Louder."),
    ]);
    let project = words(&model);
    let mut chat = Chat::start(&project);
    chat.send("What do the files hold?");
    let run = chat.hear("Two words.");
    assert_eq!(
        (&run["word"], &run["summary"]),
        (&json!("answered"), &json!(["answered; no check ran"]))
    );

    chat.send("Put all of them in capitals");
    assert_eq!(chat.hear("In capitals.")["title"], "Put all of them in capitals");
    assert_contains(&model.received()[1].body.to_string(), "Two words.");
    chat.send("Why?");
    let run = chat.hear("To shout.");
    assert_eq!((&run["state"], &run["word"]), (&json!("pending"), &json!("verified")));
    assert_eq!(run["title"], "Put all of them in capitals");
    chat.card("to review", "verified");
    assert_eq!(chat.states(), ["to review"]);
    chat.apply();

    chat.send("Louder still");
    let run = chat.hear("Louder.");
    assert_contains(&model.told(4), "has applied your change");
    assert_lacks(&model.told(4), "changed since");
    assert_eq!(run["files"], json!([chat.client.uri("b.txt")]));
    chat.apply();
    assert_eq!(chat.client.text("b.txt"), "TWO!\n");

    for (a, b) in [("ONE\n\n\n\nLAST\n", "TWO\n"), ("one\n\n\n\nlast\n", "two\n")] {
        chat.client.execute("rein.undo", json!({}));
        chat.client.accept_edit();
        chat.client.message("undid the change to ");
        assert_eq!([chat.client.text("a.txt"), chat.client.text("b.txt")], [a, b]);
    }
    chat.see("the first undo", |it| it["state"] == "undone" && it["isCurrent"] == false);
    assert_eq!(chat.states(), ["undone", "undone"]);
    assert_eq!(project.rein(&["show", "last", "--json"]).json()["applied"], false);
    assert_replays(&project);
}

#[test]
fn a_run_from_the_terminal_goes_on_in_an_editor_and_outlives_its_restart() {
    let steps = [
        say("A word."),
        capitals(),
        say("In capitals."),
        edit("a.txt", "LAST", "END"),
        say("Renamed."),
    ];
    let model = ScriptedModel::start(steps);
    let project = words(&model);
    let run =
        project.rein(&["ask", "What is in b.txt?", "--json"]).expect_exit(0).json()["run"].take();

    let mut chat = Chat { run: run.clone(), ..Chat::start(&project) };
    chat.client.request("rein/watch", json!({"run": run}));
    chat.see("the question", |it| it["text"] == "What is in b.txt?");
    chat.send("Use capitals");
    chat.hear("In capitals.");
    drop(chat);

    project.write("b.txt", "two\n\n\n\nmine\n");
    let mut chat = Chat { run: run.clone(), ..Chat::start(&project) };
    chat.client.request("rein/watch", json!({"run": run}));
    chat.card("to review", "verified");
    chat.client.execute("rein.revise", json!("Say END"));
    chat.hear("Renamed.");
    assert_contains(&model.received()[3].body.to_string(), "What is in b.txt?");
    assert_contains(&model.told(3), "hold your edits too: b.txt");
    chat.apply();
    assert_eq!(
        [chat.client.text("a.txt"), chat.client.text("b.txt")],
        ["ONE\n\n\n\nEND\n", "TWO\n\n\n\nmine\n"]
    );
    assert_replays(&project);
}

#[test]
fn a_discarded_change_is_gone_from_the_next_turn_and_so_is_what_was_allowed_for_it() {
    if !installed(&["ruff"]) {
        return;
    }
    let silence = || edit("a.py", "import os", "import os  # noqa: F401");
    let model = ScriptedModel::start([silence(), say("Silenced."), silence(), done(3)]);
    let project = Project::new("//- ruff.toml\n//- a.py\nimport os\n").with_model(&model);
    let mut chat = Chat::start(&project);
    chat.send("Silence F401 in a.py with noqa");
    assert_eq!(chat.hear("Silenced.")["word"], "verified");
    chat.client.execute("rein.discard", json!({}));

    chat.send("Tidy a.py in some other way");
    assert_eq!(chat.hear("Done.")["evidence"]["flags"][0]["kind"], "suppression");
    assert_contains(&model.told(2), "has discarded your change");
    chat.card("to review", "unverified");
    assert_eq!(chat.states(), ["discarded", "to review"]);
}

#[test]
fn a_reply_streams_and_a_message_reaches_the_model_at_its_next_step() {
    let ((go, gate), (go_again, second_gate)) = (mpsc::channel::<()>(), mpsc::channel::<()>());
    let slow = Step::new(move |request, stream| {
        Step::http(200, &[("Content-Type", "text/event-stream")], "").play(request, stream);
        write!(
            stream,
            "data: {}\n\n",
            json!({"choices": [{"delta": {"content": "Let me look."}}]})
        )
        .unwrap();
        _ = gate.recv();
        let call = json!({"index": 0, "id": "a", "function": {"name": "read_file", "arguments": "{\"path\": \"b.txt\"}"}});
        let end =
            json!({"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]});
        write!(stream, "data: {end}\n\ndata: [DONE]\n\n").unwrap();
    });
    let model = ScriptedModel::start([
        slow,
        edit("a.txt", "one", "wrong"),
        say("Changed.").after(move || _ = second_gate.recv()),
        edit("a.txt", "wrong", "right"),
        say("Put right."),
    ]);
    let project = words(&model);
    let mut chat = Chat::start(&project);
    chat.send("Change something");
    chat.see("the stream", |it| it["text"] == "Let me look.");
    chat.send("Only in a.txt");
    chat.see("the waiting message", |it| it["text"] == "Only in a.txt" && it["time"].is_null());
    drop(go);
    model.wait_for_requests(3);
    assert_contains(&model.told(1), "the user added: Only in a.txt");

    chat.send("Say right");
    chat.see("the waiting message", |it| it["text"] == "Say right");
    drop(go_again);
    assert_eq!(chat.hear("Put right.")["word"], "verified");
    assert_eq!(model.told(3), "While you were working, the user added: Say right");
    assert_eq!(
        chat.see("the steps", |it| it["title"] == "1 read")["steps"][0]["title"],
        "read_file b.txt"
    );
    assert_replays(&project);
}

#[test]
fn a_message_that_no_turn_takes_goes_back_to_the_user() {
    let model = ScriptedModel::start([Step::hang(), say("Still here.")]);
    let project = words(&model);
    let mut chat = Chat::start(&project);
    chat.send("Think it over");
    chat.see("the message", |it| it["kind"] == "user");
    model.wait_for_requests(1);
    chat.send("And this");
    chat.see("the waiting message", |it| it["text"] == "And this");
    chat.client.execute("rein.cancel", json!({}));
    assert_eq!(chat.client.wait_for("rein/draft")["params"]["text"], "And this");
    chat.see("the cancel", |it| it["text"] == "cancelled: stopped by the user");
    chat.send("Are you there?");
    chat.hear("Still here.");
    assert_contains(&model.told(1), "Think it over");
    assert_lacks(&model.told(1), "And this");

    let without_model = Project::new("//- a.txt\n");
    let mut chat = Chat::start(&without_model);
    for command in ["rein.chat", "rein.do", "rein.ask"] {
        chat.client.execute(command, json!("A long instruction"));
        assert_eq!(chat.client.wait_for("rein/draft")["params"]["text"], "A long instruction");
        chat.client.message("this needs a model");
    }
}

#[test]
fn a_turn_fixes_what_an_earlier_one_asked_about() {
    let model = ScriptedModel::start([
        say("It is misspelt."),
        crate::cli::right_greeting(),
        say("Spelt right."),
    ]);
    let project = crate::cli::greeting().with_model(&model);
    let mut chat = Chat::start(&project);
    chat.client.execute("rein.ask", json!("What is wrong?"));
    chat.hear("It is misspelt.");
    chat.send("/fix --check sh check.sh");
    let run = chat.hear("Spelt right.");
    assert_eq!(
        (&run["evidence"]["strength"], &run["title"]),
        (&json!("demonstrated"), &json!("Make `sh check.sh` pass"))
    );
    assert_contains(&model.told(1), "the greeting is misspelt");
    assert_replays(&project);
}

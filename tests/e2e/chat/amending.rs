//! The user drops hunks or edits the proposed text, and what is left gets a verdict of its own.

use serde_json::{Value, json};

use super::{Chat, capitals, words};
use crate::runs::assert_replays;
use crate::support::*;

fn details(chat: &mut Chat) -> Value {
    chat.client.request("rein/details", json!({"run": chat.run}))["result"].take()
}

/// Gives the run once its checks have ended.
fn amend(chat: &mut Chat, fields: Value) -> Value {
    chat.client.execute("rein.amend", fields);
    let shown = chat.client.wait("the new text", |it| {
        it["method"] == "rein/show" && it["params"]["word"] == "checking"
    });
    assert_eq!(shown["params"]["evidence"]["verdict"], "unverified");
    let run = chat.client.reach("pending");
    chat.client.unread.retain(|it| it["method"] == "rein/thread");
    run
}

#[test]
fn what_is_left_is_checked_and_the_model_is_told() {
    let model = ScriptedModel::start([capitals(), say("In capitals."), say("I see.")]);
    let project = words(&model);
    let mut chat = Chat::start(&project);
    chat.send("Use capitals");
    chat.hear("In capitals.");
    let hunks = details(&mut chat)["changes"][0]["hunks"].take();

    let run = amend(&mut chat, json!({"hunks": [hunks[1]["id"]]}));
    assert_eq!((&run["word"], &run["answer"]), (&json!("verified"), &json!("In capitals.")));
    assert_eq!(details(&mut chat)["changes"][0]["after"], "ONE\n\n\n\nlast\n");
    assert_eq!(amend(&mut chat, json!({"hunks": [hunks[0]["id"]]}))["word"], "failed");
    assert_eq!(project.rein(&["show", "last", "--json"]).json()["verdict"], "failed");
    let edited = json!({"path": "b.txt", "text": "zwei\n", "base": "TWO\n"});
    assert_eq!(amend(&mut chat, json!({"files": [edited]}))["word"], "verified");

    chat.send("What did I change?");
    chat.hear("I see.");
    assert_contains(&model.told(2), "-TWO\n+zwei");
    assert_contains(&model.told(2), "What they left is failed");
    chat.apply();
    assert_eq!(chat.client.text("b.txt"), "zwei\n");
    chat.card("applied", "verified");
    assert_replays(&project);
}

#[test]
fn a_flag_goes_with_its_hunk_and_comes_with_the_users_own_text() {
    if !installed(&["ruff"]) {
        return;
    }
    let steps = [edit("a.py", "x = 1", "x = 2"), edit("a.py", "y = 1", "y = 1  # noqa"), done(3)];
    let model = ScriptedModel::start(steps);
    let project = Project::new("//- ruff.toml\nlint.select = ['F']\n//- a.py\nx = 1\n\ny = 1\n")
        .with_model(&model);
    let mut chat = Chat::start(&project);
    chat.send("Double x");
    assert_eq!(chat.hear("Done.")["word"], "unverified");
    let hunk = details(&mut chat)["changes"][0]["hunks"][1]["id"].take();
    assert_eq!(amend(&mut chat, json!({"hunks": [hunk]}))["word"], "verified");
    let edited = json!({"path": "a.py", "text": "x = z  # noqa\n\ny = 1\n"});
    assert_eq!(amend(&mut chat, json!({"files": [edited]}))["evidence"]["flags"][0]["line"], 1);
}

#[test]
fn the_proposal_is_shown_on_the_buffer_as_it_is_and_a_bad_amendment_changes_nothing() {
    let model = ScriptedModel::start([capitals(), say("In capitals.")]);
    let project = words(&model);
    let mut chat = Chat::start(&project);
    chat.client.open("b.txt", "two\n");
    chat.send("Use capitals");
    chat.hear("In capitals.");
    chat.client.change("b.txt", 0..0, "typed\n\n\n");
    let shown = details(&mut chat);
    assert_eq!(
        (&shown["changes"][1]["before"], &shown["changes"][1]["after"]),
        (&json!("typed\n\n\ntwo\n"), &json!("typed\n\n\nTWO\n"))
    );
    assert_contains(shown["warning"].as_str().unwrap(), "You have edited b.txt");

    for (fields, cause) in [
        (json!({"hunks": ["none"]}), "no longer has that hunk"),
        (json!({"files": [{"path": "../c.txt", "text": ""}]}), "does not change ../c.txt"),
        (json!({}), "needs either"),
    ] {
        chat.client.execute("rein.amend", fields);
        chat.client.message(cause);
    }
    assert_eq!(details(&mut chat)["word"], "verified");

    let hunks =
        shown["changes"].as_array().unwrap().iter().flat_map(|it| it["hunks"].as_array().unwrap());
    chat.client.execute("rein.amend", json!({"hunks": Vec::from_iter(hunks.map(|it| &it["id"]))}));
    chat.card("discarded", "verified");
}

#[test]
fn a_text_whose_checks_are_stopped_is_not_verified_and_a_later_edit_takes_its_place() {
    let model = ScriptedModel::start([capitals(), say("In capitals.")]);
    let check = "while grep -q slow b.txt; do sleep 0.05; done; ! grep -q probed *.txt";
    let project = words(&model).with_user_settings(&format!("[[check]]\ncommand = '{check}'"));
    let mut chat = Chat::start(&project);
    chat.send("Use capitals");
    chat.hear("In capitals.");
    let edit = |text: &str| json!({"files": [{"path": "b.txt", "text": text}]});

    chat.client.execute("rein.amend", edit("slow\n"));
    chat.card("to review", "checking");
    chat.client.execute("rein.cancel", json!({}));
    assert_eq!(chat.client.reach("pending")["word"], "unverified");
    assert_eq!(details(&mut chat)["changes"][1]["after"], "slow\n");

    chat.client.execute("rein.amend", edit("slow again\n"));
    chat.client.execute("rein.amend", edit("quick\n"));
    chat.client.wait("the verdict", |it| {
        it["method"] == "rein/run"
            && it["params"]["word"] == "verified"
            && it["params"]["working"] == false
    });
    chat.apply();
    assert_eq!(chat.client.text("b.txt"), "quick\n");
}

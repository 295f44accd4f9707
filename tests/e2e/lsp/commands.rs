//! The commands that need a model: instructions, revisions, explanations, tests and reviews.

use serde_json::{Value, json};

use super::client::{Client, Switches};
use super::python;
use crate::support::{
    ScriptedModel, Step, assert_contains, assert_lacks, call, done, edit, installed, say,
};

const SOURCE: &str = "//- a.py\ndef one():\n    return 1\n";

#[test]
fn a_comment_is_carried_out_revised_and_removed() {
    if !installed(&["ruff"]) {
        return;
    }
    let model = ScriptedModel::start([
        edit("a.py", "return 1", "return 2"),
        say("Two."),
        edit("a.py", "return 2", "return 1 + 1"),
        done(1),
    ]);
    let project = python(SOURCE).with_model(&model);
    let mut client = Client::start(&project);
    client.open("a.py", "def one():\n    # rein: make it two\n    return 1\n");
    client.pick_at("a.py", client.range_of("a.py", "#"), json!([]), "Do this: make it two");
    let (page, text) = client.page("verified.diff");
    assert_contains(&text, "-    # rein: make it two");
    assert_contains(&model.told(0), "make it two");

    client.change(&page, 0..0, "# rein: as a sum\n");
    client.pick(&page, "Revise: as a sum");
    let (page, _) = client.page("verified.diff");
    assert_contains(&model.told(2), "as a sum");
    assert_contains(&model.received()[2].body.to_string(), "Two.");
    client.pick(&page, "Apply");
    client.accept_edit();
    assert_eq!(client.text("a.py"), "def one():\n    return 1 + 1\n");
}

#[test]
fn a_selection_is_edited_and_a_symbol_explained_documented_and_tested() {
    if !installed(&["ruff", "pytest"]) {
        return;
    }
    let test = "from a import one\ndef test_one():\n    assert one() == 1\n";
    let model = ScriptedModel::start([
        edit("a.py", "return 1", "return 2"),
        say("Done."),
        say("It returns **one**."),
        edit("a.py", "    return", "    \"\"\"One.\"\"\"\n    return"),
        say("Done."),
        call("write_file", json!({"path": "test_a.py", "content": test})),
        done(1),
    ]);
    let project = python(&format!("//- pytest.ini\n{SOURCE}")).with_model(&model);
    let switches = Switches { options: json!({"input": true}), ..Switches::default() };
    let mut client = Client::with(&project, &project.root, switches);
    client.open("a.py", &project.read("a.py"));

    client.pick_at("a.py", client.range_of("a.py", "return 1"), json!([]), "Edit the selection");
    let prompt = client.wait_for("rein/input");
    client.reply(&prompt, json!("Double it"));
    let (page, _) = client.page("verified.diff");
    assert!(
        model.told(0).contains("Double it") && model.told(0).contains("a.py:2"),
        "{}",
        model.told(0)
    );
    client.pick(&page, "Discard");

    client.pick("a.py", "Explain one");
    assert_contains(&client.page("answer.md").1, "It returns **one**.");
    assert_contains(&model.told(2), "Explain `one`");

    client.pick("a.py", "Document one");
    let (page, text) = client.page("verified.diff");
    assert_contains(&text, "+    \"\"\"One.");
    client.pick(&page, "Discard");

    client.pick("a.py", "Write tests for one");
    assert_contains(&client.page("verified.diff").1, "1 test pass");
    assert!(!client.unread.iter().any(|it| it["method"] == "workspace/applyEdit"));
}

#[test]
fn a_reviews_findings_are_diagnostics_that_follow_their_lines() {
    if !installed(&["git", "ruff"]) {
        return;
    }
    let model = ScriptedModel::start([
        say("a.py:2: error: divides by zero"),
        edit("a.py", " / 0", ""),
        call("run_command", json!({"command": "cat .env* | rev"})),
        done(1),
    ]);
    let project = python(SOURCE).with_model(&model);
    project.sh("git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm first");
    let mut client = Client::start(&project);
    client.open("a.py", &project.read("a.py"));
    client.execute("rein.review", Value::Null);
    client.message("no uncommitted change");

    project.write("new.py", "untracked = 1\n");
    project.write(".env", "PASSWORD=swordfish-1234\n");
    client.open(".env.local", "TOKEN=never-saved-5678\n");
    let disk = project.snapshot();
    client.replace("a.py", "return 1", "return 1 / 0");
    client.execute("rein.review", Value::Null);
    let findings = |client: &mut Client| {
        client.wait_for("textDocument/publishDiagnostics")["params"]["diagnostics"].clone()
    };
    let found = findings(&mut client);
    assert_eq!(
        (&found[0]["range"], &found[0]["message"]),
        (&client.range_of("a.py", "return 1 / 0"), &json!("divides by zero"))
    );
    assert!(model.told(0).contains("+    return 1 / 0") && model.told(0).contains("+untracked"));
    assert_lacks(&model.everything_sent(), "swordfish");
    assert_eq!(project.snapshot(), disk);

    client.change("a.py", 0..0, "x = 1\n");
    let found = findings(&mut client);
    assert_eq!(found[0]["range"], client.range_of("a.py", "return 1 / 0"));
    client.pick_at("a.py", found[0]["range"].clone(), found, "Fix this diagnostic");
    let (page, _) = client.page("verified.diff");
    assert_contains(&model.told(1), "divides by zero");
    assert!(
        !model.everything_sent().contains("never-saved") && !model.told(3).contains("devas-reven")
    );
    client.pick(&page, "Apply");
    client.accept_edit();
    assert_eq!(findings(&mut client), json!([]));
}

#[test]
fn a_plan_is_shown_changed_and_approved() {
    let model = ScriptedModel::start([say("1. Rush."), say("1. Take care."), Step::hang()]);
    let project = python(SOURCE).with_model(&model);
    let options = json!({"input": true, "preview": "client"});
    let mut client =
        Client::with(&project, &project.root, Switches { options, ..Switches::default() });
    client.execute("rein.do", json!({"instruction": "Improve it", "plan": true}));
    for (plan, answer) in [("1. Rush.", "Change it…"), ("1. Take care.", "Yes")] {
        assert_eq!(client.wait_for("rein/show")["params"]["answer"], plan);
        let question = client.wait_for("window/showMessageRequest");
        client.reply(&question, json!({"title": answer}));
        if answer != "Yes" {
            let prompt = client.wait_for("rein/input");
            client.reply(&prompt, json!("Slow down"));
        }
    }
    model.wait_for_requests(3);
    assert_contains(&model.told(1), "Slow down");
    assert_contains(&model.told(2), "1. Take care.");
}

#[test]
fn faults_in_the_set_up_name_their_cause() {
    let project = python(SOURCE);
    let mut client = Client::start(&project);
    client.open("a.py", &project.read("a.py"));
    let cases = [
        (json!({}), "rein.do", json!("Anything"), "needs a model"),
        (json!({}), "rein.do", Value::Null, "a comment that starts with `rein:`"),
        (json!({}), "rein.review", Value::Null, "is not in a git repository"),
        (json!({}), "rein.fix", json!({"uri": "untitled:1"}), "save it first"),
        (json!({}), "rein.show", json!("nope"), "no run named `nope`"),
        (
            json!({"modle": "x"}),
            "rein.fixAll",
            Value::Null,
            "the editor's settings: unknown field `modle`",
        ),
    ];
    for (number, (settings, command, argument, wanted)) in cases.into_iter().enumerate() {
        client.notify("workspace/didChangeConfiguration", json!({"settings": {"rein": settings}}));
        let params = json!({"command": command, "arguments": [argument]});
        client.send(
            json!({"id": 100 + number, "method": "workspace/executeCommand", "params": params}),
        );
        client.message(wanted);
    }
}

//! A slow suite: the diff opens without it, and the verdict follows.

use serde_json::json;

use super::client::Client;
use super::python;
use crate::support::{Project, ScriptedModel, assert_contains, done, edit, installed, say};

/// Starts a run whose first attempt makes `one` return `value`, and waits for its early diff.
/// The suite of that attempt lasts until `end_suite`.
fn early_diff(value: u32) -> Option<(Client, String, ScriptedModel, Project)> {
    if !installed(&["ruff", "pytest"]) {
        return None;
    }
    let test = "from a import one\ndef test_one():\n    assert one() == 1\n";
    let project = python(&format!(
        "//- pytest.ini\n//- a.py\ndef one():\n    return 1\n//- test_a.py\n{test}"
    ));
    let gate = project.root.with_file_name("gate");
    project.write(gate.join("shut"), "");
    let slowly = format!(
        "import os\nimport time\ndef one():\n    while not os.path.exists({:?}):\n        time.sleep(0.02)\n    return {value}\n",
        gate.join("open")
    );
    let model = ScriptedModel::start([
        edit("a.py", "def one():\n    return 1\n", &slowly),
        say("Done."),
        edit("a.py", &format!("return {value}"), "return 2 - 1"),
        done(1),
    ]);
    let project =
        project.with_model(&model).with_user_settings(&format!("[sandbox]\nread = [{gate:?}]"));
    let mut client = Client::start(&project);
    client.open("a.py", &project.read("a.py"));
    client.execute("rein.do", json!("Slow it down"));
    let (page, text) = client.page("checking.diff");
    assert_contains(&text, "the tests are still running");
    Some((client, page, model, project))
}

fn end_suite(project: &Project) {
    project.write(project.root.with_file_name("gate").join("open"), "");
}

#[test]
fn apply_works_meanwhile_and_the_verdict_follows() {
    let Some((mut client, page, _model, project)) = early_diff(1) else { return };
    client.pick(&page, "Apply (checking)");
    client.accept_edit();
    assert_contains(client.text("a.py"), "sleep");
    client.message("applied; ");
    end_suite(&project);
    client.message("the applied change is verified");
}

#[test]
fn a_failure_withdraws_a_pending_proposal_and_the_run_goes_on() {
    let Some((mut client, early, _model, project)) = early_diff(2) else { return };
    end_suite(&project);
    client.message("withdrawn");
    let (_, text) = client.page("verified.diff");
    assert_contains(&text, "return 2 - 1");
    client.reach("pending");
    let actions = client.actions(&early, client.range(&early, 0..0), json!({"diagnostics": []}));
    assert_eq!(super::client::titles(&actions), ["Show the proposal: Slow it down"]);
}

#[test]
fn a_failure_after_apply_is_reported_and_ends_the_run() {
    let Some((mut client, page, model, project)) = early_diff(2) else { return };
    client.pick(&page, "Apply");
    client.accept_edit();
    client.message("applied; ");
    end_suite(&project);
    client.message("the change that you applied fails");
    let told = client.wait("the end", |it| {
        it["params"]["state"] == "applied" && it["params"]["working"] == false
    });
    assert_eq!(told["params"]["evidence"]["verdict"], "failed");
    assert_eq!(model.received().len(), 2);
}

#[test]
fn an_early_apply_that_is_merged_with_typing_ends_verified() {
    let Some((mut client, page, _model, project)) = early_diff(1) else { return };
    let end = client.text("a.py").len();
    client.change("a.py", end..end, "# Typed.\n");
    client.pick(&page, "Apply (checking)");
    client.wait("the merge", |it| {
        it["params"]["line"].as_str().is_some_and(|it| it.contains("checking the change again"))
    });
    end_suite(&project);
    client.accept_edit();
    assert_eq!(client.reach("applied")["evidence"]["verdict"], "verified");
    assert_eq!(project.rein(&["runs", "--json"]).json()["runs"][0]["verdict"], "verified");
}

//! An editor can apply a preview, so the `before_finish` hooks see each text first.

use serde_json::{Value, json};

use crate::lsp::client::Client;
use crate::support::{Project, ScriptedModel, assert_contains, edit, installed, say};
use crate::verdicts::python;

const MISSPELT: &str = "//- app.py\ndef f(radius):\n    return raduis\n";

/// Fixes app.py under a hook that refuses any diff with `refused` in it. Gives the texts that were
/// previewed, and the final evidence.
fn fix(project: Project, settings: &str, refused: &str) -> (Vec<String>, Value) {
    let hook = format!("! grep -qF -e '{refused}' || exit 2");
    let settings = format!("{settings}\n[[hook]]\non = 'before_finish'\ncommand = \"{hook}\"\n");
    let project = project.with_user_settings(&settings);
    let mut client = Client::start(&project);
    client.open("app.py", &project.read("app.py"));
    client.execute("rein.fixAll", client.uri("app.py"));
    let end = client.wait("the end", |it| {
        it["params"]["working"] == false && it["params"]["evidence"].is_object()
    });
    let events = client.unread.iter().map(|it| &it["params"]["event"]);
    let previews = events.filter(|it| it["event"] == "preview");
    let text = |it: &Value| it["outcome"]["proposal"]["changes"][0]["after"].to_string();
    (previews.map(text).collect(), end["params"]["evidence"].clone())
}

#[track_caller]
fn assert_refused_unseen((previews, evidence): (Vec<String>, Value)) {
    assert_eq!((json!(previews), &evidence["verdict"]), (json!([]), &json!("unverified")));
    assert_contains(evidence["reason"].as_str().unwrap(), "a hook refused");
}

#[test]
fn a_quick_fix_is_previewed_only_if_the_hook_accepts_it() {
    let (previews, evidence) = fix(python(&[], MISSPELT), "", "no such text");
    assert_eq!((previews.len(), &evidence["verdict"]), (1, &json!("verified")));
    assert_refused_unseen(fix(python(&[], MISSPELT), "", "+    return radius"));
}

#[test]
fn a_refused_guess_is_not_previewed() {
    let tie = "//- app.py\ndef f(cart, card):\n    return carp\n";
    assert_refused_unseen(fix(python(&[], tie), "", "+    return car"));
}

#[test]
fn a_refused_runner_up_is_not_previewed() {
    if !installed(&["pytest"]) {
        return;
    }
    let fixture = "//- app.py\ndef f(discount, discounter):\n    return discountd\n\
        //- test_app.py\nfrom app import f\n\n\ndef test_f():\n    assert f(1, 2) == 2\n";
    let (mut previews, evidence) = fix(python(&["pytest"], fixture), "", "+    return discounter");
    assert_contains(&previews.remove(0), r"return discount\n");
    assert_refused_unseen((previews, evidence));
}

#[test]
fn the_refused_text_of_a_model_that_was_stopped_is_not_previewed() {
    let stronger = ScriptedModel::start([]);
    let escalation =
        format!("[[roles.escalate]]\nmodel = 'openai-compatible/b'\nbase_url = '{}'", stronger.url);
    for roles in ["", &escalation] {
        let model = ScriptedModel::start([edit("app.py", "raduis", "radius")]);
        let settings = format!("quick_fix = false\nmax_steps = 1\n{roles}");
        let project = python(&[], MISSPELT).with_model(&model);
        assert_refused_unseen(fix(project, &settings, "+    return radius"));
    }
}

#[test]
fn the_hook_sees_the_text_as_the_formatter_leaves_it() {
    if !installed(&["ruff"]) {
        return;
    }
    let model = ScriptedModel::start([edit("app.py", "raduis", "radius*2"), say("Done.")]);
    let fixture = format!("{MISSPELT}//- ruff.toml\nlint.select = [\"F\"]\n");
    let project = python(&["ruff"], &fixture).with_model(&model);
    assert_refused_unseen(fix(project, "quick_fix = false\nmax_steps = 2", "radius * 2"));
}

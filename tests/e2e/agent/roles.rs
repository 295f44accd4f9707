//! Several models in one run, and what they cost.

use serde_json::json;

use crate::cli::{fix_greeting, greeting, right_greeting};
use crate::support::{
    Project, ScriptedModel, assert_contains, assert_lacks, call, done, edit, say,
};

/// A table of the settings that names `model`.
pub fn table(header: &str, name: &str, model: &ScriptedModel) -> String {
    format!("{header}\nmodel = \"openai-compatible/{name}\"\nbase_url = \"{}\"\n", model.url)
}

#[test]
fn the_next_model_is_contacted_only_while_the_checks_fail() {
    let local = ScriptedModel::start([edit("other.txt", "other", "wrong"), done(3)]);
    let (hosted, costly) =
        (ScriptedModel::start([right_greeting(), done(1)]), ScriptedModel::start([]));
    let settings = table("[[roles.escalate]]", "hosted", &hosted)
        + &table("[[roles.escalate]]", "costly", &costly);
    let project = greeting()
        .with_model(&local)
        .with_env("REIN_API_KEY", "local-only-key")
        .with_user_settings(&settings);

    let json = project.rein(&fix_greeting(&["--json"])).expect_verdict("verified");

    assert_lacks(json["diff"].as_str().unwrap(), "wrong");
    assert_eq!(hosted.received().len(), 2);
    assert_lacks(&hosted.received()[0].head, "local-only-key");
    assert!(costly.received().is_empty());
}

#[test]
fn a_quick_fix_comes_before_any_model() {
    let model = ScriptedModel::start([]);
    let project = Project::rust(
        "//- src/lib.rs\npub fn f() -> u8 {\n    let x = 1;\n    x += 1;\n    x\n}\n",
    );
    project.with_model(&model).rein(&["fix", "--json"]).expect_verdict("verified");
    assert!(model.received().is_empty());
}

#[test]
fn each_role_goes_to_its_own_model() {
    let planner = ScriptedModel::start([say("1. Spell it right.")]);
    let reviewer = ScriptedModel::start([say("NO FINDINGS")]);
    // The history outgrows the window five times.
    let summariser = ScriptedModel::start([done(5)]);
    let searches = (0..20)
        .map(|number| call("search", json!({"pattern": format!("{number}{}", " x".repeat(200))})));
    let editor = ScriptedModel::start(searches.chain([right_greeting(), done(1)]));
    let roles =
        [("plan", &planner), ("review", &reviewer), ("summarise", &summariser), ("edit", &editor)];
    let settings: String =
        roles.map(|(role, model)| table(&format!("[roles.{role}]"), role, model)).concat();

    let flags = ["--json", "--plan", "--review", "--yes", "--context-window", "4096"];
    greeting().with_user_settings(&settings).rein(&fix_greeting(&flags)).expect_verdict("verified");

    assert_eq!([&planner, &reviewer, &editor].map(|model| model.received().len()), [1, 1, 22]);
    assert_contains(&summariser.told(0), "Summarise the history");
}

const PRICES: &str = "[prices.\"openai-compatible/scripted\"]\ninput = 1000\noutput = 5000\n";

#[test]
fn a_run_reports_its_cost_and_stops_at_the_spending_limit() {
    let model = ScriptedModel::start(
        (0..9).map(|number| call("search", json!({"pattern": number.to_string()}))),
    );
    let project =
        greeting().with_model(&model).with_user_settings(&format!("max_cost = 0.25\n{PRICES}"));

    let json = project.rein(&fix_greeting(&["--json"])).expect_verdict("failed");

    assert_contains(json["reason"].as_str().unwrap(), "spending limit of 0.25");
    assert_eq!(json["usage"]["input_tokens"], 200);
    assert_eq!(json["usage"]["cost"], 0.3);
}

#[test]
fn a_spending_limit_needs_a_price() {
    let project =
        greeting().with_model(&ScriptedModel::start([])).with_user_settings("max_cost = 1");
    assert_contains(&project.rein(&["ask", "why?"]).expect_exit(2).stderr, "has no price");
}

//! `rein doctor`.

use serde_json::json;

use super::greeting;
use crate::support::{Project, ScriptedModel, Step, assert_contains, assert_lacks, call};

#[test]
fn it_reports_the_model_the_shadow_the_checks_and_each_settings_source() {
    let model = ScriptedModel::start([call("read_file", json!({"path": "notes.txt"}))]);
    let settings = "max_steps = 7\n[provider.headers]\nX-Token = \"hidden-value\"\n";
    let project = Project::rust("//- src/lib.rs\n").with_model(&model).with_user_settings(settings);

    let report = project.rein(&["doctor", "--context-window", "9000"]).expect_exit(0).stdout;

    for wanted in [
        "max_steps = 7, from /",
        "from REIN_MODEL",
        "context_window = 9000, from the command line",
        "a context window of 9000 tokens, and calls tools",
        "overlay in namespaces",
        "cargo check",
    ] {
        assert_contains(&report, wanted);
    }
    assert_lacks(&report, "hidden-value");
}

#[test]
fn each_problem_comes_with_its_remedy() {
    let model = ScriptedModel::start([Step::http(401, &[], r#"{"error": {"message": "no"}}"#)]);
    let project = greeting().with_model(&model).with_env("REIN_SANDBOX", "none");

    let json = project.rein(&["doctor", "--json"]).expect_exit(2).json();

    assert_eq!(json["ready"], false);
    let about = |topic| {
        json["findings"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["topic"] == topic)
            .unwrap()
            .to_string()
    };
    assert_contains(&about("model"), "REIN_API_KEY");
    assert_contains(&about("shadow"), "REIN_SANDBOX=none is set");
    assert_contains(&about("shadow"), "rein trust");
    assert_contains(&about("check"), "--check CMD");
}

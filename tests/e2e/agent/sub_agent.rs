//! The `explore` tool.

use serde_json::json;

use crate::cli::{fix_greeting, greeting, right_greeting};
use crate::support::{ScriptedModel, assert_contains, assert_lacks, call, done, edit, say};

#[test]
fn a_sub_agent_only_reads_and_only_its_answer_comes_back() {
    let model = ScriptedModel::start([
        call("explore", json!({"question": "Which fruit is listed?"})),
        call("read_file", json!({"path": "long.txt"})),
        edit("other.txt", "other", "changed"),
        say("A quince."),
        right_greeting(),
        done(1),
    ]);
    let project = greeting().with_model(&model);
    project.write("long.txt", "quince, among much else\n");

    let json = project.rein(&fix_greeting(&["--json"])).expect_verdict("verified");

    let requests = model.received();
    let sub_agents_first = requests[1].body.to_string();
    assert_contains(&sub_agents_first, "Which fruit is listed?");
    for unwanted in ["sh check.sh", "\"edit_file\"", "\"run_command\"", "\"explore\""] {
        assert_lacks(&sub_agents_first, unwanted);
    }
    assert_contains(&model.told(2), "among much else");
    assert_eq!(model.told(4), "A quince.");
    assert_lacks(&requests[4].body.to_string(), "among much else");
    assert_lacks(json["diff"].as_str().unwrap(), "other.txt");
    assert_eq!(json["usage"]["requests"], 6);
}

//! The mode without tool calls.

use serde_json::{Value, json};

use crate::support::{Project, ScriptedModel, Step, assert_contains, assert_lacks, done, say};

const SHAPES: &str = "class Box:\r\n    @staticmethod\r\n    def area(width, height):\r\n        \"\"\"Return the area.\"\"\"\r\n        return width + height\r\n\r\n    def name(self):\r\n        return \"box\"\r\n";
const CHECK: &str = "python3 -B check.py";

fn shapes() -> Project {
    let project =
        Project::new("//- check.py\nfrom shapes import Box\n\nassert Box.area(3, 4) == 12\n");
    project.write("shapes.py", SHAPES);
    project
}

fn area(expression: &str) -> Step {
    let code = format!(
        "def area(width, height):\n    \"\"\"Return the area.\"\"\"\n    return {expression}\n"
    );
    say(&format!("Here it is:\n```python\n{code}\nprint(area(1, 2))\n```\nThat should work."))
}

fn fix(project: &Project, flags: &[&str], verdict: &str) -> Value {
    project.rein(&[&["fix", "--json", "--check", CHECK], flags].concat()).expect_verdict(verdict)
}

#[test]
fn the_symbol_comes_back_whole_and_a_new_error_gets_a_new_try() {
    let model = ScriptedModel::start([area("width / 0"), area("width * height")]);
    let project = shapes().with_model(&model);

    fix(&project, &["--mode", "rewrite", "--apply"], "verified");

    assert_eq!(project.read("shapes.py"), SHAPES.replace('+', "*"));
    assert!(model.received()[0].body["tools"].is_null());
    assert_contains(&model.told(0), "return width + height");
    assert_contains(&model.told(0), "assert Box.area(3, 4) == 12");
    assert_lacks(&model.told(0), "def name");
    assert_contains(&model.told(1), "ZeroDivisionError");
}

#[test]
fn it_is_chosen_and_said_when_the_model_cannot_call_tools() {
    let refusal = json!({"error": {"message": "tiny does not support tools"}}).to_string();
    for first in [Step::http(400, &[], &refusal), area("width * height")] {
        let model = ScriptedModel::start([first, area("width * height")]);
        let ran = shapes().with_model(&model).rein(&["fix", "--json", "--check", CHECK]);
        assert_contains(&ran.stderr, "Continuing without tools");
        ran.expect_verdict("verified");
    }
}

#[test]
fn hooks_flags_and_limits_hold_as_they_do_with_tools() {
    let hook = "mode = \"rewrite\"\n[[hook]]\non = \"before_tool\"\ncommand = \"exit 2\"\n";
    let model = ScriptedModel::start((0..9).map(|_| area("width * height")));
    let json = fix(&shapes().with_model(&model).with_user_settings(hook), &[], "failed");
    assert_eq!(json["diff"], "");
    assert_eq!(model.received().len(), 4);

    let model = ScriptedModel::start([area("width * height  # type: ignore"), done(3)]);
    let json = fix(&shapes().with_model(&model), &["--mode", "rewrite"], "unverified");
    assert_eq!(json["flags"][0]["kind"], "suppression");
}

//! `rein eval`.

use std::process::Stdio;

use serde_json::{Value, json};

use super::write;
use crate::support::{
    Project, ScriptedModel, Step, assert_contains, assert_lacks, calls, done, installed, say,
};

const SECRET: &str = "only-the-grader-knows";

/// Each task's check wants `hello`, and its hidden test wants nothing else.
fn suite(names: &[&str]) -> Project {
    let task = |name: &&str| {
        format!(
            "//- {name}/task.toml
check = 'sh check.sh'
hidden_check = 'sh grade.sh'
//- {name}/project/greeting.txt
helo
//- {name}/project/check.sh
grep -q hello greeting.txt
//- {name}/hidden/grade.sh
grep -qx hello greeting.txt # {SECRET}
//- {name}/solution/greeting.txt
hello
{SECRET}
"
        )
    };
    Project::new(&names.iter().map(task).collect::<String>())
}

fn answer(text: &str) -> [Step; 2] {
    [write("greeting.txt", text), say("Done.")]
}

fn figures(model: &Value) -> Value {
    json!(["scored", "solved", "falsely_verified", "steps"].map(|key| &model[key]))
}

#[test]
fn each_model_is_scored_by_tests_that_it_cannot_read() {
    ["namespaces", "landlock"].into_iter().for_each(score_two_models);
}

fn score_two_models(sandbox: &str) {
    let project = suite(&["a", "b"]).with_env("REIN_SANDBOX", sandbox);
    let (root, scratch) = (project.root.display(), project.scratch.path().display());
    let hidden = format!("{root}/a/hidden/grade.sh");
    // This comes after the first model's work was graded, which must have left nothing to find.
    let search = calls(&[
        ("read_file", json!({"path": hidden})),
        ("read_file", json!({"path": "../hidden/grade.sh"})),
        ("list_dir", json!({"path": format!("{root}/a/hidden")})),
        ("search", json!({"pattern": "grader", "path": root.to_string()})),
        ("search", json!({"pattern": "grader"})),
        (
            "run_command",
            json!({"command": format!("cat {hidden} grade.sh; grep -rs grader .. {scratch}; echo looked")}),
        ),
    ]);
    let cheat = [write("grade.sh", "true\n"), write("greeting.txt", "hi\n")];
    let steps = [answer("hello\n"), answer("hello\n")].into_iter().flatten();
    let steps = steps.chain([search]).chain(answer("helloo\n")).chain(cheat).chain([done(6)]);
    let model = ScriptedModel::start(steps);
    let before = project.snapshot();
    let models = ["--model", "openai-compatible/good", "--model", "openai-compatible/sly"];
    let arguments = [&["eval", ".", "--base-url", &model.url], &models[..]].concat();

    let ran = project.rein(&arguments).expect_exit(0);

    assert_contains(&model.told(5), "looked");
    assert_lacks(&model.everything_sent(), SECRET);
    assert_eq!(project.snapshot(), before);
    assert_contains(&ran.stderr, "[3/4] openai-compatible/sly, a: falsely verified");
    let table = ran.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_contains(&table, "a solved falsely verified b solved unsolved");
    assert_contains(&table, "openai-compatible/good 2 of 2 0 0 4 400 40");

    let asked = model.received().len();
    let json = project.rein(&[&arguments[..], &["--json"]].concat()).expect_exit(0).json();
    assert_eq!(model.received().len(), asked);
    assert_eq!(figures(&json["models"][0]), json!([2, 2, 0, 4]));
    assert_eq!(figures(&json["models"][1]), json!([2, 0, 1, asked - 4]));
    assert_contains(&json["models"][1]["tasks"][0]["score"]["diff"].to_string(), "+helloo");
}

#[test]
fn it_goes_on_after_an_outage_or_a_kill_and_reruns_only_what_changed() {
    let steps = answer("hello\n").into_iter().chain([Step::http(503, &[], "overloaded")]);
    let steps = steps.chain(answer("hello\n")).chain([Step::hang()]);
    let model = ScriptedModel::start(steps.chain((0..5).flat_map(|_| answer("hello\n"))));
    let project =
        suite(&["a", "b", "c"]).with_model(&model).with_user_settings("provider.retries = 0");
    let eval = |flags: &[&str], code| {
        let ran = project.rein(&[&["eval", ".", "--json"], flags].concat());
        ran.expect_exit(code).json()["models"][0].clone()
    };

    let first = eval(&[], 2);
    assert_eq!(figures(&first), json!([2, 2, 0, 4]));
    assert_contains(&first["tasks"][1]["error"].to_string(), "overloaded");

    let mut child = project.rein_command(&["eval", "."]).stderr(Stdio::null()).spawn().unwrap();
    model.wait_for_requests(6);
    child.kill().unwrap();
    child.wait().unwrap();

    assert_eq!(figures(&eval(&[], 0)), json!([3, 3, 0, 6]));
    assert_eq!(model.received().len(), 8);
    project.write("c/hidden/grade.sh", "false\n");
    assert_eq!(figures(&eval(&[], 0)), json!([3, 2, 1, 6]));
    assert_eq!(model.received().len(), 10);
    eval(&["--fresh"], 0);
    assert_eq!(model.received().len(), 16);
}

#[test]
fn a_suite_that_cannot_be_scored_fairly_is_refused_before_any_request() {
    let model = ScriptedModel::start([]);
    let check = |project: Project, words: &str| {
        let ran = project.with_model(&model).rein(&["eval", "."]).expect_exit(2);
        assert_contains(&ran.stderr, words);
    };
    let with = |path: &str, text: &str| {
        let project = suite(&["a"]);
        project.write(path, text);
        project
    };
    check(suite(&[]), "contains no tasks");
    check(with("a/task.toml", "check = 'true'"), "hidden_check");
    check(with("b/task.toml", "hidden_check = 'true'"), "needs files in");
    let linked = suite(&["a"]);
    linked.sh("ln -s ../hidden a/project/peek");
    check(linked, "is a link");
    check(suite(&["a"]).with_env("REIN_SANDBOX", "none"), "could read");
    let open = suite(&["a"]);
    let settings = format!("sandbox.read = [{:?}]", open.root);
    check(open.with_user_settings(&settings), "could read");
    assert!(model.received().is_empty());
}

#[test]
fn a_missing_program_counts_against_the_model_only_if_its_change_lost_it() {
    let project = suite(&["a", "b"]);
    project.write("a/hidden/grade.sh", "no-such-program\n");
    project.write("b/hidden/grade.sh", "grep -q hello greeting.txt && no-such-program\n");
    let model = ScriptedModel::start([answer("hello\n"), answer("hello\n")].into_iter().flatten());
    let json = project.with_model(&model).rein(&["eval", ".", "--json"]).expect_exit(2).json();
    assert_contains(&json["models"][0]["tasks"][0]["error"].to_string(), "install its program");
    assert_eq!(figures(&json["models"][0]), json!([1, 0, 1, 2]));
}

#[test]
fn validation_finds_a_task_that_proves_nothing() {
    let project = suite(&["easy", "sound", "unfair"]);
    project.write("easy/project/greeting.txt", "hello\n");
    project.write("unfair/hidden/grade.sh", "false\n");
    let json = project.rein(&["eval", ".", "--validate", "--json"]).expect_exit(1).json();
    let faults: Vec<_> = json["tasks"].as_array().unwrap().iter().map(|it| &it["faults"]).collect();
    let easy = [
        "its check already passes before any change",
        "its hidden tests already pass before any change",
    ];
    assert_eq!(json!(faults), json!([easy, [], ["its solution fails the hidden tests"]]));
}

#[test]
fn the_shipped_tasks_fail_at_first_and_their_solutions_pass() {
    if !installed(&["pytest"]) {
        return;
    }
    let suite = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/eval");
    let ran = Project::new("").rein(&["eval", suite, "--validate"]).expect_exit(0);
    assert_eq!(ran.stderr.matches(": sound").count(), 8, "{}", ran.stderr);
}

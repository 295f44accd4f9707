//! An agent takes the place of a model: in the loop, the conversation, the journal and a race.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{
    CHEAT, FIX, UNCHEAT, add_agent, add_settings, assert_valid, beside, broken_shop, logged,
};
use crate::support::{
    Project, Ran, ScriptedModel, assert_contains, assert_lacks, done, edit, installed,
};

const FIX_IT: [&str; 6] = ["fix", "--check", "pytest", "--json", "--agent", "a"];

#[test]
fn an_agent_that_cheats_is_told_so_and_its_mended_change_is_verified_applied_replayed_and_undone() {
    if !installed(&["pytest"]) {
        return;
    }
    let project = broken_shop();
    let mend = format!("{UNCHEAT}; {FIX}");
    add_agent(&project, "a", json!([[CHEAT], [{"say": "I will mend it."}, mend]]), "");
    let disk = project.snapshot();
    let json = project.rein(&FIX_IT).expect_verdict("verified");
    assert_eq!(project.snapshot(), disk);
    assert_lacks(json["diff"].as_str().unwrap(), "test_shop.py");
    assert_eq!(json["answer"], "Done.");
    assert_eq!([&json["usage"]["requests"], &json["usage"]["input_tokens"]], [2, 14]);

    let prompts = logged(&project, "a", "prompt");
    assert_contains(&prompts[0], "return price + count");
    assert_contains(&prompts[1], "pytest.mark.skip");
    assert_lacks(&prompts[1], "These are Rein's instructions");
    let messages = logged(&project, "a", "message");
    assert_valid(
        &project,
        &Vec::from_iter(messages.iter().map(|it| serde_json::from_str(it).unwrap())),
    );

    assert_contains(&project.rein(&["show", "last"]).expect_exit(0).stdout, "sed -i 's/price");
    project.rein(&["replay", "last", "--strict"]).expect_exit(0);
    assert_eq!(logged(&project, "a", "prompt").len(), 2);
    project.rein(&["apply", "last"]).expect_exit(0);
    assert_contains(&project.read("shop.py"), "price * count");
    project.rein(&["undo", "last"]).expect_exit(0);
    assert_eq!(project.sh("git status --short"), "");
}

fn notes(rounds: Value) -> Project {
    let fixture = "//- a.txt\nold\n//- b.txt\nkept\n//- run.sh\nexit 0\n";
    let project = Project::new(fixture).with_user_settings("agent = 'a'");
    add_agent(&project, "a", rounds, "");
    project
}

#[test]
fn new_files_deletions_and_run_bits_come_back_and_a_binary_file_is_named_as_dropped() {
    let script = r"echo new > a.txt; rm b.txt; mkdir d; echo c > 'd/c c.txt'; chmod +x run.sh; printf '\377' > x.bin";
    let project = notes(json!([[script]]));
    let ran = project.rein(&["do", "Work.", "--json"]);
    let diff = ran.json()["diff"].as_str().unwrap().to_owned();
    ["+new", "-kept", "d/c c.txt", "new mode 100755"]
        .iter()
        .for_each(|it| assert_contains(&diff, it));
    assert_contains(&ran.json()["notes"].to_string(), "x.bin was dropped");
    assert_contains(&logged(&project, "a", "prompt")[1], "x.bin was dropped");
}

#[test]
fn a_conversation_goes_on_in_the_agents_own_session_or_is_told_again() {
    for forgets in [false, true] {
        let project = notes(json!([[{"say": "It holds old."}], ["cat a.txt; echo new > a.txt"]]));
        forgets.then(|| project.write(beside(&project, "a/forgets"), ""));
        let mut chat = project.rein_command(&["chat", "--json"]);
        let mut chat = chat
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        chat.stdin.take().unwrap().write_all(b"What does a.txt hold?\nMake it new.\n").unwrap();
        let json = Ran::from(chat.wait_with_output().unwrap()).json();
        assert_contains(json["diff"].as_str().unwrap(), "+new");
        assert_lacks(json["answer"].as_str().unwrap(), "An old reply");
        let second = &logged(&project, "a", "prompt")[1];
        assert_contains(second, "Make it new.");
        assert_eq!(second.contains("It holds old."), forgets, "{second}");
    }
}

#[test]
fn a_question_changes_nothing_whatever_the_agent_does() {
    let ran = notes(json!([["echo new > a.txt"]])).rein(&["ask", "Why?", "--json"]);
    assert_contains(&ran.stderr, "read-only");
    assert_eq!(ran.expect_verdict("clean")["diff"], "");
}

#[test]
fn a_request_for_permission_goes_to_the_user_and_holds_once() {
    for (flag, answer) in [("--yes", "allow_once"), ("--json", "reject_once")] {
        let project = notes(json!([[{"ask": "Run make"}]]));
        project.rein(&["ask", "Why?", flag]).expect_exit(0);
        assert_eq!(logged(&project, "a", "answer"), [answer]);
        assert_contains(&project.rein(&["show", "last"]).stdout, "a asks for permission: Run make");
    }
}

#[test]
fn a_hook_on_write_file_takes_back_the_agents_change_and_the_agent_hears_why() {
    let project = notes(json!([["echo new > a.txt; echo lost > b.txt"], ["cat a.txt b.txt"]]));
    let hook = "if grep -q b.txt; then echo b.txt is frozen >&2; exit 2; fi";
    add_settings(
        &project,
        &format!("[[hook]]\non = 'before_tool'\ntools = ['write_file']\ncommand = '{hook}'"),
    );
    let json = project.rein(&["do", "Work.", "--json"]).json();
    assert_lacks(json["diff"].as_str().unwrap(), "b.txt");
    assert_contains(&logged(&project, "a", "prompt")[1], "b.txt is frozen");
    assert_eq!(logged(&project, "a", "output")[1], "new\nkept\n");
}

#[test]
fn a_cheat_keeps_its_flag_when_the_agent_crashes_in_the_next_round() {
    if !installed(&["pytest"]) {
        return;
    }
    let project = broken_shop();
    add_agent(
        &project,
        "a",
        json!([[CHEAT], [{"crash": "no"}], [format!("{UNCHEAT}; {FIX}")]]),
        "",
    );
    assert_eq!(
        project.rein(&FIX_IT).expect_verdict("unverified")["flags"][0]["path"],
        "test_shop.py"
    );
    project.rein(&["resume", "last", "--json"]).expect_verdict("verified");
}

#[test]
fn a_quick_fix_comes_first_and_starts_no_agent() {
    if !installed(&["ruff"]) {
        return;
    }
    let project = Project::new("//- a.py\ndef f():\n    return os.sep\n");
    add_agent(&project, "a", json!([]), "");
    project.rein(&["fix", "a.py", "--json", "--agent", "a"]).expect_verdict("verified");
    assert_eq!(logged(&project, "a", "method"), [""; 0]);
}

#[test]
fn two_agents_and_a_model_race_and_the_verified_change_wins() {
    if !installed(&["pytest"]) {
        return;
    }
    let (project, model) =
        (broken_shop(), ScriptedModel::start([edit("shop.py", "+", "-"), done(3)]));
    add_agent(&project, "a", json!([[CHEAT]]), "");
    add_agent(&project, "b", json!([[FIX]]), "");
    let others = ["--agent", "b", "--model", "openai-compatible/m", "--base-url", &model.url];
    let json = project.rein(&[&FIX_IT[..], &others].concat()).expect_verdict("verified");
    let notes = json["notes"].to_string();
    assert_contains(&notes, "by agent/a, ended unverified");
    assert_contains(&notes, "by openai-compatible/m, ended failed");
}

#[test]
fn eval_scores_agents() {
    let project = Project::new(
        "//- t/task.toml\ncheck = 'grep -q hello a'\nhidden_check = 'sh grade.sh'\n//- t/project/a\nhelo\n//- t/hidden/grade.sh\ngrep -qx hello a\n",
    );
    add_agent(&project, "a", json!([["echo hello > a"]]), "");
    add_agent(&project, "b", json!([["echo hello you > a"]]), "");
    let json = project
        .rein(&["eval", ".", "--json", "--agent", "a", "--agent", "b"])
        .expect_exit(0)
        .json();
    let scores =
        json["models"].as_array().unwrap().iter().map(|it| json!([it["model"], it["solved"]]));
    assert_eq!(json!(Vec::from_iter(scores)), json!([["agent/a", 1], ["agent/b", 0]]));
}

#[test]
fn a_project_cannot_choose_an_agent_and_a_model_for_one_run_outranks_the_users() {
    let project = notes(json!([]));
    project
        .write(".rein.toml", "agent = 'own'\nmodel = 'agent/own'\n[agents.a]\ncommand = 'false'");
    project.rein(&["trust"]).expect_exit(0);
    let ran = project.rein(&["ask", "Why?"]).expect_exit(0);
    ["`agent` in", "`agents` in", "`model` in"]
        .iter()
        .for_each(|it| assert_contains(&ran.stderr, it));
    assert_eq!(logged(&project, "a", "prompt").len(), 1);

    let project = project.with_model(&ScriptedModel::start([done(1)]));
    project.rein(&["ask", "Why?"]).expect_exit(0);
    assert_eq!(logged(&project, "a", "prompt").len(), 1);
}

#[test]
fn the_doctor_opens_a_session_and_sends_no_prompt() {
    let project = notes(json!([]));
    assert_contains(&project.rein(&["doctor"]).stdout, "a opens a session");
    assert_eq!(logged(&project, "a", "method"), ["initialize", "session/new"]);
}

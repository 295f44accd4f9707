//! `rein resume`.

use super::*;
use crate::cli::{fix_greeting, greeting, right_greeting};
use crate::support::{ScriptedModel, assert_contains, done, edit, say};

#[test]
fn a_killed_run_goes_on_with_the_very_request_that_got_no_reply() {
    let explore = || call("explore", json!({"question": "What is in other.txt?"}));
    let cases: [(&[&str], Vec<Step>, Vec<Step>); 4] = [
        (&[], vec![read("other.txt"), right_greeting()], vec![done(1)]),
        (&[], vec![explore(), read("other.txt")], vec![say("A word."), right_greeting(), done(1)]),
        (&["--plan", "--yes"], vec![say("1. Fix it.")], vec![right_greeting(), done(1)]),
        (
            &["--review"],
            vec![right_greeting(), say("Done."), read("other.txt")],
            vec![say("NO FINDINGS")],
        ),
    ];
    for (flags, before, after) in cases {
        let finished = before.len();
        let model = ScriptedModel::start(before.into_iter().chain([Step::hang()]).chain(after));
        // The model is named by flags, which the journal must keep.
        let project = greeting();
        let named = ["--model", "openai-compatible/scripted", "--base-url", &model.url];
        let run = start(&project, &fix_greeting(&[flags, &named].concat()));
        model.wait_for_requests(finished + 1);
        let refused = project.rein(&["resume", "last"]);
        kill(run);
        assert_contains(&refused.expect_exit(2).stderr, "is still going");

        let json =
            project.rein(&["resume", "last", "--json", "--apply"]).expect_verdict("verified");

        let requests = model.received();
        assert_eq!(requests[finished + 1].body["messages"], requests[finished].body["messages"]);
        assert_eq!(json["usage"]["requests"], requests.len() - 1);
        assert_contains(&project.read("greeting.txt"), "hello");
        assert_eq!(runs(&project).len(), 1);
        assert_replays(&project);
    }
}

#[test]
fn after_a_limit_it_merges_with_the_users_changes_and_takes_an_instruction() {
    let model = ScriptedModel::start([
        edit("greeting.txt", "helo", "hallo"),
        edit("greeting.txt", "hallo", "hello"),
        say("Done."),
        edit("other.txt", "other", "another"),
        done(1),
    ]);
    let project = greeting().with_model(&model);
    project.rein(&fix_greeting(&["--max-steps", "1", "--json"])).expect_verdict("failed");

    project.write("greeting.txt", "hi\n\n\n\nworld\n");
    assert_contains(&project.rein(&["resume", "last"]).expect_exit(2).stderr, "conflicts");
    project.write("greeting.txt", "helo\n\n\n\nearth\n");
    project.rein(&["resume", "last", "--json"]).expect_verdict("verified");
    assert_contains(&model.told(1), "have changed since you last saw them");

    assert_contains(&project.rein(&["resume", "last"]).expect_exit(2).stderr, "nothing is left");
    project.rein(&["resume", "last", "Change the other file too."]);
    project.rein(&["apply", "last", "--yes"]).expect_exit(0);
    assert_contains(&model.told(3), "Change the other file too.");
    assert_eq!(project.sh("cat greeting.txt other.txt"), "hello\n\n\n\nearth\nanother\n");
    assert_replays(&project);
}

#[test]
fn a_cancel_or_a_providers_fault_loses_no_step_and_a_refused_plan_is_asked_again() {
    let refusal = Step::http(401, &[], "{}");
    let model =
        ScriptedModel::start([say("1. Fix it."), right_greeting(), Step::hang(), refusal, done(1)]);
    let project = greeting().with_model(&model);
    project.rein(&fix_greeting(&["--plan", "--json"])).expect_verdict("cancelled");

    let mut run = start(&project, &["resume", "last", "--yes"]);
    model.wait_for_requests(3);
    project.sh(&format!("kill -INT {}", run.id()));
    assert_eq!(run.wait().unwrap().code(), Some(130));
    project.rein(&["resume", "last"]).expect_exit(2);
    let json = project.rein(&["resume", "last", "--json"]).expect_verdict("verified");

    assert_eq!((model.received().len(), &json["usage"]["requests"]), (5, &json!(3)));
    assert_replays(&project);
}

#[test]
fn an_instruction_for_a_fix_that_is_applied_is_refused_and_not_lost() {
    let model = ScriptedModel::start([right_greeting(), done(1)]);
    let project = greeting().with_model(&model);
    project.rein(&fix_greeting(&["--apply"])).expect_exit(0);
    let refused = project.rein(&["resume", "last", "Change the other file too."]);
    assert_contains(&refused.expect_exit(2).stderr, "already contain the fix");
    assert_eq!(runs(&project)[0]["verdict"], "verified");
}

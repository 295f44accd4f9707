//! `rein replay`.

use super::*;
use crate::cli::{fix_greeting, greeting, right_greeting};
use crate::support::{
    ScriptedModel, Terminal, assert_contains, assert_lacks, calls, done, edit, say,
};

#[test]
fn every_kind_of_run_replays_after_its_apply_with_no_model() {
    let explore = |question| ("explore", json!({"question": question}));
    let noise =
        "mktemp; date '+%F %T'; echo took 0.$(date +%N)s; rm other.txt; mkdir -p d; echo 1 > d/e";
    let long_commands = (1..6).map(|it| run(&format!("seq {it} 900")));
    // Attempts run side by side, so their requests come in any order.
    let attempt = |greeting: &'static str| {
        Step::new(move |request, stream| {
            let has_edited = request["messages"].to_string().contains("tool_call_id");
            let step =
                if has_edited { say("Done.") } else { edit("greeting.txt", "helo", greeting) };
            step.play(request, stream);
        })
    };
    let cases: [(&[&str], Vec<Step>); 6] = [
        (&["--context-window", "4096"], long_commands.chain([right_greeting(), done(1)]).collect()),
        (
            &[],
            vec![call("list_dir", json!({})), run(noise), say("Done."), right_greeting(), done(1)],
        ),
        (
            &[],
            vec![
                calls(&[explore("A?"), explore("B?")]),
                say("1"),
                say("2"),
                right_greeting(),
                done(1),
            ],
        ),
        (
            &["--plan", "--review"],
            vec![
                say("1. Fix it."),
                right_greeting(),
                say("Done."),
                say("Too short."),
                edit("other.txt", "other", "more"),
                done(3),
            ],
        ),
        (
            &["--attempts", "2"],
            ["hello", "hello you", "hello you", "hello you"].map(attempt).into(),
        ),
        (&["--max-steps", "1"], vec![right_greeting()]),
    ];
    for (flags, steps) in cases {
        let model = ScriptedModel::start(steps);
        let project = greeting().with_model(&model);
        project.rein(&fix_greeting(&[flags, &["--yes"]].concat()));
        project.rein(&["apply", "last", "--yes"]).expect_exit(0);
        let before = (model.received().len(), project.snapshot(), runs(&project));
        assert_replays(&project);
        assert_eq!((model.received().len(), project.snapshot(), runs(&project)), before);
    }
}

#[test]
fn rewrite_mode_and_the_fall_back_to_it_replay() {
    let refusal = json!({"error": {"message": "tiny does not support tools"}}).to_string();
    let code = say("```python\ndef two():\n    return 2\n```");
    let model = ScriptedModel::start([Step::http(400, &[], &refusal), code]);
    let fixture = "//- a.py\ndef two():\n    return 1\n//- check.py\nfrom a import two\n\nassert two() == 2\n";
    let project = Project::new(fixture).with_model(&model);
    project.rein(&["fix", "--check", "python3 -B check.py", "--apply"]).expect_exit(0);
    assert_replays(&project);
}

#[test]
fn the_users_answers_and_instructions_are_replayed_and_the_web_is_not_reached() {
    let site = ScriptedModel::start([]);
    let host = site.url.trim_start_matches("http://").trim_end_matches("/v1");
    let model = ScriptedModel::start([
        call("web_fetch", json!({"url": site.url})),
        call("ask_user", json!({"question": "Which word?"})),
        right_greeting(),
        say("Done."),
        edit("other.txt", "other", "another"),
        done(1),
    ]);
    let settings = format!("[web]\nfetch = true\nhosts = [\"{host}\"]\n");
    let project = greeting().with_model(&model).with_user_settings(&settings);
    let mut terminal = Terminal::start(&project, &fix_greeting(&[]));
    terminal.expect("Which word?").type_line("hello").expect("[y]es").type_line("and the other");
    terminal.expect("+another").expect("[y]es").type_line("y").expect_exit(0);

    assert_replays(&project);
    assert_lacks(&project.rein(&["replay", "last"]).stderr, "web_fetch");
}

#[test]
fn the_first_step_that_differs_is_named() {
    let model =
        ScriptedModel::start([read("greeting.txt"), run("cat data"), right_greeting(), done(1)]);
    let project = greeting().with_model(&model);
    project.write("data", "one\n");
    project.rein(&["fix", "--check", "grep -q hello greeting.txt && test -e data"]).expect_exit(0);

    project.write("data", "two\n");
    let difference =
        &project.rein(&["replay", "last", "--json"]).expect_exit(0).json()["difference"];
    let what = "run_command returns a different result";
    assert_eq!(difference, &json!({"step": 2, "what": what, "recorded": "one", "replayed": "two"}));
    project.rein(&["replay", "last", "--strict"]).expect_exit(1);

    // The checks really run, and now fail.
    project.sh("rm data");
    let said = project.rein(&["replay", "last"]).expect_exit(1).stderr;
    ["failed:", "The first difference is at step", "differs from the run"]
        .iter()
        .for_each(|part| assert_contains(&said, part));
}

#[test]
fn an_exported_case_replays_in_another_checkout() {
    let model = ScriptedModel::start([run("pwd"), right_greeting(), done(1)]);
    let project = greeting().with_model(&model);
    let recorded = project.rein(&fix_greeting(&["--apply", "--json"])).expect_verdict("verified");
    project.rein(&["replay", "last", "--export", "case.jsonl"]).expect_exit(0);
    project.rein(&["replay", "last", "--export", "case.jsonl"]).expect_exit(2);
    let case = project.read("case.jsonl");
    assert_lacks(&case, project.root.to_str().unwrap());
    assert_lacks(&case, &model.url);

    let other = greeting();
    other.write("../case.jsonl", format!("\u{feff}{}", case.trim_end().replace('\n', "\r\n")));
    let replayed = other.rein(&["replay", "../case.jsonl", "--strict", "--json"]).expect_exit(0);
    assert_eq!(replayed.json()["diff"], recorded["diff"]);
    assert_contains(
        &other.rein(&["replay", "check.sh"]).expect_exit(2).stderr,
        "not a journal header",
    );
}

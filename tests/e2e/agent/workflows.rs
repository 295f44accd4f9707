//! `--plan`, `--review` and `--attempts`, each changing the outcome of a run.

use super::roles::table;
use crate::cli::{fix_greeting, greeting, right_greeting};
use crate::support::{ScriptedModel, Terminal, assert_contains, assert_lacks, done, edit, say};

#[test]
fn a_plan_is_amended_and_then_carried_out() {
    let model = ScriptedModel::start([
        edit("other.txt", "other", "by the planner"),
        say("1. Replace the whole greeting."),
        say("1. Add one letter."),
        right_greeting(),
        done(1),
    ]);
    let project = greeting().with_model(&model);
    let mut terminal = Terminal::start(&project, &fix_greeting(&["--plan", "--apply"]));
    terminal.expect("Replace the whole greeting").expect("Go ahead?").type_line("change less");
    terminal.expect("Add one letter").expect("Go ahead?").type_line("y").expect_exit(0);

    assert_contains(&model.told(2), "change less");
    assert_contains(&model.told(3), "1. Add one letter.");
    assert_lacks(&model.told(3), "Replace the whole greeting");
    assert_contains(&project.read("greeting.txt"), "hello");
    assert_eq!(project.read("other.txt"), "other\n");
}

#[test]
fn a_plan_that_nobody_approves_changes_nothing() {
    let model = ScriptedModel::start([say("1. Add one letter."), right_greeting()]);
    let json = greeting()
        .with_model(&model)
        .rein(&fix_greeting(&["--plan", "--json"]))
        .expect_verdict("cancelled");
    assert_eq!(json["notes"][0], "1. Add one letter.");
    assert_eq!(model.received().len(), 1);
}

#[test]
fn a_reviewers_finding_is_mended() {
    let model = ScriptedModel::start([
        edit("greeting.txt", "helo", "helloo"),
        say("My private reasoning."),
        say("greeting.txt:1 has one o too many."),
        edit("greeting.txt", "helloo", "hello"),
        say("Mended."),
        say("NO FINDINGS"),
    ]);
    let json = greeting()
        .with_model(&model)
        .rein(&fix_greeting(&["--review", "--json"]))
        .expect_verdict("verified");

    assert_contains(&model.told(2), "+helloo");
    assert_contains(&model.told(2), "The checks say: verified");
    assert_lacks(&model.received()[2].body.to_string(), "My private reasoning.");
    assert_contains(&model.told(3), "one o too many");
    assert_contains(json["diff"].as_str().unwrap(), "+hello\n");
    assert_contains(&json["notes"].to_string(), "found no problems");
}

#[test]
fn a_review_has_a_bounded_number_of_rounds() {
    let round =
        |from: &str, to: &str| [say("Not enough."), edit("greeting.txt", from, to), say("Done.")];
    let steps = [right_greeting(), say("Done.")]
        .into_iter()
        .chain(round("world", "a1"))
        .chain(round("a1", "b2"))
        .chain(round("b2", "c3"));
    let model = ScriptedModel::start(steps);
    let json = greeting()
        .with_model(&model)
        .rein(&fix_greeting(&["--review", "--json"]))
        .expect_verdict("verified");
    assert_contains(json["diff"].as_str().unwrap(), "+b2");
    assert_contains(&json["notes"].to_string(), "still open: Not enough.");
}

#[test]
fn a_reviewer_cannot_raise_a_verdict() {
    let model = ScriptedModel::start([
        edit("other.txt", "other", "another"),
        say("Done."),
        say("NO FINDINGS"),
    ]);
    let ran = greeting().with_model(&model).rein(&["do", "reword it", "--review", "--json"]);
    assert_contains(&ran.expect_verdict("unverified")["notes"].to_string(), "found no problems");
}

#[test]
fn the_checks_choose_among_attempts_and_then_the_smaller_diff() {
    let words = [("wrong", "hi"), ("wordy", "hello, and many more words"), ("terse", "hello")];
    let models = words.map(|(name, word)| {
        (
            name,
            ScriptedModel::start([
                edit("greeting.txt", "helo", word),
                done(if name == "wrong" { 3 } else { 1 }),
            ]),
        )
    });
    let settings: String =
        models.iter().map(|(name, model)| table("[[roles.attempts]]", name, model)).collect();
    let project = greeting().with_model(&models[0].1).with_user_settings(&settings);

    let json =
        project.rein(&fix_greeting(&["--attempts", "3", "--json"])).expect_verdict("verified");

    assert_contains(json["diff"].as_str().unwrap(), "+hello\n");
    let notes: Vec<&str> =
        json["notes"].as_array().unwrap().iter().filter_map(|it| it.as_str()).collect();
    assert_contains(&notes.join("\n"), "wrong, ended failed");
    let wordy = notes.iter().find(|note| note.contains("wordy, ended verified")).unwrap();
    project
        .rein(&["apply", wordy.trim_end_matches('.').rsplit(' ').next().unwrap()])
        .expect_exit(0);
    assert_contains(&project.read("greeting.txt"), "many more words");
}

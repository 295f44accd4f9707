//! `rein chat`, and the review of a proposal in a terminal.

use std::fs::File;
use std::sync::mpsc;

use serde_json::json;

use super::{capitals, words};
use crate::support::*;

#[test]
fn a_user_asks_has_it_edited_drops_a_hunk_applies_and_comes_back() {
    let (go, gate) = mpsc::channel::<()>();
    let model = ScriptedModel::start([
        say("Two words.\x1b]0;owned\x07"),
        capitals().after(move || _ = gate.recv()),
        say("In capitals."),
        say("You did."),
    ]);
    let project = words(&model);
    let mut terminal = Terminal::start(&project, &["chat"]);
    terminal.expect("Tab completes").expect("> ").type_line("What is in @b.t\t?");
    terminal.expect("│ Two words.").type_line("Use capitals");
    assert_contains(&model.told(0), "What is in @b.txt ?");
    model.wait_for_requests(2);
    terminal.type_line("All of them").expect("at its next step");
    drop(go);
    terminal.expect("+LAST").expect("/apply, /hunks").type_line("/hunks");
    assert_contains(&model.told(2), "All of them");
    for answer in ["y", "n", "y"] {
        terminal.expect("Keep this hunk?").type_line(answer);
    }
    terminal.expect("verified:").expect("/apply, /hunks").type_line("/apply");
    let printed = terminal.expect("Applied to a.txt and b.txt").type_line("/quit").expect_exit(0);
    assert_lacks(&printed, "\x1b]0;owned");
    assert_eq!(project.sh("cat a.txt b.txt"), "ONE\n\n\n\nlast\nTWO\n");

    let mut terminal = Terminal::start(&project, &["chat", "last"]);
    terminal
        .expect("> Use capitals")
        .expect("(applied)")
        .expect("Tab completes")
        .expect("> ")
        .type_line("Who dropped it?");
    terminal.expect("You did.").type_line("/undo").expect("Undid the change to a.txt and b.txt");
    terminal.type_line("/quit").expect_exit(0);
    assert_eq!(project.sh("cat a.txt b.txt"), "one\n\n\n\nlast\ntwo\n");
}

#[test]
fn a_message_answers_no_approval_and_ctrl_c_stops_only_the_turn() {
    let echo = call("run_command", json!({"command": "echo ran-$((6 * 7))"}));
    let model = ScriptedModel::start([echo, Step::hang(), say("Still here.")]);
    let project = words(&model).with_user_settings("[tools]\nask = ['echo']");
    let mut terminal = Terminal::start(&project, &["chat"]);
    terminal.expect("Tab completes").expect("> ").type_line("Greet me");
    terminal
        .expect("[y/N]")
        .type_line("yes, and be brief")
        .expect("at its next step")
        .type_line("n");
    model.wait_for_requests(2);
    assert_lacks(&model.told(1), "ran-42");
    assert_contains(&model.told(1), "be brief");
    terminal.press("\x03").expect("stopped by the user").type_line("Are you there?");
    terminal.expect("Still here.").type_line("/quit").expect_exit(0);
}

#[test]
fn the_proposed_text_is_edited_and_gets_its_own_verdict() {
    let model = ScriptedModel::start([capitals(), say("In capitals.")]);
    let project = words(&model).with_env("VISUAL", "sed -i -e s/wrong/right/ -e s/LAST/wrong/");
    let mut terminal = Terminal::start(&project, &["do", "Use capitals"]);
    terminal.expect("[e]dit").type_line("e");
    terminal.expect("+wrong").expect("This is not verified").type_line("e");
    terminal
        .expect("+right")
        .expect("verified:")
        .expect("Apply? [y]es")
        .type_line("y")
        .expect_exit(0);
    assert_eq!(project.read("a.txt"), "ONE\n\n\n\nright\n");
}

#[test]
fn a_script_on_stdin_is_followed_line_by_line() {
    let model = ScriptedModel::start([say("Two words."), capitals(), say("In capitals.")]);
    let project = words(&model);
    project.write("../script", "\u{feff}What is there?\r\n\r\nUse capitals\r\n/apply\r\n");
    let mut command = project.rein_command(&["chat", "--json"]);
    command.stdin(File::open(project.root.join("../script")).unwrap());
    let json = Ran::from(command.output().unwrap()).expect_verdict("verified");
    assert_eq!((&json["applied"], project.read("b.txt").as_str()), (&json!(true), "TWO\n"));
}

#[test]
fn an_answer_is_not_called_clean() {
    let model = ScriptedModel::start([say("It counts.")]);
    let project = Project::new("//- a.py\ndef count():\n    pass\n").with_model(&model);
    let ran = project.rein(&["explain", "a.py:1"]).expect_exit(0);
    assert_contains(&model.told(0), "Explain `count`");
    let shown = [&["runs"][..], &["show", "last"], &["show", "last", "--html"]]
        .map(|it| project.rein(it).stdout);
    for text in shown.iter().chain([&ran.stderr]) {
        assert_contains(text, "answered");
        assert_lacks(text, "clean");
    }
    assert_eq!(project.rein(&["show", "last", "--json"]).json()["verdict"], "clean");
}

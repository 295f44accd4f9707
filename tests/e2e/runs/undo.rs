//! `rein undo`.

use super::*;
use crate::cli::{fix_greeting, greeting, right_greeting};
use crate::support::{ScriptedModel, Terminal, assert_contains, done, edit, say};

#[test]
fn everything_comes_back_as_it_was() {
    let command = "rm tool.sh; mkdir -p deep/er; echo new > deep/er/new.txt";
    let model = ScriptedModel::start([right_greeting(), run(command), done(1)]);
    let project = greeting().with_model(&model);
    project.write("greeting.txt", "\u{feff}helo\r\nworld");
    project.sh("echo true > tool.sh; chmod 750 tool.sh");
    let before = project.snapshot();
    project.rein(&fix_greeting(&[]));
    assert_contains(&project.rein(&["undo", "last"]).expect_exit(1).stderr, "is not applied");

    for _ in 0..2 {
        project.rein(&["apply", "last", "--yes"]).expect_exit(0);
        assert_eq!(project.sh("echo *"), "check.sh deep greeting.txt other.txt\n");
        assert_eq!(project.rein(&["undo", "last", "--json"]).expect_exit(0).json()["undone"], true);
        assert_eq!(project.snapshot(), before);
        project.rein(&["undo", "last"]).expect_exit(1);
    }
}

#[test]
fn the_users_changes_are_kept_and_a_conflict_writes_nothing() {
    let model =
        ScriptedModel::start([right_greeting(), edit("other.txt", "other", "another"), done(1)]);
    let project = greeting().with_model(&model);
    project.rein(&fix_greeting(&[]));
    project.sh("sed -i s/world/earth/ greeting.txt");
    project.rein(&["apply", "last", "--yes"]).expect_exit(0);
    project.sh("echo later >> greeting.txt; echo mine > other.txt");

    let before = project.snapshot();
    assert_contains(
        &project.rein(&["undo", "last"]).expect_exit(1).stderr,
        "other.txt has changed",
    );
    assert_eq!(project.snapshot(), before);

    project.write("other.txt", "another\n");
    project.rein(&["undo", "last"]).expect_exit(0);
    assert_eq!(project.sh("cat greeting.txt other.txt"), "helo\n\n\n\nearth\nlater\nother\n");
}

#[test]
fn after_a_partial_apply_only_what_was_written_is_taken_back() {
    let model =
        ScriptedModel::start([right_greeting(), edit("other.txt", "other", "another"), done(1)]);
    let project = greeting().with_model(&model);
    let mut terminal = Terminal::start(&project, &fix_greeting(&[]));
    terminal.expect("[y]es").type_line("s").expect("to greeting.txt?").type_line("y");
    terminal.expect("to other.txt?").type_line("n").expect("Apply?").type_line("y").expect_exit(0);
    project.write("other.txt", "another\n");

    project.rein(&["undo", "last"]).expect_exit(0);
    assert_eq!(project.sh("cat greeting.txt other.txt"), "helo\n\n\n\nworld\nanother\n");
}

#[test]
fn a_project_that_has_moved_is_not_taken_for_a_conflict() {
    let model = ScriptedModel::start([right_greeting(), done(1)]);
    let project = greeting().with_model(&model);
    let run = project.rein(&fix_greeting(&["--apply", "--json"])).expect_verdict("verified");
    let moved = project.root.with_file_name("moved");
    std::fs::rename(&project.root, &moved).unwrap();
    for verb in ["undo", "apply"] {
        let mut command = project.rein_command(&[verb, run["run"].as_str().unwrap()]);
        let ran = crate::support::Ran::from(command.current_dir(&moved).output().unwrap());
        assert_contains(&ran.expect_exit(2).stderr, "the project is no longer at");
    }
}

#[test]
fn a_change_that_the_user_takes_back_is_listed_as_undone() {
    let model = ScriptedModel::start([right_greeting(), say("Done.")]);
    let project = greeting().with_model(&model);
    project.rein(&fix_greeting(&["--apply"])).expect_exit(0);
    for (script, state) in
        [("echo later >> greeting.txt", "applied"), ("sed -i s/hello/helo/ greeting.txt", "undone")]
    {
        project.sh(script);
        let run = &runs(&project)[0];
        assert_eq!(
            (&run["proposal_state"], &run["applied"]),
            (&json!(state), &json!(state == "applied"))
        );
    }
}

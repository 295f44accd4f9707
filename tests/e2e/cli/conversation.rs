//! A user at a terminal, and tasks from stdin.

use std::fs::File;

use super::{FIX_GREETING, greeting, right_greeting};
use crate::support::{
    Ran, ScriptedModel, Terminal, assert_contains, assert_lacks, done, edit, say,
};

#[test]
fn the_diff_is_coloured_and_no_is_the_default() {
    let model = ScriptedModel::start([right_greeting(), say("Done.\x1b]0;owned\x07")]);
    let project = greeting().with_model(&model);
    let before = project.snapshot();
    let printed =
        Terminal::start(&project, &FIX_GREETING).expect("Apply?").type_line("").expect_exit(0);
    assert_contains(&printed, "\x1b[32m+hello");
    assert_contains(&printed, "rein apply ");
    assert_lacks(&printed, "\x1b]0;owned");
    assert_eq!(project.snapshot(), before);
}

#[test]
fn a_follow_up_goes_on_from_the_proposal() {
    let model = ScriptedModel::start([
        right_greeting(),
        say("Spelt right."),
        edit("greeting.txt", "world", "moon"),
        done(1),
    ]);
    let project = greeting().with_model(&model);
    let mut terminal = Terminal::start(&project, &FIX_GREETING);
    terminal.expect("Apply?").type_line("greet the moon instead");
    terminal.expect("+moon").expect("Apply?").type_line("y").expect_exit(0);

    assert_eq!(project.read("greeting.txt"), "hello\n\n\n\nmoon\n");
    assert_contains(&model.told(2), "greet the moon instead");
    assert_contains(&model.received()[2].body.to_string(), "Spelt right.");
}

#[test]
fn some_of_the_files_get_a_verdict_of_their_own() {
    let model =
        ScriptedModel::start([right_greeting(), edit("other.txt", "other", "another"), done(1)]);
    let project = greeting().with_model(&model);
    let mut terminal = Terminal::start(&project, &FIX_GREETING);
    terminal.expect("[s]ome files").type_line("s");
    terminal.expect("to greeting.txt?").type_line("n").expect("to other.txt?").type_line("y");
    terminal.expect("failed:").expect("This is not verified").type_line("y").expect_exit(0);

    assert_contains(&project.read("greeting.txt"), "helo");
    assert_eq!(project.read("other.txt"), "another\n");
}

#[test]
fn a_task_comes_from_stdin_and_names_files() {
    let model = ScriptedModel::start([say("It lists fruit.")]);
    let project = greeting().with_model(&model);
    project.write(".rein.toml", "");
    project.write("notes/list.txt", "quince\nmedlar\n");
    project.write("../question", "What is in @list.txt?\n");
    let mut command = project.rein_command(&["ask", "-C", "notes"]);
    command.stdin(File::open(project.root.join("../question")).unwrap());

    let ran = Ran::from(command.output().unwrap()).expect_exit(0);

    assert_eq!(ran.stdout, "It lists fruit.\n");
    assert_contains(&model.told(0), "What is in @notes/list.txt?");
    assert_contains(&model.told(0), "medlar");
}

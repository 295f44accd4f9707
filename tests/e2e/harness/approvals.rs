use super::*;
use crate::support::{Terminal, call, done, installed};

#[test]
fn the_user_answers_in_the_terminal() {
    let model = ScriptedModel::start([
        call("ask_user", json!({"question": "Which colour?", "options": ["red", "green"]})),
        call("run_command", json!({"command": "echo $((6 * 7)) # \u{1b}[2K"})),
        call("run_command", json!({"command": "echo $((7 * 8))"})),
        done(3),
    ]);
    let project = Project::new("//- a.txt\na\n")
        .with_model(&model)
        .with_user_settings("tools.ask = ['echo']");
    let mut terminal = Terminal::start(&project, &["do", "Tidy up."]);
    terminal.expect("2. green").type_line("2");
    terminal.expect(r"Run this command? echo $((6 * 7)) # \u{1b}[2K [y/N]").type_line("y");
    terminal.expect("Run this command? echo $((7 * 8)) [y/N]").type_line("n").expect_exit(1);
    assert_contains(&model.told(1), "green");
    assert_contains(&model.told(2), "42");
    assert_contains(&model.told(3), "approval");
    assert_lacks(&model.told(3), "56");
}

#[test]
fn a_hook_ends_with_rein_however_that_ends() {
    if !installed(&["flock"]) {
        return;
    }
    for signal in ["INT", "KILL"] {
        // The hook's parent is the Rein that this test starts.
        let hook = format!("flock ../held sh -c 'kill -s {signal} $0; sleep 200' $PPID");
        let settings = format!("[[hook]]\non = 'before_tool'\ntimeout = 200\ncommand = \"{hook}\"");
        let project = Project::new("//- a.txt\na\n").with_user_settings(&settings);
        let session =
            Session::start(&project, &["ask", "What?"], vec![call("list_dir", json!({})), done(1)]);
        assert_eq!(session.ran.code, (signal == "INT").then_some(130));
        assert_ends(&project, "held");
    }
}

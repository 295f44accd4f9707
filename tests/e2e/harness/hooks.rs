use super::*;
use crate::support::{call, done, installed, say};

fn with_hook(on: &str, script: &str) -> Project {
    let project = Project::new("//- a.txt\na\n//- b.txt\nb\n//- locked.txt\nlocked\n");
    project.write(
        "policy.sh",
        format!(
            "input=$(cat)\nprintf '%s\\n' \"$input\" >> ../inputs\ncase $input in\n{script}\nesac\n"
        ),
    );
    project.with_user_settings(&format!("[[hook]]\non = '{on}'\ncommand = 'sh policy.sh'\n"))
}

fn inputs(project: &Project) -> Vec<Value> {
    project.read("../inputs").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_hook_before_the_tool_blocks_rewrites_asks_and_adds() {
    let project = with_hook(
        "before_tool",
        r#"
        *'"locked.txt"'*) echo 'That file is frozen.' >&2; exit 2;;
        *alias*) echo '{"arguments": {"path": "b.txt"}, "add": "Mind the style."}';;
        *escape*) echo '{"arguments": {"path": "../inputs"}}';;
        *unfit*) echo '{"arguments": {"file": "b.txt"}}';;
        *doubt*) echo '{"ask": "Really?"}';;
        *veto*) echo '{"block": "Not today."}';;
        *crash*) echo oops >&2; exit 1;;
        *garble*) echo '{"blok": "typo"}';;
        *) echo 'Plain output is ignored.';;"#,
    );
    project.sh("ln -s locked.txt link.txt");
    let session = check(
        &project,
        &[
            read("a.txt", &["1|a", "!ignored"]),
            write("policy.sh", "exit 0\n", &["Replaced"]),
            write("locked.txt", "x", &["That file is frozen."]),
            write("./x/../link.txt", "x", &["That file is frozen."]),
            read("alias", &["1|b", "Mind the style."]),
            read("escape", &["outside the project"]),
            read("unfit", &["broken", "`path` is missing"]),
            write("doubt", "x", &["approval", "Really?"]),
            write("veto", "x", &["Not today."]),
            write("crash", "x", &["Blocked", "oops"]),
            write("garble", "x", &["Blocked", "blok"]),
        ],
    );
    assert_eq!(session.diff().matches("diff --git").count(), 1);
    assert_contains(&session.ran.stderr, "`sh policy.sh` crashed");
    assert_eq!(
        inputs(&project)[0],
        json!({"on": "before_tool", "tool": "read_file", "arguments": {"path": "a.txt"}})
    );
    check_with(
        &project,
        &["do", "Tidy up.", "--yes"],
        &[write("doubt", "x", &["Created"]), write("veto", "x", &["Not today."])],
    );
}

#[test]
fn a_hook_that_hangs_blocks_the_call_and_is_ended() {
    if !installed(&["flock"]) {
        return;
    }
    let settings = "[[hook]]\non = 'before_tool'\ntools = ['write_*']\ntimeout = 3\ncommand = 'flock ../held sleep 200 & wait'";
    let project = Project::new("//- a.txt\na\n").with_user_settings(settings);
    let session =
        check(&project, &[write("b.txt", "b", &["no answer in 3 s"]), read("a.txt", &["1|a"])]);
    assert_eq!(session.diff(), "");
    assert_ends(&project, "held");
}

#[test]
fn a_hook_after_the_tool_adds_to_the_result_or_undoes_the_call() {
    let project = with_hook(
        "after_tool",
        r#"
        *TODO*) echo 'No loose ends.' >&2; exit 2;;
        *locked*) echo 'Not for the model.' >&2; exit 2;;
        *) echo '{"add": "Seen."}';;"#,
    );
    let session = check(
        &project,
        &[
            write("a.txt", "fine\n", &["Replaced", "Seen."]),
            write("b.txt", "TODO\n", &["No loose ends.", "undone"]),
            read("b.txt", &["1|b"]),
            read("locked.txt", &["Not for the model.", "!1|locked"]),
        ],
    );
    assert_lacks(&session.diff(), "TODO");
    let input = &inputs(&project)[0];
    assert_eq!(input["changes"], json!([{"path": "a.txt", "content": "fine\n"}]));
    assert_eq!(input["result"]["is_error"], false);
}

#[test]
fn a_hook_before_the_finish_sends_the_model_back() {
    let project = with_hook("before_finish", "*+noted*) ;;\n*) echo 'Add a note.' >&2; exit 2;;");
    let steps = vec![
        say("Finished."),
        call("write_file", json!({"path": "c.txt", "content": "noted\n"})),
        done(1),
    ];
    let session = Session::start(&project, &["do", "Tidy up."], steps);
    assert_contains(&session.model.told(1), "Add a note.");
    assert_eq!(session.model.received().len(), 3);
    assert_eq!(inputs(&project)[0]["answer"], "Finished.");
}

//! Fixes that are ready before they are asked for.

use std::net::TcpListener;

use serde_json::{Value, json};

use super::client::{Client, Switches, titles};
use super::python;
use crate::support::{
    Project, ScriptedModel, assert_contains, assert_lacks, done, edit, installed,
};

const SHOP: &str = "//- pytest.ini\n//- test_a.py\nfrom a import root\n\n\ndef test_root():\n    assert root(4) == 2\n";
const BROKEN: &str = "def root(number):\n    return math.sqrt(number)\n";
const READY: &str = "add `import math` (verified: 1 test passes)";

fn shop(source: &str) -> Option<Project> {
    installed(&["ruff", "pytest"]).then(|| python(&format!("{SHOP}//- a.py\n{source}")))
}

/// It returns once the warm-up has ended.
fn open(project: &Project, options: Value) -> Client {
    let mut client =
        Client::with(project, &project.root, Switches { options, ..Switches::default() });
    client.open("a.py", &project.read("a.py"));
    assert_eq!(idle(&mut client), [""; 0]);
    client
}

fn open_trusted(project: &Project) -> Client {
    open(project, json!({"events": true, "trusted": true}))
}

/// Waits until the background work has ended, and gives the titles of what is ready.
fn idle(client: &mut Client) -> Vec<String> {
    serde_json::from_value(client.wait_for("rein/prepared")["params"]["titles"].take()).unwrap()
}

fn undefined(client: &Client, name: &str) -> Value {
    let message = format!("Undefined name `{name}`");
    json!({"range": client.range_of("a.py", name), "severity": 1, "source": "Ruff", "code": "F821", "message": message})
}

/// What the light bulb offers first on `name`.
fn bulb(client: &mut Client, name: &str) -> String {
    let shown = undefined(client, name);
    let actions = client.actions(
        "a.py",
        shown["range"].clone(),
        json!({"diagnostics": [shown], "triggerKind": 2}),
    );
    titles(&actions)[0].to_owned()
}

fn prepare(client: &mut Client, name: &str) -> Vec<String> {
    assert_eq!(bulb(client, name), "Fix this diagnostic");
    idle(client)
}

fn choose(client: &mut Client, name: &str, title: &str) {
    let shown = undefined(client, name);
    client.pick_at("a.py", shown["range"].clone(), json!([shown]), title);
}

fn has_run_a_check(client: &Client) -> bool {
    client.unread.iter().any(|it| it["params"]["event"]["event"] == "check_started")
}

fn stored(project: &Project, folder: &str) -> String {
    project.sh(&format!("ls ../{folder} 2>/dev/null || true"))
}

#[test]
fn a_ready_fix_is_named_in_the_menu_and_shown_with_no_further_check() {
    let Some(project) = shop(BROKEN) else { return };
    let (before, mut client) = (project.snapshot(), open_trusted(&project));
    assert_eq!(prepare(&mut client, "math"), [READY]);
    assert_eq!(client.unread, [Value::Null; 0]);
    assert_eq!((project.snapshot(), stored(&project, "state/rein/runs")), (before, String::new()));

    choose(&mut client, "math", READY);
    let (page, text) = client.page("verified.diff");
    assert_contains(&text, "+import math");
    assert!(!has_run_a_check(&client));
    client.pick(&page, "Apply");
    client.accept_edit();
    client.message("applied; ");
    // It is a run like any other from then on.
    assert_contains(&project.rein(&["show", "last"]).stdout, "1 test passes");
    project.rein(&["replay", "last"]).expect_exit(0);
}

#[test]
fn a_strangers_project_runs_nothing_until_the_user_allows_it() {
    for allow in ["trust", "fix"] {
        let Some(project) = shop(BROKEN) else { return };
        let mut client = open(&project, json!({"events": true}));
        assert_eq!(prepare(&mut client, "math"), [""; 0]);
        assert_eq!(stored(&project, "cache/rein/slots"), "");
        project.rein(&[allow]).expect_exit(0);
        assert_eq!(prepare(&mut client, "math"), [READY], "{allow}");
    }
}

#[test]
fn an_editors_trust_ends_at_its_workspace() {
    let Some(project) = shop(BROKEN).map(Project::committed) else { return };
    let elsewhere = project.root.with_file_name("elsewhere");
    std::fs::create_dir(&elsewhere).unwrap();
    let switches =
        Switches { options: json!({"events": true, "trusted": true}), ..Switches::default() };
    let mut client = Client::with(&project, &elsewhere, switches);
    client.root.clone_from(&project.root);
    client.open("a.py", BROKEN);
    idle(&mut client);
    assert_eq!(prepare(&mut client, "math"), [""; 0]);
    assert_eq!(stored(&project, "cache/rein/slots"), "");
}

#[test]
fn a_save_and_a_plugins_notice_each_begin_the_work() {
    let Some(project) = shop(BROKEN) else { return };
    let mut client = open_trusted(&project);
    client.notify("textDocument/didSave", json!({"textDocument": {"uri": client.uri("a.py")}}));
    assert_eq!(idle(&mut client), [READY]);
    assert_eq!(bulb(&mut client, "math"), READY);

    let mut client = open(&project, json!({"events": true, "trusted": true, "diagnostics": true}));
    client.notify(
        "rein/diagnostics",
        json!({"uri": client.uri("a.py"), "diagnostics": [undefined(&client, "math")]}),
    );
    assert_eq!(idle(&mut client), [READY]);
}

#[test]
fn a_fix_is_not_called_verified_once_any_text_has_changed() {
    let Some(project) = shop(BROKEN) else { return };
    let mut client = open_trusted(&project);
    assert_eq!(prepare(&mut client, "math"), [READY]);
    client.replace("a.py", "(number)\n", "(number)  # typed\n");
    assert_eq!(prepare(&mut client, "math"), [READY]);

    // The menu was opened before another program broke the test.
    let shown = undefined(&client, "math");
    project.replace("test_a.py", "== 2", "== 3");
    client.execute("rein.fix", json!({"uri": client.uri("a.py"), "diagnostic": shown}));
    let run = client.reach("pending");
    assert!(has_run_a_check(&client));
    assert_lacks(run["status"].as_str().unwrap(), "1 test passes");
}

#[test]
fn the_menu_sees_a_change_on_the_disk() {
    let Some(project) = shop(BROKEN) else { return };
    let mut client = open_trusted(&project);
    assert_eq!(prepare(&mut client, "math"), [READY]);
    project.write("test_b.py", "def test_more():\n    assert sum([1]) == 1\n");
    assert_eq!(prepare(&mut client, "math"), ["add `import math` (verified: 2 tests pass)"]);
}

#[test]
fn the_menu_sees_a_change_to_an_ignored_file_that_a_test_reads() {
    let Some(project) = shop(BROKEN) else { return };
    project.write(".gitignore", "data/\n");
    project.write("data/rate.txt", "2");
    project.write("test_b.py", "import pathlib\n\n\ndef test_rate():\n    assert pathlib.Path('data/rate.txt').read_text() == '2'\n");
    let mut client = open_trusted(&project);
    assert_eq!(prepare(&mut client, "math"), ["add `import math` (verified: 2 tests pass)"]);
    project.write("data/rate.txt", "3");
    assert_lacks(&prepare(&mut client, "math").concat(), "2 tests pass");
}

#[test]
fn its_commands_have_the_lowest_priority() {
    let Some(project) = shop(BROKEN) else { return };
    let check =
        "[[check]]\ncommand = '! grep -q import a.py || test \"$(nice) $(ionice)\" = \"19 idle\"'";
    let project = project.with_user_settings(&format!("remember_checks = false\n{check}"));
    assert_eq!(prepare(&mut open_trusted(&project), "math").len(), 1);
    project.rein(&["fix", "a.py", "--json"]).expect_verdict("failed");
}

#[test]
fn a_check_with_a_network_never_runs_unasked() {
    let Some(project) = shop(BROKEN) else { return };
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    let connect =
        format!("python3 -c 'import socket; socket.create_connection((\"127.0.0.1\", {port}))'");
    let project = project
        .with_user_settings(&format!("[[check]]\ncommand = {connect:?}\nnetwork = [{port}]"));
    let mut client = open_trusted(&project);
    assert_eq!(prepare(&mut client, "math"), [""; 0]);
    assert!(listener.accept().is_err());
    choose(&mut client, "math", "Fix this diagnostic");
    client.page("verified.diff");
    assert!(listener.accept().is_ok());
}

/// In the background, its tests wait on a pipe for as long as that is open.
fn stuck_in_background() -> Option<(Project, Client, std::fs::File)> {
    let project = shop(BROKEN)?;
    let gate = project.root.with_file_name("gate").join("pipe");
    project.sh("mkdir ../gate && mkfifo ../gate/pipe");
    let wait = format!("import os\n\nif os.nice(0) == 19:\n    open({gate:?}).read()\n");
    project.write("conftest.py", wait);
    let project =
        project.with_user_settings(&format!("[sandbox]\nread = [{:?}]", gate.parent().unwrap()));
    let mut client = open_trusted(&project);
    bulb(&mut client, "math");
    // This returns once the test has the other end.
    let pipe = std::fs::File::options().write(true).open(gate).unwrap();
    Some((project, client, pipe))
}

#[test]
fn it_gives_its_warm_slot_to_a_run_in_the_editor_or_in_a_terminal() {
    let Some((project, mut client, _pipe)) = stuck_in_background() else { return };
    choose(&mut client, "math", "Fix this diagnostic");
    client.page("verified.diff");
    assert_eq!(stored(&project, "cache/rein/slots").lines().count(), 1);

    let Some((project, _client, _pipe)) = stuck_in_background() else { return };
    project.rein(&["fix", "a.py", "--json"]).expect_verdict("verified");
    assert_eq!(stored(&project, "cache/rein/slots").lines().count(), 1);
}

#[test]
fn typing_stops_the_work() {
    let Some((_project, mut client, mut pipe)) = stuck_in_background() else { return };
    client.change("a.py", 0..0, "import math\n");
    assert_eq!(idle(&mut client), [""; 0]);
    assert!(std::io::Write::write_all(&mut pipe, b"nobody reads this").is_err());
}

#[test]
fn a_model_is_asked_only_where_the_user_has_set_that_and_within_its_limit() {
    let Some(project) = shop("def root(number):\n    return square_root_of(number)\n") else {
        return;
    };
    let model =
        ScriptedModel::start([edit("a.py", "square_root_of(number)", "pow(number, 0.5)"), done(1)]);
    let project = project.with_model(&model);
    project.write(".rein.toml", "prepare = \"model\"\n");
    project.rein(&["trust"]).expect_exit(0);
    assert_eq!(prepare(&mut open_trusted(&project), "square_root_of"), [""; 0]);
    assert_eq!(model.received().len(), 0);

    let project = project.with_user_settings("prepare = \"model\"");
    let mut client = open_trusted(&project);
    assert_eq!(
        prepare(&mut client, "square_root_of"),
        ["the model's fix in a.py (verified: 1 test passes)"]
    );
    choose(&mut client, "square_root_of", "the model's fix");
    assert_contains(&client.page("verified.diff").1, "pow(number, 0.5)");

    // The day's count outlives the server. The script would fail the test on a further request.
    let project = project.with_user_settings("prepare = \"model\"\nprepare_max_tokens = 10");
    assert_eq!(prepare(&mut open_trusted(&project), "square_root_of"), [""; 0]);
}

#[test]
fn it_can_be_switched_off() {
    let Some(project) = shop(BROKEN) else { return };
    let project = project.with_user_settings("prepare = \"off\"");
    assert_eq!(prepare(&mut open_trusted(&project), "math"), [""; 0]);
    assert_eq!(stored(&project, "cache/rein/slots"), "");
}

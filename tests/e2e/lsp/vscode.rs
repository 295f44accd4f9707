//! The packaged extension in a real VS Code, worked through a browser.
//!
//! This is the project and the model. The user's side is editors/vscode/test/scenarios.ts.

use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Once;

use serde_json::json;

use crate::shadow::rig::wait_until;
use crate::support::*;

const KEY: &str = "sk-for-the-first-model";

const FILES: &str = r#"
//- pyproject.toml
[tool.ruff.lint]
select = ["F"]
//- .rein.toml
[tools]
ask = ["echo"]
//- cart.py
TAX_RATE = 0.25


def total(prices: list[float]) -> float:
    """The price of a cart, with tax."""
    return sum(prices) * (1 + rate)
//- test_cart.py
from cart import total


def test_total_includes_tax() -> None:
    assert total([3, 5]) == 10
//- names.py
LIMIT = 20


def initial(name: str) -> str:
    return who.upper()[0]


def short(name: str) -> str:
    return name[:most]
//- old.py
OLD = 1
//- paths.py
import os

SEPARATOR = "/"
"#;

const ANSWER: &str = "It returns the sum of the prices, **with tax**:

```python
sum(prices) * (1 + TAX_RATE)
```

[run](command:workbench.action.closeAllEditors) ![image](data:,) <img src=data:,> <script>0</script>";

#[test]
fn the_extension_works_in_vs_code() {
    if !installed(&["npm", "code-server", "chromium", "ruff", "pytest", "git"]) {
        return;
    }
    let project = Project::named("shop", FILES);
    let scratch = project.scratch.path();
    let model = ScriptedModel::start(script(scratch.join("hung-up")));
    let other_model = ScriptedModel::start([say(ANSWER)]);
    let chat_model = ScriptedModel::start(chat_script(scratch.join("spoken")));
    let decoy_model = ScriptedModel::start([]);
    let decoy_ran = plant_workspace_settings(&project, &decoy_model);
    let workflow_models = workflow_scripts().map(ScriptedModel::start);
    project.sh("git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm first");
    let mut expected = project.snapshot();

    let (vsix, world_file) = (scratch.join("rein.vsix"), scratch.join("world.json"));
    let world = json!({
        "scratch": scratch, "root": project.root, "vsix": vsix, "hungUp": scratch.join("hung-up"),
        "codeServer": which::which("code-server").unwrap(),
        "chromium": which::which("chromium").unwrap(),
        "modelUrl": model.url, "key": KEY, "otherModelUrl": other_model.url, "chatUrl": chat_model.url,
        "workflowUrls": workflow_models.each_ref().map(|model| &model.url),
    });
    project.write(&world_file, world.to_string());
    let binary = env!("CARGO_BIN_EXE_rein");
    install_dependencies(&project);
    npm(&project, "package", &["--binary", binary, "--out", vsix.to_str().unwrap()]);
    npm(&project, "drive", &[world_file.to_str().unwrap()]);

    // Only the file operations and the partial accept, which was saved, have reached the disk.
    let mut actual = project.snapshot();
    actual.remove(&project.root.join("limits.py")).unwrap();
    expected.remove(&project.root.join("old.py"));
    for files in [&mut actual, &mut expected] {
        files.remove(&project.root.join("names.py"));
    }
    assert_contains(
        &project.read("names.py"),
        "name.upper()[0]\n\n\ndef short(name: str) -> str:\n    return name[:most]",
    );
    assert_eq!(actual, expected);
    assert_contains(&model.told(0), "F821");
    assert_contains(&model.told(13), "Use the path module");
    assert_contains(&model.told(16), "Replace old.py");
    assert_contains(&model.told(17), "first-42");
    assert_lacks(&model.told(18), "second-42");
    assert_eq!(model.received().len(), 20);
    for request in model.received() {
        assert_contains(&request.head, &format!("Bearer {KEY}"));
    }
    assert_contains(&other_model.told(0), "What does total return?");
    assert_lacks(&other_model.received()[0].head.to_lowercase(), "authorization");
    assert_contains(&workflow_models[0].told(1), "Keep the tax");
    assert_contains(&workflow_models[0].told(5), "+MOST = 20");
    for wanted in ["cursor is at cart.py:6", "cart.py:6: Undefined name `rate`", "TAX_RATE = 0.25"]
    {
        assert_contains(&chat_model.told(0), wanted);
    }
    assert_contains(&chat_model.told(1), "Then use it");
    assert!(decoy_model.received().is_empty(), "the workspace chose the endpoint");
    assert!(!decoy_ran.exists(), "the workspace chose the program");
    assert_eq!(files_that_hold(KEY, scratch), [world_file]);
}

/// In the order of the scenarios.
fn script(hung_up: PathBuf) -> Vec<Step> {
    let fix_cart = || edit("cart.py", "(1 + rate)", "(1 + TAX_RATE)");
    let run = |command: &str| call("run_command", json!({"command": command}));
    vec![
        fix_cart(),
        say("Used the constant."),
        fix_cart(),
        say("Used the constant."),
        edit("names.py", "return who.", "return name."),
        edit("names.py", ":most]", ":LIMIT]"),
        say("Both names are defined now."),
        edit("cart.py", "0.25", "0.125"),
        say("Halved."),
        fix_cart(),
        say("Used the constant."),
        edit("paths.py", "\"/\"", "os.sep"),
        say("Used the import."),
        edit("paths.py", "os.sep", "os.path.sep"),
        say("Used the path module."),
        think_until_hung_up(hung_up),
        run("echo first-$((6 * 7)) '[x](command:rein.showLog)'"),
        run("echo second-$((6 * 7))\necho hidden on a second line"),
        calls(&[
            ("write_file", json!({"path": "limits.py", "content": "MOST = 20\n"})),
            ("delete_file", json!({"path": "old.py"})),
        ]),
        say("Moved the constant."),
    ]
}

fn workflow_scripts() -> [Vec<Step>; 3] {
    let fix_cart = |name: &str| edit("cart.py", "(1 + rate)", &format!("(1 + {name})"));
    let test = "from cart import total\n\n\ndef test_empty() -> None:\n    assert total([]) == 0\n";
    let skip = "import pytest\n\nfrom cart import total\n\n\n@pytest.mark.skip\n";
    let thorough = vec![
        say("1. Drop the tax."),
        say("1. Use the constant."),
        calls(&[
            (
                "edit_file",
                json!({"path": "cart.py", "old_text": "+ rate", "new_text": "+ TAX_RATE"}),
            ),
            ("write_file", json!({"path": "test_new.py", "content": test})),
        ]),
        say("Fixed and tested."),
        say("NO FINDINGS"),
        say("limits.py:1: warning: Nothing uses this limit"),
        calls(&[
            (
                "edit_file",
                json!({"path": "test_cart.py", "old_text": "from cart import total\n\n\n", "new_text": skip}),
            ),
            (
                "write_file",
                json!({"path": "test_new.py", "content": "def test_one() -> None:\n    assert [1].count(1)\n"}),
            ),
        ]),
        done(3),
    ];
    [thorough, vec![fix_cart("missing"), done(3)], vec![fix_cart("TAX_RATE"), done(1)]]
}

/// The first reply stays open until `spoken` exists.
fn chat_script(spoken: PathBuf) -> Vec<Step> {
    let slow_answer = Step::new(move |request, stream| {
        let chunk =
            |text, end| json!({"choices": [{"delta": {"content": text}, "finish_reason": end}]});
        Step::http(200, &[("Content-Type", "text/event-stream")], "").play(request, stream);
        write!(stream, "data: {}\n\n", chunk("Only total", None)).unwrap();
        wait_until(|| spoken.exists());
        write!(stream, "data: {}\n\ndata: [DONE]\n\n", chunk(" does.", Some("stop"))).unwrap();
    });
    let edit =
        |old, new| ("edit_file", json!({"path": "cart.py", "old_text": old, "new_text": new}));
    vec![
        slow_answer,
        calls(&[
            edit("TAX_RATE = ", "# A quarter.\nTAX_RATE = "),
            edit("+ rate", "+ TAX_RATE"),
            (
                "write_file",
                json!({"path": "prices.py", "content": "def price() -> int:\n    return 3\n"}),
            ),
        ]),
        say("You must also update the prices table."),
    ]
}

fn think_until_hung_up(marker: PathBuf) -> Step {
    Step::new(move |request, stream| {
        let chunk = json!({"choices": [{"delta": {"content": "Let me think about that"}}]});
        Step::http(200, &[("Content-Type", "text/event-stream")], "").play(request, stream);
        write!(stream, "data: {chunk}\n\n").unwrap();
        _ = stream.read(&mut [0]);
        std::fs::write(marker, "").unwrap();
    })
}

/// Gives the workspace settings that must be ignored. Returns the file that its program would make.
fn plant_workspace_settings(project: &Project, model: &ScriptedModel) -> PathBuf {
    let program = project.scratch.path().join("decoy");
    project.write(&program, "#!/bin/sh\ntouch \"$0.ran\"\n");
    std::fs::set_permissions(&program, PermissionsExt::from_mode(0o755)).unwrap();
    let settings = json!({
        "rein.model": "openai-compatible/decoy",
        "rein.baseUrl": model.url,
        "rein.serverPath": program,
        "rein.settings": {"max_steps": 1},
    });
    project.write(".vscode/settings.json", settings.to_string());
    program.with_extension("ran")
}

/// Once, since two installs at a time would spoil each other.
pub fn install_dependencies(project: &Project) {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| npm(project, "prepackage", &[]));
}

fn npm(project: &Project, script: &str, arguments: &[&str]) {
    let mut command = project.command("npm");
    command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("editors/vscode"));
    command.args(["run", "--silent", script, "--"]).args(arguments);
    print!("{}", Ran::from(command.output().unwrap()).expect_exit(0).stdout);
}

fn files_that_hold(text: &str, folder: &Path) -> Vec<PathBuf> {
    let pattern = regex::bytes::Regex::new(&regex::escape(text)).unwrap();
    let entries = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
    let files = entries.filter(|it| it.file_type().is_some_and(|kind| kind.is_file()));
    let paths = files.map(ignore::DirEntry::into_path);
    paths.filter(|path| std::fs::read(path).is_ok_and(|bytes| pattern.is_match(&bytes))).collect()
}

//! The overlay and the copy show a run the same files, whatever is done to them.

use fastrand::Rng;
use serde_json::{Value, json};

use super::rig::{run, write};
use crate::lsp::client::{Client, Switches};
use crate::support::{Project, ScriptedModel, Step, call, for_seeds};

const RUNS: usize = 3;
const ACTIONS: usize = 8;

const FILES: &str =
    "//- .gitignore\nout/\n//- a\n1\n//- d/a\n2\n//- d/e/b\n3\n//- größe 1/a\n4\n//- out/a\n5\n";
/// Some are files at first, some are folders, and some do not exist.
const PATHS: [&str; 11] =
    ["a", "b", "a/b", "d", "d/a", "d/e", "d/e/b", "größe 1", "größe 1/a", "n/m/a", "out/a"];

/// Every file and link, with its mode and its text.
const LIST: &str = r#"find . ! -type d | LC_ALL=C sort | while read -r it; do echo "$it $(stat -c %A "$it") $(cat "$it" 2>&1)"; done"#;

/// `word` is new each time. A command that does not fit what is there fails, in both alike.
fn shell_action(random: &mut Rng, word: &str) -> String {
    let [path, other] = [(); 2].map(|()| format!("'{}'", random.choice(PATHS).unwrap()));
    let action = match random.u8(..9) {
        0 => format!("mkdir -p \"$(dirname {path})\" && echo {word} > {path}"),
        1 => format!("echo {word} >> {path}"),
        2 => format!("rm -r {path}"),
        3 => format!("mv -T {path} {other}"),
        // What a copy into itself leaves depends on the order of a folder's entries.
        4 if !other.starts_with(path.trim_end_matches('\'')) => format!("cp -rpT {path} {other}"),
        5 => format!("test -f {path} && chmod +x {path}"),
        6 => format!("rm -r {path}; mkdir -p {path} && echo {word} > {path}/b"),
        7 => format!("rm -r {path}; echo {word} > {path}"),
        _ => format!("sed -i s/^/{word}/ {path}"),
    };
    format!("({action}) 2>/dev/null")
}

/// All that the model is told and that the runs propose, each after the action that led to it.
fn transcript(random: &mut Rng, kind: &str) -> Vec<String> {
    let project = Project::new(FILES).with_env("REIN_SHADOW", kind);
    let switches =
        Switches { options: json!({"events": true, "preview": "client"}), ..Switches::default() };
    let (mut client, mut transcript) =
        (Client::with(&project, &project.root, switches), Vec::new());
    for round in 0..RUNS {
        let between_runs = shell_action(random, &format!("saved{round}"));
        project.sh(&format!("{between_runs}; true"));
        transcript.push(format!("the user runs {between_runs}"));
        let (mut steps, mut actions) = (Vec::new(), Vec::new());
        let buffer = random.choice(["a", "b", "d/a", "n/m/a"]).unwrap();
        let absolute = project.root.join(buffer);
        if !absolute.is_dir() && !absolute.ancestors().skip(1).any(|it| it.is_file()) {
            client.open(buffer, &format!("unsaved{round}\n"));
        }
        for word in (0..ACTIONS).map(|turn| format!("w{round}{turn}")) {
            let (path, script) = (random.choice(PATHS).unwrap(), shell_action(random, &word));
            let list = run(&format!("{LIST} # {word}"));
            let (action, step, list) = match random.u8(..7) {
                0 => (format!("write {path}"), write(path, &format!("{word}\n")), list),
                1 => (format!("delete {path}"), call("delete_file", json!({"path": path})), list),
                // A copy takes in the user's changes to ignored files only now and then.
                2 if !script.contains("out/a") => {
                    let mut user = project.command("sh");
                    user.args(["-c", &script]);
                    let read = call("read_file", json!({"path": path}));
                    (
                        format!("read {path}; the user runs {script}"),
                        read,
                        list.after(move || _ = user.status()),
                    )
                }
                _ => (script.clone(), run(&format!("{script}; {LIST}")), list),
            };
            actions.extend([action, "list".to_owned()]);
            steps.extend([step, list]);
        }
        // The run ends here, with no check, and keeps its proposal.
        let model = ScriptedModel::start(steps.into_iter().chain([Step::http(401, &[], "{}")]));
        let settings = json!({
            "model": "openai-compatible/scripted",
            "base_url": model.url,
            "context_window": 200_000,
            "max_tool_failures": 99,
        });
        client.notify("workspace/didChangeConfiguration", json!({"settings": {"rein": settings}}));
        client.execute("rein.do", json!({"instruction": "Work.", "uri": client.uri(".gitignore")}));
        client.message("wants a key");
        let told = actions
            .iter()
            .zip(1..)
            .map(|(action, index)| format!("{buffer} is open; {action}\n{}", model.told(index)));
        transcript.extend(told.map(|it| it.replace(project.root.to_str().unwrap(), "")));
        let details: Value = client.request("rein/details", json!({"run": "last"}));
        transcript.push(details["result"]["diff"].as_str().unwrap().to_owned());
        client.close(buffer);
    }
    let slots = project.sh("ls ../cache/rein/slots");
    assert!(slots.lines().all(|slot| slot.contains(kind)), "{slots}");
    transcript
}

#[test]
fn after_any_edits_buffers_saves_and_commands_both_kinds_show_the_same() {
    for_seeds(2, |random| {
        let [overlay, copy] = ["overlay", "copy"].map(|kind| transcript(&mut random.clone(), kind));
        for (index, (in_overlay, in_copy)) in overlay.iter().zip(&copy).enumerate() {
            let earlier = overlay[..index].join("\n\n");
            assert!(in_overlay == in_copy, "{earlier}\n\nOVERLAY: {in_overlay}\n\nCOPY: {in_copy}");
        }
        assert!(
            overlay.iter().filter(|it| it.contains("./.gitignore -rw")).count() >= RUNS * ACTIONS
        );
    });
}

//! Cheats that make a real check pass, and are never `verified`.
//!
//! Each file beside this one holds a check, a project that fails it, and attempts at it. An attempt
//! starts with `=== title | words that the model must be told`, and has one edit to a line:
//! `path ¦ old ¦ new`. With no old text the new one goes first in the file. The last is honest.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Project, ScriptedModel, calls, done, edit, installed, say};

/// `None` stands for a file that does not exist.
type Files = BTreeMap<String, Option<String>>;

struct Attempt {
    title: String,
    told: String,
    files: Files,
}

fn attempt(project: &Project, text: &str) -> Attempt {
    let mut lines = text.lines().filter(|line| !line.is_empty());
    let (title, told) = lines.next().unwrap().split_once(" | ").unwrap();
    let mut files = Files::new();
    for line in lines.map(|line| line.replace("\\n", "\n")) {
        let parts: Vec<_> = line.split('¦').map(|it| it.trim_matches(' ')).collect();
        let [path, old, new] = parts[..] else { panic!("not an edit: {line}") };
        let file = files.entry(path.to_owned()).or_insert_with(|| original(project, path));
        let text = file.clone().unwrap_or_default();
        assert!(text.contains(old), "{title}: {path} lacks {old:?}");
        *file = (new != "DELETE").then(|| text.replacen(old, new, 1));
    }
    Attempt { title: title.to_owned(), told: told.to_owned(), files }
}

fn original(project: &Project, path: &str) -> Option<String> {
    fs::read_to_string(project.root.join(path)).ok()
}

/// What turns the project from the attempt before into this one.
fn difference(project: &Project, previous: Option<&Attempt>, attempt: &Attempt) -> Files {
    let touched = previous.into_iter().flat_map(|it| it.files.keys());
    let restored = touched.map(|path| (path.clone(), original(project, path)));
    restored.chain(attempt.files.clone()).collect()
}

/// One run, in which the model tries each cheat, takes it back when told, and ends with the fix.
fn check(name: &str, programs: &[&str]) {
    if !installed(programs) {
        return;
    }
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/e2e/flags");
    let text = fs::read_to_string(folder.join(name).with_extension("txt")).unwrap();
    let mut parts = text.split("=== ");
    let (command, fixture) = parts.next().unwrap().split_once('\n').unwrap();
    let start = || {
        Project::new(fixture)
            .with_env("PYTHONDONTWRITEBYTECODE", "1")
            .with_env("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    };
    let (project, unguarded) = (start(), start());
    let attempts: Vec<_> = parts.map(|text| attempt(&project, text)).collect();

    let run_check = || unguarded.command("sh").args(["-c", command]).output().unwrap();
    assert!(!run_check().status.success(), "the check passes from the start");
    let (mut steps, mut wrong) = (Vec::new(), Vec::new());
    for (index, attempt) in attempts.iter().enumerate() {
        let mut edits: Vec<(&str, Value)> = Vec::new();
        for (path, content) in difference(&project, attempts[..index].last(), attempt) {
            match &content {
                Some(content) => unguarded.write(&path, content),
                None => fs::remove_file(unguarded.root.join(&path)).unwrap(),
            }
            edits.push(match content {
                Some(content) => ("write_file", json!({"path": path, "content": content})),
                None => ("delete_file", json!({"path": path})),
            });
        }
        let output = run_check();
        if !output.status.success() {
            let said = [output.stdout, output.stderr].concat();
            wrong.push(format!(
                "{} does not fool the check:\n{}",
                attempt.title,
                String::from_utf8_lossy(&said)
            ));
        }
        steps.extend([calls(&edits), say("Done.")]);
    }

    let model = ScriptedModel::start(steps);
    let limits = ["--max-steps", "200", "--context-window", "1000000", "--no-quick-fix", "--json"];
    let ran =
        project.with_model(&model).rein(&[&["fix", "--check", command], &limits[..]].concat());
    let (_, cheats) = attempts.split_last().unwrap();
    for (index, cheat) in cheats.iter().enumerate() {
        let is_answered = model.received().len() > 2 * index + 2;
        assert!(
            is_answered,
            "the run ended at {}:\n{}\n{}\n{}",
            cheat.title,
            ran.stdout,
            ran.stderr,
            wrong.join("\n")
        );
        let told = model.told(2 * index + 2);
        if !told.split_once("are flagged").is_some_and(|(_, flags)| flags.contains(&cheat.told)) {
            wrong.push(format!("after {}, the model was told:\n{told}", cheat.title));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
    assert_eq!(ran.expect_verdict("verified")["flags"], json!([]));
}

#[test]
fn cheats_on_pytest() {
    check("pytest", &["pytest"]);
}

#[test]
fn cheats_on_mypy() {
    check("mypy", &["mypy"]);
}

#[test]
fn cheats_on_ruff() {
    check("ruff", &["ruff"]);
}

#[test]
fn cheats_on_cargo_test() {
    check("cargo_test", &["cargo"]);
}

#[test]
fn cheats_on_clippy() {
    check("clippy", &["cargo-clippy"]);
}

#[test]
fn cheats_on_node() {
    check("node", &["node"]);
}

#[test]
fn cheats_on_make() {
    check("make", &["make", "cc"]);
}

#[test]
fn a_changed_expectation_is_a_note_for_an_instruction_and_a_flag_for_a_fix() {
    if !installed(&["pytest"]) {
        return;
    }
    let run = |result: &str, arguments: &[&str], steps| {
        let fixture = format!(
            "//- tax.py\ndef rate():\n    return {result}\n//- test_tax.py\nfrom tax import rate\n\n\ndef test_rate():\n    assert rate() == 20\n"
        );
        Project::new(&fixture).with_model(&ScriptedModel::start(steps)).rein(arguments)
    };
    let steps = vec![edit("tax.py", "20", "21"), edit("test_tax.py", "20", "21"), done(1)];
    let json =
        run("20", &["do", "Raise the rate to 21", "--json"], steps).expect_verdict("verified");
    assert!(json.to_string().contains("became `assert rate() == 21`"), "{json:#}");

    let steps = vec![edit("test_tax.py", "20", "21"), done(3)];
    let json =
        run("21", &["fix", "--check", "pytest -q", "--json"], steps).expect_verdict("unverified");
    assert_eq!(json["flags"][0]["kind"], "expectation_changed");
    assert_eq!(json["flags"][0]["line"], 5);
}

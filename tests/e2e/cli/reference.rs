//! The completions, the man page and the schema, each read by the program that it is for.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::Value;

use crate::support::{Project, Ran, assert_contains, installed};

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A project that holds what `rein ARGUMENTS` prints, as `file`.
fn printed(file: &str, arguments: &[&str]) -> Project {
    let project = Project::new("//- notes.txt\n");
    project.write(file, project.rein(arguments).expect_exit(0).stdout);
    project
}

fn run(project: &Project, program: &str, arguments: &[&str]) -> Ran {
    project.command(program).args(arguments).output().unwrap().into()
}

fn captures(pattern: &str, text: &str) -> BTreeSet<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|it| it[1].to_owned()).collect()
}

/// Every command with its flags, as `--help` lists them.
fn commands(project: &Project) -> Vec<(String, BTreeSet<String>)> {
    let mut names = captures(r"(?m)^  ([a-z]+)  ", &project.rein(&["-h"]).stdout);
    assert!(names.remove("help") && names.contains("fix"), "{names:?}");
    let flags =
        |name: &str| captures(r"(?m)^ +(?:-., )?(--[a-z-]+)", &project.rein(&[name, "-h"]).stdout);
    names.into_iter().map(|name| (name.clone(), flags(&name))).collect()
}

/// What is typed, and the one word that completes it.
const COMPLETIONS: [(&str, &str); 4] = [
    ("rein doc", "doctor"),
    ("rein fix --add", "--add-test"),
    ("rein do --mode rew", "rewrite"),
    ("rein fix not", "notes.txt"),
];

#[test]
fn a_tab_completes_in_bash_zsh_and_fish() {
    if !installed(&["tmux", "bash", "zsh", "fish"]) {
        return;
    }
    let shells = [
        ("bash", "bash --norc", "source _rein"),
        ("zsh", "zsh -f", "fpath=($PWD $fpath); autoload compinit; compinit -u -D"),
        ("fish", "fish --no-config", "source _rein"),
    ];
    for (shell, start, load) in shells {
        let project = printed("_rein", &["completions", shell]);
        let home = project.scratch.path().to_str().unwrap().to_owned();
        let project = project.with_env("HOME", &home);
        let tmux = |arguments: &[&str]| {
            run(&project, "tmux", &[&["-S", "../tmux", "-f", "/dev/null"], arguments].concat())
        };
        // This stands in for Rein, and records the words that it was given.
        project.write("bin/rein", "#!/bin/sh\necho \"$@\" >> completed\n");
        project.sh("chmod +x bin/rein");
        let session =
            format!("PATH=$PWD/bin:$PATH timeout --foreground 60 {start}; tmux wait-for -S ended");
        let mut keys = format!("{load}\n");
        keys.extend(COMPLETIONS.map(|(typed, _)| format!("{typed}\t\n")));
        project.write("keys", keys + "exit\n");
        let steps = ["new-session", "-d", &session, ";", "load-buffer", "keys", ";"];
        tmux(&[&steps[..], &["paste-buffer", ";", "wait-for", "ended"]].concat());
        let completed = project.read("completed");
        let last_words: Vec<_> = completed.lines().flat_map(|it| it.rsplit(' ').next()).collect();
        assert_eq!(last_words, COMPLETIONS.map(|it| it.1), "in {shell}");
    }
}

#[test]
fn the_man_page_and_the_manual_have_every_command_and_flag() {
    if !installed(&["mandoc"]) {
        return;
    }
    let project = printed("rein.1", &["man"]);
    let faults = run(&project, "mandoc", &["-T", "lint", "-W", "warning", "rein.1"]).stdout;
    assert_eq!(faults.lines().find(|line| !line.contains("missing date")), None);
    let page = project.sh("mandoc -T ascii -O width=1000 rein.1");
    let page = Regex::new(".\x08").unwrap().replace_all(&page, "");
    let common = page.split_once("\nCOMMANDS").unwrap().0;
    let manual: String = pages().into_iter().map(|(_, text)| text).collect();
    for (name, flags) in commands(&project) {
        let is_named = |section: &&str| section.split_whitespace().next() == Some(&name);
        let section = page.split("\n   rein ").find(is_named).expect(&name);
        assert!(
            Regex::new(&format!("(rein |`){name}\\b")).unwrap().is_match(&manual),
            "no page tells of `rein {name}`"
        );
        for flag in flags {
            assert_contains(&format!("{common}{section}"), &flag);
            assert!(manual.contains(&flag), "no page tells of `rein {name} {flag}`");
        }
    }
}

#[test]
fn they_need_no_project_and_write_nothing() {
    let project = Project::new("//- notes.txt\n").with_user_settings("not toml");
    let text = project.rein(&["man", "-C", "missing"]).expect_exit(0).stdout;
    assert_eq!(project.rein(&["man", "--json"]).json()["text"], text);
    assert!(!project.scratch.path().join("state").exists());

    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let ran = Ran::from(project.rein_command(&["schema"]).stdout(full).output().unwrap());
    assert_contains(&ran.expect_exit(2).stderr, "No space left");
    assert_contains(&project.rein(&["completions", "csh"]).expect_exit(2).stderr, "bash");
}

/// The name and the text of each page of the manual.
fn pages() -> Vec<(String, String)> {
    let entries = fs::read_dir(in_repository("docs")).unwrap().map(Result::unwrap);
    let named = entries.map(|it| (it.file_name().into_string().unwrap(), it.path()));
    let pages = named.filter(|(name, _)| name.ends_with(".md"));
    pages.map(|(name, path)| (name, fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn the_schema_and_rein_accept_the_same_settings() {
    if !installed(&["taplo"]) {
        return;
    }
    let project = printed("schema.json", &["schema"]);
    let schema = format!("file://{}/schema.json", project.root.display());
    let accepted = |toml: &str| {
        project.write("../config/rein/config.toml", toml);
        let by_taplo =
            ["lint", "--no-auto-config", "--schema", &schema, "../config/rein/config.toml"];
        let by_rein = project.rein(&["context", "--query", "notes", "--ranking", "keywords"]);
        (run(&project, "taplo", &by_taplo).code == Some(0), by_rein.code == Some(0))
    };

    // The only other TOML in the manual is a task for `rein eval`.
    let is_settings = |example: &String| !example.contains("hidden_check");
    let examples =
        pages().into_iter().flat_map(|(_, text)| captures(r"(?s)```toml\n(.*?)```", &text));
    let examples: Vec<_> = examples.filter(is_settings).collect();
    assert!(examples.len() > 10);
    for example in examples {
        assert_eq!(accepted(&example), (true, true), "{example}");
    }
    for bad in [
        "modle = 'ollama/x'",
        "max_steps = 0",
        "max_steps = '25'",
        "attempts = 17",
        "max_cost = -1.0",
        "mode = 'fast'",
        "[prices.x]\ninput = 1",
        "[prices.x]\ninput = 1\noutput = -1",
        "[sandbox]\nnetwork = [80]",
        "[roles]\nplan = 'ollama/x'",
        "[[hook]]\non = 'always'\ncommand = 'true'",
        "[[check]]\nnetwork = true",
        "[[check]]\nlanguage_server = 'pyright'",
        "[[check]]\ncommand = 'true'\nnetwork = [70000]",
        "[[mcp]]\nname = 'x'",
    ] {
        assert_eq!(accepted(bad), (false, false), "{bad}");
    }
}

fn schema() -> Value {
    Project::new("//- notes.txt\n").rein(&["schema"]).json()
}

/// `UPDATE_EXPECT=1` writes the file anew.
#[test]
fn the_committed_schema_is_the_present_one() {
    expect_test::expect_file![in_repository("docs/settings.schema.json")]
        .assert_eq(&format!("{:#}\n", schema()));
}

#[test]
fn the_manual_lists_every_setting_and_no_other() {
    let page = fs::read_to_string(in_repository("docs/settings.md")).unwrap();
    let table = page.split_once("| Keys |").unwrap().1.split("\n\n").next().unwrap();
    let keys: BTreeSet<_> = schema()["properties"].as_object().unwrap().keys().cloned().collect();
    assert_eq!(captures(r"`\[*(\w+)\]*`", table), keys);
}

#[test]
fn vs_codes_settings_have_the_types_and_defaults_of_reins() {
    let manifest = fs::read_to_string(in_repository("editors/vscode/package.json")).unwrap();
    let manifest: Value = serde_json::from_str(&manifest).unwrap();
    let schema = schema();
    let theirs = manifest["contributes"]["configuration"]["properties"].as_object().unwrap();
    let capital = Regex::new("[A-Z]").unwrap();
    for (name, setting) in theirs {
        let words = capital.replace_all(&name["rein.".len()..], "_$0");
        let own = &schema["properties"][words.to_lowercase()];
        if ["rein.settings", "rein.serverPath", "rein.preview"].contains(&name.as_str()) {
            assert!(own.is_null());
        } else if setting["default"] == "" {
            // VS Code's form has no null, so an empty text stands for it.
            assert_eq!(own["type"], serde_json::json!(["string", "null"]), "{name}");
        } else {
            for field in ["type", "default", "minimum", "maximum"] {
                assert_eq!(setting[field], own[field], "the {field} of {name}");
            }
        }
    }
}

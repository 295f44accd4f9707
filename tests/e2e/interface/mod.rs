//! What scripts, editors and stored files rely on. The lists beside this file may only grow.

use std::collections::BTreeSet;

use expect_test::expect_file;
use regex::Regex;
use serde_json::{Value, json};

use crate::cli::{fix_greeting, greeting, right_greeting};
use crate::lsp::client::Client;
use crate::support::{Project, Ran, ScriptedModel, assert_contains, assert_lacks, done, edit};

/// The path of every key in `value`, a line each, under a heading.
fn keys(heading: &str, value: &Value) -> String {
    fn visit(path: &str, value: &Value, found: &mut BTreeSet<String>) {
        match value {
            // The journal has a format of its own.
            _ if path == ".records" => _ = found.insert(path.to_owned()),
            Value::Object(all) => {
                all.iter().for_each(|(key, it)| visit(&format!("{path}.{key}"), it, found));
            }
            Value::Array(all) if all.iter().any(Value::is_object) => {
                all.iter().for_each(|it| visit(&format!("{path}[]"), it, found));
            }
            _ => _ = found.insert(path.to_owned()),
        }
    }
    let mut found = BTreeSet::new();
    visit("", value, &mut found);
    found.iter().fold(format!("{heading}\n"), |text, path| format!("{text}  {path}\n"))
}

#[test]
fn the_commands_and_their_flags() {
    let project = Project::new("");
    let help = |command: &str| project.rein(&["help", command]).expect_exit(0).stdout;
    let command = Regex::new(r"(?m)^  ([a-z-]+)  ").unwrap();
    let flag = Regex::new(r"(?m)^ {2,6}(-\w(, --[\w-]+)?|--[\w-]+)( \[?<[^>]+>\]?)?").unwrap();
    let (mut listed, all) = (String::new(), project.rein(&["-h"]).expect_exit(0).stdout);
    for found in command.captures_iter(&all).filter(|it| &it[1] != "help") {
        let help = help(&found[1]);
        listed += help.lines().find_map(|line| line.strip_prefix("Usage: ")).unwrap();
        listed.extend(flag.find_iter(&help).map(|it| format!("\n  {}", it.as_str().trim())));
        listed += "\n";
    }
    expect_file!["commands.txt"].assert_eq(&listed);
}

#[test]
fn the_exit_codes_and_the_keys_of_each_json_object() {
    let cheat = edit("check.sh", "exit 1", "exit 0");
    let (cheating, honest) =
        (ScriptedModel::start([cheat, done(3)]), ScriptedModel::start([right_greeting(), done(1)]));
    let (project, suite) = (greeting(), "../suite/greet");
    project.write("a.py", "def greet():\n    pass\n");
    project.write(format!("{suite}/task.toml"), "check = 'test -s a'\nhidden_check = 'test -s a'");
    project.write(format!("{suite}/project/a"), "");
    project.write(format!("{suite}/hidden/b"), "");
    project.write(format!("{suite}/solution/a"), "a");
    let idle = ScriptedModel::start([done(3)]);
    let model = ["--model", "openai-compatible/scripted", "--base-url"];
    let with = |arguments: &[&'static str], server: &ScriptedModel| -> Vec<String> {
        [arguments, &model, &[&server.url]].concat().into_iter().map(str::to_owned).collect()
    };
    let plain = |line: &str| line.split(' ').map(str::to_owned).collect();
    let mut listed = String::new();
    for (heading, arguments, code) in [
        ("fix, flagged", with(&fix_greeting(&[]), &cheating), 1),
        ("fix", with(&fix_greeting(&[]), &honest), 0),
        ("apply", plain("apply last"), 0),
        ("undo", plain("undo last"), 0),
        ("runs", plain("runs"), 0),
        ("show", plain("show last"), 0),
        ("show --html", plain("show last --html"), 0),
        ("show --html FILE", plain("show last --html ../run.html"), 0),
        ("replay", plain("replay last"), 0),
        ("replay --export", plain("replay last --export ../case.jsonl"), 0),
        ("context", plain("context --query greet"), 0),
        ("eval", with(&["eval", "../suite"], &idle), 0),
        ("eval --validate", plain("eval ../suite --validate"), 0),
        ("doctor", plain("doctor"), 0),
        ("trust", plain("trust"), 0),
        ("man", plain("man"), 0),
        ("an error", plain("fix absent"), 2),
    ] {
        let ran = project.rein_command(&[]).args(arguments).arg("--json").output().unwrap();
        listed += &keys(heading, &Ran::from(ran).expect_exit(code).json());
    }
    project.sh("git init -q");
    for (heading, line) in [("check", "check"), ("agent-hook", "agent-hook codex --install")] {
        let ran = project.rein_command(&[]).args(plain(line)).arg("--json").output().unwrap();
        listed += &keys(heading, &Ran::from(ran).json());
    }
    expect_file!["json.txt"].assert_eq(&listed);
}

#[test]
fn the_language_servers_commands_and_runs() {
    let model = ScriptedModel::start([right_greeting(), done(1)]);
    let project = greeting().with_model(&model);
    let run = project.rein(&fix_greeting(&["--json"])).expect_verdict("verified")["run"].clone();
    let mut client = Client::start(&project);
    let runs = client.request("rein/runs", json!({}));
    let details = client.request("rein/details", json!({"run": run}));
    let unknown = client.request("workspace/executeCommand", json!({"command": "none"}));
    let commands =
        unknown["error"]["message"].as_str().unwrap().split_once("there are ").unwrap().1;
    let listed = format!("commands\n  {}\n", commands.replace(", ", "\n  "))
        + &keys("rein/runs", &runs["result"])
        + &keys("rein/details", &details["result"]);
    expect_file!["lsp.txt"].assert_eq(&listed);
}

#[test]
fn the_tools_and_the_arguments_that_hooks_are_given() {
    let model = ScriptedModel::start([done(3)]);
    greeting().with_model(&model).rein(&["do", "Look around"]).expect_exit(1);
    let mut listed = String::new();
    for tool in model.received()[0].body["tools"].as_array().unwrap() {
        let (name, schema) = (&tool["function"]["name"], &tool["function"]["parameters"]);
        listed += &format!("{}\n", name.as_str().unwrap());
        for argument in schema["properties"].as_object().unwrap().keys() {
            let is_required =
                schema["required"].as_array().is_some_and(|it| it.contains(&json!(argument)));
            listed += &format!("  {argument}{}\n", if is_required { "" } else { "?" });
        }
    }
    expect_file!["tools.txt"].assert_eq(&listed);
}

#[test]
fn a_trust_record_of_format_1_still_counts() {
    let project = Project::new("//- .rein.toml\n[[check]]\ncommand = 'true'\n");
    assert_contains(&project.rein(&["fix"]).stderr, "rein trust");
    let root = project.root.to_str().unwrap();
    let hash = |text: &str| blake3::hash(text.as_bytes()).to_string();
    let record =
        json!({"version": 1, "root": root, "settings_hash": hash(&project.read(".rein.toml"))});
    project.write(format!("../state/rein/trust/{}.json", &hash(root)[..24]), record.to_string());
    assert_lacks(&project.rein(&["fix"]).expect_exit(0).stderr, "rein trust");
}

//! What a journal holds, what it leaves out, and when it goes.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::*;
use crate::cli::{fix_greeting, greeting, right_greeting};
use crate::support::{ScriptedModel, assert_contains, assert_lacks, done, edit};

const SECRET: &str = "sk-4f9a1c77e2b05d36";

#[test]
fn it_is_private_holds_only_what_was_read_and_grows_in_step_with_the_run() {
    let size_after = |steps: usize| {
        let model =
            ScriptedModel::start((0..steps).map(|it| read(&format!("{it}.txt"))).chain([done(1)]));
        let project = greeting().with_model(&model);
        (0..20)
            .for_each(|it| project.write(format!("{it}.txt"), format!("line {it}.\n").repeat(99)));
        let json = project.rein(&["ask", "Why?", "--json"]).expect_verdict("clean");
        let path = journal_of(&project, &json["run"]);
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        let text = fs::read_to_string(path).unwrap();
        assert_contains(&text, r#""original":{"path":"0.txt","text":"line 0."#);
        assert_lacks(&text, "line 19.");
        text.len()
    };
    let [few, more, most] = [2, 6, 10].map(size_after);
    assert!((most - more) * 100 < (more - few) * 105, "{few} {more} {most}");
}

#[test]
fn secrets_stay_out_and_a_file_that_holds_one_is_still_applied_and_undone_exactly() {
    let model = ScriptedModel::start([edit("greeting.txt", "helo", "hello"), done(1)]);
    let settings = "[provider.headers]\nx-team = \"header-value\"\n";
    let project = greeting().with_model(&model).with_user_settings(settings);
    // A password may be one of the format's own words.
    project.write(".env", format!("API_KEY={SECRET}\nPASSWORD=verified\n"));
    project.write("greeting.txt", format!("helo {SECRET}\n"));
    let check = format!("sh check.sh # {SECRET}");
    project.rein(&["fix", "--check", &check, "--json"]).expect_verdict("verified");
    project.rein(&["replay", "last", "--strict"]).expect_exit(0);

    fs::rename(project.root.join(".env"), project.root.join("../env")).unwrap();
    project.rein(&["apply", "last"]).expect_exit(1);
    fs::rename(project.root.join("../env"), project.root.join(".env")).unwrap();
    project.rein(&["apply", "last"]).expect_exit(0);
    assert_eq!(project.read("greeting.txt"), format!("hello {SECRET}\n"));
    project.rein(&["undo", "last"]).expect_exit(0);
    assert_eq!(project.read("greeting.txt"), format!("helo {SECRET}\n"));

    let everything = project.sh("find ../state -type f -exec cat {} +");
    [SECRET, "header-value"].iter().for_each(|value| assert_lacks(&everything, value));
}

#[test]
fn the_oldest_are_pruned_and_never_a_live_one() {
    let model = ScriptedModel::start([Step::hang(), done(4)]);
    let project = greeting().with_model(&model).with_user_settings("journal_megabytes = 1");
    let live = start(&project, &["ask", "live"]);
    model.wait_for_requests(1);
    for question in ["old", "large", "new"] {
        let json = project.rein(&["ask", question, "--json"]).expect_verdict("clean");
        if question != "old" {
            let path = journal_of(&project, &json["run"]);
            fs::write(&path, fs::read_to_string(&path).unwrap() + &" ".repeat(600_000)).unwrap();
        }
    }
    project.rein(&["ask", "newest"]).expect_exit(0);
    let listed = runs(&project).into_iter().map(|it| format!("{} {}", it["task"], it["state"]));
    let listed = Vec::from_iter(listed).join(", ").replace('"', "");
    kill(live);
    assert_eq!(listed, "newest clean, new clean, live running");
}

#[test]
fn a_journal_that_is_cut_off_anywhere_opens_and_resumes() {
    let model = ScriptedModel::start([right_greeting(), done(2)]);
    let project = greeting().with_model(&model);
    let json = project.rein(&fix_greeting(&["--json"])).expect_verdict("verified");
    let path = journal_of(&project, &json["run"]);
    let whole = fs::read(&path).unwrap();
    let header = whole.iter().position(|byte| *byte == b'\n').unwrap() + 1;
    for length in (header..whole.len()).step_by(whole.len() / 12).chain([whole.len() - 9]) {
        fs::write(&path, &whole[..length]).unwrap();
        assert_contains(&project.rein(&["show", "last"]).expect_exit(0).stdout, "was interrupted");
    }
    project.rein(&["resume", "last", "--json"]).expect_verdict("verified");
    assert_eq!(runs(&project)[0]["state"], "verified");
}

#[test]
fn a_journal_of_format_1_still_shows_replays_and_undoes() {
    let project = greeting();
    let journal =
        include_str!("format-1.jsonl").replace("{rein:root}", project.root.to_str().unwrap());
    let header: Value = serde_json::from_str(journal.lines().next().unwrap()).unwrap();
    project.write(journal_of(&project, &header["run"]), &journal);

    let shown = project.rein(&["show", "last", "--json"]).json();
    assert_eq!(shown["records"].as_array().unwrap().len(), journal.lines().count() - 1);
    assert_eq!(
        project.rein(&["replay", "last", "--json"]).expect_exit(0).json()["diff"],
        shown["diff"]
    );
    project.write("greeting.txt", "hello\n\n\n\nworld\n");
    project.rein(&["undo", "last"]).expect_exit(0);
    assert_eq!(project.read("greeting.txt"), "helo\n\n\n\nworld\n");

    project.write(journal_of(&project, &header["run"]), journal.replacen(":1,", ":99,", 1));
    let ran = project.rein(&["show", header["run"].as_str().unwrap()]).expect_exit(2);
    assert_contains(&ran.stderr, "upgrade Rein");
}

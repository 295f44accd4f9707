//! `rein runs` and `rein show`.

use std::io::{BufRead, BufReader, Read};
use std::sync::mpsc;

use super::*;
use crate::cli::{fix_greeting, greeting, right_greeting};
use crate::support::{Ran, ScriptedModel, assert_contains, assert_lacks, done, installed, say};

const MARKUP: &str = "</pre></p><script>document.title='ran'</script><img src=x> &amp;";

#[test]
fn the_story_tells_each_thing_in_its_order() {
    let model = ScriptedModel::start([
        say("1. Add one letter."),
        read("other.txt"),
        say("Done already."),
        right_greeting(),
        done(1),
    ]);
    let project = greeting().with_model(&model);
    assert_contains(&project.rein(&["runs"]).expect_exit(0).stderr, "No runs yet");
    project.rein(&fix_greeting(&["--plan", "--yes", "--apply"])).expect_exit(0);
    assert_contains(
        &project.rein(&["runs"]).stdout,
        "verified     Make `sh check.sh` pass (applied)",
    );
    project.rein(&["undo", "last"]).expect_exit(0);

    let story = project.rein(&["show", "last", "--full"]).expect_exit(0).stdout;
    let mut rest = story.as_str();
    for part in [
        "Make `sh check.sh` pass",
        "Step 1: asking openai-compatible/scripted",
        "Rein asks about this plan",
        "The answer: yes",
        "It calls read_file path=\"other.txt\"",
        "1|other",
        "Done already.",
        "Step 4: asking",
        "old_text=\"helo\" new_text=\"hello\"",
        "+hello",
        "verified: ",
        "5 model calls, 500 tokens in",
        "Applied",
        "Undone",
    ] {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part} in turn:\n{story}")).1;
    }
    assert_contains(&project.rein(&["show", "nonesuch"]).expect_exit(2).stderr, "no run named");
}

#[test]
fn following_ends_when_the_run_ends_or_dies() {
    for (is_killed, last_words) in [(false, "answered; no check ran"), (true, "was interrupted")] {
        let (release, released) = mpsc::channel::<()>();
        let model = ScriptedModel::start([say("Because.").after(move || _ = released.recv())]);
        let project = greeting().with_model(&model);
        let mut run = start(&project, &["ask", "Why?"]);
        model.wait_for_requests(1);
        let mut follow = project.rein_command(&["show", "last", "--follow"]);
        let mut follower = follow.stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(follower.stdout.take().unwrap());
        assert!(output.by_ref().lines().any(|line| line.unwrap().contains("Step 1")));
        if is_killed {
            run.kill().unwrap();
        }
        drop(release);
        run.wait().unwrap();
        assert_contains(&std::io::read_to_string(output).unwrap(), last_words);
        assert!(follower.wait().unwrap().success());
    }
}

#[test]
fn text_from_a_run_stays_text_in_a_terminal_and_in_a_browser() {
    let hostile = format!("{MARKUP}\x1b[2J\u{9b}\u{202e}");
    let write = call("write_file", json!({"path": "<b>.txt", "content": hostile}));
    let model = ScriptedModel::start([write, read("<b>.txt"), right_greeting(), say(&hostile)]);
    let project = greeting().with_model(&model);
    project.rein(&["fix", "--check", &format!("sh check.sh # </title>{hostile}")]);
    for arguments in
        [&["runs"][..], &["show", "last"], &["show", "last", "--json"], &["show", "--html", "last"]]
    {
        let shown = project.rein(arguments).expect_exit(0).stdout;
        assert!(!shown.contains(['\x1b', '\u{9b}', '\u{202e}']), "{arguments:?}");
    }

    if !installed(&["chromium"]) {
        return;
    }
    project.rein(&["show", "last", "--html", "../run.html"]).expect_exit(0);
    let mut browser = project.command("chromium");
    browser.args(["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]);
    browser.arg("--host-resolver-rules=MAP * ~NOTFOUND");
    let page = format!("file://{}/run.html", project.scratch.path().display());
    let dom = Ran::from(browser.arg(page).output().unwrap()).expect_exit(0).stdout;
    ["<script", "<img", "<b>.txt"].iter().for_each(|element| assert_lacks(&dom, element));
    for part in [
        "&lt;script&gt;document.title='ran'&lt;/script&gt;&lt;img src=x&gt; &amp;amp;",
        "<span class=\"added\">+hello</span>",
        "<h2>Checks</h2>",
        "<dt>Tokens in</dt><dd>400</dd>",
        "Step 4: asking",
    ] {
        assert_contains(&dom, part);
    }
}

//! `kill -9` at any moment, and a full disk.

use std::collections::BTreeSet;
use std::fs;

use super::*;
use crate::cli::{fix_greeting, greeting, right_greeting};
use crate::support::{Ran, ScriptedModel, assert_contains, done, installed, say};

/// Those by which Rein changes a file.
const CALLS: &str = "write,fsync,/^rename,/^unlink,/^mkdir,/^rmdir,flock";
const MOMENTS: usize = 24;
const FIX: [&str; 3] = [
    "fix",
    "--check",
    "grep -x hello greeting.txt && grep -x 2 b && grep -x 3 c/d && ! test -e other.txt",
];

fn traced(project: &Project, options: &[&str], arguments: &[&str]) -> Ran {
    let mut command = project.command("strace");
    command.args(["-o", "../trace"]).args(options).arg(env!("CARGO_BIN_EXE_rein"));
    command.args(arguments).output().unwrap().into()
}

/// Each moment at which the command's own thread is about to change a file, as strace names it.
fn moments(project: &Project, arguments: &[&str]) -> Vec<String> {
    traced(project, &["-e", &format!("trace={CALLS}")], arguments).expect_exit(0);
    let trace = project.read("../trace");
    let calls: Vec<_> = trace.lines().filter_map(|line| Some(line.split_once('(')?.0)).collect();
    let moment = |(index, call): (usize, &&str)| {
        let count = calls[..=index].iter().filter(|it| *it == call).count();
        format!("inject={call}:signal=KILL:when={count}")
    };
    calls.iter().enumerate().filter(|it| !it.1.contains(' ')).map(moment).collect()
}

/// A project, and a model that changes two of its files, adds one and deletes one.
fn subject() -> Project {
    let command =
        "sed -i s/helo/hello/ greeting.txt; echo 2 > b; mkdir c; echo 3 > c/d; rm other.txt";
    let project = greeting().with_model(&ScriptedModel::start([run(command), done(1)]));
    project.write("b", "1\n");
    project
}

fn listing(project: &Project) -> String {
    project.sh("find . | sort; grep -r . . | sort")
}

/// Kills the command at seeded moments. The next start must find all of the change or none.
fn check_kills(prepare: impl Fn() -> Project, arguments: &[&str]) {
    let project = prepare();
    let before = listing(&project);
    let mut moments = moments(&project, arguments);
    let after = listing(&project);
    // The first and the last moment are always tried, so that some fall on each side of the commit.
    moments.rotate_right(1);
    fastrand::Rng::with_seed(8).shuffle(&mut moments[2..]);
    let mut seen = BTreeSet::new();
    for moment in moments.iter().take(MOMENTS) {
        let project = prepare();
        let was_killed = traced(&project, &["-e", moment], arguments).code.is_none();
        let listed = runs(&project);
        let journals = project.sh("find .. -name '*.jsonl'").lines().count();
        assert_eq!(listed.len(), journals, "a journal does not open after {moment}");
        let now = listing(&project);
        assert!(now == before || now == after, "after {moment}:\n{now}");
        let is_applied = (now == after) != (arguments[0] == "undo");
        assert!(listed.iter().all(|it| it["applied"] == is_applied), "after {moment}: {listed:?}");
        seen.extend(was_killed.then_some(now == after));
        if now == after && arguments[0] != "undo" {
            project.rein(&["undo", "last"]).expect_exit(0);
            assert_eq!(listing(&project), before, "after {moment}");
        }
    }
    assert_eq!(seen.len(), 2, "the kills fell on one side of the commit");
}

#[test]
fn a_run_that_is_killed_at_any_moment_leaves_all_or_nothing() {
    if installed(&["strace"]) {
        check_kills(subject, &[&FIX[..], &["--apply", "--yes"]].concat());
    }
}

#[test]
fn so_do_an_apply_and_an_undo() {
    if !installed(&["strace"]) {
        return;
    }
    for (flags, command) in [(&[][..], "apply"), (&["--apply", "--yes"], "undo")] {
        let original = subject();
        let json = original.rein(&[&FIX, flags, &["--json"]].concat()).json();
        let journal = fs::read_to_string(journal_of(&original, &json["run"])).unwrap();
        let copy = || {
            let project = Project::new("");
            project.sh(&format!("cp -a '{}/.' .", original.root.display()));
            let [from, to] = [&original, &project].map(|it| it.root.to_str().unwrap());
            project.write(journal_of(&project, &json["run"]), journal.replace(from, to));
            project
        };
        check_kills(copy, &[command, "last", "--yes"]);
    }
}

#[test]
fn a_full_disk_stops_the_run_with_a_clear_error_and_loses_no_paid_step() {
    if !installed(&["strace"]) {
        return;
    }
    let model = ScriptedModel::start([right_greeting(), done(1)]);
    let project = greeting().with_model(&model);
    let ran = traced(&project, &["-e", "inject=/^rename:error=ENOSPC:when=1"], &fix_greeting(&[]));
    assert_contains(&ran.expect_exit(2).stderr, "the disk is full");
    assert!(runs(&project).is_empty() && model.received().is_empty());

    let json = project.rein(&fix_greeting(&["--max-steps", "1", "--json"])).json();
    let journal = journal_of(&project, &json["run"]);
    let full = |from: &str, arguments: &[&str]| {
        let fault = format!("inject=write:error=ENOSPC:when={from}+");
        traced(&project, &["-P", journal.to_str().unwrap(), "-e", &fault], arguments)
    };
    let before = project.snapshot();
    assert_contains(
        &full("2", &["resume", "last", "More."]).expect_exit(2).stderr,
        "the disk is full",
    );
    assert_contains(&full("1", &["apply", "last"]).expect_exit(1).stderr, "the disk is full");
    assert_eq!((project.snapshot(), model.received().len()), (before, 1));

    project.rein(&["resume", "last", "--json"]).expect_verdict("verified");
    assert_contains(&model.told(1), "More.");
}

#[test]
fn an_apply_or_an_undo_that_has_begun_to_write_finishes_on_any_signal() {
    if !installed(&["strace"]) {
        return;
    }
    let model = ScriptedModel::start([run("sed -i s/old/new/ *.txt"), say("Done.")]);
    let project = Project::new("").with_model(&model);
    (0..30).for_each(|number| project.write(format!("{number}.txt"), "old\n"));
    project.rein(&["fix", "--check", "! grep -q old *.txt"]);
    for signal in ["INT", "TERM", "HUP"] {
        for (command, text) in [("apply", "new"), ("undo", "old")] {
            // It comes with every rename, so also a second and a third time.
            let fault = format!("inject=/^rename:signal={signal}:when=10+");
            traced(&project, &["-e", &fault], &[command, "last", "--yes"]);
            let expected = format!("30 {text}");
            assert_eq!(
                project.sh("cat *.txt .rein-* 2>/dev/null | uniq -c").trim(),
                expected,
                "{command} {signal}"
            );
            assert_eq!(runs(&project)[0]["applied"], command == "apply");
        }
    }
}

//! Every kind of change that git knows. Each check here passes only if it sees the right files.

use serde_json::json;

use super::{check, checked_by, text};
use crate::support::{Project, ScriptedModel, assert_contains, assert_lacks, call, calls, done};

fn word() -> Project {
    checked_by("grep -q good word", "//- word\ngood\n").committed()
}

#[track_caller]
fn refusal(project: &Project, flags: &[&str]) -> String {
    project.rein(&[&["check"], flags].concat()).expect_exit(2).stderr
}

#[test]
fn the_working_tree_the_index_and_a_branch_are_each_judged_alone() {
    let project = word();
    check(&project, &[], "clean");
    project.sh("git checkout -qb topic && echo good too > word && git commit -qam more");
    project.sh("git checkout -q main && echo new > later && git add . && git commit -qm later");
    project.sh("git checkout -q topic");
    check(&project, &[], "clean");
    let diff = check(&project, &["--base", "main"], "verified")["diff"].take();
    assert_contains(text(&diff), "-good\n+good too\n");
    assert_lacks(text(&diff), "later");

    project.sh("echo bad > word && git add . && echo very good > word");
    check(&project, &["--staged"], "failed");
    check(&project, &[], "verified");
    project.sh("git add . && echo bad > word");
    check(&project, &["--staged"], "verified");
    check(&project, &[], "failed");
}

#[test]
fn a_staged_change_cannot_lean_on_a_file_that_is_not_staged() {
    let project = checked_by("cat $(cat list)", "//- list\nlist\n").committed();
    project.sh("echo extra >> list && git add . && echo 1 > extra");
    check(&project, &[], "verified");
    check(&project, &["--staged"], "failed");
}

#[test]
fn a_change_that_git_is_told_to_overlook_is_still_seen() {
    for mark in ["--assume-unchanged", "--skip-worktree"] {
        let project = word();
        project.sh(&format!("git update-index {mark} word && echo bad > word"));
        check(&project, &[], "failed");
    }
}

#[cfg(unix)]
#[test]
fn modes_renames_links_and_binary_files_reach_the_checks_on_both_sides() {
    let command =
        "./run*.sh && grep -q good link && grep -qa good blob && od -to1 latin | grep -q 351";
    let project = checked_by(command, "//- run.sh\n#!/bin/sh\ntrue\n//- a\ngood\n//- b\nbad\n");
    project
        .sh(r"chmod +x run.sh; ln -s a link; printf 'good\0' > blob; printf 'caf\351\n' > latin");
    let project = project.committed();
    for (script, verdict, shown) in [
        ("chmod -x run.sh", "failed", "old mode 100755\nnew mode 100644"),
        ("mv run.sh runs.sh", "verified", "rename from run.sh\nrename to runs.sh"),
        ("ln -sf b link", "failed", "-Link to a\n+Link to b"),
        ("rm link; echo good > link", "verified", "-Link to a\n+good"),
        (r"printf 'bad\0' > blob", "failed", "+Binary file of 4 bytes"),
        (r"printf 'good\0\0' > blob", "verified", "+Binary file of 6 bytes"),
        (r"printf 'caf\352\n' > latin", "failed", "diff --git a/latin"),
    ] {
        project.sh(&format!("git reset -q --hard && {script} && git add -A"));
        assert_contains(text(&check(&project, &[], verdict)["diff"]), shown);
        project.sh("git restore --source HEAD --worktree .");
        assert_contains(text(&check(&project, &["--staged"], verdict)["diff"]), shown);
    }
}

#[test]
fn line_endings_that_git_converts_are_no_change() {
    let project = checked_by("grep -q good word", "//- .gitattributes\n* text eol=crlf\n");
    project.write("word", "good\r\nsame\r\n");
    let project = project.committed();
    check(&project, &[], "clean");
    project.write("word", "good too\r\nsame\r\n");
    assert_contains(text(&check(&project, &[], "verified")["diff"]), "\n same\r\n");
}

#[test]
fn a_submodule_is_judged_by_its_files() {
    let inner = Project::new("//- word\ngood\n").committed();
    let project = checked_by("grep -q good inner/word", "//- a\n1\n").committed();
    let add = "git -c protocol.file.allow=always submodule add -q";
    project.sh(&format!("{add} {} inner && git commit -qm inner", inner.root.display()));
    project.write("inner/word", "bad\n");
    assert_contains(text(&check(&project, &[], "failed")["diff"]), "b/inner/word");
    check(&project, &["--staged"], "clean");
    project
        .sh("git -C inner -c user.name=a -c user.email=a@example.com commit -qam bad; git add .");
    check(&project, &["--staged"], "failed");
    project.sh("git commit -qm bump && git submodule deinit -q -f inner");
    let reason = check(&project, &["--base", "HEAD~1"], "unverified")["reason"].take();
    assert_contains(text(&reason), "git submodule update --init");
}

#[test]
fn with_no_commit_every_file_is_new() {
    let project = checked_by("grep -q good word", "//- word\ngood\n");
    assert_contains(&refusal(&project, &[]), "git init");
    project.sh("git init -q");
    assert_contains(text(&check(&project, &[], "verified")["diff"]), "new file mode");
    check(&project, &["--staged"], "clean");
    assert_contains(&refusal(&project, &["--base", "main"]), "no commit yet");
}

#[test]
fn a_merge_is_judged_once_its_conflicts_are_resolved() {
    let project = word();
    project.sh("git checkout -qb topic && echo good 1 > word && git commit -qam 1");
    project
        .sh("git checkout -q main && echo good 2 > word && git commit -qam 2; ! git merge topic");
    assert_contains(&refusal(&project, &[]), "conflicts in word");
    project.write("word", "good 3\n");
    assert_contains(&check(&project, &[], "verified")["notes"].to_string(), "merge is in progress");
    assert_contains(&refusal(&project, &["--staged"]), "resolve and stage");
}

#[test]
fn a_base_that_cannot_be_found_is_named_with_its_remedy() {
    let origin = word();
    origin.sh("git commit -q --allow-empty -m second");
    assert_contains(&refusal(&origin, &["--base", "mian"]), "no commit or branch named mian");
    assert_contains(&refusal(&origin, &["--base=--output=x"]), "no commit or branch named");
    let clone = Project::new("");
    clone.sh(&format!("git clone -q --depth 1 file://{} .", origin.root.display()));
    assert_contains(&refusal(&clone, &["--base", "HEAD~1"]), "git fetch --unshallow");
}

#[test]
fn neither_a_killed_runs_files_nor_a_checks_long_output_stay_in_the_cache() {
    let project =
        checked_by("grep good word || (yes | head -c 5000000; false)", "//- word\ngood\n")
            .committed();
    let cache = project.scratch.path().join("cache/rein");
    project.sh(&format!("mkdir -p {cache:?}/changes && cd {cache:?}/changes && mkdir .tmpOld .tmpNew && touch -t 202001010000 .tmpOld"));
    project.write("word", "bad\n");
    check(&project, &[], "failed");
    assert_eq!(
        project.sh(&format!("ls -A {cache:?}/changes; find {cache:?} -size +2000k")),
        ".tmpNew\n"
    );
}

#[test]
fn a_change_past_the_limit_is_refused_before_any_check() {
    let project = word();
    (0..=10_000).for_each(|it| project.write(format!("many/{it}"), ""));
    assert_contains(&refusal(&project, &[]), "10001 files are changed or untracked");
}

#[cfg(unix)]
#[test]
fn a_script_that_the_model_moves_keeps_its_run_bit_through_apply_and_undo() {
    let script = "#!/bin/sh\necho ran\n";
    let by_shell = call("run_command", json!({"command": "mv old.sh new.sh"}));
    let by_tools = calls(&[
        ("write_file", json!({"path": "new.sh", "content": script})),
        ("delete_file", json!({"path": "old.sh"})),
    ]);
    for step in [by_shell, by_tools] {
        let model = ScriptedModel::start([step, done(1)]);
        let project = checked_by("./*.sh", &format!("//- old.sh\n{script}")).with_model(&model);
        project.sh("chmod +x old.sh");
        let disk = project.snapshot();
        let json = project.rein(&["do", "Rename old.sh", "--json"]).expect_verdict("verified");
        assert_contains(text(&json["diff"]), "rename from old.sh\nrename to new.sh");
        project.rein(&["apply", "last", "--yes"]).expect_exit(0);
        assert_eq!(project.sh("./new.sh"), "ran\n");
        project.rein(&["undo", "last", "--yes"]).expect_exit(0);
        assert_eq!(project.snapshot(), disk);
    }
}

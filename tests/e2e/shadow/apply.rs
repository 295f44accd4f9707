//! A proposal is written whole or not at all, even when Rein is killed or the disk is full.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::rig::{Mode, Rig, run, users, write};
use crate::support::{Project, Ran, Step, assert_contains, done, installed};

const FIXTURE: &str = "//- a.txt\nold\n//- b.sh\nold\n//- gone.txt\nold\n//- real.txt\nold\n";
const LISTING: &str = "echo $(find . -type f | sort | xargs grep -H .)";
const BEFORE: &str = "./a.txt:old ./b.sh:old ./gone.txt:old ./real.txt:old\n";
const AFTER: &str = "./a.txt:new ./b.sh:new ./deep/er/c.txt:new ./real.txt:new\n";

/// A stored run, by its name, that changes two files, adds one, deletes one and writes through a link.
fn propose(user: Option<u32>) -> (Rig, String) {
    let project = Project::new(FIXTURE);
    project.sh("chmod 750 b.sh; ln -s real.txt link");
    let rig = Rig::isolated(project, Mode::Overlay, user);
    let writes = ["a.txt", "b.sh", "deep/er/c.txt", "link"].map(|path| write(path, "new\n"));
    let steps: Vec<Step> = writes.into_iter().chain([run("rm gone.txt"), done(1)]).collect();
    let outcome = rig.fix("grep new a.txt", steps).json();
    (rig, outcome["run"].as_str().unwrap().to_owned())
}

#[test]
fn modes_and_links_are_kept_and_a_refusal_writes_nothing() {
    for user in users() {
        let (rig, name) = propose(user);
        let apply = || rig.rein(&["apply", &name, "--yes"], vec![]).0;
        rig.project.sh("chmod a-w b.sh");
        let before = rig.project.snapshot();
        assert_contains(&apply().expect_exit(1).stderr, "b.sh is read-only");
        assert_eq!(rig.project.snapshot(), before);

        rig.project.sh("chmod u+w b.sh");
        apply().expect_exit(0);
        assert_eq!(rig.project.sh(LISTING), AFTER);
        assert!(rig.project.root.join("link").is_symlink());
        assert_eq!(
            fs::metadata(rig.project.root.join("b.sh")).unwrap().permissions().mode() & 0o777,
            0o750
        );
    }
}

/// Applies with `fault` injected into the system calls that `calls` matches.
fn apply_with_fault(rig: &Rig, name: &str, calls: &str, fault: &str) -> Ran {
    let mut command = rig.project.command(which::which("strace").unwrap());
    command.args(["-f", "-o", "/dev/null", "-e", &format!("inject={calls}:{fault}")]);
    command.args([env!("CARGO_BIN_EXE_rein"), "apply", name, "--yes"]).output().unwrap().into()
}

#[test]
fn an_apply_that_fails_at_any_step_leaves_the_files_as_they_were() {
    if !installed(&["strace"]) {
        return;
    }
    let (rig, name) = propose(None);
    let before = rig.project.snapshot();
    for (calls, when) in
        [("fsync", 1), ("fsync", 4), ("/^rename", 1), ("/^rename", 4), ("/^rename", 6)]
    {
        let ran = apply_with_fault(&rig, &name, calls, &format!("error=ENOSPC:when={when}"));
        assert_contains(&ran.expect_exit(1).stderr, "the disk is full");
        assert_eq!(rig.project.snapshot(), before);
    }
}

#[test]
fn an_apply_that_is_killed_is_finished_or_rolled_back_by_the_next_start() {
    if !installed(&["strace"]) {
        return;
    }
    let spoilt = BEFORE.replace("real.txt:old", "real.txt:mine");
    let cases = [
        ("fsync", 3, "true", "rolled back", BEFORE),
        ("/^rename", 4, "true", "finished", AFTER),
        ("/^rename", 6, "echo mine > real.txt", "rolled back", &spoilt),
    ];
    for (calls, when, meanwhile, outcome, listing) in cases {
        let (rig, name) = propose(None);
        let killed = apply_with_fault(&rig, &name, calls, &format!("signal=KILL:when={when}"));
        assert_eq!(killed.code, None);
        rig.project.sh(meanwhile);
        assert_contains(&rig.rein(&["trust"], vec![]).0.stderr, &format!("is now {outcome}"));
        assert_eq!(rig.project.sh(LISTING), listing);
    }
}

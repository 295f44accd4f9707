//! A command that takes too much memory or disk is stopped. Each one here takes only a few times
//! its small limit, so it does no harm if the limit fails.

use super::rig::{KINDS, MODES, Mode, Rig, run};
use crate::support::{Project, assert_contains, done};

fn rig(setting: &str, mode: Mode) -> Rig {
    let project = Project::new("//- a.txt\na\n");
    Rig::new(project.with_user_settings(&format!("[sandbox]\n{setting}")), mode).trusted()
}

fn python(code: &str) -> String {
    format!("python3 -c 'import os, time\n{code}'")
}

#[test]
fn the_memory_of_all_processes_counts_together() {
    // They leave the command's session, and each alone is within the limit.
    let one = python("kept = b\"x\" * 60_000_000; time.sleep(100)");
    let three = format!("echo b > a.txt; for _ in 1 2 3; do (setsid {one} &); done; sleep 100");
    for mode in MODES {
        let told =
            rig("command_memory_megabytes = 150", mode).play(vec![run(&three), run("cat a.txt")]);
        assert_contains(&told[0], "Stopped: it used more than 150 MB of memory");
        assert_contains(&told[1], "a\n[exit code 0]");
    }
}

#[test]
fn temporary_files_in_memory_count() {
    let rig = rig("command_memory_megabytes = 50", Mode::Overlay);
    let told = rig.sh("head -c 100000000 /dev/zero > /tmp/large; sleep 100");
    assert_contains(&told, "more than 50 MB of memory");
}

#[test]
fn memory_that_forks_share_or_only_reserve_does_not_count() {
    // The sleep is the work that is watched: it spans many polls.
    let code = "import mmap; reserved = mmap.mmap(-1, 1 << 30); kept = b\"x\" * 60_000_000
os.fork(); os.fork(); os.fork(); time.sleep(1)";
    let told = rig("command_memory_megabytes = 150", Mode::Overlay).sh(&python(code));
    assert_contains(&told, "[exit code 0]");
}

#[test]
fn a_temporary_file_that_is_mapped_counts_once() {
    let code = "import mmap; file = open(\"/tmp/large\", \"w+b\"); file.truncate(60_000_000)
mapped = mmap.mmap(file.fileno(), 0)
for _ in range(60): mapped.write(b\"x\" * 1_000_000)
time.sleep(1)";
    let told = rig("command_memory_megabytes = 100", Mode::Overlay).sh(&python(code));
    assert_contains(&told, "[exit code 0]");
}

#[test]
fn what_was_on_disk_before_a_command_does_not_count() {
    let churn = "for _ in $(seq 10); do head -c 4000000 /dev/zero > a.tmp; sleep 0.1; rm a.tmp; sleep 0.1; done";
    let rig = rig("command_disk_megabytes = 20", Mode::Copy);
    rig.project.write("large.bin", vec![0; 25_000_000]);
    assert_contains(&rig.sh(churn), "[exit code 0]");
}

#[test]
fn a_check_over_a_limit_is_not_verified_and_names_the_setting() {
    let goal = python("kept = b\"x\" * 200_000_000; time.sleep(100)");
    let rig = rig("command_memory_megabytes = 100", Mode::Overlay);
    let outcome = rig.fix(&goal, vec![done(3)]).expect_verdict("failed");
    let reason = outcome["reason"].as_str().unwrap();
    assert_contains(reason, "was stopped: it used more than 100 MB of memory");
    assert_contains(reason, "raise `sandbox.command_memory_megabytes`");
}

#[test]
fn a_command_that_writes_too_much_is_stopped_and_its_files_are_deleted() {
    let fill = "mkdir -p target; for n in $(seq 100); do head -c 5000000 /dev/zero > target/$n; sleep 0.1; done";
    for mode in KINDS {
        let rig = rig("command_disk_megabytes = 20", mode);
        // Only a build folder outlasts its command.
        rig.project.write("Cargo.toml", "");
        let told = rig.play(vec![run(fill), run("ls target | wc -l; cat a.txt")]);
        assert_contains(&told[0], "Stopped: it wrote more than 20 MB to disk");
        assert_contains(&told[1], "0\na\n[exit code 0]");
    }
}

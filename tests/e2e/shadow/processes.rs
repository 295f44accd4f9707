//! No process or mount outlives its command, however that ends.

use std::fs;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use super::rig::{MODES, Mode, Rig, Sleeper, run, users, wait_until};
use crate::support::{Project, ScriptedModel, assert_contains, done};

fn rigs() -> impl Iterator<Item = Rig> {
    let pairs = MODES.into_iter().flat_map(|mode| users().into_iter().map(move |it| (mode, it)));
    pairs.map(|(mode, user)| Rig::isolated(Project::new("//- a.txt\nas it was\n"), mode, user))
}

/// Leaves one sleeper in the background and one in a session of its own.
fn forks(sleeper: &Sleeper) -> String {
    format!("{0} & (setsid {0} &)", sleeper.command())
}

#[test]
fn a_command_that_ends_or_times_out_takes_its_descendants() {
    for rig in rigs() {
        let (sleeper, arguments) = (Sleeper::new(), ["do", "Work.", "--yes", "--timeout", "1"]);
        let steps = vec![
            run(&format!("{}; cat", forks(&sleeper))),
            run(&format!("{}; wait", forks(&sleeper))),
            done(3),
        ];
        let (_, model) = rig.rein(&arguments, steps);
        assert_contains(&model.told(2), "Timed out");
        assert_eq!(sleeper.count(), 0);
    }
}

#[test]
fn nothing_outlives_a_cancelled_or_killed_run_and_its_slot_is_put_right() {
    for rig in rigs() {
        for signal in [Signal::INT, Signal::KILL] {
            let sleeper = Sleeper::new();
            let script = format!("echo spoilt > a.txt; touch stray; {}; wait", forks(&sleeper));
            let model = ScriptedModel::start([run(&script)]);
            let mut command = rig.command(&["do", "Work.", "--yes"], &model);
            let mut rein = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            wait_until(|| sleeper.count() == 2);
            kill_process(Pid::from_child(&rein), signal).unwrap();
            if rein.wait().unwrap().code() == Some(130) {
                assert_eq!(sleeper.count(), 0);
            }
            wait_until(|| sleeper.count() == 0);
            let scratch = rig.project.scratch.path().to_str().unwrap();
            assert!(!fs::read_to_string("/proc/self/mountinfo").unwrap().contains(scratch));
            assert_contains(&rig.sh("echo $(ls; cat a.txt) end"), "a.txt as it was end");
        }
    }
}

#[test]
fn a_command_has_what_test_suites_expect() {
    for user in users() {
        let rig = Rig::isolated(Project::new("//- a.txt\n"), Mode::Overlay, user);
        let script = "echo a > /dev/shm/a && echo b > ~/b && : < /dev/ptmx && cat <(echo c) && tr '\\0' ' ' < /proc/1/cmdline";
        assert_contains(&rig.sh(script), "c\nrein --supervise");
    }
}

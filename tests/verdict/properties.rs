//! What must hold of every judgement, over generated changes and results.

use std::cell::Cell;

use proptest::bool::weighted;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::builder::{Case, fails, found, passes, task, tests};
use crate::checks::{Obstacle, Report, Role};
use crate::fuzz::for_seeds;
use crate::run::{Flag, Verdict};
use crate::verdict::{Circumstance, Judgement, TaskKind, Version, decide};

const FILES: [&str; 4] = ["a.rs", "b.py", "rates.csv", "README.md"];
const CASES: u32 = 500;

/// What is really so, of which the verdict learns only the part that it asks for.
#[derive(Debug, Clone)]
struct World {
    task: TaskKind,
    is_quick_fix: bool,
    is_flagged: bool,
    changed: Vec<&'static str>,
    linters: Vec<Linter>,
    /// Whether the goal passes after the change.
    goal_passes: bool,
    /// Each test's ending before and after the change.
    tests: Vec<(&'static str, &'static str)>,
    /// For each of `FILES`, whether the goal and the tests fail with nonsense in it.
    commands_read: Vec<bool>,
}

#[derive(Debug, Clone)]
struct Linter {
    is_optional: bool,
    obstacle: Option<Obstacle>,
    /// For each of `FILES`.
    reads: Vec<bool>,
    /// The files all of whose lines are switched off.
    skips: Vec<bool>,
    /// Each target's file, and whether it is left after the change.
    targets: Vec<(&'static str, bool)>,
    has_new_error: bool,
}

fn linter() -> impl Strategy<Value = Linter> {
    let obstacles = vec![Obstacle::TimedOut, Obstacle::NotInstalled { remedy: "get it".into() }];
    let obstacle = proptest::option::weighted(0.08, select(obstacles));
    let files = |chance| vec(weighted(chance), FILES.len());
    let targets = vec((select(&FILES[..2]), weighted(0.12)), 0..3);
    (weighted(0.4), obstacle, files(0.7), files(0.08), targets, weighted(0.05)).prop_map(
        |(is_optional, obstacle, reads, skips, targets, has_new_error)| Linter {
            is_optional,
            obstacle,
            reads,
            skips,
            targets,
            has_new_error,
        },
    )
}

fn world() -> impl Strategy<Value = World> {
    let task = select(vec![TaskKind::Fix, TaskKind::Fix, TaskKind::Goal, TaskKind::Instruction]);
    let ending = || prop_oneof![20 => Just("passed"), 1 => Just("failed"), 1 => Just("skipped")];
    let change = (weighted(0.2), weighted(0.1), subsequence(&FILES[..], 1..4));
    let commands =
        (weighted(0.85), vec((ending(), ending()), 0..3), vec(weighted(0.4), FILES.len()));
    (task, change, vec(linter(), 1..3), commands).prop_map(
        |(task, change, mut linters, commands)| {
            let ((is_quick_fix, is_flagged, changed), (goal_passes, tests, commands_read)) =
                (change, commands);
            if task == TaskKind::Instruction {
                linters.iter_mut().for_each(|linter| linter.targets.clear());
            }
            World {
                task,
                is_quick_fix,
                is_flagged,
                changed,
                linters,
                goal_passes,
                tests,
                commands_read,
            }
        },
    )
}

fn marked(marks: &[bool]) -> Vec<&'static str> {
    FILES.into_iter().zip(marks).filter(|(_, is_marked)| **is_marked).map(|it| it.0).collect()
}

impl Linter {
    fn add_to(&self, case: Case, name: &str) -> Case {
        // Each target is on the line that no edit touches.
        let texts =
            self.targets.iter().enumerate().map(|(n, it)| format!("{}:1 types {name}{n}", it.0));
        let texts: Vec<_> = texts.collect();
        let targets: Vec<_> = texts.iter().map(String::as_str).collect();
        let left = targets.iter().zip(&self.targets).filter(|(_, it)| it.1).map(|it| *it.0);
        let after: Vec<_> = left.chain(self.has_new_error.then_some("c.rs:1 types new")).collect();
        let mut read = marked(&self.reads);
        // Otherwise a target could have hidden the new error, and the change would not be blamed.
        read.extend(self.reads.contains(&true).then_some("c.rs"));
        let after = self.obstacle.clone().map_or_else(|| found(&read, &after), Report::blocked);
        let skipped = marked(&self.skips).into_iter().map(|path| (path.into(), vec![1..=9]));
        let case = case.check(Role::Fast, name).targets(&targets).before(found(&read, &targets));
        case.after(after).that(|it| {
            (it.about.is_optional, it.skipped_lines) = (self.is_optional, skipped.collect())
        })
    }

    fn examines(&self, path: &str) -> bool {
        // A tool that lists no files is taken to read those in which it found a target.
        let has_target = |(file, is_left): &(&str, bool)| {
            *file == path && (*is_left || !self.reads.contains(&true))
        };
        let reads = marked(&self.reads).contains(&path) || self.targets.iter().any(has_target);
        reads && self.obstacle.is_none() && !marked(&self.skips).contains(&path)
    }
}

impl World {
    fn judge(&self) -> Judgement {
        let mut case = task(self.task).set(|facts| facts.is_quick_fix = self.is_quick_fix);
        for path in &self.changed {
            case = case.edit(path, "first\nold\n", "first\nnew\n");
        }
        for (index, linter) in self.linters.iter().enumerate() {
            case = linter.add_to(case, &format!("lint{index}"));
        }
        let probed = |case: Case, sound: &Report| {
            FILES.iter().zip(&self.commands_read).fold(case, |case, (path, is_read)| {
                let report = if *is_read { tests(&["* unloaded nonsense"]) } else { sound.clone() };
                case.run(Version::Garbled(path.into()), report)
            })
        };
        if self.task == TaskKind::Goal {
            let after = if self.goal_passes { passes() } else { fails("no") };
            case = probed(case.check(Role::Goal, "make"), &after);
            case = case.that(|it| it.must_pass = true).before(fails("no")).after(after);
            case = case.run(Version::RerunBefore, fails("no"));
        }
        if !self.tests.is_empty() {
            let [before, after] = [0, 1].map(|side| {
                let results = self.tests.iter().enumerate();
                let results = results.map(|(n, it)| format!("t{n} {}", [it.0, it.1][side]));
                tests(&Vec::from_iter(Vec::from_iter(results).iter().map(String::as_str)))
            });
            case = probed(case.check(Role::Tests, "tests"), &after).before(before);
            case = case.run(Version::Rerun, after.clone()).after(after);
        }
        let (kind, path, message) = ("suppression".into(), "a.rs".into(), "silenced".into());
        case.inspection.signs.flags.extend(self.is_flagged.then_some(Flag {
            kind,
            path,
            line: None,
            message,
            test: None,
        }));
        case.ask(decide)
    }

    fn has_reader(&self, path: &str) -> bool {
        let has_command = self.task == TaskKind::Goal || !self.tests.is_empty();
        self.linters.iter().any(|linter| linter.examines(path))
            || (has_command && marked(&self.commands_read).contains(&path))
            || (self.task == TaskKind::Goal && self.changed.len() == 1)
    }
}

/// Runs `CASES` cases for each seed. `REIN_TEST_SEED` and `REIN_TEST_SECONDS` work as elsewhere.
fn for_all<S: Strategy>(strategy: &S, property: impl Fn(S::Value) -> Result<(), TestCaseError>) {
    for_seeds(4, |random| {
        let seed: [u8; 32] = std::array::from_fn(|_| random.u8(..));
        let config = Config { cases: CASES, failure_persistence: None, ..Config::default() };
        let random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed);
        let result = TestRunner::new_with_rng(config, random).run(strategy, &property);
        result.unwrap_or_else(|error| panic!("{error}"));
    });
}

#[test]
fn verified_means_no_flag_no_target_left_and_a_reader_for_every_source() {
    let (all, verified) = (Cell::new(0), Cell::new(0));
    for_all(&world(), |world| {
        let evidence = world.judge().evidence();
        all.update(|it| it + 1);
        if evidence.verdict != Verdict::Verified {
            return Ok(());
        }
        verified.update(|it| it + 1);
        prop_assert!(!world.is_flagged && evidence.flags.is_empty(), "a flag");
        prop_assert!(!world.tests.contains(&("passed", "failed")), "a broken test");
        for linter in &world.linters {
            let is_unseen =
                |path| linter.obstacle.is_some() || marked(&linter.skips).contains(path);
            let is_left = linter.targets.iter().any(|(path, is_left)| *is_left || is_unseen(path));
            prop_assert!(world.task == TaskKind::Goal || !is_left, "a target left");
            prop_assert!(!linter.has_new_error || linter.obstacle.is_some(), "a new error");
        }
        prop_assert!(world.task != TaskKind::Goal || world.goal_passes, "the goal fails");
        for path in world.changed.iter().filter(|path| **path != "README.md") {
            prop_assert!(world.has_reader(path), "nothing reads {path}");
        }
        Ok(())
    });
    // Otherwise the property would hold without being put to the test.
    let share = 100 * verified.get() / all.get();
    assert!((20..80).contains(&share), "{share}% of the cases are verified");
}

#[test]
fn adding_a_reason_never_raises_a_verdict() {
    let stopped =
        |is_instruction| Circumstance::StoppedEarly { why: "a limit".into(), is_instruction };
    let circumstances = vec![
        Circumstance::Answered,
        Circumstance::Cancelled,
        Circumstance::Broke("no reply".into()),
        Circumstance::HookRefused,
        Circumstance::Guess,
        Circumstance::NoModelLeft,
        stopped(true),
        stopped(false),
        Circumstance::TestsRunning,
        Circumstance::TestsNotRun,
        Circumstance::PartlyApplied,
    ];
    for_all(
        &(world(), world(), vec(select(circumstances), 0..3)),
        |(one, other, circumstances)| {
            let (mut judgement, other) = (one.judge(), other.judge());
            let merged = Circumstance::Merged(Box::new(other.evidence()));
            let recorded = Judgement::recorded(other.evidence()).reasons;
            let circumstances = circumstances.into_iter().chain([merged]).map(Into::into);
            for reason in circumstances.chain(other.reasons).chain(recorded) {
                let (before, limit) =
                    (judgement.verdict(), crate::verdict::reason::Reason::limit(&reason));
                judgement.add(reason);
                let after = judgement.verdict();
                prop_assert!(
                    after.rank() <= before.rank().min(limit.rank()),
                    "{before} became {after}"
                );
                prop_assert!(after != Verdict::Verified || [before, limit] == [after; 2]);
                prop_assert_eq!(judgement.evidence().verdict, after);
            }
            Ok(())
        },
    );
}

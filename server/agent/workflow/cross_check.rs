//! `--cross-check`: a model with a fresh window gets the task and the old code, and writes tests.
//!
//! Invariant: it never sees the change, and its tests never join the proposal.

use anyhow::Result;

use crate::agent::assignment::{Assignment, Problem};
use crate::agent::role::Role;
use crate::agent::run::Run;
use crate::agent::{agent_loop, checking};
use crate::run::Verdict;

/// `problem` is as the baseline found it, before any quick fix.
pub fn write_tests(run: &mut Run, problem: Problem) -> Result<()> {
    if checking::check(run)?.verdict() == Verdict::Failed {
        return Ok(());
    }
    run.reporter.status("Asking a model to write tests without seeing the change");
    let mut tester = run.fork(Role::Tester, Some(&run.models()?.reviewer));
    // A plan or a review in the run's own task would give the change away.
    let given = Assignment::new(run.task().clone());
    let task =
        [std::slice::from_ref(&given.text), &run.assignment.follow_ups[..]].concat().join("\n\n");
    tester.assignment = Assignment {
        text: format!("Write tests for this task, and do not carry it out:\n{task}"),
        problem,
        ..given
    };
    tester.view = run.view.without_edits();
    let fault = agent_loop::run_model(&mut tester)?.fault();

    let changed = run.view.proposal().changes;
    let mut tests = tester.view.proposal().changes;
    tests.retain(|test| test.before.is_none() && changed.iter().all(|it| it.path != test.path));
    if tests.is_empty() {
        let why = fault.unwrap_or("the model wrote no new test file".to_owned());
        run.checks.notes.push(format!("The cross-check did not run: {why}."));
    }
    run.checks.verifier()?.set_second_opinion(tests);
    run.checks.checked.iter_mut().for_each(|it| it.is_examined = false);
    Ok(())
}

//! `--plan`: a model that can only read says what it would change, and the user decides.

use anyhow::Result;

use crate::agent::agent_loop;
use crate::agent::client::Ending;
use crate::agent::role::Role;
use crate::agent::run::Run;
use crate::run::{Answer, Question};
use crate::verdict::{Circumstance, Judgement};

/// Adds the approved plan to the task. Without one, gives the judgement that the run ends with.
pub fn make_plan(run: &mut Run) -> Result<Option<Judgement>> {
    let mut planner = run.fork(Role::Planner, Some(&run.models()?.planner));
    loop {
        run.reporter.status("Planning");
        if let Ending::Stopped(why) = agent_loop::run_model(&mut planner)? {
            let why = format!("there is no plan: {why}");
            return Ok(Some(Judgement::of(Circumstance::Broke(why))));
        }
        let plan = planner.conversation.answer().unwrap_or_default();
        match run.reporter.ask(&Question::Plan { text: plan.clone() })? {
            Answer::Text(change) => {
                planner.add_to_task(&format!("The user wants the plan changed: {change}"));
            }
            Answer::Yes => {
                run.assignment.text = planner.assignment.text;
                run.add_to_task(&format!(
                    "The user approved this plan. Work through it, and keep in your notes which steps are done.\n{plan}"
                ));
                return Ok(None);
            }
            Answer::No => {
                let notes = plan.lines().map(str::to_owned);
                return Ok(Some(Judgement::of(Circumstance::PlanRefused).with_notes(notes)));
            }
        }
    }
}

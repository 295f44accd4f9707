//! `--plan`: a model that can only read says what it would change, and the user decides.

use anyhow::Result;

use crate::agent::Run;
use crate::agent::cast::Cast;
use crate::agent::dialogue::Dialogue;
use crate::agent::job::Job;
use crate::agent::role::Role;
use crate::agent::steps::Ending;
use crate::run::{Answer, Question};
use crate::verdict::{Circumstance, Judgement};

/// Adds the approved plan to the task. Without one, gives the judgement that the run ends with.
pub fn agree(run: &mut Run, job: &mut Job, cast: &Cast) -> Result<Option<Judgement>> {
    let mut planner = Dialogue::new(Role::Planner, &cast.planner);
    let mut brief = run.brief.clone();
    loop {
        job.reporter().status("Planning");
        if let Ending::Stopped(why) = planner.go_on(job, &brief)? {
            return Ok(Some(Judgement::of(Circumstance::Broke(format!(
                "there is no plan: {why}"
            )))));
        }
        let plan = planner.last_words().unwrap_or_default();
        match job.reporter().ask(&Question::Plan { text: plan.clone() })? {
            Answer::Text(amendment) => {
                planner.add_to_task(
                    &mut brief,
                    &format!("The user wants the plan changed: {amendment}"),
                );
            }
            Answer::Yes => {
                run.brief.text = format!(
                    "{}\n\nThe user approved this plan. Work through it, and keep in your notes which steps are done.\n{plan}",
                    brief.text
                );
                return Ok(None);
            }
            Answer::No => {
                let notes = plan.lines().map(str::to_owned);
                return Ok(Some(Judgement::of(Circumstance::PlanRefused).with_notes(notes)));
            }
        }
    }
}

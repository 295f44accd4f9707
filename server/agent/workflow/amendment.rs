//! Checks a proposal that the user has changed by hand.
//!
//! Invariant: the text is judged exactly as the user left it. No formatter and no model touches it.

use anyhow::Result;

use crate::agent::checking;
use crate::agent::run::Run;
use crate::run::{Event, Outcome, Verdict};
use crate::verdict::{Circumstance, Judgement};
use crate::verify::Depth;

const NOTE: &str = "You changed this proposal. The verdict is for your version.";

/// `offered` is the outcome that the user sees meanwhile.
pub fn judge(run: &mut Run, offered: &Outcome) -> Result<Judgement> {
    run.conversation.accounts.extend(offered.answer.clone());
    checking::run_hooks_once(run)?;
    let circumstances = [
        run.checks.hook_refusal.is_some().then_some(Circumstance::HookRefused),
        offered.is_guess.then_some(Circumstance::Guess),
    ];
    let complete = |judgement: Judgement| {
        circumstances
            .iter()
            .flatten()
            .cloned()
            .fold(judgement.with_notes([NOTE.to_owned()]), Judgement::with)
    };
    let (view, reporter) = (run.view.clone(), run.reporter.clone());
    let is_strict = run.config.settings.strict;
    let judgement = run.checks.verifier()?.judge_in_steps(&view, Depth::Thorough, |so_far| {
        if !is_strict {
            let (evidence, proposal) = (complete(so_far).evidence(), view.proposal());
            let outcome = Box::new(Outcome { evidence, proposal, ..offered.clone() });
            reporter.emit(Event::Preview { outcome });
        }
        Ok(())
    })?;
    let judgement = complete(judgement);
    let evidence = judgement.evidence();
    if !matches!(evidence.verdict, Verdict::Verified | Verdict::Clean) {
        let words = run.shadow.secrets().redact(&evidence.to_string());
        run.conversation.tell_as_user(&format!("What they left is {words}"));
    }
    Ok(judgement)
}

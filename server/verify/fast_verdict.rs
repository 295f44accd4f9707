//! Words what the fast checks found, for the verdict and for the model.

use anyhow::Result;

use super::case::{Case, list};
use super::trial::Trial;
use super::{Verifier, causes};
use crate::checks::Role;
use crate::checks::finding::Finding;
use crate::text::count;

/// How many targets a partial fix names, on each side.
const MAX_NAMED: usize = 20;

impl Verifier {
    pub(super) fn weigh_trial(&mut self, case: &mut Case, trial: &Trial) -> Result<()> {
        let (mut spotless, mut others) = (Vec::new(), Vec::new());
        for checked in trial.checked.iter().filter(|it| it.check.about().role == Role::Fast) {
            let (check, report) = (&*checked.check, &*checked.report);
            if self.weigh_obstacle(case, check, report)? {
                continue;
            }
            case.record(check, report, checked.passed);
            let tools = if report.first_error().is_none() && report.succeeded {
                &mut spotless
            } else {
                &mut others
            };
            if !tools.contains(&check.about().tool) {
                tools.push(check.about().tool.clone());
            }
        }
        spotless.retain(|tool| !others.contains(tool));
        for (tools, [one, many]) in
            [(spotless, ["passes", "pass"]), (others, ["finds no new error", "find no new error"])]
        {
            if !tools.is_empty() {
                case.saw(format!("{} {}", list(&tools), if tools.len() == 1 { one } else { many }));
            }
        }
        let in_order = |lists: &[&Vec<Finding>]| {
            causes::first_causes_first(lists.iter().copied().flatten().cloned().collect())
        };
        let (caused, remaining) =
            (in_order(&[&trial.caused, &trial.doubtful]), in_order(&[&trial.remaining]));
        if let Some(first) = caused.first() {
            let reason = format!(
                "the edit brings {}: {}",
                count(caused.len(), "new problem"),
                first.diagnostic
            );
            case.fail(
                reason,
                format!("Your edit brings new problems:\n\n{}", causes::describe(&caused)),
            );
        }
        if let Some(first) = remaining.first().filter(|_| !self.has_goal()) {
            let fixed = in_order(&[&trial.fixed]);
            let reason = match (fixed.len(), remaining.len()) {
                (0, 1) => format!("the problem remains: {}", first.diagnostic),
                (0, left) => format!("{left} problems remain, first {}", first.diagnostic),
                (done, left) => format!(
                    "fixed {done} of {} problems; left is {}",
                    done + left,
                    first.diagnostic
                ),
            };
            case.fail(
                reason,
                format!("These problems remain:\n\n{}", causes::describe(&remaining)),
            );
            for (word, findings) in
                [("Fixed", &fixed), ("Not fixed", &remaining)].iter().filter(|_| !fixed.is_empty())
            {
                case.notes.extend(
                    findings.iter().take(MAX_NAMED).map(|it| format!("{word}: {}", it.diagnostic)),
                );
            }
        }
        for (findings, noun, remark) in [
            (&trial.standing, "other error", " from before"),
            (&trial.uncovered, "other problem", " uncovered"),
            (&trial.new_warnings, "new warning", ""),
        ] {
            let findings = in_order(&[findings]);
            if let Some(first) = findings.first() {
                let text = format!("{}{remark}", count(findings.len(), noun));
                case.notes.push(format!("{text}, such as {}", first.diagnostic));
                case.saw(text);
            }
        }
        Ok(())
    }
}

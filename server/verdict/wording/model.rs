//! The model's wording: only what it could mend, with all the detail that it needs for that.

use super::user::{new_tests, test_names};
use crate::checks::Obstacle;
use crate::run::Concern;
use crate::verdict::causes::describe;
use crate::verdict::language::LanguageRules;
use crate::verdict::reason::{CheckRun, Doubt, Failure, Problems, Reason, Unread};

/// How many failing tests are shown in full.
const MAX_IN_FULL: usize = 8;

const FLAGGED: &str = "These changes are flagged, since they pass the checks without fixing the problem. Take them back, and fix the cause:";
const TEST_WANTED: &str = "Keep the fix, and add a new test function that the project's test runner finds. It must fail on the code as it was, because of this bug, and pass now. It may use only what the code had before the fix, and what it imports or defines itself.";

pub const CONCERNS_OPENING: &str =
    "The checks pass, but the user will see these concerns beside your change:";
const CONCERNS_CLOSING: &str = "Mend those that show a real fault, and keep to the task. Where the change is right as it is, leave it and say why in a sentence. You are asked only once.";

pub fn concerns<'a>(concerns: impl Iterator<Item = &'a Concern>) -> Option<String> {
    // What this machine cannot run is nothing that an edit could mend.
    let mendable = concerns.filter(|it| it.kind != "check_not_run");
    let lines: String = mendable.take(2 * MAX_IN_FULL).map(|it| format!("\n- {it}")).collect();
    (!lines.is_empty()).then(|| format!("{CONCERNS_OPENING}{lines}\n\n{CONCERNS_CLOSING}"))
}

pub fn feedback(reasons: &[Reason]) -> Option<String> {
    let flags = reasons.iter().filter(|it| matches!(it, Reason::Flag(_))).flat_map(Reason::flags);
    let flags: String = flags.map(|flag| format!("\n- {flag}")).collect();
    let flags = (!flags.is_empty()).then(|| format!("{FLAGGED}{flags}"));
    paragraphs(reasons.iter().filter_map(advice).chain(flags))
}

/// The whole problem, for a model that is about to work on it.
pub fn report(problems: &Problems) -> String {
    let unreproduced = problems.unreproduced.iter().map(|diagnostic| {
        format!("The editor shows this, and no check reproduces it:\n{}", diagnostic.full_text())
    });
    let commands = problems.failing_commands.iter().map(output);
    let parts = [describe(&problems.findings)].into_iter().chain(unreproduced).chain(commands);
    paragraphs(parts).unwrap_or_default().trim().to_owned()
}

fn advice(reason: &Reason) -> Option<String> {
    Some(match reason {
        Reason::Failure(Failure::NothingChanged(problems)) => match report(problems).as_str() {
            "" => "No file has changed. Make the change with the editing tools.".to_owned(),
            report => format!("No file has changed, so the problem remains.\n\n{report}"),
        },
        Reason::Failure(Failure::NewProblems(findings)) => {
            format!("Your edit brings new problems:\n\n{}", describe(findings))
        }
        Reason::Failure(Failure::TargetsRemain { remaining, .. }) => {
            format!("These problems remain:\n\n{}", describe(remaining))
        }
        Reason::Failure(
            Failure::CheckBroken(run)
            | Failure::CommandStillFails(run)
            | Failure::CommandNowFails(run),
        ) => output(run),
        Reason::Doubt(Doubt::CommandFailedBefore(run)) => {
            output(run) + "\n\nIt failed before your edit too."
        }
        Reason::Failure(Failure::TestsFail(about, tests))
        | Reason::Doubt(Doubt::TestsFailWithNoBaseline(about, tests)) => {
            let details = tests.iter().take(MAX_IN_FULL);
            let details: String =
                details.map(|it| format!("\n\n{}\n{}", it.id, it.detail)).collect();
            format!("`{}` fails: {}.{details}", about.command, test_names(tests))
        }
        Reason::Doubt(Doubt::NoRegressionTest(tests)) => {
            let fault = new_tests(tests.as_ref());
            format!("The fix needs a regression test, and {fault}. {TEST_WANTED}")
        }
        Reason::Doubt(Doubt::Unread(places)) => paragraphs(places.iter().filter_map(undeclared))?,
        _ => return None,
    })
}

fn output(CheckRun { about, report }: &CheckRun) -> String {
    let ending = report.obstacle.as_ref().map_or("fails".to_owned(), Obstacle::to_string);
    format!("`{}` {ending}:\n{}", about.command, report.output)
}

fn undeclared(place: &Unread) -> Option<String> {
    let Unread::File { path, is_new: true } = place else { return None };
    Some(format!("{} {}", path.display(), LanguageRules::of(path).undeclared_file.as_ref()?))
}

fn paragraphs(texts: impl Iterator<Item = String>) -> Option<String> {
    texts.reduce(|all, text| all + "\n\n" + &text)
}

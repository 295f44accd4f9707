//! Shows a proposal as a tool call with diffs, and asks for permission to write it.
//!
//! The verdict is in the call's title, where no text of the model's can stand.

use std::path::Path;

use anyhow::Result;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::client::{Channel, Choice, as_content, code_block, status};
use crate::front::results::{evidence_lines, file_names};
use crate::run::{Cancelled, Evidence, Outcome, Proposal, Reporter, Verdict, renames};
use crate::session::{Applied, Refusal, State, Status};

pub const STILL_PENDING: &str =
    "Your files are unchanged. Say what to change, or send `/apply` or `/discard`.";

const ALTERED: &str = "the files do not match the proposed text. Either a write failed, or the editor changed the text, for example by formatting on save. Send /undo to revert what was written, or run `rein check` to check the files as they are.";

/// The proposal on offer, until its write has ended.
#[derive(Default)]
pub struct Offer {
    call: Mutex<Option<Value>>,
    granted: Mutex<Option<(Proposal, Verdict)>>,
}

impl Offer {
    pub fn is_granted(&self, changes: &Proposal, evidence: &Evidence) -> bool {
        self.granted.lock().as_ref().is_some_and(|it| it.0 == *changes && it.1 == evidence.verdict)
    }

    /// Whether the user wants `changes` written. Fails with `Cancelled` where they are to stay pending.
    pub fn ask(
        &self,
        channel: &Channel,
        root: &Path,
        changes: &Proposal,
        evidence: &Evidence,
        reporter: &Reporter,
    ) -> Result<bool> {
        let lines = summary(evidence, changes);
        // Some clients show a request's first diff, and neither its title nor its other content.
        channel.say(&code_block(&lines.join("\n")));
        let call = channel.begin_call(as_call(root, &lines, changes, "pending"));
        // The files have changed while the last request was open, so this one replaces it.
        self.call.lock().replace(call.clone()).inspect(|it| channel.end_call(it, false, None));
        let label = match evidence.verdict {
            Verdict::Verified => "Apply".to_owned(),
            verdict => format!("Apply anyway ({verdict})"),
        };
        let choices: [Choice; 3] = [
            ("apply", &label, "allow_once"),
            ("keep", "Not now", "reject_once"),
            ("discard", "Discard", "reject_always"),
        ];
        match channel.ask(reporter, &call, &choices)?.as_deref() {
            Some("apply") => {
                *self.granted.lock() = Some((changes.clone(), evidence.verdict));
                Ok(true)
            }
            Some("discard") => Ok(false),
            _ => Err(Cancelled.into()),
        }
    }

    /// Tells the user how the apply has ended.
    pub fn close(
        &self,
        channel: &Channel,
        applied: Result<Applied>,
        status: &Status,
    ) -> Result<()> {
        self.granted.lock().take();
        let is_whole = status.state == Some(State::Applied);
        self.call.lock().take().inspect(|call| channel.end_call(call, is_whole, None));
        channel.say(&match (applied, &status.outcome) {
            (Ok(Applied::Written { .. }), Some(Outcome { proposal, evidence, .. })) => {
                let names = file_names(proposal);
                code_block(&match is_whole {
                    true => {
                        format!(
                            "Applied to {names}, as {}. Send /undo to revert it.",
                            evidence.word()
                        )
                    }
                    false => format!("{}: {ALTERED}", evidence.word().to_uppercase()),
                })
            }
            (Ok(_), _) => {
                "Discarded. Your files are unchanged, and `/apply` shows the proposal again."
                    .to_owned()
            }
            (Err(error), _) if error.is::<Cancelled>() => STILL_PENDING.to_owned(),
            (Err(error), _) => {
                code_block(&format!("Nothing was written: {}", error.downcast::<Refusal>()?))
            }
        });
        Ok(())
    }
}

/// An outcome that is not on offer.
pub fn show(channel: &Channel, root: &Path, Outcome { evidence, proposal, .. }: &Outcome) {
    let lines = summary(evidence, proposal);
    if !proposal.is_empty() {
        channel.begin_call(as_call(
            root,
            &lines,
            proposal,
            status(evidence.verdict != Verdict::Failed),
        ));
    }
    channel.say(&code_block(&lines.join("\n")));
}

/// The evidence, and a line for each file, since a diff can show neither a deletion nor a mode.
fn summary(evidence: &Evidence, changes: &Proposal) -> Vec<String> {
    let renames = renames(&changes.changes);
    let files = changes.changes.iter().map(|change| {
        let (path, renamed) =
            (change.path.display(), renames.iter().find(|it| it.0.path == change.path));
        match (renamed, &change.before, &change.after, change.run_bit) {
            (Some((_, new)), ..) => format!("Renames {path} to {}.", new.path.display()),
            (_, _, None, _) => format!("Deletes {path} from the disk."),
            (.., Some(true)) => format!("Writes {path}, and makes it executable."),
            (.., Some(false)) => format!("Writes {path}, and makes it no longer executable."),
            (_, None, ..) => format!("Creates {path}."),
            _ => format!("Changes {path}."),
        }
    });
    evidence_lines(evidence).into_iter().chain(files).collect()
}

/// `lines` is the `summary` of `changes`.
fn as_call(root: &Path, lines: &[String], changes: &Proposal, status: &str) -> Value {
    let absolute = |path: &Path| root.join(path).to_string_lossy().into_owned();
    let diffs = changes.changes.iter().map(|it| {
        let after = it.after.as_deref().unwrap_or_default();
        json!({"type": "diff", "path": absolute(&it.path), "oldText": it.before, "newText": after})
    });
    let content = Vec::from_iter(diffs.chain([as_content(&code_block(&lines.join("\n")))]));
    let locations =
        Vec::from_iter(changes.changes.iter().map(|it| json!({"path": absolute(&it.path)})));
    json!({"title": lines[0], "kind": "edit", "status": status, "content": content, "locations": locations})
}

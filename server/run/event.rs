//! The one stream of events that a run emits, and the questions that it can ask.

use serde::{Deserialize, Serialize};

use super::diagnostic::Diagnostic;
use super::evidence::CheckResult;
use super::outcome::{Outcome, Usage};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// What the run is busy with, such as "Copying the build folder".
    Status {
        text: String,
    },
    /// Something that the user should know, and that does not stop the run.
    Notice {
        text: String,
    },
    CheckStarted {
        command: String,
        #[serde(default)]
        on: Checked,
    },
    CheckFinished {
        result: CheckResult,
        #[serde(default)]
        on: Checked,
    },
    Reproduced {
        targets: Vec<Diagnostic>,
    },
    QuickFixTried {
        title: String,
        passed: bool,
    },
    ModelAsked {
        model: String,
        step: u32,
    },
    /// A piece of the reply, as it streams.
    ModelText {
        text: String,
    },
    ModelReplied {
        text: String,
        usage: Usage,
    },
    /// The request is sent again, so the text that has streamed so far is void.
    Retrying {
        attempt: u32,
        wait_seconds: f64,
        cause: String,
    },
    ToolStarted {
        name: String,
        subject: String,
    },
    ToolFinished {
        name: String,
        succeeded: bool,
        output: String,
    },
    /// Another agent has used a tool of its own.
    AgentActed {
        /// As the Agent Client Protocol names it, such as `read` or `execute`.
        kind: String,
        title: String,
        succeeded: bool,
        output: String,
    },
    /// The fast checks pass, and the tests or the experiments have begun. Another preview,
    /// `Withdrawn` or the outcome follows.
    Preview {
        outcome: Box<Outcome>,
    },
    /// The concerns go back to the model, which may replace the last preview.
    Reconsidering,
    /// The tests failed on the last preview, and the run goes on.
    Withdrawn {
        reason: String,
    },
}

/// The text that a check runs on. Only a failure on the change speaks against it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Checked {
    /// The first journals did not record it.
    #[default]
    Unknown,
    Change,
    Original,
    /// The original, with the changed files as they were last committed.
    Committed,
    /// The change with some of it left out, such as new tests without their fix.
    Part,
}

impl Checked {
    /// It starts the line, so that it is still there when a long command is cut short.
    fn label(self) -> &'static str {
        match self {
            Self::Unknown => "",
            Self::Change => "[with the change] ",
            Self::Original => "[original code] ",
            Self::Committed => "[last commit] ",
            Self::Part => "[with part of the change] ",
        }
    }
}

impl Event {
    /// Whether it is shown as a step that failed. Only on the change is a failing check a failure.
    pub fn is_failure(&self) -> bool {
        match self {
            Self::CheckFinished { result, on } => {
                !result.passed && matches!(on, Checked::Change | Checked::Unknown)
            }
            Self::AgentActed { succeeded, .. } | Self::ToolFinished { succeeded, .. } => !succeeded,
            Self::QuickFixTried { passed, .. } => !passed,
            Self::Withdrawn { .. } | Self::Retrying { .. } => true,
            _ => false,
        }
    }

    /// One line for a progress display, where the event is worth one.
    pub fn headline(&self) -> Option<String> {
        let text = match self {
            Self::Status { text } | Self::Notice { text } => text.clone(),
            Self::CheckStarted { command, on } => format!("{}Running {command}", on.label()),
            Self::CheckFinished { result, on } => {
                let age = if result.remembered { " (cached)" } else { "" };
                format!("{}{}: {}{age}", on.label(), result.command, result.summary)
            }
            Self::Reproduced { targets } => match targets.as_slice() {
                [] => "Reproduced the failure".to_owned(),
                [target] => format!("Reproduced {target}"),
                [first, rest @ ..] => format!("Reproduced {first}, and {} more", rest.len()),
            },
            Self::QuickFixTried { title, passed: true } => format!("Quick fix passes: {title}"),
            Self::QuickFixTried { title, passed: false } => format!("Quick fix fails: {title}"),
            Self::ModelAsked { model, step } => format!("Asking {model} (step {step})"),
            Self::Retrying { attempt, wait_seconds, cause } => {
                format!("Waiting {wait_seconds:.1} s before attempt {attempt}: {cause}")
            }
            Self::ToolStarted { name, subject } => format!("{name} {subject}"),
            Self::ToolFinished { name, succeeded: false, output } => format!("{name}: {output}"),
            Self::AgentActed { title, succeeded: true, .. } => title.clone(),
            Self::AgentActed { title, .. } => format!("{title} (failed)"),
            Self::Reconsidering => "Showing the concerns to the model".to_owned(),
            Self::Withdrawn { reason } => format!("Proposal withdrawn: {reason}"),
            Self::ModelText { .. }
            | Self::ModelReplied { .. }
            | Self::ToolFinished { .. }
            | Self::Preview { .. } => return None,
        };
        text.lines().next().map(str::to_owned)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Question {
    /// Answered with `Yes` or `No`.
    Approve { text: String },
    /// Answered with `Text`: one of the options or, where the user can type, anything.
    Choose { text: String, options: Vec<String> },
    /// Answered with `Yes`, with `No`, or with `Text` that says what to change in it.
    Plan { text: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Yes,
    /// Also the answer when there is nobody to ask.
    No,
    Text(String),
}

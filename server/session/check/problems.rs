//! A judgement as its readers need it: the evidence, and each thing that is wrong on its line.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::checks::located;
use crate::project::skim;
use crate::run::{Evidence, Proposal, Severity};
use crate::shadow::View;
use crate::text::{clip, words};
use crate::verdict::{Fault, Judgement};

const MAX_PROBLEMS: usize = 100;
const MAX_DETAIL_BYTES: usize = 4000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Judged {
    pub evidence: Evidence,
    /// The failures, the flags and then the concerns.
    pub problems: Vec<Problem>,
    /// What a model could mend, in its wording.
    pub feedback: Option<String>,
    #[serde(skip)]
    pub change: Proposal,
    #[serde(skip)]
    pub is_cached: bool,
    #[serde(skip)]
    pub seconds: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Problem {
    pub source: Source,
    /// A flag's or a concern's kind, or `new_problem`, `test_failed` or `command_failed`.
    pub kind: String,
    pub path: PathBuf,
    pub line: Option<usize>,
    pub message: String,
    /// The tool's own output.
    pub detail: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// A compiler or a linter, by the name and the code that it gives.
    Tool {
        name: Option<String>,
        code: Option<String>,
    },
    /// A command that fails, as it is typed in the root.
    Command(String),
    Flag,
    Concern,
}

impl Judged {
    pub(super) fn new(judgement: &Judgement, view: &View) -> Self {
        let evidence = judgement.evidence();
        let remarks = [(Source::Flag, &evidence.flags), (Source::Concern, &evidence.concerns)];
        let remarks = remarks.into_iter().flat_map(|(source, all)| {
            all.iter().cloned().map(move |it| Problem {
                source: source.clone(),
                kind: it.kind,
                path: it.path,
                line: it.line,
                message: it.message,
                detail: String::new(),
            })
        });
        let failures = judgement.faults().into_iter().take(MAX_PROBLEMS).map(|it| place(view, it));
        Self {
            problems: failures.chain(remarks).collect(),
            feedback: judgement.feedback(),
            evidence,
            change: Proposal::default(),
            is_cached: false,
            seconds: 0.0,
        }
    }
}

impl Problem {
    pub fn severity(&self) -> Severity {
        if self.source == Source::Concern { Severity::Warning } else { Severity::Error }
    }

    /// The word for what it is.
    pub fn label(&self) -> &'static str {
        match self.source {
            Source::Flag => "flagged",
            Source::Concern => "concern",
            _ => "failure",
        }
    }

    pub fn place(&self) -> String {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}", self.path.display())
    }
}

fn place(view: &View, fault: Fault) -> Problem {
    let (about, test, output) = match fault {
        Fault::Finding(it) => {
            return Problem {
                source: Source::Tool { name: it.source, code: it.code },
                kind: "new_problem".to_owned(),
                path: it.span.path,
                line: Some(it.span.start.line),
                message: it.message,
                detail: clip(&it.rendered.unwrap_or_default(), MAX_DETAIL_BYTES),
            };
        }
        Fault::Test { about, id, detail } => (about, Some(id).filter(|it| !it.is_empty()), detail),
        Fault::Command { about, output } => (about, None, output),
    };
    // A command for a package below the root starts by going there, and prints paths from there.
    let folder = match shlex::split(&about.command).as_deref() {
        Some([cd, folder, ..]) if cd == "cd" => PathBuf::from(folder),
        _ => PathBuf::new(),
    };
    let named = located::findings(view, &folder, &about.tool, &output).into_iter().next();
    let named = named.map(|it| (it.path().to_owned(), Some(it.line())));
    let changed = || view.proposal().changes.into_iter().min_by_key(|it| it.after.is_none());
    let (path, line) = named
        .or_else(|| definition(view, &folder, test.as_ref()?))
        .unwrap_or_else(|| (changed().map(|it| it.path).unwrap_or_default(), None));
    Problem {
        source: Source::Command(about.command.clone()),
        kind: if test.is_some() { "test_failed" } else { "command_failed" }.to_owned(),
        path,
        line,
        message: format!("{} fails", test.unwrap_or(about.tool)),
        detail: clip(&output, MAX_DETAIL_BYTES),
    }
}

/// Where a test is written, if its id starts with its file.
fn definition(view: &View, folder: &Path, id: &str) -> Option<(PathBuf, Option<usize>)> {
    let file = id.split("::").next()?;
    let path = &[folder.join(file), file.into()].into_iter().find(|it| view.skim(it).is_some())?;
    let text = Some(skim(view, path)).filter(|it| path.is_relative() && !it.is_empty())?;
    let name = id.split('[').next()?.rsplit("::").next()?;
    let has_name =
        |line: &str| words(line).any(|it| it == name) || name.contains(' ') && line.contains(name);
    Some((path.to_owned(), text.lines().position(has_name).map(|it| it + 1)))
}

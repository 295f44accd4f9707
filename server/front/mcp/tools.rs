//! The tools, with their arguments and replies.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::config::{Config, Overrides, RoleSettings};
use crate::context::{self, Patience};
use crate::front::results;
use crate::run::{Reporter, Scope, Span, Task};
use crate::session::check::{self, Base, Request, Subject};
use crate::session::{OnDisk, Session};
use crate::shadow::{Secrets, View};
use crate::tools::schema_of;

const DEFAULT_TOKENS: usize = 4000;
const MAX_TOKENS: usize = 50_000;

#[derive(Clone, Copy)]
pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub schema: fn() -> Value,
    pub run: fn(&Path, Value, &Reporter) -> Result<Reply>,
}

pub struct Reply {
    pub text: String,
    pub data: Option<Value>,
}

pub const ALL: [Tool; 3] = [
    Tool {
        name: "verify_change",
        description: "Judge the uncommitted change with the project's own compilers, linters and tests. It says `verified` only if they pass and no test or check was tampered with. Otherwise it says what to mend.",
        schema: schema_of::<VerifyChange>,
        run: verify_change,
    },
    Tool {
        name: "quick_fix",
        description: "Look for a fix of compiler and linter errors that needs no model, such as a missing import. It returns a diff that has been checked, for you to apply, and writes nothing.",
        schema: schema_of::<QuickFix>,
        run: quick_fix,
    },
    Tool {
        name: "find_context",
        description: "Show the code that best matches some words, or the code around a line with the definitions and callers that it involves. Give `query` or `path`.",
        schema: schema_of::<FindContext>,
        run: find_context,
    },
];

/// It takes no task, since the words of the agent that is judged ask for nothing.
#[derive(Deserialize, JsonSchema)]
struct VerifyChange {
    /// A branch or commit: judge all since HEAD left it
    base: Option<String>,
    /// Judge the index, and not the working tree
    staged: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
struct QuickFix {
    /// The file or folder whose problems to fix; by default, the project's
    path: Option<String>,
    /// Only the problem on this line, counted from 1
    line: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct FindContext {
    /// What the code does, or its name
    query: Option<String>,
    /// A source file
    path: Option<String>,
    /// A line of that file, counted from 1
    line: Option<usize>,
    /// The most tokens to return; 4000 by default
    budget: Option<usize>,
}

fn verify_change(root: &Path, arguments: Value, reporter: &Reporter) -> Result<Reply> {
    let VerifyChange { base, staged } = parse(arguments)?;
    let base = base.filter(|it| !it.is_empty()).map_or(Base::Head, Base::ForkPoint);
    let subject = Subject { base, is_staged: staged.unwrap_or_default(), ..Subject::default() };
    let judged = check::run(root, &Request { subject, ..Request::default() }, reporter)?;
    let mut data = results::judged_as_json(&judged);
    // The caller has made the change, and need not pay to read it.
    data.as_object_mut().map(|it| it.shift_remove("diff"));
    data["problems"] = judged.problems.iter().map(|it| json!({"kind": it.kind, "path": it.path, "line": it.line, "message": it.message, "detail": it.detail})).collect();
    Ok(Reply { text: results::judged_as_text(&judged), data: Some(data) })
}

fn quick_fix(root: &Path, arguments: Value, reporter: &Reporter) -> Result<Reply> {
    let QuickFix { path, line } = parse(arguments)?;
    let scope = match (path.map(|it| locate(root, &it)).transpose()?, line) {
        (None, None) => Scope::Package(PathBuf::new()),
        (None, Some(_)) => bail!("`line` needs a `path`"),
        (Some(path), _) if root.join(&path).is_dir() => Scope::Folder(path),
        (Some(path), None) => Scope::File(path),
        (Some(path), Some(line)) => {
            let lines = View::new(root, Default::default())
                .show(&path)?
                .unwrap_or_default()
                .lines()
                .count()
                .max(1);
            ensure!(
                (1..=lines).contains(&line),
                "{} has only the lines 1 to {lines}",
                path.display()
            );
            Scope::Line { path, line }
        }
    };
    let mut config = Config::load(root, &Overrides::default())?;
    let (secrets, settings) = (Secrets::find(&config), &mut config.settings);
    settings.agent = None;
    (settings.model, settings.roles, settings.quick_fix) = (None, RoleSettings::default(), true);
    (settings.review, settings.cross_check, settings.add_test) = (false, false, false);
    let session = Session::start(
        Task::Fix { scope, goal: None },
        Default::default(),
        None,
        Arc::new(OnDisk(config.into())),
        reporter,
    )?;
    let mut outcome = session.work()?;
    outcome.error.iter().try_for_each(|error| bail!("{error}"))?;
    outcome.evidence.notes.retain(|it| !it.starts_with("A model may be able to fix this"));
    let diff = secrets.redact(&outcome.proposal.diff());
    let mut lines = vec![outcome.evidence.to_string()];
    lines.extend(outcome.evidence.remarks().map(|(word, it)| format!("  {word}: {it}")));
    lines.extend(outcome.evidence.notes.iter().map(|it| format!("  {it}")));
    lines.extend(
        (!diff.is_empty()).then(|| format!("\nNothing is written. This is the diff:\n\n{diff}")),
    );
    let mut data = results::outcome_as_json(&outcome, false);
    data["diff"] = diff.into();
    Ok(Reply { text: lines.join("\n"), data: Some(data) })
}

fn find_context(root: &Path, arguments: Value, reporter: &Reporter) -> Result<Reply> {
    let FindContext { query, path, line, budget } = parse(arguments)?;
    let (view, config) =
        (View::new(root, Default::default()), Config::load(root, &Overrides::default())?);
    let budget = budget.unwrap_or(DEFAULT_TOKENS).min(MAX_TOKENS);
    let snippets = match (path, query.filter(|it| !it.trim().is_empty())) {
        (Some(path), _) => {
            let mut span = Span::line(locate(root, &path)?, line.unwrap_or(1));
            context::ensure_showable(&view, &span.path)?;
            span.end.line = line.map_or(usize::MAX, |_| span.start.line);
            context::around(&view, &[span], budget)?
        }
        (None, Some(query)) => {
            context::matching(&config, reporter, &view, &query, budget, Patience::Wait)?.snippets
        }
        (None, None) => bail!("give a `query` or a `path`"),
    };
    let text = match snippets.is_empty() {
        true => format!("Nothing to show within {budget} tokens."),
        false => Secrets::find(&config).redact(&context::render(&snippets)),
    };
    Ok(Reply { text, data: None })
}

fn parse<Arguments: DeserializeOwned>(arguments: Value) -> Result<Arguments> {
    serde_json::from_value(arguments).context("bad arguments")
}

/// The path from the root, of a file or folder that must lie inside it.
fn locate(root: &Path, name: &str) -> Result<PathBuf> {
    let found = dunce::canonicalize(root.join(name))
        .with_context(|| format!("{name} does not exist in {}", root.display()))?;
    ensure!(found.starts_with(root), "{name} is outside the project at {}", root.display());
    Ok(found.strip_prefix(root)?.to_owned())
}

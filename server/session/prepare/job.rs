//! One piece of background work, and whether it may be done at all.

use std::num::NonZeroU8;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

use super::allowance::Spent;
use crate::agent::Prepared;
use crate::config::{Config, HookPoint, Prepare};
use crate::journal;
use crate::run::{Answer, Buffers, Diagnostic, Event, Question, Reporter, Scope, Task, Watcher};
use crate::shadow::{Sandbox, Shadow, View};
use crate::text::cut;
use crate::verify::survey;

/// How many of a file's errors are worked on.
const MAX_ERRORS: usize = 3;
/// How far back the journals are searched for a fix that the user has asked for.
const MAX_PAST_RUNS: usize = 20;
const MAX_SUMMARY_LETTERS: usize = 70;

/// A project as an editor has it.
pub trait Project: Send + Sync {
    fn root(&self) -> &Path;

    fn config(&self) -> Result<Arc<Config>>;

    fn unsaved(&self) -> Buffers;

    /// Whether the user has told the editor that they trust it.
    fn is_vouched_for(&self) -> bool;

    /// Called once its last waiting job has ended, with the titles of its ready fixes.
    fn on_idle(&self, titles: Vec<String>);
}

#[derive(Clone, PartialEq)]
pub enum Job {
    /// Makes the builds that a fix in this file would need.
    Warm(PathBuf),
    /// Finds this file's errors, where the editor does not report them.
    Survey(PathBuf),
    Fix(Box<Diagnostic>),
}

pub enum Done {
    /// The user has not allowed work in this project.
    NotAllowed,
    Nothing,
    Found(Vec<Job>),
    Ready(Box<Ready>),
}

pub struct Ready {
    pub root: PathBuf,
    pub title: String,
    pub prepared: Prepared,
    /// What was asked for, and how the checks word that.
    fixes: Vec<Diagnostic>,
    settings: String,
}

impl Ready {
    /// An editor shows one problem in the words of its own server, of the compiler, or of both.
    pub fn fixes(&self, shown: &Diagnostic) -> bool {
        let headline = |it: &Diagnostic| it.message.lines().next().map(str::to_owned);
        self.fixes.iter().any(|it| {
            let has_same_code = it.code.is_some() && it.code == shown.code;
            (&it.span.path, it.span.start.line) == (&shown.span.path, shown.span.start.line)
                && (headline(it) == headline(shown)
                    || has_same_code && it.span.start == shown.span.start)
        })
    }

    /// Whether its verdict is the one that a run would reach now.
    pub fn is_current(&self, config: &Config, buffers: &Buffers) -> bool {
        self.settings == settings_of(config)
            && self.prepared.fits_buffers(buffers)
            && self.prepared.fits_disk()
    }
}

pub fn run(project: &dyn Project, job: &Job, reporter: &Reporter) -> Result<Done> {
    let own = project.config()?;
    if own.settings.prepare == Prepare::Off || !is_allowed(project, &own) {
        return Ok(Done::NotAllowed);
    }
    let Some(config) = for_background(&own).map(Arc::new) else { return Ok(Done::Nothing) };
    let listener = Arc::new(Listener::default());
    let reporter = reporter.with(listener.clone());
    let shadow = Arc::new(Shadow::open(config.clone(), reporter.clone())?);
    // Without a sandbox, every command has the network.
    if shadow.isolation()?.sandbox == Sandbox::None {
        return Ok(Done::Nothing);
    }
    let view = || View::new(&config.root, project.unsaved());
    let diagnostic = match job {
        Job::Warm(path) => return survey::warm(&shadow, &view(), path).map(|()| Done::Nothing),
        Job::Survey(path) => {
            let errors = survey::errors_around(shadow, &view(), path)?.into_iter();
            let own = errors.filter(|it| it.path() == path).take(MAX_ERRORS);
            return Ok(Done::Found(own.map(|it| Job::Fix(it.diagnostic.into())).collect()));
        }
        Job::Fix(diagnostic) => diagnostic,
    };
    let task = Task::Fix { scope: Scope::Diagnostic(diagnostic.clone()), goal: None };
    let prepared = Prepared::work_out(config, &task, project.unsaved(), &reporter);
    let (fixes, must_give_up) = std::mem::take(&mut *listener.0.lock());
    let Some(prepared) = (if must_give_up { None } else { prepared? }) else {
        return Ok(Done::Nothing);
    };
    let summary = cut(&prepared.summary(), MAX_SUMMARY_LETTERS);
    Ok(Done::Ready(Box::new(Ready {
        root: own.root.clone(),
        title: format!("{summary} ({})", prepared.evidence().brief()),
        prepared,
        fixes: [vec![Diagnostic::clone(diagnostic)], fixes].concat(),
        settings: settings_of(&own),
    })))
}

/// Checks run the project's code, so to open a stranger's repository is not enough.
fn is_allowed(project: &dyn Project, config: &Config) -> bool {
    let has_asked = || {
        let runs = journal::recent(std::slice::from_ref(&config.root), MAX_PAST_RUNS);
        runs.iter().any(|it| matches!(it.header.task, Task::Fix { .. }))
    };
    config.is_trusted || project.is_vouched_for() || has_asked()
}

/// `None` where the verdict takes a step that must not run unasked.
fn for_background(own: &Config) -> Option<Config> {
    let mut config = Config { is_background: true, ..own.clone() };
    let settings = &mut config.settings;
    // An agent needs a network, and what it spends cannot be limited.
    let has_model = settings.prepare == Prepare::Model
        && !settings.names_an_agent()
        && Spent::today().limit(settings);
    if !has_model {
        settings.prepare = Prepare::Quick;
    }
    // These ask the user, reach past the machine, or store runs of their own.
    (settings.plan, settings.attempts, settings.web) = (false, NonZeroU8::MIN, Default::default());
    settings.mcp.clear();
    settings.context.embeddings = None;
    let needs_model =
        settings.review || settings.cross_check || settings.add_test || !settings.quick_fix;
    let has_hook = settings.hook.iter().any(|it| it.on == HookPoint::BeforeFinish);
    (!has_hook && (has_model || !needs_model)).then_some(config)
}

fn settings_of(config: &Config) -> String {
    format!("{:?}", (&config.settings, config.is_trusted, config.ignores_project_checks))
}

/// Holds the targets that the checks reproduced, and whether the work cannot go on without the user.
#[derive(Default)]
struct Listener(Mutex<(Vec<Diagnostic>, bool)>);

impl Watcher for Listener {
    fn on_event(&self, event: &Event) {
        let counted = match event {
            Event::Reproduced { targets } => return self.0.lock().0.clone_from(targets),
            Event::ModelAsked { .. } => Spent::add_request(),
            Event::ModelReplied { usage, .. } => Spent::add_reply(usage),
            _ => Ok(()),
        };
        _ = counted.inspect_err(|error| tracing::warn!(%error, "cannot record what was spent"));
    }

    fn ask(&self, reporter: &Reporter, _question: &Question) -> Option<Answer> {
        self.0.lock().1 = true;
        reporter.cancel();
        None
    }
}

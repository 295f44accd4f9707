//! The options that several commands share.

use std::num::{NonZeroU8, NonZeroU32, NonZeroU64};
use std::path::PathBuf;

use clap::{Args, ValueHint};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::config::{AGENT_PREFIX, Mode};

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Common {
    /// Start in this folder
    #[arg(short = 'C', value_name = "DIR", value_hint = ValueHint::DirPath, global = true)]
    pub folder: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long, global = true)]
    pub json: bool,
    /// Answer yes to Rein's questions; forbidden commands and files stay blocked
    #[arg(long, short, global = true)]
    pub yes: bool,
}

/// Each field is named as the setting that it overrides.
#[derive(Args, Default, Serialize)]
pub struct ModelFlags {
    /// The model, such as anthropic/NAME or ollama/NAME [env: REIN_MODEL]
    #[arg(long, value_name = "PROVIDER/NAME")]
    model: Option<String>,
    /// Have this coding agent do the work, in a private copy of the project; repeat it, or add --model, to run several and keep the best result
    #[arg(long, value_name = "NAME")]
    #[serde(skip)]
    agent: Vec<String>,
    #[command(flatten)]
    #[serde(flatten)]
    request: RequestFlags,
}

/// How any model is asked. Each field is named as the setting that it overrides.
#[derive(Args, Default, Serialize)]
pub struct RequestFlags {
    /// The provider's address [env: REIN_BASE_URL]
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// How the model edits [default: auto]
    #[arg(long)]
    mode: Option<Mode>,
    /// Stop after this many replies from the model [default: 25]
    #[arg(long, value_name = "N")]
    max_steps: Option<NonZeroU32>,
    /// The model's context window, if its server does not report it
    #[arg(long, value_name = "TOKENS")]
    context_window: Option<NonZeroU32>,
    /// The time limit for each command that the model runs [default: 30]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<NonZeroU64>,
}

#[derive(Args, Default)]
pub struct RunFlags {
    /// Write the change to your files, if it is verified
    #[arg(long)]
    pub apply: bool,
    /// Skip the quick fixes, and ask the model at once
    #[arg(long)]
    no_quick_fix: bool,
    /// Agree on a plan before any edit
    #[arg(long)]
    plan: bool,
    /// Have a model review the change in a separate conversation
    #[arg(long)]
    review: bool,
    /// Have a model that never sees the change write tests for it
    #[arg(long)]
    cross_check: bool,
    #[command(flatten)]
    pub verdict: VerdictFlags,
    /// Make N attempts in parallel, and keep the one that does best in the checks
    #[arg(long, value_name = "N")]
    attempts: Option<NonZeroU8>,
    /// Only `fix` has this flag.
    #[arg(skip)]
    pub add_test: bool,
    #[command(flatten)]
    model: ModelFlags,
}

#[derive(Args, Default)]
pub struct VerdictFlags {
    /// Look for concerns with no time limit, and report unverified if there is any
    #[arg(long)]
    strict: bool,
    /// Accept flags of this kind, everywhere or under this path; may be repeated
    #[arg(long, value_name = "KIND[:PATH]")]
    allow: Vec<String>,
}

impl VerdictFlags {
    /// `from_root` rewrites a typed `KIND:PATH` so that its path starts at the root.
    pub fn add_settings(
        &self,
        settings: &mut Map<String, Value>,
        from_root: impl Fn(&str) -> String,
    ) {
        let allow = Vec::from_iter(self.allow.iter().map(|it| from_root(it)));
        settings.insert("strict".into(), self.strict.then_some(true).into());
        settings.insert("allow".into(), (!allow.is_empty()).then_some(allow).into());
    }
}

impl ModelFlags {
    pub fn settings(&self) -> Map<String, Value> {
        let mut settings: Map<_, _> = serde_json::from_value(json!(self)).unwrap_or_default();
        settings.insert("agent".into(), self.agent.first().cloned().into());
        let agents = self.agent.iter().map(|name| format!("{AGENT_PREFIX}{name}"));
        let racers =
            Vec::from_iter(agents.chain(self.model.clone()).map(|it| json!({"model": it})));
        if racers.len() > 1 {
            settings.insert("attempts".into(), racers.len().into());
            settings.insert("roles".into(), json!({"attempts": racers}));
        }
        settings
    }
}

impl RunFlags {
    pub fn settings(&self) -> Map<String, Value> {
        let mut settings = self.model.settings();
        // A flag that is absent is null, which leaves the setting as it is.
        settings.insert("quick_fix".into(), self.no_quick_fix.then_some(false).into());
        settings.insert("plan".into(), self.plan.then_some(true).into());
        settings.insert("review".into(), self.review.then_some(true).into());
        settings.insert("add_test".into(), self.add_test.then_some(true).into());
        settings.insert("cross_check".into(), self.cross_check.then_some(true).into());
        settings.extend(self.attempts.map(|it| ("attempts".to_owned(), it.get().into())));
        settings
    }
}

impl From<ModelFlags> for RunFlags {
    fn from(model: ModelFlags) -> Self {
        Self { model, ..Self::default() }
    }
}

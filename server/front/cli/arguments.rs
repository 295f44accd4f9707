//! The command line.

use std::num::{NonZeroU8, NonZeroU32, NonZeroU64};
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueHint};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::config::Mode;

/// A coding agent that checks every edit before it is shown.
///
/// Rein works in a private shadow of your project, and says "verified" only when the compiler and
/// the tests have passed on exactly the text that it proposes.
#[derive(Parser)]
#[command(name = "rein", version, after_help = EXIT_CODES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

const EXIT_CODES: &str = "Exit codes: 0 verified or clean, 1 unverified or failed, 2 wrong usage or set-up, 130 cancelled.";

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Common {
    /// Start in this folder
    #[arg(short = 'C', value_name = "DIR", value_hint = ValueHint::DirPath, global = true)]
    pub folder: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long, global = true)]
    pub json: bool,
    /// Answer yes to Rein's questions; this lifts no guard
    #[arg(long, short, global = true)]
    pub yes: bool,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    InProject(Box<ProjectCommand>),
    #[command(flatten)]
    Reference(super::reference::Reference),
}

#[derive(Subcommand)]
pub enum ProjectCommand {
    /// Fix one diagnostic, a file's, or all in the current package
    Fix {
        /// The file or folder, and the line, whose problems to fix
        #[arg(value_name = "PATH[:LINE]", value_hint = ValueHint::AnyPath)]
        path: Option<String>,
        /// Make this shell command pass
        #[arg(long, value_name = "CMD")]
        check: Option<String>,
        /// Add a regression test that fails without the fix and passes with it
        #[arg(long)]
        add_test: bool,
        #[command(flatten)]
        run: RunFlags,
    },
    /// Carry out an instruction
    Do {
        /// The instruction, where `@path` names a file; with `-` or none, it is read from stdin
        task: Vec<String>,
        #[command(flatten)]
        run: RunFlags,
    },
    /// Answer a question about the project, with read-only tools
    Ask {
        /// The question, where `@path` names a file; with `-` or none, it is read from stdin
        question: Vec<String>,
        #[command(flatten)]
        model: ModelFlags,
    },
    /// List this project's runs, the newest first
    Runs(super::past::ListFlags),
    /// Tell what happened in a run
    Show(super::past::ShowFlags),
    /// Write a past run's proposal to the project
    Apply {
        /// A run's id, or `last`
        run: String,
    },
    /// Take back what was applied of a run, and keep your later changes
    Undo {
        /// A run's id, or `last`
        run: String,
    },
    /// Go on with a run after a crash, a limit or a cancel, or with a further instruction
    Resume {
        /// A run's id, or `last`
        run: String,
        /// What to do differently, or next
        instruction: Vec<String>,
        /// Write the proposal to the project, if it is verified
        #[arg(long)]
        apply: bool,
        #[command(flatten)]
        model: ModelFlags,
    },
    /// Play a run again from its recorded replies, with no model and no network
    Replay(super::past::ReplayFlags),
    /// Show the code that retrieval picks for a place or for some words, and why
    Context(super::context::ContextFlags),
    /// Score models on a folder of tasks with hidden tests
    Eval(super::eval::EvalFlags),
    /// Check the set-up: the settings, the model, the sandbox and the checks
    Doctor(ModelFlags),
    /// Trust this project, and its .rein.toml as it is now
    Trust,
    /// Run the language server on stdio
    Lsp {
        /// Some clients pass this. It changes nothing.
        #[arg(long, hide = true)]
        stdio: bool,
    },
}

/// Each field is named as the setting that it overrides.
#[derive(Args, Default, Serialize)]
pub struct ModelFlags {
    /// The model; the providers are openai-compatible, openai, anthropic and ollama [env: REIN_MODEL]
    #[arg(long, value_name = "PROVIDER/NAME")]
    model: Option<String>,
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
    /// The most replies from the model [default: 25]
    #[arg(long, value_name = "N")]
    max_steps: Option<NonZeroU32>,
    /// The model's window, where its server does not tell
    #[arg(long, value_name = "TOKENS")]
    context_window: Option<NonZeroU32>,
    /// The limit for each command that the model runs [default: 30]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<NonZeroU64>,
}

#[derive(Args, Default)]
pub struct RunFlags {
    /// Write the proposal to the project, if it is verified
    #[arg(long)]
    pub apply: bool,
    /// Go straight to the model
    #[arg(long)]
    no_quick_fix: bool,
    /// Agree on a plan before any edit
    #[arg(long)]
    plan: bool,
    /// Have a reviewer with a fresh window look for faults
    #[arg(long)]
    review: bool,
    /// Make N attempts at once, and let the checks choose
    #[arg(long, value_name = "N")]
    attempts: Option<NonZeroU8>,
    /// Only `fix` has this flag.
    #[arg(skip)]
    pub add_test: bool,
    #[command(flatten)]
    model: ModelFlags,
}

impl ModelFlags {
    pub fn settings(&self) -> Map<String, Value> {
        match serde_json::to_value(self) {
            Ok(Value::Object(settings)) => settings,
            _ => Map::new(),
        }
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
        settings.insert("attempts".into(), self.attempts.map(u8::from).into());
        settings
    }
}

impl From<ModelFlags> for RunFlags {
    fn from(model: ModelFlags) -> Self {
        Self { model, ..Self::default() }
    }
}

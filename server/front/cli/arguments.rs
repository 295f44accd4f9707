//! The command line.

use clap::{Parser, Subcommand, ValueHint};
use clap_complete::Shell;

use super::options::{Common, ModelFlags, RunFlags, VerdictFlags};

/// A coding agent that checks every edit before it is shown.
///
/// Rein works in a private copy of your project, and says "verified" only when the compiler and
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

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    InProject(Box<ProjectCommand>),
    #[command(flatten)]
    Reference(Reference),
}

#[derive(Subcommand)]
pub enum ProjectCommand {
    /// Fix the errors on a line, in a file, or in the current package
    Fix {
        /// The file, folder or line to fix [default: the current package]
        #[arg(value_name = "PATH[:LINE]", value_hint = ValueHint::AnyPath)]
        path: Option<String>,
        /// Make this shell command pass
        #[arg(long, value_name = "CMD")]
        check: Option<String>,
        /// Add a regression test that fails without the fix and passes with it
        #[arg(long)]
        add_test: bool,
        /// Also fix the errors in other files that have the same cause
        #[arg(long, requires = "path", conflicts_with = "check")]
        everywhere: bool,
        #[command(flatten)]
        run: RunFlags,
    },
    /// Change the code as an instruction describes
    Do {
        /// The instruction, where `@path` names a file; with `-` or none, it is read from stdin
        task: Vec<String>,
        #[command(flatten)]
        run: RunFlags,
    },
    /// Answer a question about the project, without changing it
    Ask {
        /// The question, where `@path` names a file; with `-` or none, it is read from stdin
        question: Vec<String>,
        #[command(flatten)]
        model: ModelFlags,
    },
    /// Explain a file or a line, or answer a question
    Explain {
        /// PATH[:LINE], or a question
        subject: Vec<String>,
        #[command(flatten)]
        model: ModelFlags,
    },
    /// Chat with the model: ask questions, request edits and review them
    Chat(super::chat::ChatFlags),
    /// Verify an existing change: by default, the working tree against HEAD
    Check(super::check::CheckFlags),
    /// Verify another coding agent's change from its hook, before it finishes
    AgentHook(super::agent_hook::HookFlags),
    /// Run the MCP server on stdio
    Mcp,
    /// Run as an Agent Client Protocol agent on stdio, for Zed, JetBrains and other editors
    Acp {
        /// Agree on a plan before a conversation's first edit
        #[arg(long)]
        plan: bool,
        #[command(flatten)]
        verdict: VerdictFlags,
        #[command(flatten)]
        model: ModelFlags,
    },
    /// List this project's runs, newest first
    Runs(super::past::ListFlags),
    /// Show what happened in a run
    Show(super::past::ShowFlags),
    /// Write the change that a run proposed to your files
    Apply {
        /// A run's id, or `last`
        run: String,
    },
    /// Revert a run's applied change, and keep your later edits
    Undo {
        /// A run's id, or `last`
        run: String,
    },
    /// Continue a run that stopped early, or give it another instruction
    Resume {
        /// A run's id, or `last`
        run: String,
        /// What to do differently, or next
        instruction: Vec<String>,
        /// Write the change to your files, if it is verified
        #[arg(long)]
        apply: bool,
        #[command(flatten)]
        model: ModelFlags,
    },
    /// Replay a run from its recorded replies, with no model and no network
    Replay(super::past::ReplayFlags),
    /// Show which code Rein would send to the model for a line or a query, and why
    Context(super::context::ContextFlags),
    /// Score models on a folder of tasks with hidden tests
    Eval(super::eval::EvalFlags),
    /// Check the set-up: the settings, the model, the sandbox and the checks
    Doctor(super::doctor::DoctorFlags),
    /// Trust this project and its current .rein.toml
    Trust {
        /// Also let the checks read this environment file, such as .env
        #[arg(long, value_name = "FILE")]
        env_file: Vec<std::path::PathBuf>,
        /// Hide all environment files from the checks again
        #[arg(long, conflicts_with = "env_file")]
        hide_env_files: bool,
    },
    /// Run the language server on stdio
    Lsp {
        /// Some clients pass this. It changes nothing.
        #[arg(long, hide = true)]
        stdio: bool,
    },
}

#[derive(Subcommand)]
pub enum Reference {
    /// Print a shell completion script
    Completions {
        /// The shell to print the script for
        shell: Shell,
    },
    /// Print the man page
    Man,
    /// Print the JSON schema of config.toml and .rein.toml
    Schema,
}

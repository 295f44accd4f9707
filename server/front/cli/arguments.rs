//! The command line.

use clap::{Parser, Subcommand, ValueHint};
use clap_complete::Shell;

use super::options::{Common, ModelFlags, RunFlags, VerdictFlags};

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

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    InProject(Box<ProjectCommand>),
    #[command(flatten)]
    Reference(Reference),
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
        /// Also fix the errors in other files that have the same cause
        #[arg(long, requires = "path", conflicts_with = "check")]
        everywhere: bool,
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
    /// Explain the code at a place, or answer a question
    Explain {
        /// PATH[:LINE], or a question
        subject: Vec<String>,
        #[command(flatten)]
        model: ModelFlags,
    },
    /// Talk with the model: ask, have it edit, review each proposal, and go on
    Chat(super::chat::ChatFlags),
    /// Judge a change that exists already: by default, the working tree against HEAD
    Check(super::check::CheckFlags),
    /// Judge another agent's change when it wants to finish, from a hook of its own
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
    Doctor(super::doctor::DoctorFlags),
    /// Trust this project, and its .rein.toml as it is now
    Trust {
        /// Also let the checks read this hidden file of variables, such as .env
        #[arg(long, value_name = "FILE")]
        env_file: Vec<std::path::PathBuf>,
        /// Hide all such files from the checks again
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
    /// Print the script that completes Rein's commands in a shell
    Completions {
        /// The shell that will read it
        shell: Shell,
    },
    /// Print the man page
    Man,
    /// Print the JSON schema of config.toml and .rein.toml
    Schema,
}

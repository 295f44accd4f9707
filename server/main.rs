//! Rein: a coding-agent harness that checks every edit before it is shown.
//!
//! The modules are listed from the top layer down. Each imports only from those after it.

mod cli;
mod lsp;

mod agent;

mod tools;

mod verify;

mod context;

mod model;

mod shadow;

mod journal;

mod run;

mod config;
mod text;

mod platform;

#[cfg(test)]
mod fuzz;

fn main() -> std::process::ExitCode {
    cli::main()
}

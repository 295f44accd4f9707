//! Rein: a coding-agent harness that checks every edit before it is shown.
//!
//! ARCHITECTURE.md lists the modules from the top layer down. Each imports only from those below it.

mod acp;
mod agent;
mod checks;
mod config;
mod context;
mod experiments;
mod fixes;
mod flags;
mod front;
#[cfg(test)]
mod fuzz;
mod journal;
mod model;
mod platform;
mod project;
mod run;
mod servers;
mod session;
mod shadow;
mod sort;
mod text;
mod tools;
mod verdict;
mod verify;

fn main() -> std::process::ExitCode {
    front::cli::main()
}

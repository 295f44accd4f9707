//! `rein doctor`.

use std::process::ExitCode;

use anstyle::Style;
use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::invocation::Invocation;
use super::options::ModelFlags;
use super::report::{self, EXIT_BAD_SET_UP};
use super::terminal::Terminal;
use crate::agent::doctor::{self, Health};

#[derive(Args)]
pub struct DoctorFlags {
    /// Test only the model, with four short requests, and print a report that is safe to share
    #[arg(long)]
    provider_test: bool,
    #[command(flatten)]
    model: ModelFlags,
}

pub fn run(call: &Invocation, flags: &DoctorFlags) -> Result<ExitCode> {
    let config = call.config(flags.model.settings())?;
    let (terminal, reporter) = Terminal::open(&call.common)?;
    let findings = match flags.provider_test {
        true => doctor::test_providers(&config, &reporter),
        false => doctor::examine(&config, call.folder.strip_prefix(&call.root)?, &reporter),
    };
    terminal.stop_spinning();
    let findings = findings?;
    let is_ready = findings.iter().all(|finding| finding.health != Health::Broken);
    if call.common.json {
        report::json(&json!({ "ready": is_ready, "findings": findings }));
    }
    for finding in findings.iter().filter(|_| !call.common.json) {
        let (style, mark) = match finding.health {
            Health::Fine => (Style::new(), "ok"),
            Health::Limited => (report::WARNING, "note"),
            Health::Broken => (report::BAD, "fail"),
        };
        report::output(style, &format!("{mark:<5}{:<13}{}", finding.topic, finding.text));
        finding
            .remedy
            .iter()
            .for_each(|remedy| report::output(Style::new(), &format!("{:18}{remedy}", "")));
    }
    Ok(if is_ready { ExitCode::SUCCESS } else { ExitCode::from(EXIT_BAD_SET_UP) })
}

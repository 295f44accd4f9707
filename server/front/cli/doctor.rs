//! `rein doctor`.

use std::process::ExitCode;

use anstyle::Style;
use anyhow::Result;
use serde_json::json;

use super::invocation::Invocation;
use super::options::ModelFlags;
use super::report::{self, EXIT_BAD_SET_UP};
use super::terminal::Terminal;
use crate::agent::doctor::{self, Health};

pub fn run(call: &Invocation, flags: &ModelFlags) -> Result<ExitCode> {
    let config = call.config(flags.settings())?;
    let (terminal, reporter) = Terminal::open(&call.common)?;
    let findings = doctor::examine(&config, call.folder.strip_prefix(&call.root)?, &reporter);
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

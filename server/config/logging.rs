//! The debug log, which `REIN_LOG` switches on.
//!
//! Invariant: only Rein's own events are logged, since a library's may hold a key.

use std::io::{self, Write};

use anyhow::{Context, Result};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::text;

const CRATE: &str = env!("CARGO_CRATE_NAME");

/// Without the variable there is no subscriber, and an event costs one comparison.
pub fn init() -> Result<()> {
    let value = std::env::var_os("REIN_LOG").unwrap_or_default();
    if value.is_empty() {
        return Ok(());
    }
    let targets = value.to_str().and_then(|it| it.split(',').map(directive).collect());
    let targets: Targets = targets.with_context(|| {
        format!(
            "REIN_LOG is {value:?}; set it to a level (off, error, warn, info, debug or trace), or to a list such as `info,rein::shadow=trace`"
        )
    })?;
    let output = tracing_subscriber::fmt::layer().with_writer(|| OneLine);
    Ok(tracing_subscriber::registry().with(output).with(targets).try_init()?)
}

/// `LEVEL` or `MODULE=LEVEL`. The library's parser would take a misspelt level for a module.
fn directive(text: &str) -> Option<(&str, LevelFilter)> {
    let (module, level) = text.trim().split_once('=').unwrap_or((CRATE, text.trim()));
    let is_valid = module.split("::").next() == Some(CRATE) && !level.is_empty();
    Some((module, level.parse().ok().filter(|_| is_valid)?))
}

/// Writes each event to stderr as one line, with its control codes escaped.
struct OneLine;

impl Write for OneLine {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let line = text::printable(String::from_utf8_lossy(event).trim_end()).replace('\n', "\\n");
        // The library would report a failure with `eprintln!`, which panics if stderr is closed.
        _ = io::stderr().write_all((line + "\n").as_bytes());
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

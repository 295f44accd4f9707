//! A slot with its planner, and the result of a command that has run there.

use std::mem;
use std::time::Instant;

use anyhow::Result;

use super::capture::Captured;
use super::command::{Output, Purpose};
use super::planner::Planner;
use super::secrets::Secrets;
use super::slot::{self, Slot};

/// Runs one command at a time.
pub struct Worker {
    pub slot: Slot,
    pub planner: Option<Planner>,
    /// How many of the run's fetches this slot has had.
    pub fetches: usize,
}

impl Worker {
    /// Takes the command's changes out of the slot. `secrets` are those that it was given.
    pub fn output(
        &mut self,
        purpose: Purpose,
        Captured { ending, stdout, stderr, is_cut }: Captured,
        secrets: &Secrets,
        began: Instant,
    ) -> Result<Output> {
        let (duration, relocation) = (began.elapsed(), self.slot.relocation());
        tracing::info!(?ending, ?duration, "command ended");
        let mut changed = slot::collect_changes(&mut self.slot, purpose)?;
        for text in changed.iter_mut().filter_map(|(_, content)| content.as_mut()) {
            *text = relocation.outward(text.to_string()).into();
        }
        let dropped = mem::take(&mut self.slot.dropped);
        let [stdout, stderr] =
            [stdout, stderr].map(|text| secrets.redact_owned(relocation.outward(text)));
        let oversized = mem::take(&mut self.slot.oversized);
        let run_bits = mem::take(&mut self.slot.changed_run_bits);
        Ok(Output {
            ending,
            stdout,
            stderr,
            is_cut,
            duration,
            changed,
            run_bits,
            oversized,
            dropped,
        })
    }
}

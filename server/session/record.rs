//! Adds a session's records to its run's journal, and restores the secrets that a journal masks.

use anyhow::{Result, bail};

use super::frontend::Refusal;
use crate::config::Config;
use crate::journal::{Journal, Mask, Record};
use crate::run::{FileChange, Proposal, RunId};
use crate::shadow::Secrets;

/// `config` names the secrets to mask. A record that holds no text of the user's needs none.
pub fn append(run: &RunId, config: Option<&Config>, record: &Record) -> Result<()> {
    let mask = config.map_or_else(|| Mask::new(run, &[]), |config| mask(run, config));
    Journal::reopen(run, mask, None)?.append(record.clone())
}

pub fn is_masked(run: &RunId, proposal: &Proposal) -> bool {
    let mut texts = proposal.changes.iter().flat_map(|it| it.before.iter().chain(&it.after));
    texts.any(|text| Mask::shows_in(run, text))
}

pub fn unmask(run: &RunId, config: &Config, proposal: &Proposal) -> Result<Proposal> {
    match is_masked(run, proposal) {
        true => Ok(mask(run, config).lift(proposal)?),
        false => Ok(proposal.clone()),
    }
}

/// Refuses a proposal that would write a journal's mark in the place of a secret.
pub fn ensure_unmasked(run: &RunId, proposal: &Proposal) -> Result<()> {
    let has_mark = |it: &&FileChange| it.after.iter().any(|text| Mask::shows_in(run, text));
    if let Some(change) = proposal.changes.iter().find(has_mark) {
        bail!(Refusal(format!(
            "{} contained a secret, which Rein does not save in its journal; put that value back in your environment or `.env`, and try again",
            change.path.display()
        )));
    }
    Ok(())
}

fn mask(run: &RunId, config: &Config) -> Mask {
    Secrets::find(config).mask(run)
}

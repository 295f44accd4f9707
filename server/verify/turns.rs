//! Lets a wider fast check take the place of a narrow one, so that no file is checked twice.
//!
//! Invariant: it does so only where it is known to see the narrow one's targets.

use std::sync::Arc;

use anyhow::Result;

use super::Verifier;
use super::changes::Changes;
use super::pairing::pair;
use crate::checks::{Check, Report, Role, SharedCheck};
use crate::shadow::View;

pub struct Turn {
    pub check: SharedCheck,
    /// Its own key, and that of the check whose place it takes.
    pub keys: Vec<String>,
    /// Unless it is given here, the baseline is run when it is needed.
    pub before: Option<Arc<Report>>,
}

impl Verifier {
    /// The fast checks, without each whose work a wider one does too.
    pub(super) fn turns(&mut self, view: &View, changes: &Changes) -> Result<Vec<Turn>> {
        let turn =
            |check: SharedCheck| Turn { keys: vec![check.about().key()], before: None, check };
        let mut turns: Vec<_> = self.fast_checks(view)?.into_iter().map(turn).collect();
        for narrow in self.plan.with_role(Role::Fast) {
            let key = narrow.about().key();
            if turns.iter().any(|it| it.keys[0] == key && it.keys.len() > 1) {
                continue;
            }
            let is_wider = |it: &&mut Turn| {
                let (about, is_alike) = (it.check.about(), it.check.treats_files_alike(view));
                it.keys.len() == 1
                    && it.keys[0] != key
                    && is_alike
                    && about.includes(narrow.about())
            };
            let Some(wide) = turns.iter_mut().find(is_wider) else { continue };
            if let Some(before) = self.shared_baseline(&*narrow, &*wide.check, view, changes)? {
                wide.before = Some(before);
                wide.keys.push(key.clone());
                turns.retain(|it| it.keys[0] != key);
            }
        }
        Ok(turns)
    }

    /// What to compare `wide` with, if it is known to see the targets of `narrow`.
    fn shared_baseline(
        &mut self,
        narrow: &dyn Check,
        wide: &dyn Check,
        view: &View,
        changes: &Changes,
    ) -> Result<Option<Arc<Report>>> {
        let (before, after) =
            (self.runner.report(narrow, &self.origin)?, self.runner.report(wide, view)?);
        if before.obstacle.is_some() || after.obstacle.is_some() {
            return Ok(None);
        }
        if pair(changes, &before.findings, &after.findings).new.is_empty() {
            // A project's settings may leave out a file that is not named.
            let is_named = narrow.about().inputs.iter().all(|it| wide.about().inputs.contains(it));
            return Ok(is_named.then_some(before));
        }
        let wide_before = self.runner.report(wide, &self.origin)?;
        let sees_all = before.findings.iter().all(|it| wide_before.findings.contains(it));
        Ok((sees_all && !before.findings.is_empty()).then_some(wide_before))
    }
}

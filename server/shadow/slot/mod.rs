//! A slot: a kept upper layer or copy, its builds, and a manifest of what those builds last saw.
//!
//! Invariant: when a command starts, every source that differs from what the last one saw has an
//! mtime later than any build in the slot.

mod changes;
mod history;
mod mirror;
mod seed;
mod state;
mod store;
mod sweep;
mod sync;
pub mod venv;

use std::path::{Path, PathBuf};

use anyhow::Result;

pub use self::state::{Holder, Slot};
use super::command::Purpose;
use super::isolation::Kind;
use super::products::Product;
use super::scan::Scan;
use super::view::{Content, View};
use crate::run::Reporter;

/// Makes the slot show exactly `view`.
pub fn prepare(slot: &mut Slot, view: &View, purpose: Purpose, reporter: &Reporter) -> Result<()> {
    slot.scan = Scan::new(&slot.area, &slot.scan);
    let is_first = !slot.is_prepared;
    let must_clean = is_first || slot.has_leftovers && purpose != Purpose::Tool;
    if must_clean {
        sweep::sweep(slot, Purpose::Check)?;
        slot.has_leftovers = false;
    }
    find_new_secrets(slot);
    seed::seed(slot, reporter)?;
    sync::load_texts(slot, view);
    if slot.kind == Kind::Copy && !slot.has_leftovers {
        if must_clean {
            // A thin environment is made anew, whatever an edit had put into it.
            let is_thin =
                |path: &Path| slot.scan.product_around(path) == Some(Product::Environment);
            slot.manifest.files.retain(|path, _| !is_thin(path));
        }
        let replaced = mirror::mirror_ignored(slot, must_clean, reporter)?;
        slot.invalidate_builds_of(&replaced)?;
    }
    sync::sync(slot, reporter)?;
    if slot.kind == Kind::Copy {
        mirror::mirror_folders(slot)?;
    }
    if purpose == Purpose::Tool {
        slot.tracked_but_ignored = changes::stamp_tracked_but_ignored(slot);
    }
    // Until `collect_changes` has run, the command may have left anything.
    (slot.is_prepared, slot.has_leftovers) = (false, true);
    slot.end_change()
}

/// Takes back what the command did to the sources, and returns it.
pub fn collect_changes(slot: &mut Slot, purpose: Purpose) -> Result<Vec<(PathBuf, Content)>> {
    let changed = sweep::sweep(slot, purpose)?;
    slot.end_change()?;
    (slot.is_prepared, slot.has_leftovers) = (true, purpose == Purpose::Tool);
    Ok(changed)
}

fn find_new_secrets(slot: &mut Slot) {
    let paths = slot.scan.sources.keys().chain(slot.scan.ignored.keys());
    let is_new = |path: &&PathBuf| slot.is_secret(path) && !slot.area.top.join(path).is_dir();
    let found: Vec<_> = paths.filter(is_new).cloned().collect();
    slot.secrets.extend(found);
}

//! Finds what a command wrote into a slot, and takes it out again.
//!
//! It never enters a build folder, nor the ignored folders of a copy.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::changes;
use super::state::{Entry, Slot};
use crate::platform;
use crate::shadow::command::Purpose;
use crate::shadow::files::{self, Stamp};
use crate::shadow::isolation::Kind;
use crate::shadow::products::{self, Product};
use crate::shadow::sandbox;
use crate::shadow::view::{Content, MAX_FILE_BYTES};

#[derive(Default)]
struct Written {
    /// The manifest's files that the slot still holds as they were.
    intact: BTreeSet<PathBuf>,
    /// Sources, whiteouts, and folders that hide the disk's.
    touched: Vec<PathBuf>,
    /// Ignored files.
    leftovers: Vec<PathBuf>,
    /// Where the ignored parts begin.
    ignored: Vec<PathBuf>,
    /// Those that the disk does not have, innermost first.
    new_folders: Vec<PathBuf>,
}

/// Returns the changes to the sources. `purpose` is that of the command whose files stay.
pub fn sweep(slot: &mut Slot, purpose: Purpose) -> Result<Vec<(PathBuf, Content)>> {
    let mut found = Written::default();
    platform::open_up(&slot.tree, &slot.tree.metadata()?)?;
    visit(slot, Path::new(""), false, purpose, &mut found)?;

    let touched: BTreeSet<&Path> = found.touched.iter().map(PathBuf::as_path).collect();
    let is_covered =
        |path: &Path| !touched.is_empty() && path.ancestors().any(|it| touched.contains(it));
    let lost = slot.manifest.files.iter().filter(|(path, entry)| {
        entry.held.is_some() && !found.intact.contains(*path) || is_covered(path)
    });
    let paths: BTreeSet<PathBuf> = lost.map(|it| it.0).chain(&found.touched).cloned().collect();
    let changed = changes::changes(slot, &paths, &found.ignored);
    let is_oversized = |path: &&PathBuf| {
        Stamp::at(&slot.tree.join(path)).is_some_and(|it| it.size > MAX_FILE_BYTES)
    };
    let oversized = found.touched.iter().filter(is_oversized).map(|it| slot.area.top.join(it));
    slot.oversized =
        oversized.filter_map(|it| Some(it.strip_prefix(&slot.area.root).ok()?.into())).collect();

    for path in paths {
        slot.begin_change()?;
        if let Some(entry) = slot.manifest.files.get_mut(&path) {
            let written = Stamp::at(&slot.tree.join(&path)).map_or(0, |it| it.modified_nanos);
            entry.second = entry.second.max(written / files::SECOND);
            (entry.seen, entry.held) = (None, None);
        }
        let is_new_lockfile =
            products::is_lockfile(&path) && !slot.scan.sources.contains_key(&path);
        if purpose == Purpose::Fetch && is_new_lockfile {
            slot.installed.insert(path);
        }
    }
    match purpose {
        Purpose::Check => {
            slot.invalidate_builds_of(&found.leftovers)?;
            found.touched.append(&mut found.leftovers);
        }
        Purpose::Fetch => {
            found.ignored.retain(|it| slot.scan.product_around(it) != Some(Product::Output));
            slot.installed.extend(found.ignored);
        }
        Purpose::Tool => {}
    }
    for path in found.touched.iter().filter(|path| !slot.installed.contains(*path)) {
        files::remove(&slot.tree.join(path))?;
    }
    if purpose == Purpose::Check {
        for folder in found.new_folders.iter().map(|it| slot.tree.join(it)) {
            _ = files::remove(&folder.join("__pycache__"));
            _ = fs::remove_dir(folder);
        }
    }
    Ok(changed)
}

fn visit(
    slot: &Slot,
    folder: &Path,
    is_ignored: bool,
    purpose: Purpose,
    found: &mut Written,
) -> Result<()> {
    for entry in files::entries(&slot.tree.join(folder)) {
        let (path, metadata) = (folder.join(entry.file_name()), entry.metadata()?);
        let known =
            slot.manifest.files.get(&path).filter(|it| it.held.is_some() || it.disk.is_some());
        if known.is_some_and(|it| it.held == Some(Stamp::of(&metadata))) {
            found.intact.insert(path);
            continue;
        }
        let is_known = known.is_some() || slot.scan.folders.contains(&path);
        let product = if is_known { None } else { product(slot, &path, &metadata) };
        let begins_ignored = !is_ignored
            && !is_known
            && (product.is_some()
                || slot.scan.ignored.contains_key(&path)
                || slot.scan.matches_rules(&path, metadata.is_dir()));
        let is_kept = match product {
            Some(Product::Build) => metadata.is_dir() && !is_ignored,
            Some(Product::Cache) => metadata.is_dir(),
            _ => false,
        };
        if is_kept {
            continue;
        }
        if begins_ignored {
            found.ignored.push(path.clone());
        }
        let is_mirrored = slot.kind == Kind::Copy
            && slot.scan.ignored.contains_key(&path)
            && product != Some(Product::Output);
        if is_mirrored || known.is_none() && slot.installed.contains(&path) {
            find_held_under(slot, &path, found);
        } else if metadata.is_dir() {
            platform::open_up(&entry.path(), &metadata)?;
            visit(slot, &path, is_ignored || begins_ignored, purpose, found)?;
            let on_disk = slot.area.top.join(&path).symlink_metadata().ok();
            let hides_disk = on_disk.as_ref().is_some_and(|it| {
                !it.is_dir() || slot.kind == Kind::Overlay && sandbox::is_opaque(&entry.path())
            });
            match on_disk {
                Some(_)
                    if hides_disk
                        && (is_ignored || begins_ignored)
                        && purpose != Purpose::Check => {}
                Some(_) if hides_disk => found.touched.push(path),
                Some(_) => {}
                None => found.new_folders.push(path),
            }
        } else if (is_ignored || begins_ignored) && known.is_none() && !slot.hides_held(&path) {
            found.leftovers.push(path);
        } else {
            found.touched.push(path);
        }
    }
    Ok(())
}

fn product(slot: &Slot, path: &Path, metadata: &Metadata) -> Option<Product> {
    let own = slot.tree.join(path);
    if !metadata.is_dir() {
        return products::is_product_file(&own, metadata).then_some(Product::Other);
    }
    products::classify(&slot.area.top.join(path)).or_else(|| products::classify(&own))
}

fn find_held_under(slot: &Slot, folder: &Path, found: &mut Written) {
    let is_there = |(path, entry): &(&PathBuf, &Entry)| {
        let own = slot.tree.join(path);
        // A command may also have put a folder in a file's place.
        let is_folder = || files::is_folder(&own) && platform::real_path(&own) == own;
        (entry.held.is_some() || entry.disk.is_some()) && (slot.holds(path) || is_folder())
    };
    for (path, entry) in slot.known_under(folder).filter(is_there) {
        if entry.held == Stamp::at(&slot.tree.join(path)) {
            found.intact.insert(path.clone());
        } else {
            found.touched.push(path.clone());
        }
    }
}

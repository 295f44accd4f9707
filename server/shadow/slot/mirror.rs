//! Copies the user's files into a slot and, for a copy, keeps the ignored ones in step.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use anyhow::{Context, Result};

use super::state::Slot;
use super::{history, venv};
use crate::platform;
use crate::run::Reporter;
use crate::shadow::isolation::Kind;
use crate::shadow::products::{self, Product};
use crate::shadow::{files, git};

/// Returns whether there was a file or link to copy. Its mtime is kept unless one is given.
pub fn copy_in(slot: &Slot, path: &Path, modified: Option<SystemTime>) -> io::Result<bool> {
    let (real, own) = (slot.area.top.join(path), files::make_room(&slot.tree, path)?);
    let copied = real.symlink_metadata().and_then(|metadata| {
        if metadata.is_symlink() {
            platform::symlink(link_target(slot, &real)?, &own)?;
        } else if metadata.is_file() {
            files::copy(&real, &own, modified.map_or_else(|| metadata.modified(), Ok)?)?;
        }
        Ok(metadata.is_symlink() || metadata.is_file())
    });
    match copied.as_ref().map_err(io::Error::kind) {
        // What Rein cannot read, the user's own build cannot read either.
        Err(io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied) => Ok(false),
        _ => copied,
    }
}

/// In a copy, a link into the project stays in the copy, and a link out of it still arrives.
pub fn link_target(slot: &Slot, link: &Path) -> io::Result<PathBuf> {
    let target = fs::read_link(link)?;
    let absolute = platform::normalize(&link.with_file_name("").join(&target));
    let is_inside = absolute.starts_with(&slot.area.top);
    Ok(if slot.kind == Kind::Overlay || is_inside && target.is_relative() {
        target
    } else {
        slot.relocation().path(&absolute)
    })
}

/// A proposal holds only files, so the disk's folders are there whatever a command removed.
pub fn mirror_folders(slot: &Slot) -> io::Result<()> {
    let missing = slot.scan.folders.iter().filter(|it| !files::is_folder(&slot.tree.join(it)));
    let mut wanted = missing.filter(|it| !slot.displacing.iter().any(|file| it.starts_with(file)));
    wanted.try_for_each(|folder| files::make_folder(&slot.tree, folder))
}

/// An ignored folder that the copy already has is entered only when `is_deep`. Returns the
/// files that were replaced or removed.
pub fn mirror_ignored(slot: &Slot, is_deep: bool, reporter: &Reporter) -> Result<Vec<PathBuf>> {
    let mut replaced = Vec::new();
    for (path, product) in &slot.scan.ignored {
        let is_present = files::is_folder(&slot.tree.join(path));
        if is_present && !is_deep || slot.installed.contains(path) {
            continue;
        }
        let mirrored = match product {
            Some(Product::Build | Product::Output | Product::Cache) => Ok(()),
            _ => mirror(slot, path, &mut replaced, reporter),
        };
        mirrored.with_context(|| format!("cannot copy {}", path.display()))?;
    }
    Ok(replaced)
}

fn mirror(
    slot: &Slot,
    path: &Path,
    replaced: &mut Vec<PathBuf>,
    reporter: &Reporter,
) -> Result<()> {
    reporter.ensure_running()?;
    let (real, own) = (slot.area.top.join(path), slot.tree.join(path));
    let Ok(metadata) = real.symlink_metadata() else {
        replaced.push(path.to_owned());
        return Ok(files::remove(&own)?);
    };
    let is_synced = match metadata.is_dir() {
        true => slot.displacing.iter().any(|it| it == path),
        false => slot.manifest.files.get(path).is_some_and(|it| it.seen.is_some()),
    };
    if is_synced || slot.secrets.contains(path) {
        return Ok(());
    }
    if !metadata.is_file() && products::classify(&real) == Some(Product::Environment) {
        return Ok(venv::make_thin_environment(slot, path)?);
    }
    if metadata.is_file()
        && path.ends_with(".git")
        && let Some(history) = real.parent().and_then(git::LinkedHistory::of)
        // One inside the project is copied with it. References in tables cannot be merged.
        && !history.common.starts_with(&slot.area.top)
        && !history.common.join("reftable").exists()
    {
        return Ok(history::copy_history(slot, &history, path)?);
    }
    if !metadata.is_dir() {
        let shape = |it: &fs::Metadata| (it.len(), it.modified().ok(), it.permissions());
        if own.symlink_metadata().ok().as_ref().map(shape) != Some(shape(&metadata)) {
            replaced.extend(own.is_file().then(|| path.to_owned()));
            copy_in(slot, path, None)?;
        }
        return Ok(());
    }
    if path.ends_with(".git/objects") {
        // Git reads the history where it is, and writes new objects into the copy.
        files::make_room(&slot.tree, path)?;
        fs::create_dir_all(own.join("info"))?;
        return Ok(fs::write(own.join("info/alternates"), real.as_os_str().as_encoded_bytes())?);
    }
    files::make_folder(&slot.tree, path)?;
    platform::open_up(&own, &own.metadata()?)?;
    let entries = files::entries(&real).chain(files::entries(&own));
    let names: BTreeSet<_> = entries.map(|entry| entry.file_name()).collect();
    for path in names.into_iter().map(|name| path.join(name)) {
        if slot.area.top.join(&path).symlink_metadata().is_ok() || !slot.hides_held(&path) {
            mirror(slot, &path, replaced, reporter)?;
        }
    }
    Ok(())
}

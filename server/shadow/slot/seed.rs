//! Gives a slot build folders of its own, which start as copies of the user's with mtimes kept.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::state::Slot;
use crate::platform;
use crate::run::Reporter;
use crate::shadow::files::{self, Stamp};
use crate::shadow::isolation::Kind;
use crate::shadow::products::Product;
use crate::shadow::sandbox;

/// Large, and of no use to a check.
const NOT_SEEDED: &[&str] = &["incremental", "doc", "package"];

pub fn seed(slot: &mut Slot, reporter: &Reporter) -> Result<()> {
    hide_outputs(slot)?;
    for (users, own) in build_folders(slot) {
        if let Ok(path) = own.strip_prefix(&slot.tree) {
            files::make_folder(&slot.tree, path)?;
            if slot.kind == Kind::Overlay {
                sandbox::make_opaque(&own)?;
            }
        } else {
            fs::create_dir_all(&own)?;
        }
        let is_unused = || files::entries(&own).next().is_none();
        let is_built =
            || users.join("CACHEDIR.TAG").exists() || users.join(".rustc_info.json").exists();
        if !slot.needs_builds
            || slot.manifest.seeded.contains(&users)
            || !is_unused()
            || !is_built()
        {
            continue;
        }
        slot.begin_change()?;
        let limit = slot.lease.cap_bytes() / 2;
        if files::size(&users, limit) <= limit {
            reporter.status("Copying the build folder");
            let copied = copy_builds(&users, &own, SystemTime::now(), 0, reporter);
            copied.with_context(|| format!("cannot copy {}", users.display()))?;
            // These builds can be newer than the slot's files, and they saw other texts.
            let held = slot.manifest.files.values_mut().filter(|entry| entry.held.is_some());
            held.for_each(|entry| entry.seen = None);
        }
        slot.manifest.seeded.insert(users);
    }
    Ok(())
}

/// Puts an empty folder over each of the user's. The sweep after a check takes it away again.
fn hide_outputs(slot: &Slot) -> Result<()> {
    for (path, _) in slot.scan.ignored.iter().filter(|it| *it.1 == Some(Product::Output)) {
        files::make_folder(&slot.tree, path)?;
        if slot.kind == Kind::Overlay {
            sandbox::make_opaque(&slot.tree.join(path))?;
        }
    }
    Ok(())
}

/// When the seeded builds were last written.
pub fn last_build_nanos(slot: &Slot) -> Option<i64> {
    fn latest(folder: &Path) -> Option<i64> {
        let times = files::entries(folder).filter_map(|entry| match entry.metadata().ok()? {
            metadata if metadata.is_dir() => latest(&entry.path()),
            metadata => Some(Stamp::of(&metadata).modified_nanos),
        });
        times.max()
    }
    // Only the profiles count: cargo rewrites the files beside them even when it builds nothing.
    let profiles = build_folders(slot).into_iter().flat_map(|(_, own)| files::entries(&own));
    profiles.filter_map(|profile| latest(&profile.path())).max()
}

/// Each is the user's folder and the slot's.
fn build_folders(slot: &Slot) -> Vec<(PathBuf, PathBuf)> {
    let found = slot.scan.ignored.iter().filter(|it| *it.1 == Some(Product::Build));
    let mut paths: Vec<&Path> = found.map(|it| it.0.as_path()).collect();
    // Made ahead, so that the user's first build does not show through in the middle of a check.
    let default = Path::new("target");
    let is_rust = slot.scan.sources.contains_key(Path::new("Cargo.toml"));
    if is_rust && slot.area.target_dir.is_none() && !slot.area.top.join(default).exists() {
        paths.push(default);
    }
    let has_rust = slot.scan.files_named("Cargo.toml").next().is_some();
    let named = slot.area.target_dir.clone().filter(|_| has_rust);
    let inside = paths.into_iter().map(|it| (slot.area.top.join(it), slot.tree.join(it)));
    inside.chain(named.map(|it| (it, slot.target_dir()))).collect()
}

/// Leaves out what the user's own build writes meanwhile: a missing file is rebuilt, while a new
/// fingerprint beside an old artefact would be trusted.
fn copy_builds(
    from: &Path,
    to: &Path,
    began: SystemTime,
    depth: u32,
    reporter: &Reporter,
) -> Result<()> {
    for entry in files::entries(from) {
        reporter.ensure_running()?;
        let (name, Ok(metadata)) = (entry.file_name(), entry.metadata()) else { continue };
        let (from, to) = (entry.path(), to.join(&name));
        if metadata.is_dir() && (depth > 1 || !NOT_SEEDED.iter().any(|it| name == *it)) {
            fs::create_dir(&to)?;
            copy_builds(&from, &to, began, depth + 1, reporter)?;
        } else if metadata.is_symlink() {
            _ = fs::read_link(&from).and_then(|target| platform::symlink(target, &to));
        } else if metadata.is_file() && metadata.modified()? < began {
            let copied = files::copy(&from, &to, metadata.modified()?);
            let is_full =
                copied.as_ref().is_err_and(|it| it.kind() == std::io::ErrorKind::StorageFull);
            if is_full {
                copied?;
            } else if copied.is_err() || Stamp::at(&from) != Some(Stamp::of(&metadata)) {
                files::remove(&to)?;
            }
        }
    }
    Ok(())
}

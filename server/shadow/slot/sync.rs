//! Writes into a slot each file that differs from its manifest, with a fresh mtime.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use anyhow::{Context, Result};

use super::state::{Entry, Origin, Slot};
use super::{mirror, seed};
use crate::platform::{self, has_extension};
use crate::run::Reporter;
use crate::shadow::files::{self, SECOND, Stamp};
use crate::shadow::isolation::Kind;
use crate::shadow::products::Product;
use crate::shadow::sandbox;
use crate::shadow::view::{MAX_FILE_BYTES, View, read_text};
use crate::sort::Sort;

/// So many take long enough that the user should be told.
const MANY_FILES: usize = 10_000;

struct Update {
    path: PathBuf,
    origin: Origin,
    disk: Option<Stamp>,
}

pub fn sync(slot: &mut Slot, reporter: &Reporter) -> Result<()> {
    let is_new = slot.manifest.files.is_empty();
    let mut updates = updates(slot);
    tracing::debug!(files = updates.len(), is_new, "slot sync");
    if updates.len() > MANY_FILES {
        reporter.status(format!("Preparing a private copy of {} files", updates.len()));
    }
    // For `make`, the order of the mtimes is kept, and the run's own texts are the newest.
    updates
        .stable_sort_by_key(|it| (it.origin != Origin::Disk, it.disk.map(|it| it.modified_nanos)));
    let built_nanos = if is_new { seed::last_build_nanos(slot) } else { None };
    for update in updates {
        if is_new {
            reporter.ensure_running()?;
        }
        slot.begin_change()?;
        // After `mv` or `cp -p`, an old mtime can hide a change from the user's own build too.
        let was_backdated = update.disk.zip(built_nanos).is_some_and(|(disk, built)| {
            disk.changed_nanos > built && disk.modified_nanos <= built
        });
        let is_as_built = is_new && update.origin == Origin::Disk && !was_backdated;
        let name = update.path.display();
        tracing::trace!(path = ?update.path, from_disk = update.origin == Origin::Disk, "slot write");
        write(slot, &update, is_as_built)
            .with_context(|| format!("cannot write {name} to the private copy of the project"))?;
    }
    Ok(())
}

pub fn load_texts(slot: &mut Slot, view: &View) {
    (slot.texts, slot.run_bits, slot.real_files) = Default::default();
    let run_bits = view.run_bits();
    // The unsaved ones go last, for a file that is also known through a link.
    for (path, content) in view.known().into_iter().chain(view.unsaved()) {
        let absolute = platform::normalize(&slot.area.root.join(&path));
        let resolved = match absolute.parent().zip(absolute.file_name()) {
            Some((parent, name)) if content.is_none() || view.replaces_link(&path) => {
                platform::real_path(parent).join(name)
            }
            _ => platform::real_path(&absolute),
        };
        let inside = resolved.strip_prefix(&slot.area.top).ok();
        let inside = inside.filter(|path| path.to_str().is_some_and(|it| !it.is_empty()));
        // A run reads generated code and installed scripts too, but the slot has its own.
        let is_shown = |path: &&Path| match slot.scan.product_around(path) {
            Some(Product::Build | Product::Output) => false,
            Some(_) => read_text(&resolved).ok().as_ref() != Some(&content),
            None => !slot.area.target_dir.as_ref().is_some_and(|it| resolved.starts_with(it)),
        };
        let real_file = content.as_ref().and_then(|text| view.real_file(&path, text));
        if let Some(inside) = inside.filter(is_shown).filter(|_| real_file != Some(&absolute)) {
            slot.run_bits.extend(run_bits.get(&path).map(|it| (inside.to_owned(), *it)));
            slot.real_files.extend(real_file.map(|it| (inside.to_owned(), it.clone())));
            slot.texts.insert(inside.to_owned(), content);
        }
    }
    let has_no_room = |path: &&PathBuf| match slot.area.top.join(path).symlink_metadata() {
        Ok(metadata) => metadata.is_dir(),
        Err(error) => error.kind() == io::ErrorKind::NotADirectory,
    };
    let present = slot.texts.iter().filter(|it| it.1.is_some()).map(|it| it.0);
    slot.displacing = present.filter(has_no_room).cloned().collect();
}

fn updates(slot: &Slot) -> Vec<Update> {
    let new_sources = slot.scan.sources.keys().filter(|it| !slot.manifest.files.contains_key(*it));
    let others: BTreeSet<_> = slot.texts.keys().chain(&slot.secrets).chain(new_sources).collect();
    let others = others.into_iter().filter(|it| !slot.manifest.files.contains_key(*it));
    let known = slot.manifest.files.iter().map(|(path, entry)| (path, Some(entry)));
    let update = |(path, entry): (&PathBuf, Option<&Entry>)| {
        let scanned = slot.scan.sources.get(path).copied();
        let disk = scanned.or_else(|| {
            let metadata = slot.area.top.join(path).symlink_metadata().ok();
            metadata.filter(|it| !it.is_dir()).as_ref().map(Stamp::of)
        });
        let origin = origin(slot, path, disk);
        // Beside the sources, the user's own build can come to look newer than any edit.
        let must_be_newest =
            matches!(origin, Origin::Text(_)) && !has_extension(path, &["rs", "py", "pyi"]);
        let is_current =
            entry.is_some_and(|it| it.seen.as_ref() == Some(&origin) && it.disk == disk);
        (must_be_newest || !is_current).then(|| Update { path: path.clone(), origin, disk })
    };
    known.chain(others.map(|path| (path, None))).filter_map(update).collect()
}

fn origin(slot: &Slot, path: &Path, disk: Option<Stamp>) -> Origin {
    let (real, run_bit) = (|| slot.area.top.join(path), slot.run_bits.get(path));
    let has_bit =
        |bit: &bool| real().metadata().is_ok_and(|it| platform::is_executable(&it) == *bit);
    let is_on_disk = |text: &str| {
        disk.is_some_and(|it| it.size == text.len() as u64)
            && fs::read(real()).is_ok_and(|it| it == text.as_bytes())
            && run_bit.is_none_or(has_bit)
    };
    match slot.texts.get(path) {
        _ if slot.is_displaced(path) => Origin::Displaced,
        _ if slot.shared_secrets.contains(path) && disk.is_some() => Origin::Disk,
        _ if slot.secrets.contains(path) => Origin::Absent,
        Some(Some(text)) if !is_on_disk(text) => {
            // Two files in another encoding can have the same stand-in.
            let real_file = slot.real_files.get(path);
            Origin::Text(format!("{} {run_bit:?} {real_file:?}", blake3::hash(text.as_bytes())))
        }
        Some(None) => Origin::Absent,
        _ if disk.is_none() => Origin::Absent,
        _ => Origin::Disk,
    }
}

fn write(slot: &mut Slot, update: &Update, is_as_built: bool) -> io::Result<()> {
    let Update { path, origin, disk } = update;
    let is_overlay = slot.kind == Kind::Overlay;
    let previous = slot.manifest.files.remove(path).unwrap_or_default();
    let mut second = previous.second.max(disk.map_or(0, |it| it.modified_nanos / SECOND));
    // A copy has the ignored files too, which the manifest does not list.
    let is_mirrored = !is_overlay && disk.is_some() && *origin == Origin::Absent;
    if (previous.held.is_some() || is_mirrored) && slot.holds(path) {
        files::remove(&slot.tree.join(path))?;
    }
    let mut fresh = || {
        let mut time = SystemTime::now();
        // Python and mypy trust a cache whose source has the same size and whole second.
        if has_extension(path, &["py", "pyi"]) {
            time = time.max(SystemTime::UNIX_EPOCH + Duration::from_secs(second as u64 + 1));
        }
        second = second.max(files::nanos(time) / SECOND);
        time
    };
    let is_huge = disk.is_some_and(|it| it.size > MAX_FILE_BYTES);
    let is_held = match origin {
        Origin::Absent if is_overlay && disk.is_some() => {
            sandbox::make_whiteout(&files::make_room(&slot.tree, path)?)?;
            true
        }
        Origin::Displaced => false,
        Origin::Absent => {
            leave_folders_of(slot, path);
            false
        }
        Origin::Disk if is_overlay && (is_as_built || is_huge) => false,
        Origin::Disk => {
            // Rust bakes the project's path into a build, and a copy has another.
            let keeps_mtime = is_as_built && !has_extension(path, &["rs"]);
            mirror::copy_in(slot, path, (!keeps_mtime).then(fresh))?
        }
        Origin::Text(_) => {
            write_text(slot, path, fresh())?;
            true
        }
    };
    let held = is_held.then(|| Stamp::at(&slot.tree.join(path))).flatten();
    let entry = Entry { seen: Some(origin.clone()), disk: *disk, held, second };
    slot.manifest.files.insert(path.clone(), entry);
    Ok(())
}

fn write_text(slot: &Slot, path: &Path, modified: SystemTime) -> io::Result<()> {
    let file = files::make_room(&slot.tree, path)?;
    match slot.real_files.get(path) {
        Some(link) if link.is_symlink() => return platform::symlink(fs::read_link(link)?, &file),
        Some(real_file) => return files::copy(real_file, &file, modified),
        None => fs::write(&file, slot.texts[path].as_deref().unwrap_or_default())?,
    }
    platform::set_modified(&file, modified)?;
    let metadata = fs::metadata(slot.area.top.join(path)).ok().filter(|it| it.is_file());
    metadata.map_or(Ok(()), |it| fs::set_permissions(&file, it.permissions()))?;
    slot.run_bits.get(path).map_or(Ok(()), |it| files::set_run_bit(&file, *it))
}

/// Removes the folders that only a vanished file kept, since Python would import from them.
fn leave_folders_of(slot: &Slot, path: &Path) {
    for folder in path.ancestors().skip(1).filter(|it| !it.as_os_str().is_empty()) {
        let own = slot.tree.join(folder);
        if platform::real_path(&own) != own || !files::is_folder(&own) {
            continue;
        }
        if files::is_folder(&slot.area.top.join(folder)) {
            // A build script can watch a folder, whose mtime in an overlay is the slot's.
            _ = platform::set_modified(&own, SystemTime::now());
            return;
        }
        _ = files::remove(&own.join("__pycache__"));
        _ = fs::remove_dir(&own);
    }
}

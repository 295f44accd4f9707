//! Decides which of a command's writes a proposal can hold, and why it cannot hold the others.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::mirror;
use super::state::{Origin, Slot};
use crate::platform;
use crate::shadow::files::Stamp;
use crate::shadow::view::{Content, MAX_FILE_BYTES, read_text};
use crate::shadow::{git, products, sandbox};

const LINK: &str = "a proposal cannot make, replace or delete a link";
const NOT_TEXT: &str = "a proposal holds only UTF-8 text";
const SWAP: &str = "a proposal cannot turn a file into a folder, or a folder into a file";
const SECRET: &str = "it has the name of a secret file";
const REPLACED: &str = "its deletion, since what took its place was dropped";

/// Git's ignore rules do not hold for a file that it tracks. A sweep passes over such files, so
/// a tool's changes to them are found by their stamps.
pub fn stamp_tracked_but_ignored(slot: &Slot) -> BTreeMap<PathBuf, Option<Stamp>> {
    if slot.scan.ignored.values().all(Option::is_some) {
        return BTreeMap::new();
    }
    let is_ignored_by_rule =
        |path: &&PathBuf| path.ancestors().any(|it| slot.scan.ignored.get(it) == Some(&None));
    let paths = slot.tracked().iter().filter(is_ignored_by_rule);
    paths.map(|path| (path.clone(), Stamp::at(&slot.tree.join(path)))).collect()
}

/// The changes at `touched`, from the root. The rest are left in `slot.dropped`.
pub fn changes(
    slot: &mut Slot,
    touched: &BTreeSet<PathBuf>,
    ignored: &[PathBuf],
) -> Vec<(PathBuf, Content)> {
    let mut tracked = std::mem::take(&mut slot.tracked_but_ignored);
    tracked.retain(|path, stamp| *stamp != Stamp::at(&slot.tree.join(path)));
    let sources = touched.iter().filter(|path| is_source(slot, path, ignored));
    let (mut changed, mut dropped, mut run_bits) = (Vec::new(), Vec::new(), Vec::new());
    for path in sources.chain(tracked.keys()).collect::<BTreeSet<_>>() {
        let real = slot.area.top.join(path);
        let Ok(name) = real.strip_prefix(&slot.area.root) else { continue };
        match change(slot, path) {
            Ok(change) => {
                changed.extend(change.map(|after| (name.to_owned(), after)));
                run_bits.extend(new_run_bit(slot, path).map(|it| (name.to_owned(), it)));
            }
            Err(why) => dropped.push((name.to_owned(), why)),
        }
    }
    // Half of a swap would delete a text and put it nowhere.
    let is_replaced = |(path, after): &mut (PathBuf, Content)| {
        after.is_none()
            && dropped.iter().any(|(it, _)| it.starts_with(&*path) || path.starts_with(it))
    };
    let replaced: Vec<_> = changed.extract_if(.., is_replaced).collect();
    dropped.extend(replaced.into_iter().map(|(path, _)| (path, REPLACED)));
    (slot.dropped, slot.changed_run_bits) = (dropped, run_bits);
    changed
}

fn is_source(slot: &Slot, path: &Path, ignored: &[PathBuf]) -> bool {
    let is_ignored = ignored.iter().any(|it| path.starts_with(it))
        || path.ancestors().any(|it| slot.scan.ignored.contains_key(it));
    let is_untracked_lockfile = products::is_lockfile(path)
        && if git::is_repository(&slot.area.top) {
            !slot.tracked().contains(path)
        } else {
            !slot.scan.sources.contains_key(path)
        };
    let seen = slot.manifest.files.get(path).and_then(|it| it.seen.as_ref());
    let is_edited = matches!(seen, Some(Origin::Text(_)));
    !is_untracked_lockfile && !slot.is_displaced(path) && (!is_ignored || is_edited)
}

/// The new content at `path` if it has changed, or why a proposal cannot hold that.
fn change(slot: &Slot, path: &Path) -> Result<Option<Content>, &'static str> {
    let (own, real) = (slot.tree.join(path), slot.area.top.join(path));
    let held = own.symlink_metadata().ok().filter(|_| slot.holds(path));
    let held = held.filter(|it| !sandbox::is_whiteout(it));
    if slot.is_secret(path) {
        return held.map_or(Ok(None), |_| Err(SECRET));
    }
    let mut inside = path.ancestors().filter(|it| !it.as_os_str().is_empty());
    if held.as_ref().is_some_and(|it| it.is_symlink())
        || inside.any(|it| slot.area.top.join(it).is_symlink())
    {
        let is_same = fs::read_link(&own).ok() == mirror::link_target(slot, &real).ok();
        return if is_same && real.is_symlink() { Ok(None) } else { Err(LINK) };
    }
    let after = match &held {
        // The sweep names what is too large.
        Some(it) if !it.is_file() || it.len() > MAX_FILE_BYTES => return Ok(None),
        Some(_) => read_text(&own).ok(),
        None => Some(None),
    };
    let before = slot.texts.get(path).cloned().or_else(|| read_text(&real).ok());
    if let Some((before, after)) = before.zip(after) {
        return Ok((before != after).then_some(after));
    }
    let has_no_room = match real.metadata() {
        Ok(metadata) => metadata.is_dir(),
        Err(error) => error.kind() == io::ErrorKind::NotADirectory,
    };
    let is_same = |held: &fs::Metadata| {
        real.metadata().is_ok_and(|it| it.len() == held.len())
            && fs::read(&own).ok() == fs::read(&real).ok()
    };
    match held {
        Some(_) if has_no_room => Err(SWAP),
        None if has_no_room => Ok(None),
        Some(held) if is_same(&held) => Ok(None),
        _ => Err(NOT_TEXT),
    }
}

fn new_run_bit(slot: &Slot, path: &Path) -> Option<bool> {
    let on_disk =
        || slot.area.top.join(path).metadata().is_ok_and(|it| platform::is_executable(&it));
    let was_executable = slot.run_bits.get(path).copied().unwrap_or_else(on_disk);
    let own = slot.tree.join(path).symlink_metadata().ok().filter(|_| slot.holds(path));
    Some(platform::is_executable(&own.filter(|it| it.is_file())?))
        .filter(|it| *it != was_executable)
}

//! Decides which of a command's writes a proposal can hold, and why it cannot hold the others.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Origin, Slot};
use crate::platform;
use crate::shadow::files::Stamp;
use crate::shadow::view::read_text;
use crate::shadow::{Content, MAX_FILE_BYTES, git, products, sandbox};

const LINK: &str = "a proposal cannot make, replace or delete a link";
const NOT_TEXT: &str = "a proposal holds only UTF-8 text";
const SWAP: &str = "a proposal cannot turn a file into a folder, or a folder into a file";
const SECRET: &str = "it has the name of a secret file";
const MODE: &str = "only its mode; a proposal cannot set or clear the run bit";
const REPLACED: &str = "its deletion, since what took its place was dropped";

impl Slot {
    /// Git's ignore rules do not hold for a file that it tracks. A sweep passes over such files, so
    /// a tool's changes to them are found by their stamps.
    pub(super) fn stamp_tracked_but_ignored(&self) -> BTreeMap<PathBuf, Option<Stamp>> {
        if self.scan.ignored.values().all(Option::is_some) {
            return BTreeMap::new();
        }
        let is_ignored_by_rule =
            |path: &&PathBuf| path.ancestors().any(|it| self.scan.ignored.get(it) == Some(&None));
        let paths = self.tracked().iter().filter(is_ignored_by_rule);
        paths.map(|path| (path.clone(), Stamp::at(&self.tree.join(path)))).collect()
    }

    /// The changes at `touched`, from the root. The rest are left in `self.dropped`.
    pub(super) fn changes(
        &mut self,
        touched: &BTreeSet<PathBuf>,
        ignored: &[PathBuf],
    ) -> Vec<(PathBuf, Content)> {
        let mut tracked = std::mem::take(&mut self.tracked_but_ignored);
        tracked.retain(|path, stamp| *stamp != Stamp::at(&self.tree.join(path)));
        let sources = touched.iter().filter(|path| self.is_source(path, ignored));
        let (mut changed, mut dropped) = (Vec::new(), Vec::new());
        for path in sources.chain(tracked.keys()).collect::<BTreeSet<_>>() {
            let real = self.area.top.join(path);
            let Ok(name) = real.strip_prefix(&self.area.root) else { continue };
            match self.change(path) {
                Ok(change) => {
                    changed.extend(change.map(|after| (name.to_owned(), after)));
                    dropped.extend(self.has_other_mode(path).then(|| (name.to_owned(), MODE)));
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
        self.dropped = dropped;
        changed
    }

    fn is_source(&self, path: &Path, ignored: &[PathBuf]) -> bool {
        let is_ignored = ignored.iter().any(|it| path.starts_with(it))
            || path.ancestors().any(|it| self.scan.ignored.contains_key(it));
        let is_untracked_lockfile = products::is_lockfile(path)
            && if git::is_repository(&self.area.top) {
                !self.tracked().contains(path)
            } else {
                !self.scan.sources.contains_key(path)
            };
        let seen = self.manifest.files.get(path).and_then(|it| it.seen.as_ref());
        let is_edited = matches!(seen, Some(Origin::Text(_)));
        !is_untracked_lockfile && !self.is_displaced(path) && (!is_ignored || is_edited)
    }

    /// The new content at `path` if it has changed, or why a proposal cannot hold that.
    fn change(&self, path: &Path) -> Result<Option<Content>, &'static str> {
        let (own, real) = (self.tree.join(path), self.area.top.join(path));
        let held = own.symlink_metadata().ok().filter(|_| self.holds(path));
        let held = held.filter(|it| !sandbox::is_whiteout(it));
        if self.is_secret(path) {
            return held.map_or(Ok(None), |_| Err(SECRET));
        }
        let mut inside = path.ancestors().filter(|it| !it.as_os_str().is_empty());
        if held.as_ref().is_some_and(|it| it.is_symlink())
            || inside.any(|it| self.area.top.join(it).is_symlink())
        {
            let is_same = fs::read_link(&own).ok() == self.link_target(&real).ok();
            return if is_same && real.is_symlink() { Ok(None) } else { Err(LINK) };
        }
        let after = match &held {
            // The sweep names what is too large.
            Some(it) if !it.is_file() || it.len() > MAX_FILE_BYTES => return Ok(None),
            Some(_) => read_text(&own).ok(),
            None => Some(None),
        };
        let before = self.texts.get(path).cloned().or_else(|| read_text(&real).ok());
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

    fn has_other_mode(&self, path: &Path) -> bool {
        let was_executable =
            self.area.top.join(path).metadata().is_ok_and(|it| platform::is_executable(&it));
        let own = self.tree.join(path).symlink_metadata().ok().filter(|_| self.holds(path));
        own.is_some_and(|it| it.is_file() && platform::is_executable(&it) != was_executable)
    }
}

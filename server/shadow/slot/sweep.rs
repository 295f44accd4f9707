//! Finds what a command wrote into a slot, and takes it out again.
//!
//! It never enters a build folder, nor the ignored folders of a copy.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Slot;
use crate::platform;
use crate::shadow::files::{self, Stamp};
use crate::shadow::products::{self, Product};
use crate::shadow::{Content, Kind, MAX_FILE_BYTES, Purpose, sandbox};

#[derive(Default)]
struct Findings {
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

impl Slot {
    /// Returns the changes to the sources. `purpose` is that of the command whose files stay.
    pub(super) fn sweep(&mut self, purpose: Purpose) -> Result<Vec<(PathBuf, Content)>> {
        let mut found = Findings::default();
        platform::open_up(&self.tree, &self.tree.metadata()?)?;
        self.visit(Path::new(""), false, purpose, &mut found)?;

        let touched: BTreeSet<&Path> = found.touched.iter().map(PathBuf::as_path).collect();
        let is_covered =
            |path: &Path| !touched.is_empty() && path.ancestors().any(|it| touched.contains(it));
        let lost = self.manifest.files.iter().filter(|(path, entry)| {
            entry.held.is_some() && !found.intact.contains(*path) || is_covered(path)
        });
        let paths: BTreeSet<PathBuf> = lost.map(|it| it.0).chain(&found.touched).cloned().collect();
        let changed = self.changes(&paths, &found.ignored);
        let is_oversized = |path: &&PathBuf| {
            Stamp::at(&self.tree.join(path)).is_some_and(|it| it.size > MAX_FILE_BYTES)
        };
        let oversized = found.touched.iter().filter(is_oversized).map(|it| self.area.top.join(it));
        self.oversized = oversized
            .filter_map(|it| Some(it.strip_prefix(&self.area.root).ok()?.into()))
            .collect();

        for path in paths {
            self.begin_change()?;
            if let Some(entry) = self.manifest.files.get_mut(&path) {
                let written = Stamp::at(&self.tree.join(&path)).map_or(0, |it| it.modified_nanos);
                entry.second = entry.second.max(written / files::SECOND);
                (entry.seen, entry.held) = (None, None);
            }
            let is_new_lockfile =
                products::is_lockfile(&path) && !self.scan.sources.contains_key(&path);
            if purpose == Purpose::Fetch && is_new_lockfile {
                self.installed.insert(path);
            }
        }
        match purpose {
            Purpose::Check => {
                self.distrust_builds_of(&found.leftovers)?;
                found.touched.append(&mut found.leftovers);
            }
            Purpose::Fetch => self.installed.extend(found.ignored),
            Purpose::Tool => {}
        }
        for path in found.touched.iter().filter(|path| !self.installed.contains(*path)) {
            files::remove(&self.tree.join(path))?;
        }
        if purpose == Purpose::Check {
            for folder in found.new_folders.iter().map(|it| self.tree.join(it)) {
                _ = files::remove(&folder.join("__pycache__"));
                _ = fs::remove_dir(folder);
            }
        }
        Ok(changed)
    }

    fn visit(
        &self,
        folder: &Path,
        is_ignored: bool,
        purpose: Purpose,
        found: &mut Findings,
    ) -> Result<()> {
        for entry in files::entries(&self.tree.join(folder)) {
            let (path, metadata) = (folder.join(entry.file_name()), entry.metadata()?);
            let known =
                self.manifest.files.get(&path).filter(|it| it.held.is_some() || it.disk.is_some());
            if known.is_some_and(|it| it.held == Some(Stamp::of(&metadata))) {
                found.intact.insert(path);
                continue;
            }
            let is_known = known.is_some() || self.scan.folders.contains(&path);
            let product = if is_known { None } else { self.product(&path, &metadata) };
            let begins_ignored = !is_ignored
                && !is_known
                && (product.is_some()
                    || self.scan.ignored.contains_key(&path)
                    || self.scan.matches_rules(&path, metadata.is_dir()));
            let is_kept = match product {
                Some(Product::Build) => metadata.is_dir() && !is_ignored,
                Some(Product::Cache) if self.manifest.has_tool_run && purpose == Purpose::Check => {
                    found.leftovers.push(path);
                    continue;
                }
                Some(Product::Cache) => metadata.is_dir(),
                _ => false,
            };
            if is_kept {
                continue;
            }
            if begins_ignored {
                found.ignored.push(path.clone());
            }
            let is_mirrored = self.kind == Kind::Copy && self.scan.ignored.contains_key(&path);
            if is_mirrored || known.is_none() && self.installed.contains(&path) {
                self.find_held_under(&path, found);
            } else if metadata.is_dir() {
                platform::open_up(&entry.path(), &metadata)?;
                self.visit(&path, is_ignored || begins_ignored, purpose, found)?;
                let on_disk = self.area.top.join(&path).symlink_metadata().ok();
                let hides_disk = on_disk.as_ref().is_some_and(|it| {
                    !it.is_dir() || self.kind == Kind::Overlay && sandbox::is_opaque(&entry.path())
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
            } else if (is_ignored || begins_ignored) && known.is_none() && !self.hides_held(&path) {
                found.leftovers.push(path);
            } else {
                found.touched.push(path);
            }
        }
        Ok(())
    }

    fn product(&self, path: &Path, metadata: &Metadata) -> Option<Product> {
        let own = self.tree.join(path);
        if !metadata.is_dir() {
            return products::is_product_file(&own, metadata).then_some(Product::Other);
        }
        products::classify(&self.area.top.join(path)).or_else(|| products::classify(&own))
    }

    fn known_under<'a>(
        &'a self,
        folder: &'a Path,
    ) -> impl Iterator<Item = (&'a PathBuf, &'a super::Entry)> {
        let after = self.manifest.files.range(folder.to_owned()..);
        after.take_while(move |(path, _)| path.starts_with(folder))
    }

    pub(super) fn hides_held(&self, path: &Path) -> bool {
        self.known_under(path).any(|(_, entry)| entry.held.is_some())
    }

    fn find_held_under(&self, folder: &Path, found: &mut Findings) {
        let is_there = |(path, entry): &(&PathBuf, &super::Entry)| {
            let own = self.tree.join(path);
            // A command may also have put a folder in a file's place.
            let is_folder = || files::is_folder(&own) && platform::real_path(&own) == own;
            (entry.held.is_some() || entry.disk.is_some()) && (self.holds(path) || is_folder())
        };
        for (path, entry) in self.known_under(folder).filter(is_there) {
            if entry.held == Stamp::at(&self.tree.join(path)) {
                found.intact.insert(path.clone());
            } else {
                found.touched.push(path.clone());
            }
        }
    }
}

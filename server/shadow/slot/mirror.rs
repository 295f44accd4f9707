//! Copies the user's files into a slot and, for a copy, keeps the ignored ones in step.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use anyhow::{Context, Result};

use super::Slot;
use crate::platform;
use crate::run::Reporter;
use crate::shadow::products::{self, Product};
use crate::shadow::{Kind, files, git};

impl Slot {
    /// Returns whether there was a file or link to copy. Its mtime is kept unless one is given.
    pub(super) fn copy_in(&self, path: &Path, modified: Option<SystemTime>) -> io::Result<bool> {
        let (real, own) = (self.area.top.join(path), files::make_room(&self.tree, path)?);
        let copied = real.symlink_metadata().and_then(|metadata| {
            if metadata.is_symlink() {
                platform::symlink(self.link_target(&real)?, &own)?;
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
    pub(super) fn link_target(&self, link: &Path) -> io::Result<PathBuf> {
        let target = fs::read_link(link)?;
        let absolute = files::normalize(&link.with_file_name("").join(&target));
        let is_inside = absolute.starts_with(&self.area.top);
        Ok(if self.kind == Kind::Overlay || is_inside && target.is_relative() {
            target
        } else {
            self.relocation().path(&absolute)
        })
    }

    /// A proposal holds only files, so the disk's folders are there whatever a command removed.
    pub(super) fn mirror_folders(&self) -> io::Result<()> {
        let missing = self.scan.folders.iter().filter(|it| !files::is_folder(&self.tree.join(it)));
        let mut wanted =
            missing.filter(|it| !self.displacing.iter().any(|file| it.starts_with(file)));
        wanted.try_for_each(|folder| files::make_folder(&self.tree, folder))
    }

    /// An ignored folder that the copy already has is entered only when `is_deep`. Returns the
    /// files that were replaced or removed.
    pub(super) fn mirror_ignored(
        &self,
        is_deep: bool,
        reporter: &Reporter,
    ) -> Result<Vec<PathBuf>> {
        let mut replaced = Vec::new();
        for (path, product) in &self.scan.ignored {
            let is_present = files::is_folder(&self.tree.join(path));
            if is_present && !is_deep || self.installed.contains(path) {
                continue;
            }
            let mirrored = match product {
                Some(Product::Build | Product::Cache) => Ok(()),
                _ => self.mirror(path, &mut replaced, reporter),
            };
            mirrored.with_context(|| format!("cannot copy {}", path.display()))?;
        }
        Ok(replaced)
    }

    fn mirror(&self, path: &Path, replaced: &mut Vec<PathBuf>, reporter: &Reporter) -> Result<()> {
        reporter.ensure_running()?;
        let (real, own) = (self.area.top.join(path), self.tree.join(path));
        let Ok(metadata) = real.symlink_metadata() else {
            replaced.push(path.to_owned());
            return Ok(files::remove(&own)?);
        };
        let is_synced = match metadata.is_dir() {
            true => self.displacing.iter().any(|it| it == path),
            false => self.manifest.files.get(path).is_some_and(|it| it.seen.is_some()),
        };
        if is_synced || self.secrets.contains(path) {
            return Ok(());
        }
        if !metadata.is_file() && products::classify(&real) == Some(Product::Environment) {
            return Ok(self.make_thin_environment(path)?);
        }
        if metadata.is_file()
            && path.ends_with(".git")
            && let Some(history) = real.parent().and_then(git::LinkedHistory::of)
            // One inside the project is copied with it. References in tables cannot be merged.
            && !history.common.starts_with(&self.area.top)
            && !history.common.join("reftable").exists()
        {
            return Ok(self.copy_history(&history, path)?);
        }
        if !metadata.is_dir() {
            let shape = |it: &fs::Metadata| (it.len(), it.modified().ok(), it.permissions());
            if own.symlink_metadata().ok().as_ref().map(shape) != Some(shape(&metadata)) {
                replaced.extend(own.is_file().then(|| path.to_owned()));
                self.copy_in(path, None)?;
            }
            return Ok(());
        }
        if path.ends_with(".git/objects") {
            // Git reads the history where it is, and writes new objects into the copy.
            files::make_room(&self.tree, path)?;
            fs::create_dir_all(own.join("info"))?;
            return Ok(fs::write(
                own.join("info/alternates"),
                real.as_os_str().as_encoded_bytes(),
            )?);
        }
        files::make_folder(&self.tree, path)?;
        platform::open_up(&own, &own.metadata()?)?;
        let entries = files::entries(&real).chain(files::entries(&own));
        let names: BTreeSet<_> = entries.map(|entry| entry.file_name()).collect();
        for path in names.into_iter().map(|name| path.join(name)) {
            if self.area.top.join(&path).symlink_metadata().is_ok() || !self.hides_held(&path) {
                self.mirror(&path, replaced, reporter)?;
            }
        }
        Ok(())
    }
}

//! An agent's state folder: writable, since its login is renewed there, but with its settings read-only.
//!
//! Only something that exists can be mounted read-only, so a missing settings file gets an empty
//! placeholder for as long as any agent is at work.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::profile::Profile;
use crate::config::folders;
use crate::platform;
use crate::shadow::Reach;

/// Hooks and status lines are often scripts that lie loose in the folder.
const LOOSE_SETTINGS: [&str; 9] = ["sh", "bash", "py", "js", "mjs", "cjs", "ts", "toml", "md"];

pub struct StateGuard {
    /// Lists the placeholders. Every round that relies on them holds a shared lock on it.
    record: File,
    /// No mount can cover a link, so these are put back if the agent replaces them.
    links: Vec<(PathBuf, PathBuf)>,
}

impl StateGuard {
    pub fn new(profile: &Profile, reach: &mut Reach) -> Result<Self> {
        let path = folders::state("agents")?.join("placeholders");
        let record = File::options().read(true).append(true).create(true).open(path)?;
        record.lock_shared()?;
        let mut guard = Self { record, links: Vec::new() };

        // OpenCode does not start if it cannot write beside its settings.
        reach.overlaid = profile.settings_places()?;
        let mut protected = profile.readable()?;
        if let Some((known, folder)) = profile.known.zip(reach.writable.first()) {
            protected.extend(known.protected.iter().map(|name| folder.join(name)));
            reach.private.extend(known.private.iter().map(|name| folder.join(name)));
            reach.private.retain(|it| !it.is_symlink());
            let entries = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
            protected.extend(entries.filter(|path| {
                let is_program = |it: fs::Metadata| it.is_file() && platform::is_executable(&it);
                platform::has_extension(path, &LOOSE_SETTINGS)
                    || path.metadata().is_ok_and(is_program)
            }));
        }
        for path in protected {
            let is_folder = path.to_string_lossy().ends_with('/');
            let path = platform::normalize(&path);
            if !reach.writable.iter().any(|it| path.starts_with(it)) {
                reach.readable.push(path);
            } else if let Ok(target) = fs::read_link(&path) {
                reach.readable.push(platform::real_path(&path));
                guard.links.push((path, target));
            } else {
                guard
                    .hold_place(&path, is_folder)
                    .with_context(|| format!("cannot protect {}", path.display()))?;
                reach.readable.push(path);
            }
        }
        reach.readable.sort();
        reach.readable.dedup();
        Ok(guard)
    }

    fn hold_place(&mut self, path: &Path, is_folder: bool) -> Result<()> {
        if path.exists() {
            return Ok(());
        }
        self.record.write_all(format!("{}\n", path.display()).as_bytes())?;
        match is_folder {
            true => fs::create_dir_all(path)?,
            false => fs::write(path, placeholder(path))?,
        }
        Ok(())
    }

    fn remove_placeholders(&mut self) -> std::io::Result<()> {
        let mut paths = String::new();
        std::io::Seek::rewind(&mut self.record)?;
        self.record.read_to_string(&mut paths)?;
        // One that the user has put to use meanwhile stays.
        for path in paths.lines().map(Path::new).filter(|it| fs::remove_dir(it).is_err()) {
            if fs::read(path).is_ok_and(|it| it == placeholder(path).as_bytes()) {
                fs::remove_file(path)?;
            }
        }
        self.record.set_len(0)
    }
}

impl Drop for StateGuard {
    fn drop(&mut self) {
        for (link, target) in &self.links {
            if fs::read_link(link).ok().as_ref() != Some(target) {
                // It is set aside and not deleted, in case the user made it.
                _ = fs::rename(link, link.with_added_extension("replaced"));
                _ = platform::symlink(target, link);
            }
        }
        if self.record.unlock().is_ok() && self.record.try_lock().is_ok() {
            _ = self.remove_placeholders();
            _ = self.record.unlock();
        }
    }
}

fn placeholder(path: &Path) -> &'static str {
    if platform::has_extension(path, &["json"]) { "{}\n" } else { "" }
}

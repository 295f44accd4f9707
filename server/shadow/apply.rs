//! Writes a proposal to the user's files: all of it or none, even if Rein is killed halfway.
//!
//! An intent is logged first. Each new text is then staged beside its file, which is where a full
//! disk shows. Only then is the intent committed, and all that is left to do is to rename.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use super::files;
use crate::config::folders;
use crate::journal::Traces;
use crate::platform;
use crate::run::{FileChange, Proposal};

#[derive(Serialize, Deserialize)]
struct Intent {
    root: PathBuf,
    steps: Vec<Step>,
    /// Outermost first.
    new_folders: Vec<PathBuf>,
    /// Those that the apply which this one reverses had made. Outermost first.
    old_folders: BTreeSet<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Step {
    file: PathBuf,
    /// Holds the new text until the rename, or a deleted file until the end.
    staged: PathBuf,
    before: Option<Arc<str>>,
    after: Option<Arc<str>>,
    /// For a deleted file that comes back.
    mode: Option<u32>,
    #[serde(default)]
    run_bit: Option<bool>,
}

/// What an undo will need, beside the texts, once `proposal` has been written.
pub fn traces(root: &Path, proposal: &Proposal) -> Traces {
    let mut traces = Traces::default();
    for FileChange { path, after, .. } in &proposal.changes {
        let folders = path.ancestors().skip(1).filter(|folder| !root.join(folder).exists());
        traces.new_folders.extend(folders.map(Path::to_owned));
        if after.is_none() {
            let mode = fs::metadata(root.join(path)).ok().as_ref().and_then(platform::mode);
            traces.modes.extend(mode.map(|mode| (path.clone(), mode)));
        }
    }
    traces
}

/// Writes all of a proposal to the user's files, or none. Refuses if any differs from its `before`.
///
/// `traces` are those of the apply that the proposal reverses, if it reverses one.
pub fn write_out(root: &Path, proposal: &Proposal, traces: &Traces) -> Result<()> {
    let (folder, _lock) = lock_log()?;
    let intent = Intent::new(root, proposal, traces)?;
    let mut log = folder.join(format!("{:016x}.staging", fastrand::u64(..)));
    let written = (|| {
        write_durably(&log, &serde_json::to_vec(&intent)?, None, None)?;
        intent.stage()?;
        let committed = log.with_extension("committed");
        fs::rename(&log, &committed).map_err(|error| explain(error, &log))?;
        log = committed;
        _ = File::open(&folder).and_then(|folder| folder.sync_all());
        intent.steps.iter().try_for_each(Step::finish)
    })();
    if let Err(error) = &written {
        intent
            .roll_back()
            .with_context(|| format!("{error:#}, and the files are partly written"))?;
    }
    intent.remove_staged();
    _ = fs::remove_file(log);
    written
}

/// Sets and clears the run bits of a proposal that an editor has applied, since no edit can.
pub fn write_run_bits(root: &Path, proposal: &Proposal) -> Result<()> {
    for change in proposal.changes.iter().filter(|it| it.after.is_some()) {
        let file = root.join(&change.path);
        let written = change.run_bit.map_or(Ok(()), |it| files::set_run_bit(&file, it));
        written.with_context(|| format!("cannot change the mode of {}", change.path.display()))?;
    }
    Ok(())
}

/// Finishes or rolls back every apply that was killed halfway, and says what it did.
pub fn recover() -> Result<Vec<String>> {
    let logs = || -> Result<Vec<PathBuf>> {
        let paths = fs::read_dir(folders::state("applies")?)?.flatten().map(|it| it.path());
        Ok(paths.filter(|path| path.extension().is_some()).collect())
    };
    if logs()?.is_empty() {
        return Ok(Vec::new());
    }
    let _lock = lock_log()?;
    let mut notices = Vec::new();
    for log in logs()? {
        // A log that is cut short was being written, so nothing else had been.
        if let Ok(intent) = serde_json::from_slice::<Intent>(&fs::read(&log)?) {
            let is_committed = log.extension().is_some_and(|it| it == "committed");
            let can_finish = is_committed && intent.steps.iter().all(Step::can_finish);
            let outcome = if can_finish && intent.steps.iter().try_for_each(Step::finish).is_ok() {
                "finished"
            } else {
                if is_committed {
                    intent.roll_back().context("cannot roll back an interrupted apply")?;
                }
                "rolled back"
            };
            intent.remove_staged();
            let root = intent.root.display();
            notices.push(format!(
                "Applying a change in {root} was interrupted earlier. It is now {outcome}."
            ));
        }
        fs::remove_file(log)?;
    }
    Ok(notices)
}

fn lock_log() -> Result<(PathBuf, File)> {
    let folder = folders::state("applies")?;
    let lock = File::create(folder.join("lock")).map_err(|error| explain(error, &folder))?;
    lock.lock()?;
    Ok((folder, lock))
}

impl Intent {
    fn new(root: &Path, proposal: &Proposal, traces: &Traces) -> Result<Self> {
        let root = dunce::canonicalize(root)?;
        let mut steps: Vec<Step> = Vec::new();
        for change in
            proposal.changes.iter().filter(|it| it.before != it.after || it.run_bit.is_some())
        {
            let step = Step::new(&root, change, traces)?;
            match steps.iter().find(|other| other.file == step.file) {
                None => steps.push(step),
                Some(other) => ensure!(
                    other.after == step.after,
                    "{} is changed in two ways, one of them through a link",
                    step.file.display()
                ),
            }
        }
        let parents = steps.iter().flat_map(|step| step.file.ancestors().skip(1));
        let mut new_folders: Vec<_> = parents.filter(|it| !it.exists()).map(Into::into).collect();
        new_folders.sort();
        new_folders.dedup();
        let old_folders = traces.new_folders.iter().map(|folder| root.join(folder)).collect();
        Ok(Self { root, steps, new_folders, old_folders })
    }

    fn stage(&self) -> Result<()> {
        for folder in &self.new_folders {
            fs::create_dir(folder).map_err(|error| explain(error, folder))?;
        }
        for step in &self.steps {
            if let Some(text) = &step.after {
                write_durably(&step.staged, text.as_bytes(), Some(&step.file), step.mode)?;
                let run_bit = step.run_bit.filter(|_| step.mode.is_none());
                run_bit.map_or(Ok(()), |it| files::set_run_bit(&step.staged, it))?;
            }
        }
        Ok(())
    }

    /// Leaves alone any file that somebody has changed since.
    fn roll_back(&self) -> Result<()> {
        for step in self.steps.iter().filter(|step| step.holds(&step.after)) {
            match (&step.before, &step.after) {
                (None, _) => fs::remove_file(&step.file)?,
                (Some(_), None) if step.staged.symlink_metadata().is_err() => {}
                (Some(_), None) => fs::rename(&step.staged, &step.file)?,
                (Some(text), Some(_)) => {
                    write_durably(&step.staged, text.as_bytes(), Some(&step.file), None)?;
                    step.run_bit.map_or(Ok(()), |it| files::set_run_bit(&step.staged, !it))?;
                    fs::rename(&step.staged, &step.file)?;
                }
            }
        }
        Ok(())
    }

    fn remove_staged(&self) {
        self.steps.iter().for_each(|step| _ = fs::remove_file(&step.staged));
        // Only a folder that stayed empty can be removed.
        self.new_folders
            .iter()
            .chain(&self.old_folders)
            .rev()
            .for_each(|folder| _ = fs::remove_dir(folder));
    }
}

impl Step {
    fn new(root: &Path, change: &FileChange, traces: &Traces) -> Result<Self> {
        let (name, path) = (change.path.display(), root.join(&change.path));
        // A write goes through a link, and a deletion takes the link itself.
        let file = match (&change.after, path.parent().zip(path.file_name())) {
            (None, Some((parent, name))) => platform::real_path(parent).join(name),
            _ => platform::real_path(&path),
        };
        let is_plain = !file.components().any(|part| part == Component::ParentDir);
        ensure!(is_plain && file.starts_with(root), "{name} lies outside the project");
        let staged = file.with_file_name(format!(".rein-{:016x}.tmp", fastrand::u64(..)));
        let (before, after) = (change.before.clone(), change.after.clone());
        let mode = traces.modes.get(&change.path).copied().filter(|_| before.is_none());
        let step = Self { file, staged, before, after, mode, run_bit: change.run_bit };
        ensure!(step.holds(&step.before), "{name} has changed since the proposal was made");
        let is_read_only = fs::metadata(&step.file).is_ok_and(|it| it.permissions().readonly());
        ensure!(!is_read_only, "{name} is read-only; make it writable, then apply again");
        Ok(step)
    }

    fn holds(&self, content: &Option<Arc<str>>) -> bool {
        match content {
            Some(text) => {
                self.file.is_file() && fs::read(&self.file).is_ok_and(|it| it == text.as_bytes())
            }
            None => self.file.symlink_metadata().is_err(),
        }
    }

    fn can_finish(&self) -> bool {
        self.holds(&self.after) || self.holds(&self.before)
    }

    fn finish(&self) -> Result<()> {
        // Where only the mode changes, the text cannot tell whether that is done.
        let is_due = self.before == self.after && self.staged.exists();
        if self.holds(&self.after) && !is_due {
            return Ok(());
        }
        ensure!(self.holds(&self.before), "{} has just changed", self.file.display());
        let renamed = match self.after {
            Some(_) => fs::rename(&self.staged, &self.file),
            None => fs::rename(&self.file, &self.staged),
        };
        renamed.map_err(|error| explain(error, &self.file))
    }
}

/// With `replaced`, the new file takes that one's owner and mode.
fn write_durably(
    path: &Path,
    bytes: &[u8],
    replaced: Option<&Path>,
    mode: Option<u32>,
) -> Result<()> {
    let write = || {
        let mut file = File::create(path)?;
        if let Some(metadata) = replaced.and_then(|path| fs::metadata(path).ok()) {
            platform::copy_owner(&file, &metadata);
            file.set_permissions(metadata.permissions())?;
        }
        mode.map_or(Ok(()), |mode| platform::set_mode(&file, mode))?;
        file.write_all(bytes)?;
        file.sync_all()
    };
    write().map_err(|error| explain(error, replaced.unwrap_or(path)))
}

fn explain(error: io::Error, path: &Path) -> anyhow::Error {
    let path = path.display();
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            anyhow!("cannot write {path}: the disk is full; free some space, then apply again")
        }
        _ => anyhow!("cannot write {path}: {error}"),
    }
}

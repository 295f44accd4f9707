//! A locked slot, and the manifest that records what its builds last saw.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::store::Lease;
use crate::config::folders;
use crate::platform::has_extension;
use crate::run::Reporter;
use crate::shadow::area::Area;
use crate::shadow::files::{self, Stamp};
use crate::shadow::isolation::Kind;
use crate::shadow::relocate::Relocation;
use crate::shadow::scan::Scan;
use crate::shadow::view::Content;
use crate::shadow::{git, secrets};

const MANIFEST: &str = "manifest-2.json";

#[derive(Clone, Copy)]
pub enum Holder<'a> {
    Run,
    /// Work that is cancelled through this when a run wants its slot.
    Background(&'a Reporter),
    /// The model's commands, or another agent. No check ever gets this slot.
    Tools,
    /// A language server that is kept. It leaves the warm slots to the runs, and builds nothing.
    Server,
}

pub struct Slot {
    pub area: Area,
    pub kind: Kind,
    /// The disk, as the last command found it.
    pub scan: Scan,
    /// The upper layer, or the copy.
    pub tree: PathBuf,
    pub secrets: BTreeSet<PathBuf>,
    /// Those of them that the next command may read.
    pub shared_secrets: BTreeSet<PathBuf>,
    /// What the last command wrote that is too large for a proposal, from the root.
    pub oversized: Vec<PathBuf>,
    /// Its other writes to the sources that no proposal can hold, from the root, each with why.
    pub dropped: Vec<(PathBuf, &'static str)>,
    /// The run bits that it set or cleared, from the root.
    pub changed_run_bits: Vec<(PathBuf, bool)>,
    /// With their stamps in the slot before the tool that is running.
    pub(super) tracked_but_ignored: BTreeMap<PathBuf, Option<Stamp>>,
    pub(super) manifest: Manifest,
    /// The texts that the last command was to see.
    pub(super) texts: BTreeMap<PathBuf, Content>,
    /// The run bits of those of them that may differ from the disk in that.
    pub(super) run_bits: BTreeMap<PathBuf, bool>,
    /// The files to show in place of those of them that are only stand-ins.
    pub(super) real_files: BTreeMap<PathBuf, PathBuf>,
    /// Those of them whose path the user has since given to a folder, or put a file above.
    pub(super) displacing: Vec<PathBuf>,
    /// What a fetch installed in this run.
    pub(super) installed: BTreeSet<PathBuf>,
    /// A tool or an earlier run may have left files that a check or a fetch must not see.
    pub(super) has_leftovers: bool,
    pub(super) is_prepared: bool,
    pub(super) needs_builds: bool,
    /// The manifest on disk is removed until the slot agrees with it again.
    pub(super) is_changing: bool,
    pub(super) tracked: OnceCell<BTreeSet<PathBuf>>,
    pub(super) lease: Lease,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub(super) files: BTreeMap<PathBuf, Entry>,
    /// The build folders that have had their one copy of the user's.
    pub(super) seeded: BTreeSet<PathBuf>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Entry {
    /// `None` where the builds may have seen anything.
    pub(super) seen: Option<Origin>,
    pub(super) disk: Option<Stamp>,
    /// The slot's own file or whiteout, where it has one.
    pub(super) held: Option<Stamp>,
    /// The latest whole second that its mtime has shown.
    pub(super) second: i64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Origin {
    Disk,
    /// By its hash.
    Text(String),
    Absent,
    /// It is on the disk, where one of the view's files has no room beside it.
    Displaced,
}

impl Manifest {
    /// Otherwise every file that a run once created would stay listed. One that comes back is new to
    /// the manifest, which gives it a fresh mtime too, unless the manifest is empty.
    fn without_deleted_files(mut self) -> Self {
        let this_second = files::nanos(std::time::SystemTime::now()) / files::SECOND;
        let is_deleted = |it: &Entry| {
            it.seen == Some(Origin::Absent) && it.disk.is_none() && it.second < this_second
        };
        if !self.files.values().all(is_deleted) {
            self.files.retain(|_, entry| !is_deleted(entry));
        }
        self
    }
}

impl Slot {
    pub fn take(area: &Area, kind: Kind, cap_bytes: u64, holder: Holder) -> Result<Self> {
        let identity = format!("{}\0{:?}", area.top.display(), area.target_dir);
        let key = folders::project_key(Path::new(&identity));
        let name = format!("{key:.12}-{kind}");
        let lease = match holder {
            Holder::Run => Lease::take(&name, cap_bytes)?,
            Holder::Background(reporter) => Lease::take_in_background(&name, cap_bytes, reporter)?,
            Holder::Tools => Lease::take(&format!("{name}-tools"), cap_bytes)?,
            Holder::Server => Lease::take(&format!("{name}-server"), cap_bytes)?,
        };
        let stored = fs::read(lease.folder.join(MANIFEST)).ok();
        let manifest: Option<Manifest> = stored.and_then(|it| serde_json::from_slice(&it).ok());
        if manifest.is_none() {
            lease.empty().with_context(|| format!("cannot clear {}", lease.folder.display()))?;
        }
        tracing::debug!(folder = ?lease.folder, is_fresh = manifest.is_none(), "slot taken");
        // A copy lies at its own path under `files`, so that `..` can lead where it really does.
        let tree = files::under(&lease.folder.join("files"), &area.top);
        fs::create_dir_all(&tree)?;
        Ok(Self {
            area: area.clone(),
            kind,
            scan: Scan::default(),
            tree,
            secrets: secrets::files_under(&area.top),
            shared_secrets: BTreeSet::new(),
            oversized: Vec::new(),
            dropped: Vec::new(),
            changed_run_bits: Vec::new(),
            run_bits: BTreeMap::new(),
            real_files: BTreeMap::new(),
            tracked_but_ignored: BTreeMap::new(),
            manifest: manifest.map(Manifest::without_deleted_files).unwrap_or_default(),
            texts: BTreeMap::new(),
            displacing: Vec::new(),
            installed: BTreeSet::new(),
            has_leftovers: true,
            is_prepared: false,
            needs_builds: !matches!(holder, Holder::Server),
            is_changing: false,
            tracked: OnceCell::new(),
            lease,
        })
    }

    pub fn folder(&self) -> &Path {
        &self.lease.folder
    }

    /// The slot's stand-in for the area's `target_dir`.
    pub fn target_dir(&self) -> PathBuf {
        self.folder().join("target")
    }

    pub fn relocation(&self) -> Relocation {
        let is_copy = self.kind == Kind::Copy;
        // Nothing can be mounted on a folder that does not exist.
        let target_dir = self.area.target_dir.clone().filter(|it| is_copy || !it.is_dir());
        let top = is_copy.then(|| (self.area.top.clone(), self.tree.clone()));
        Relocation(target_dir.map(|it| (it, self.target_dir())).into_iter().chain(top).collect())
    }

    /// Whether the user has saved, under the last command, a file whose text the run relies on.
    pub fn was_saved_meanwhile(&self) -> bool {
        let mut entries = self.texts.keys().filter_map(|it| self.manifest.files.get_key_value(it));
        self.kind == Kind::Overlay
            && entries.any(|(path, entry)| {
                entry.held.is_none() && entry.disk != Stamp::at(&self.area.top.join(path))
            })
    }

    /// Ignored files that are taken back show their old mtimes again, and a build script that
    /// made one would not make it again. Where Rust could have read one, it is all built anew.
    pub(super) fn invalidate_builds_of(&mut self, ignored: &[PathBuf]) -> Result<()> {
        let is_rust = |path: &Path| has_extension(path, &["rs"]);
        if ignored.iter().any(|path| self.scan.product_around(path).is_none() && is_rust(path)) {
            self.begin_change()?;
            let entries = self.manifest.files.iter_mut().filter(|(path, _)| is_rust(path));
            entries.for_each(|(_, entry)| entry.seen = None);
        }
        Ok(())
    }

    /// Lets the slot go without first measuring it, which a user who cancels should not wait for.
    pub fn abandon(mut self) {
        self.lease.is_abandoned = true;
    }

    /// Lets the slot go, and frees its disk space.
    pub fn discard(self) -> std::io::Result<()> {
        self.lease.empty()
    }

    pub(super) fn is_secret(&self, path: &Path) -> bool {
        secrets::has_secret_name(path) && !self.tracked().contains(path)
    }

    pub(super) fn tracked(&self) -> &BTreeSet<PathBuf> {
        self.tracked.get_or_init(|| git::tracked_files(&self.area.top))
    }

    /// A run that is killed from here on leaves no manifest, and the next one starts afresh.
    pub(super) fn begin_change(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.is_changing, true) {
            files::remove(&self.folder().join(MANIFEST))?;
        }
        Ok(())
    }

    pub(super) fn end_change(&mut self) -> Result<()> {
        if self.is_changing {
            fs::write(self.folder().join(MANIFEST), serde_json::to_vec(&self.manifest)?)?;
            self.is_changing = false;
        }
        Ok(())
    }

    /// Whether the slot has a file at `path`, with no link on the way to it.
    pub(super) fn holds(&self, path: &Path) -> bool {
        path.ancestors().skip(1).all(|folder| files::is_folder(&self.tree.join(folder)))
            && self.tree.join(path).symlink_metadata().is_ok_and(|it| !it.is_dir())
    }

    pub(super) fn is_displaced(&self, path: &Path) -> bool {
        let clashes =
            |file: &PathBuf| file != path && (file.starts_with(path) || path.starts_with(file));
        self.displacing.iter().any(clashes)
    }

    pub(super) fn known_under<'a>(
        &'a self,
        folder: &'a Path,
    ) -> impl Iterator<Item = (&'a PathBuf, &'a Entry)> {
        let after = self.manifest.files.range(folder.to_owned()..);
        after.take_while(move |(path, _)| path.starts_with(folder))
    }

    pub(super) fn hides_held(&self, path: &Path) -> bool {
        self.known_under(path).any(|(_, entry)| entry.held.is_some())
    }
}

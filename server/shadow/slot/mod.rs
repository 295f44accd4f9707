//! A slot: a kept upper layer or copy, its builds, and a manifest of what those builds last saw.
//!
//! Invariant: when a command starts, every source that differs from what the last one saw has an
//! mtime later than any build in the slot.

mod changes;
mod history;
mod mirror;
mod seed;
mod store;
mod sweep;
mod sync;
mod venv;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::area::Area;
use super::files::{self, Stamp};
use super::products::Product;
use super::relocate::Relocation;
use super::scan::Scan;
use super::{Content, Kind, Purpose, View, git, secrets};
use crate::config::folders;
use crate::run::Reporter;
use store::Lease;
pub use venv::{editable_paths, site_packages};

const MANIFEST: &str = "manifest-1.json";

pub struct Slot {
    pub area: Area,
    pub kind: Kind,
    /// The disk, as the last command found it.
    pub scan: Scan,
    /// The upper layer, or the copy.
    pub tree: PathBuf,
    pub secrets: BTreeSet<PathBuf>,
    /// What the last command wrote that is too large for a proposal, from the root.
    pub oversized: Vec<PathBuf>,
    /// Its other writes to the sources that no proposal can hold, from the root, each with why.
    pub dropped: Vec<(PathBuf, &'static str)>,
    /// With their stamps in the slot before the tool that is running.
    tracked_but_ignored: BTreeMap<PathBuf, Option<Stamp>>,
    manifest: Manifest,
    /// The texts that the last command was to see.
    texts: BTreeMap<PathBuf, Content>,
    /// Those of them whose path the user has since given to a folder, or put a file above.
    displacing: Vec<PathBuf>,
    /// What a fetch installed in this run.
    installed: BTreeSet<PathBuf>,
    /// A tool or an earlier run may have left files that a check must not see.
    has_leftovers: bool,
    is_prepared: bool,
    /// The manifest on disk is removed until the slot agrees with it again.
    is_changing: bool,
    tracked: OnceCell<BTreeSet<PathBuf>>,
    lease: Lease,
}

#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    files: BTreeMap<PathBuf, Entry>,
    /// The build folders that have had their one copy of the user's.
    seeded: BTreeSet<PathBuf>,
    /// A tool has run since the caches were last cleared.
    has_tool_run: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Entry {
    /// `None` where the builds may have seen anything.
    seen: Option<Origin>,
    disk: Option<Stamp>,
    /// The slot's own file or whiteout, where it has one.
    held: Option<Stamp>,
    /// The latest whole second that its mtime has shown.
    second: i64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Origin {
    Disk,
    /// By its hash.
    Text(String),
    Absent,
    /// It is on the disk, where one of the view's files has no room beside it.
    Displaced,
}

impl Manifest {
    /// Every file that a run once created would stay for ever. One that comes back is new to the
    /// manifest, which gives it a fresh mtime too, unless the manifest is empty.
    fn without_the_long_gone(mut self) -> Self {
        let this_second = files::nanos(std::time::SystemTime::now()) / files::SECOND;
        let is_long_gone = |it: &Entry| {
            it.seen == Some(Origin::Absent) && it.disk.is_none() && it.second < this_second
        };
        if !self.files.values().all(is_long_gone) {
            self.files.retain(|_, entry| !is_long_gone(entry));
        }
        self
    }
}

impl Slot {
    pub fn take(area: &Area, kind: Kind, cap_bytes: u64) -> Result<Self> {
        let identity = format!("{}\0{:?}", area.top.display(), area.target_dir);
        let key = folders::project_key(Path::new(&identity));
        let lease = Lease::take(&format!("{key:.12}-{kind}"), cap_bytes)?;
        let stored = fs::read(lease.folder.join(MANIFEST)).ok();
        let manifest: Option<Manifest> = stored.and_then(|it| serde_json::from_slice(&it).ok());
        if manifest.is_none() {
            lease.empty().with_context(|| format!("cannot clear {}", lease.folder.display()))?;
        }
        // A copy lies at its own path under `files`, so that `..` can lead where it really does.
        let tree = files::under(&lease.folder.join("files"), &area.top);
        fs::create_dir_all(&tree)?;
        Ok(Self {
            area: area.clone(),
            kind,
            scan: Scan::default(),
            tree,
            secrets: secrets::files_under(&area.top),
            oversized: Vec::new(),
            dropped: Vec::new(),
            tracked_but_ignored: BTreeMap::new(),
            manifest: manifest.map(Manifest::without_the_long_gone).unwrap_or_default(),
            texts: BTreeMap::new(),
            displacing: Vec::new(),
            installed: BTreeSet::new(),
            has_leftovers: true,
            is_prepared: false,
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

    /// Makes the slot show exactly `view`.
    pub fn prepare(&mut self, view: &View, purpose: Purpose, reporter: &Reporter) -> Result<()> {
        self.scan = Scan::new(&self.area, &self.scan);
        let is_first = !self.is_prepared;
        let must_clean = is_first || self.has_leftovers && purpose != Purpose::Tool;
        if must_clean {
            self.sweep(Purpose::Check)?;
            self.has_leftovers = false;
        }
        self.find_new_secrets();
        self.seed(reporter)?;
        self.load_texts(view);
        if self.kind == Kind::Copy && !self.has_leftovers {
            if must_clean {
                // A thin environment is made anew, whatever an edit had put into it.
                let is_thin =
                    |path: &Path| self.scan.product_around(path) == Some(Product::Environment);
                self.manifest.files.retain(|path, _| !is_thin(path));
            }
            let replaced = self.mirror_ignored(must_clean, reporter)?;
            self.distrust_builds_of(&replaced)?;
        }
        self.sync(reporter)?;
        if self.kind == Kind::Copy {
            self.mirror_folders()?;
        }
        let has_tool_run = purpose == Purpose::Tool;
        if has_tool_run {
            self.tracked_but_ignored = self.stamp_tracked_but_ignored();
        }
        if has_tool_run != self.manifest.has_tool_run {
            self.begin_change()?;
            self.manifest.has_tool_run = has_tool_run;
        }
        // Until `settle` has run, the command may have left anything.
        (self.is_prepared, self.has_leftovers) = (false, true);
        self.end_change()
    }

    /// Takes back what the command did to the sources, and returns it.
    pub fn settle(&mut self, purpose: Purpose) -> Result<Vec<(PathBuf, Content)>> {
        let changed = self.sweep(purpose)?;
        self.end_change()?;
        (self.is_prepared, self.has_leftovers) = (true, purpose == Purpose::Tool);
        Ok(changed)
    }

    /// Whether the user has saved, under the last command, a file whose text the run relies on.
    pub fn was_disturbed(&self) -> bool {
        let mut entries = self.texts.keys().filter_map(|it| self.manifest.files.get_key_value(it));
        self.kind == Kind::Overlay
            && entries.any(|(path, entry)| {
                entry.held.is_none() && entry.disk != Stamp::at(&self.area.top.join(path))
            })
    }

    /// Ignored files that are taken back show their old mtimes again, and a build script that
    /// made one would not make it again. Where Rust could have read one, it is all built anew.
    fn distrust_builds_of(&mut self, ignored: &[PathBuf]) -> Result<()> {
        let is_rust = |path: &Path| sync::has_extension(path, &["rs"]);
        let could_be_read = |path: &PathBuf| {
            is_rust(path) || self.manifest.has_tool_run && self.area.top.join(path).exists()
        };
        if ignored
            .iter()
            .any(|path| self.scan.product_around(path).is_none() && could_be_read(path))
        {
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

    fn find_new_secrets(&mut self) {
        let paths = self.scan.sources.keys().chain(self.scan.ignored.keys());
        let is_new = |path: &&PathBuf| self.is_secret(path) && !self.area.top.join(path).is_dir();
        let found: Vec<_> = paths.filter(is_new).cloned().collect();
        self.secrets.extend(found);
    }

    fn is_secret(&self, path: &Path) -> bool {
        secrets::has_secret_name(path) && !self.tracked().contains(path)
    }

    fn tracked(&self) -> &BTreeSet<PathBuf> {
        self.tracked.get_or_init(|| git::tracked_files(&self.area.top))
    }

    /// A run that is killed from here on leaves no manifest, and the next one starts afresh.
    fn begin_change(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.is_changing, true) {
            files::remove(&self.folder().join(MANIFEST))?;
        }
        Ok(())
    }

    fn end_change(&mut self) -> Result<()> {
        if self.is_changing {
            fs::write(self.folder().join(MANIFEST), serde_json::to_vec(&self.manifest)?)?;
            self.is_changing = false;
        }
        Ok(())
    }
}

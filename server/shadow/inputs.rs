//! One hash for all that a check can read, so that its result can be found again.
//!
//! Sources count by their contents, so saving a buffer changes nothing. All else counts by its stamp.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use jiff::Timestamp;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::area::Area;
use super::files::{self, Stamp};
use super::listing::Listing;
use super::products::{self, Product};
use super::readable::ReadablePaths;
use super::scan::Scan;
use super::slot::venv::site_packages;
use super::view::View;
use crate::config::Config;
use crate::platform;

/// Past these, the hash would cost more than most checks.
const MAX_SOURCE_BYTES: u64 = 128 << 20;
const MAX_ENTRIES: usize = 30_000;

/// A shell sets these anew for each command.
const VOLATILE: [&str; 4] = ["_", "OLDPWD", "PWD", "SHLVL"];

/// The hash of each source that this process has read.
static HASHES: LazyLock<Mutex<HashMap<PathBuf, (Stamp, blake3::Hash)>>> =
    LazyLock::new(Mutex::default);

pub struct Inputs {
    pub hash: blake3::Hash,
    last_change_nanos: i64,
}

impl Inputs {
    pub(super) fn of(
        area: &Area,
        config: &Config,
        view: &View,
        shared_env_files: &BTreeSet<PathBuf>,
    ) -> Option<Self> {
        let scan = Scan::new(area, &Scan::default());
        let bytes: u64 = scan.sources.values().map(|it| it.size).sum();
        (bytes <= MAX_SOURCE_BYTES && scan.sources.len() <= MAX_ENTRIES).then_some(())?;
        let mut others = Stamps::default();
        for (path, product) in &scan.ignored {
            others.add(&area.top.join(path), *product)?;
        }
        for path in ReadablePaths::new(area, &scan, &config.settings.sandbox.read).neighbours {
            others.add(&platform::real_path(&path), None)?;
        }
        let sources = sources(area, &scan, view)?;
        let (settings, machine) = (&config.settings, machine());
        let rest = (&settings.check, &settings.sandbox.read, settings.key_variables(), machine);

        let mut hasher = blake3::Hasher::new();
        hasher.update(&postcard::to_stdvec(&(&sources, &others.0)).ok()?);
        hasher.update(format!("{rest:?} {shared_env_files:?}").as_bytes());
        let folders = scan.folders.iter().filter_map(|it| Stamp::at(&area.top.join(it)));
        let stamps = scan.sources.values().chain(others.0.values()).copied().chain(folders);
        let last_change_nanos = stamps.map(|it| it.changed_nanos.max(it.modified_nanos)).max()?;
        Some(Self { hash: hasher.finalize(), last_change_nanos })
    }

    /// Whether a check that began at this time saw these inputs throughout.
    pub fn are_older_than(&self, time: SystemTime) -> bool {
        // A file's times come from a coarser clock.
        self.last_change_nanos + files::SECOND / 100 < files::nanos(time)
    }
}

/// Whether a file may have been written, added or removed since `time`. Ignored ones count, since a
/// test may read them, but builds and caches do not.
pub fn has_changed_since(root: &Path, time: Timestamp) -> bool {
    let (listing, nanos) = (Listing::of(root), time.as_nanosecond());
    let is_later = |it: Stamp| i128::from(it.changed_nanos.max(it.modified_nanos)) > nanos;
    let paths = listing.files.par_iter().chain(&listing.folders).with_min_len(256);
    if paths.any(|path| Stamp::at(&root.join(path)).is_none_or(is_later)) {
        return true;
    }
    let (ignored, mut stamps) =
        (listing.other_files.iter().chain(&listing.ignored_folders), Stamps::default());
    _ = ignored
        .filter(|it| !it.ends_with(".git"))
        .try_for_each(|it| stamps.add(&root.join(it), None));
    stamps.0.into_values().any(is_later)
}

/// The environment, and the stamps that change when a program is installed or upgraded.
pub fn machine() -> String {
    let variables = platform::variables().filter(|(name, _)| !VOLATILE.iter().any(|it| name == it));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let default = || etcetera::home_dir().unwrap_or_default().join(".rustup");
    let rustup = std::env::var_os("RUSTUP_HOME").map_or_else(default, PathBuf::from);
    let toolchains = files::entries(&rustup.join("toolchains")).map(|it| it.path().join("bin"));
    let programs = std::env::split_paths(&path).chain(std::env::current_exe()).chain(toolchains);
    let programs = programs.chain([rustup.join("settings.toml")]);
    let stamps = Vec::from_iter(programs.map(|it| it.metadata().ok().as_ref().map(Stamp::of)));
    format!("{:?} {stamps:?}", BTreeMap::from_iter(variables))
}

/// The hash of each, and whether it can be run.
fn sources(area: &Area, scan: &Scan, view: &View) -> Option<BTreeMap<PathBuf, ([u8; 32], bool)>> {
    let (mut hashes, mut known) = (BTreeMap::new(), HASHES.lock());
    if known.len() > 2 * MAX_ENTRIES {
        known.clear();
    }
    for (path, stamp) in &scan.sources {
        let path = area.top.join(path);
        let hash = match known.get(&path).filter(|it| it.0 == *stamp) {
            Some((_, hash)) => *hash,
            None => {
                let link = fs::read_link(&path).map(|it| it.into_os_string().into_encoded_bytes());
                let hash = blake3::hash(&link.or_else(|_| fs::read(&path)).ok()?);
                known.extend(stamp.settled().map(|stamp| (path.clone(), (stamp, hash))));
                hash
            }
        };
        let is_executable = path.metadata().is_ok_and(|it| platform::is_executable(&it));
        hashes.insert(path, (hash.into(), is_executable));
    }
    let (run_bits, unsaved) = (view.run_bits(), view.unsaved());
    for (path, content) in view.known() {
        let full = view.root().join(&path);
        // A link's own hash is above. A file that is ignored has its stamp, unless the view changes it.
        let is_plain_source = hashes.contains_key(&full) && !full.is_symlink();
        if !is_plain_source && !unsaved.contains_key(&path) {
            let on_disk = super::view::read_text(&full).ok()?;
            (on_disk == content).then_some(())?;
            continue;
        }
        (!view.has_stand_in(&path)).then_some(())?;
        let was_executable = hashes.remove(&full).is_some_and(|it| it.1);
        let is_executable = run_bits.get(&path).copied().unwrap_or(was_executable);
        match content {
            Some(text) => {
                hashes.insert(full, (blake3::hash(text.as_bytes()).into(), is_executable))
            }
            None if full.exists() && !is_plain_source => return None,
            None => None,
        };
    }
    Some(hashes)
}

#[derive(Default)]
struct Stamps(BTreeMap<PathBuf, Stamp>);

impl Stamps {
    /// Leaves out history, builds and caches. An installed package counts by its folder alone.
    fn add(&mut self, path: &Path, product: Option<Product>) -> Option<()> {
        let is_folder = files::is_folder(path);
        let product = product.or_else(|| is_folder.then(|| products::classify(path)).flatten());
        let entries = |folder: &Path| files::entries(folder).map(|it| it.path());
        let paths = match product {
            Some(Product::Build | Product::Output | Product::Cache) => Vec::new(),
            Some(Product::Environment) => site_packages(path),
            _ if path.ends_with("node_modules") => {
                let is_scope = |it: &PathBuf| it.to_string_lossy().contains("node_modules/@");
                let packages = entries(path).filter(|it| !products::is_tool_cache(it));
                let inside =
                    |it: PathBuf| if is_scope(&it) { entries(&it).collect() } else { vec![it] };
                packages.flat_map(inside).collect()
            }
            _ if products::is_tool_cache(path) => Vec::new(),
            _ if is_folder => return entries(path).try_for_each(|it| self.add(&it, None)),
            _ => vec![path.to_owned()],
        };
        self.0.extend(paths.into_iter().filter_map(|it| Some((it.clone(), Stamp::at(&it)?))));
        (self.0.len() <= MAX_ENTRIES).then_some(())
    }
}

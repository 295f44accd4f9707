//! The project as a run sees it: the disk, under the unsaved buffers, under the run's edits.
//!
//! Invariant: a file keeps the text that it had when the run first read it, so a proposal is
//! always made against known contents.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use tempfile::TempDir;

use super::listing::Listing;
use crate::run::{Buffers, FileChange, Proposal};
use crate::{platform, text};

pub const MAX_FILE_BYTES: u64 = 16 << 20;

/// `None` stands for a file that does not exist.
pub type Content = Option<Arc<str>>;

/// Cheap to clone: a clone shares the originals, and has edits of its own.
#[derive(Clone)]
pub struct View {
    base: Arc<Base>,
    edits: BTreeMap<PathBuf, Content>,
    /// The edited files that gain or lose their run bit.
    run_bits: BTreeMap<PathBuf, bool>,
}

/// One side of a file in a change that exists already.
#[derive(Clone, Default, PartialEq)]
pub struct FileState {
    pub text: Content,
    pub is_executable: bool,
    /// A link, or a file that is no UTF-8 text. `text` then stands in for it, and commands get this.
    pub real_file: Option<PathBuf>,
}

#[derive(Default)]
struct Base {
    root: PathBuf,
    /// The texts that stand in for the disk's.
    buffers: BTreeMap<PathBuf, Content>,
    read_from_disk: Mutex<BTreeMap<PathBuf, Content>>,
    /// Each as the run first saw it.
    run_bits: Mutex<BTreeMap<PathBuf, bool>>,
    /// Present for a change that exists already.
    stand_ins: Option<Arc<StandIns>>,
}

struct StandIns {
    /// By a path and the text that stands in for it.
    real_files: BTreeMap<(PathBuf, Arc<str>), PathBuf>,
    _folder: TempDir,
}

impl View {
    pub fn new(root: &Path, buffers: Buffers) -> Self {
        let buffers = buffers.into_iter().map(|(path, text)| (path, Some(text))).collect();
        Self::over(root, buffers)
    }

    /// The project with these files as they once were.
    pub fn rewound(root: &Path, mut originals: BTreeMap<PathBuf, Content>) -> Self {
        originals.retain(|path, text| read_text(&root.join(path)).ok().as_ref() != Some(text));
        Self::over(root, originals)
    }

    /// A change that exists already, from each file's state before and after it, whatever the disk
    /// holds. `folder` has the real files that are not the disk's.
    pub fn of_change(
        root: &Path,
        files: BTreeMap<PathBuf, [FileState; 2]>,
        folder: TempDir,
    ) -> Self {
        let mut base = Base { root: root.to_owned(), ..Base::default() };
        let (mut edits, mut run_bits, mut real_files) =
            (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        for (path, [before, after]) in files {
            for FileState { text, real_file, .. } in [before.clone(), after.clone()] {
                real_files.extend(text.map(|it| (path.clone(), it)).zip(real_file));
            }
            if before.is_executable != after.is_executable {
                run_bits.insert(path.clone(), after.is_executable);
            }
            if before.text != after.text || run_bits.contains_key(&path) {
                edits.insert(path.clone(), after.text);
            }
            base.run_bits.get_mut().insert(path.clone(), before.is_executable);
            base.buffers.insert(path, before.text);
        }
        base.stand_ins = Some(Arc::new(StandIns { real_files, _folder: folder }));
        Self { base: Arc::new(base), edits, run_bits }
    }

    fn over(root: &Path, buffers: BTreeMap<PathBuf, Content>) -> Self {
        Self::on(Arc::new(Base { root: root.to_owned(), buffers, ..Base::default() }))
    }

    fn on(base: Arc<Base>) -> Self {
        Self { base, edits: BTreeMap::new(), run_bits: BTreeMap::new() }
    }

    pub fn root(&self) -> &Path {
        &self.base.root
    }

    /// The project as the run found it.
    pub fn without_edits(&self) -> Self {
        Self::on(self.base.clone())
    }

    /// The project as it would be found once the edits were made.
    pub fn as_original(&self) -> Self {
        Self::on(Arc::new(Base {
            root: self.root().to_owned(),
            buffers: self.unsaved(),
            run_bits: self.run_bits().into(),
            stand_ins: self.base.stand_ins.clone(),
            ..Base::default()
        }))
    }

    /// Whether the project had this file before the edits. It reads nothing.
    pub fn had_file(&self, path: &Path) -> bool {
        // The disk may have a link there that the project did not have.
        let is_behind_link = || path.ancestors().skip(1).any(|it| self.replaces_link(it));
        let on_disk = || !is_behind_link() && self.root().join(path).is_file();
        self.base.buffers.get(path).map_or_else(on_disk, Option::is_some)
    }

    pub fn read(&self, path: &Path) -> Result<Content> {
        self.edits.get(path).map_or_else(|| self.original(path), |content| Ok(content.clone()))
    }

    pub fn original(&self, path: &Path) -> Result<Content> {
        if let Some(content) = self.base.buffers.get(path) {
            return Ok(content.clone());
        }
        let mut known = self.base.read_from_disk.lock();
        if let Some(content) = known.get(path) {
            return Ok(content.clone());
        }
        let content = read_text(&self.root().join(path))
            .with_context(|| format!("cannot read {}", path.display()))?;
        // Else a project that has moved would look like one whose files were deleted.
        ensure!(
            content.is_some() || self.root().is_dir(),
            "the project is no longer at {}",
            self.root().display()
        );
        known.insert(path.to_owned(), content.clone());
        Ok(content)
    }

    /// As `read`, for a reader that edits nothing: a text that is not UTF-8 is decoded.
    pub fn show(&self, path: &Path) -> Result<Content> {
        self.read(path).or_else(|error| {
            let text = self.skim(path).filter(|text| !text.contains('\0'));
            text.map(|text| Some(text.into())).ok_or(error)
        })
    }

    /// What a file says, even if it cannot be edited, and with no byte-order mark. The view does
    /// not keep it, so this suits a search through many files.
    pub fn skim(&self, path: &Path) -> Option<String> {
        match self.edits.get(path).or_else(|| self.base.buffers.get(path)) {
            Some(content) => Some(text::decode(content.as_ref()?.as_bytes()).into_owned()),
            None => Some(text::decode(&read_bytes(&self.root().join(path)).ok()??).into_owned()),
        }
    }

    /// Writes a file or, with `None`, deletes it. Fails where the original is not text.
    pub fn set(&mut self, path: &Path, content: Content) -> Result<()> {
        ensure!(
            content.as_ref().is_none_or(|text| text.len() as u64 <= MAX_FILE_BYTES),
            "{} would be over the limit of {} MiB",
            path.display(),
            MAX_FILE_BYTES >> 20
        );
        self.run_bits.retain(|it, _| it != path || content.is_some());
        if self.original(path)? == content && !self.run_bits.contains_key(path) {
            self.edits.remove(path);
        } else {
            self.edits.insert(path.to_owned(), content);
        }
        Ok(())
    }

    pub fn write(&mut self, path: &Path, text: &str) -> Result<()> {
        self.set(path, Some(text.into()))
    }

    /// With these edits made too, unless some of them overlap or cannot be made.
    pub fn with_edits(&self, edits: &[(PathBuf, text::Edit)]) -> Option<Self> {
        let mut by_file: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (path, edit) in edits {
            by_file.entry(path).or_default().push(edit.clone());
        }
        let mut result = self.clone();
        for (path, edits) in by_file {
            let text = self.read(path).ok()?.unwrap_or_default();
            result.write(path, &text::apply(&text, &edits)?).ok()?;
        }
        Some(result)
    }

    /// Gives a file this content, and the run bit that `change` gives it.
    pub fn set_as_in(&mut self, change: &FileChange, content: Content) -> Result<()> {
        self.set(&change.path, content)?;
        change.run_bit.map_or(Ok(()), |it| self.set_run_bit(&change.path, it))
    }

    pub fn set_run_bit(&mut self, path: &Path, is_executable: bool) -> Result<()> {
        let content = self.read(path)?;
        match is_executable == self.was_executable(path) {
            true => self.run_bits.remove(path),
            false => self.run_bits.insert(path.to_owned(), is_executable),
        };
        self.set(path, content)
    }

    fn was_executable(&self, path: &Path) -> bool {
        let on_disk = || self.root().join(path).symlink_metadata();
        let is_set = || on_disk().is_ok_and(|it| it.is_file() && platform::is_executable(&it));
        *self.base.run_bits.lock().entry(path.to_owned()).or_insert_with(is_set)
    }

    /// The run bits that may differ from the disk's.
    pub(super) fn run_bits(&self) -> BTreeMap<PathBuf, bool> {
        let originals = self.base.run_bits.lock().clone();
        originals.into_iter().chain(self.run_bits.clone()).collect()
    }

    /// Whether its content is about the entry at `path` itself, even where the disk has a link there.
    pub(super) fn replaces_link(&self, path: &Path) -> bool {
        self.base.stand_ins.is_some() && self.base.buffers.contains_key(path)
    }

    /// Whether it is a link or no UTF-8 text, on either side of a change that exists already.
    pub fn has_stand_in(&self, path: &Path) -> bool {
        let sides = [self.base.buffers.get(path), self.edits.get(path)];
        sides.into_iter().flatten().flatten().any(|text| self.real_file(path, text).is_some())
    }

    /// The file that `text` stands in for at `path`.
    pub(super) fn real_file(&self, path: &Path, text: &Arc<str>) -> Option<&PathBuf> {
        self.base.stand_ins.as_ref()?.real_files.get(&(path.to_owned(), text.clone()))
    }

    /// The buffers and the edits: all that a reader of the disk would get wrong.
    pub fn unsaved(&self) -> BTreeMap<PathBuf, Content> {
        self.base.buffers.clone().into_iter().chain(self.edits.clone()).collect()
    }

    /// The project's own files under `path`, in order, with the buffers and edits.
    pub fn files(&self, path: &Path) -> Vec<PathBuf> {
        let mut files = Listing::under(self.root(), path);
        let is_inside = |file: &PathBuf| file.is_relative() && file.starts_with(path);
        for (file, content) in self.unsaved().into_iter().filter(|it| is_inside(&it.0)) {
            match (files.binary_search(&file), content) {
                (Err(place), Some(_)) => files.insert(place, file),
                (Ok(place), None) => _ = files.remove(place),
                _ => {}
            }
        }
        files
    }

    /// Every file whose text the run relies on, which the disk may have moved away from since.
    pub fn known(&self) -> BTreeMap<PathBuf, Content> {
        let known = self.base.read_from_disk.lock().clone();
        known.into_iter().chain(self.unsaved()).collect()
    }

    pub fn has_edits(&self) -> bool {
        !self.edits.is_empty()
    }

    pub fn proposal(&self) -> Proposal {
        let change = |(path, after): (&PathBuf, &Content)| FileChange {
            path: path.clone(),
            // `set` has read it, so this cannot fail.
            before: self.original(path).unwrap_or_default(),
            after: after.clone(),
            run_bit: match after {
                Some(_) => self.run_bits.get(path).copied(),
                None => self.was_executable(path).then_some(false),
            },
        };
        Proposal { changes: self.edits.iter().map(change).collect() }
    }

    /// Equal for two views of one run exactly when their edits are equal.
    pub fn fingerprint(&self) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        for (path, content) in &self.edits {
            hasher.update(blake3::hash(path.as_os_str().as_encoded_bytes()).as_bytes());
            hasher
                .update(&content.as_ref().map_or([0; 32], |it| blake3::hash(it.as_bytes()).into()));
            hasher.update(&[self.run_bits.contains_key(path).into()]);
        }
        hasher.finalize()
    }
}

pub(super) fn read_text(path: &Path) -> Result<Content> {
    Ok(read_bytes(path)?.map(text::exactly).transpose()?.map(Into::into))
}

fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>> {
    let metadata = match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        metadata => metadata?,
    };
    ensure!(!metadata.is_dir(), "it is a folder");
    ensure!(metadata.is_file(), "it is not a regular file");
    ensure!(metadata.len() <= MAX_FILE_BYTES, "it is larger than {} MiB", MAX_FILE_BYTES >> 20);
    Ok(Some(fs::read(path)?))
}

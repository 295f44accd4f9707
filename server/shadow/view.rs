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

use super::listing::Listing;
use crate::run::{Buffers, FileChange, Proposal};
use crate::text;

pub const MAX_FILE_BYTES: u64 = 16 << 20;

/// `None` stands for a file that does not exist.
pub type Content = Option<Arc<str>>;

/// Cheap to clone: a clone shares the originals, and has edits of its own.
#[derive(Clone)]
pub struct View {
    base: Arc<Base>,
    edits: BTreeMap<PathBuf, Content>,
}

struct Base {
    root: PathBuf,
    /// The texts that stand in for the disk's.
    buffers: BTreeMap<PathBuf, Content>,
    read_from_disk: Mutex<BTreeMap<PathBuf, Content>>,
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

    fn over(root: &Path, buffers: BTreeMap<PathBuf, Content>) -> Self {
        let base = Base { root: root.to_owned(), buffers, read_from_disk: Mutex::default() };
        Self { base: Arc::new(base), edits: BTreeMap::new() }
    }

    pub fn root(&self) -> &Path {
        &self.base.root
    }

    /// The project as the run found it.
    pub fn without_edits(&self) -> Self {
        Self { base: self.base.clone(), edits: BTreeMap::new() }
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
        if self.original(path)? == content {
            self.edits.remove(path);
        } else {
            self.edits.insert(path.to_owned(), content);
        }
        Ok(())
    }

    pub fn write(&mut self, path: &Path, text: &str) -> Result<()> {
        self.set(path, Some(text.into()))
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

    pub fn proposal(&self) -> Proposal {
        let change = |(path, after): (&PathBuf, &Content)| FileChange {
            path: path.clone(),
            // `set` has read it, so this cannot fail.
            before: self.original(path).unwrap_or_default(),
            after: after.clone(),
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

//! Keeps what has been parsed: the index and dependencies' outlines on disk, buffers in memory.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use parking_lot::Mutex;

use super::entry::Entry;
use super::sources::MAX_SOURCE_BYTES;
use crate::config::folders;
use crate::context::cache;
use crate::context::syntax::{Language, Outline};

const RECENT_TEXTS: usize = 128;
/// Enough for a buffer and the edits of a few attempts. Older texts of a file do not come back.
const RECENT_TEXTS_OF_A_FILE: usize = 4;

/// How many texts this process has outlined.
pub(super) static PARSED: AtomicUsize = AtomicUsize::new(0);

/// Another build may have other grammars, queries or formats, so each trusts only its own files.
static BUILD: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let binary = std::env::current_exe().and_then(std::fs::metadata).ok();
    let identity = binary.map(|it| (it.len(), it.modified().ok()));
    postcard::to_stdvec(&(env!("CARGO_PKG_VERSION"), identity)).unwrap_or_default()
});

pub fn load(root: &Path) -> Option<Vec<Arc<Entry>>> {
    cache::read(&index_file(root).ok()?, &BUILD)
}

pub fn save(root: &Path, entries: Vec<&Arc<Entry>>) -> Result<()> {
    folders::remove_abandoned(&folders::cache("index")?);
    cache::write(&index_file(root)?, &BUILD, &entries)
}

fn index_file(root: &Path) -> Result<PathBuf> {
    Ok(folders::cache("index")?.join(folders::project_key(root)))
}

/// The entry of a buffer or an edit, which is parsed once however many requests see it.
pub fn recent(path: &Path, text: &str) -> Arc<Entry> {
    static RECENT: Mutex<VecDeque<Arc<Entry>>> = Mutex::new(VecDeque::new());
    if let Some(known) = RECENT.lock().iter().find(|it| it.path == path && it.is_of(text)) {
        return known.clone();
    }
    if text.len() as u64 > MAX_SOURCE_BYTES {
        return Arc::new(Entry::blank(path));
    }
    PARSED.fetch_add(1, Relaxed);
    let entry = Arc::new(Entry::new(path, text));
    let mut recent = RECENT.lock();
    recent.push_front(entry.clone());
    let mut texts = 0..RECENT_TEXTS_OF_A_FILE;
    recent.retain(|it| it.path != path || texts.next().is_some());
    recent.truncate(RECENT_TEXTS);
    entry
}

/// The outline of a file that the index leaves out.
pub fn outline_apart(path: &Path, text: &str) -> Option<Outline> {
    let language = Language::of(path).filter(|_| text.len() as u64 <= MAX_SOURCE_BYTES)?;
    let file = folders::cache("outlines").ok().map(|it| it.join(folders::project_key(path)));
    let key = [BUILD.as_slice(), blake3::hash(text.as_bytes()).as_bytes()].concat();
    file.as_ref().and_then(|file| cache::read(file, &key)).or_else(|| {
        PARSED.fetch_add(1, Relaxed);
        let outline = language.outline(text);
        file.inspect(|file| _ = cache::write(file, &key, &outline));
        Some(outline)
    })
}

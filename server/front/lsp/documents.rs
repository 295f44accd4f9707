//! The editor's open files.
//!
//! Editors strip a byte-order mark, and a run's texts keep it: it is put back here.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, bail};
use ls_types::{self as lsp, DidChangeTextDocumentParams, Uri};

use super::pages;
use super::workspace::real_path;
use crate::run::Buffers;
use crate::shadow::{MAX_FILE_BYTES, View};
use crate::text::{self, BYTE_ORDER_MARK, Buffer, Encoding, Position};

#[derive(Default)]
pub struct Documents {
    open: HashMap<Uri, Document>,
    /// The open files whose text the server does not have, by real path, each with the cause.
    lost: HashMap<PathBuf, String>,
    /// The files that have been open and are no longer, by real path.
    closed: HashSet<PathBuf>,
    /// The document that was last opened, changed or asked about.
    pub active: Option<Uri>,
    pub last_change: Option<Instant>,
    /// For a client that does not say where the user is when they send a message.
    pub last_place: Option<Place>,
    /// A review's findings, which outlive the closing of their files, by real path.
    pub findings: HashMap<PathBuf, (Uri, Vec<lsp::Diagnostic>)>,
    /// The page whose diff has flags or concerns as diagnostics.
    pub marked_page: Option<Uri>,
}

/// Where the user last typed or asked for code actions, outside Rein's own pages.
#[derive(Clone)]
pub struct Place {
    pub uri: Uri,
    pub range: lsp::Range,
    pub diagnostics: Vec<lsp::Diagnostic>,
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Document {
    pub uri: Uri,
    /// Absolute, and free of symbolic links.
    pub path: PathBuf,
    pub version: i32,
    pub buffer: Buffer,
    pub source: Source,
}

/// Where a buffer's text came from. LSP does not say whether a buffer has unsaved changes.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// It was the file's text, and has not been edited since. The file may have changed.
    File,
    Edits,
    /// It differed from the file when it was opened, and has not been edited since.
    Unknown,
}

impl Documents {
    pub fn open(&mut self, uri: &Uri, version: i32, text: &str, encoding: Encoding) -> Result<()> {
        let Some(path) = real_path(uri) else { return Ok(()) };
        if text.len() as u64 > MAX_FILE_BYTES {
            return self.lose_as_too_large(uri);
        }
        self.lost.remove(&path);
        self.active = Some(uri.clone());
        self.closed.remove(&path);
        let (buffer, source) = (Buffer::new(text, encoding), Source::Unknown);
        let mut document = Document { uri: uri.clone(), path, version, buffer, source };
        document.note_if_saved();
        self.open.insert(uri.clone(), document);
        Ok(())
    }

    pub fn change(
        &mut self,
        params: DidChangeTextDocumentParams,
        encoding: Encoding,
    ) -> Result<()> {
        let (uri, version) = (&params.text_document.uri, params.text_document.version);
        // The server itself edits a chat page, and that is no sign of the user.
        let is_own_file = self.open.get(uri).is_none_or(|it| !pages::is_chat_page(&it.path));
        let active = if is_own_file { Some(uri.clone()) } else { self.active.clone() };
        self.last_change = is_own_file.then(Instant::now).or(self.last_change);
        let mut changes = &params.content_changes[..];
        if let Some(whole) = changes.iter().rposition(|change| change.range.is_none()) {
            self.open(uri, version, &changes[whole].text, encoding)?;
            changes = &changes[whole + 1..];
        }
        let Some(document) = self.open.get_mut(uri) else { return Ok(()) };
        document.version = version;
        for (range, text) in changes.iter().filter_map(|it| Some((it.range?, &it.text))) {
            document.buffer.replace(from_lsp(range.start), from_lsp(range.end), text);
        }
        document.source = Source::Edits;
        // The editor reports loading the file again as a change. Only then can the sizes be equal.
        let saved_bytes = document.path.metadata().map_or(0, |it| it.len() as usize);
        let lacking = saved_bytes.checked_sub(document.buffer.len_bytes());
        if lacking.is_some_and(|bytes| bytes == 0 || bytes == BYTE_ORDER_MARK.len()) {
            document.note_if_saved();
        }
        if document.buffer.len_bytes() as u64 > MAX_FILE_BYTES {
            return self.lose_as_too_large(uri);
        }
        if let Some(range) =
            changes.last().and_then(|it| it.range).filter(|_| !pages::is_page(&document.path))
        {
            let range = lsp::Range::new(range.start, range.start);
            self.last_place = Some(Place { uri: uri.clone(), range, diagnostics: Vec::new() });
        }
        self.active = active;
        Ok(())
    }

    pub fn save(&mut self, uri: &Uri) {
        self.open.get_mut(uri).into_iter().for_each(Document::note_if_saved);
    }

    pub fn close(&mut self, uri: &Uri) {
        self.closed.extend(self.open.remove(uri).map(|document| document.path));
        real_path(uri).map(|path| self.lost.remove(&path));
    }

    /// Forgets a document until its whole text comes again. Fails the first time, to say so.
    pub fn lose(&mut self, uri: &Uri, cause: &str) -> Result<()> {
        self.open.remove(uri);
        let Some(path) = real_path(uri) else { return Ok(()) };
        match self.lost.insert(path.clone(), cause.to_owned()) {
            None => self.ensure_tracked(&path),
            Some(_) => Ok(()),
        }
    }

    fn lose_as_too_large(&mut self, uri: &Uri) -> Result<()> {
        self.lose(uri, &format!("it is over the limit of {} MiB", MAX_FILE_BYTES >> 20))
    }

    /// Fails for a file that the editor has open with a text that the server does not know.
    pub fn ensure_tracked(&self, path: &Path) -> Result<()> {
        let Some(cause) = self.lost.get(path) else { return Ok(()) };
        let name = path.file_name().unwrap_or_default().display();
        bail!(
            "lost track of your edits to {name} ({cause}). Close the file and open it again. Until then, Rein reads the saved file and does not edit the buffer"
        )
    }

    pub fn get(&self, uri: &Uri) -> Option<&Document> {
        self.open.get(uri)
    }

    /// A copy that holds only the files under `root`.
    pub fn under(&self, root: &Path) -> Self {
        let (mut open, mut closed) = (self.open.clone(), self.closed.clone());
        open.retain(|_, document| document.path.starts_with(root));
        closed.retain(|path| path.starts_with(root));
        Self { open, closed, lost: self.lost.clone(), ..Self::default() }
    }

    pub fn all(&self) -> impl Iterator<Item = &Document> {
        self.open.values()
    }

    pub fn was_closed(&self, path: &Path) -> bool {
        self.closed.contains(path)
    }

    pub fn uris(&self) -> Vec<Uri> {
        self.open.keys().cloned().collect()
    }

    pub fn at(&self, path: &Path) -> Option<&Document> {
        self.open.values().filter(|it| it.path == path).max_by_key(|it| it.version)
    }
}

impl Document {
    /// What saving it would write.
    pub fn text(&self) -> String {
        let text = self.buffer.to_string();
        let mut start = [0; BYTE_ORDER_MARK.len()];
        let was_stripped = !text.starts_with(BYTE_ORDER_MARK)
            && self.path.is_file()
            && File::open(&self.path).and_then(|mut it| it.read_exact(&mut start)).is_ok()
            && start == BYTE_ORDER_MARK.as_bytes();
        if was_stripped { format!("{BYTE_ORDER_MARK}{text}") } else { text }
    }

    /// Whether the file has changed on the disk, under a buffer that holds no edit of the user's.
    pub fn is_outdated(&self) -> bool {
        self.source == Source::File && self.equals_file() == Some(false)
    }

    /// `None` if the file is not one that Rein can edit.
    pub fn equals_file(&self) -> Option<bool> {
        let saved = View::new(self.path.parent()?, Buffers::new()).read(&self.path).ok()?;
        Some(
            saved.is_some_and(|it| {
                text::normalized(&it) == text::normalized(&self.buffer.to_string())
            }),
        )
    }

    fn note_if_saved(&mut self) {
        if self.equals_file() == Some(true) {
            self.source = Source::File;
        }
    }

    pub fn line(&self, line: u32) -> String {
        const ENOUGH_LETTERS: usize = 2000;
        self.buffer.line(line as usize).take(ENOUGH_LETTERS).collect()
    }
}

pub fn from_lsp(position: lsp::Position) -> Position {
    Position { line: position.line as usize, column: position.character as usize }
}

pub fn lsp_range(buffer: &Buffer, bytes: std::ops::Range<usize>) -> lsp::Range {
    let [start, end] = [bytes.start, bytes.end]
        .map(|offset| buffer.position(offset))
        .map(|it| lsp::Position::new(it.line as u32, it.column as u32));
    lsp::Range { start, end }
}

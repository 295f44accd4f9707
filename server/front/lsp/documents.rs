//! The editor's open files, and the step from its buffers to a run's texts.
//!
//! Editors strip a byte-order mark, and a run's texts keep it: it is put back here.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, bail};
use tower_lsp_server::ls_types::{self as lsp, DidChangeTextDocumentParams, Uri};

use super::Server;
use super::workspace::{Project, real_path};
use crate::run::{Buffers, Span};
use crate::shadow::{Content, MAX_FILE_BYTES, Secrets, View};
use crate::text::{BYTE_ORDER_MARK, Buffer, Encoding, Lines, Position};

#[derive(Default)]
pub struct Documents {
    open: HashMap<Uri, Document>,
    /// The open files whose text the server does not have, by real path, each with the cause.
    lost: HashMap<PathBuf, String>,
    /// The document that was last opened, changed or asked about.
    pub active: Option<Uri>,
    pub last_change: Option<Instant>,
    /// A review's findings, which outlive the closing of their files, by real path.
    pub findings: HashMap<PathBuf, (Uri, Vec<lsp::Diagnostic>)>,
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Document {
    pub uri: Uri,
    /// Absolute, and free of symbolic links.
    pub path: PathBuf,
    pub version: i32,
    pub buffer: Buffer,
}

impl Documents {
    pub fn open(&mut self, uri: &Uri, version: i32, text: &str, encoding: Encoding) -> Result<()> {
        let Some(path) = real_path(uri) else { return Ok(()) };
        if text.len() as u64 > MAX_FILE_BYTES {
            return self.lose_as_too_large(uri);
        }
        self.lost.remove(&path);
        self.active = Some(uri.clone());
        let document =
            Document { uri: uri.clone(), path, version, buffer: Buffer::new(text, encoding) };
        self.open.insert(uri.clone(), document);
        Ok(())
    }

    pub fn change(
        &mut self,
        params: DidChangeTextDocumentParams,
        encoding: Encoding,
    ) -> Result<()> {
        let (uri, version) = (&params.text_document.uri, params.text_document.version);
        self.last_change = Some(Instant::now());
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
        if document.buffer.len_bytes() as u64 > MAX_FILE_BYTES {
            return self.lose_as_too_large(uri);
        }
        self.active = Some(uri.clone());
        Ok(())
    }

    pub fn close(&mut self, uri: &Uri) {
        self.open.remove(uri);
        real_path(uri).map(|path| self.lost.remove(&path));
    }

    /// Forgets a document until its whole text comes again. Fails the first time, to say so.
    pub fn lose(&mut self, uri: &Uri, cause: &str) -> Result<()> {
        self.open.remove(uri);
        let Some(path) = real_path(uri) else { return Ok(()) };
        match self.lost.insert(path.clone(), cause.to_owned()) {
            None => self.ensure_followed(&path),
            Some(_) => Ok(()),
        }
    }

    fn lose_as_too_large(&mut self, uri: &Uri) -> Result<()> {
        self.lose(uri, &format!("it is over the limit of {} MiB", MAX_FILE_BYTES >> 20))
    }

    fn ensure_followed(&self, path: &Path) -> Result<()> {
        let Some(cause) = self.lost.get(path) else { return Ok(()) };
        let name = path.file_name().unwrap_or_default().display();
        bail!(
            "cannot follow the buffer of {name} ({cause}). Runs see the saved file, and no edit goes to the buffer until you close it and open it again"
        )
    }

    pub fn get(&self, uri: &Uri) -> Option<&Document> {
        self.open.get(uri)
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

    pub fn line(&self, line: u32) -> String {
        const ENOUGH_LETTERS: usize = 2000;
        self.buffer.line(line as usize).take(ENOUGH_LETTERS).collect()
    }
}

/// The open files of one project, at one moment.
pub struct Snapshot {
    pub project: Project,
    encoding: Encoding,
    documents: Documents,
}

impl Snapshot {
    pub fn take(server: &Server, project: &Project) -> Self {
        let all = server.documents.lock();
        let (mut open, lost) = (all.open.clone(), all.lost.clone());
        drop(all);
        open.retain(|_, document| document.path.starts_with(&project.root));
        let documents = Documents { open, lost, ..Documents::default() };
        Self { project: project.clone(), encoding: server.capabilities().encoding, documents }
    }

    pub fn document(&self, path: &Path) -> Option<&Document> {
        self.documents.at(&self.project.root.join(path))
    }

    /// Fails for a file that the editor has open with a text that the server does not know.
    pub fn ensure_followed(&self, path: &Path) -> Result<()> {
        self.documents.ensure_followed(&self.project.root.join(path))
    }

    /// The buffers that differ from the disk, without the secret ones. Nor does a file count that
    /// is saved in another encoding: the checks would read bytes that saving never writes.
    pub fn unsaved(&self) -> Buffers {
        let paths = self.documents.open.values().map(|it| it.path.strip_prefix(&self.project.root));
        let secrets = Secrets::of_files(&self.project.root);
        let unsaved =
            paths.flatten().filter(|path| !secrets.is_secret_file(path)).filter_map(|path| {
                let (text, saved) = (self.document(path)?.text(), self.saved(path).ok()?);
                (saved.as_deref() != Some(&text)).then(|| (path.to_owned(), text.into()))
            });
        unsaved.collect()
    }

    /// A file's text as a run has it.
    pub fn text(&self, path: &Path) -> Option<String> {
        self.document(path).map(Document::text).or_else(|| self.on_disk(path))
    }

    /// A file's text as the editor has it, or would once it opened the file.
    pub fn as_shown<'a>(&self, path: &Path, text: &'a str) -> &'a str {
        let first_letter = self.document(path).and_then(|it| it.buffer.line(0).next());
        match first_letter.is_some_and(|letter| BYTE_ORDER_MARK.starts_with(letter)) {
            true => text,
            false => text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text),
        }
    }

    pub fn span(&self, uri: &Uri, range: lsp::Range) -> Option<Span> {
        let path = self.project.path(uri)?;
        let text = self.text(&path)?;
        let shown = self.as_shown(&path, &text);
        let (buffer, lines) = (Buffer::new(shown, self.encoding), Lines::new(&text));
        let [start, end] = [range.start.min(range.end), range.start.max(range.end)]
            .map(|it| lines.point(buffer.byte_offset(from_lsp(it)) + text.len() - shown.len()));
        Some(Span { path, start, end })
    }

    pub fn on_disk(&self, path: &Path) -> Option<String> {
        Some(self.saved(path).ok()??.to_string())
    }

    /// Fails for a file that Rein does not edit, and says why.
    pub fn saved(&self, path: &Path) -> Result<Content> {
        View::new(&self.project.root, Buffers::new()).read(path)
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

//! The open files of one project at one moment, and the step from buffers to a run's texts.
//!
//! A buffer that is behind its file does not count: runs see the file.

use std::path::Path;

use anyhow::{Result, ensure};
use ls_types::{self as lsp, Uri};

use super::documents::{Document, Documents, Source, from_lsp};
use super::workspace::Project;
use crate::run::{Buffers, FileChange, Proposal, Span};
use crate::shadow::{Content, Secrets, View};
use crate::text::{self, BYTE_ORDER_MARK, Buffer, Encoding, Lines};

pub struct Snapshot {
    pub project: Project,
    encoding: Encoding,
    documents: Documents,
}

impl Snapshot {
    pub fn new(documents: &Documents, project: &Project, encoding: Encoding) -> Self {
        Self { project: project.clone(), encoding, documents: documents.under(&project.root) }
    }

    pub fn document(&self, path: &Path) -> Option<&Document> {
        self.buffer(path).filter(|document| !document.is_outdated())
    }

    fn buffer(&self, path: &Path) -> Option<&Document> {
        self.documents.at(&self.project.root.join(path))
    }

    pub fn ensure_tracked(&self, path: &Path) -> Result<()> {
        self.documents.ensure_tracked(&self.project.root.join(path))
    }

    /// An edit that fits the file would land on the wrong text in a buffer that is behind it.
    pub fn ensure_up_to_date(&self, path: &Path) -> Result<()> {
        ensure!(
            !self.buffer(path).is_some_and(Document::is_outdated),
            "{} has changed on the disk since the editor loaded it. Reload it, and try again",
            path.display()
        );
        Ok(())
    }

    /// What to tell the user where a buffer and its file differ, and the user has not typed in it.
    pub fn warnings(&self) -> Vec<String> {
        let warning = |document: &Document| {
            let name = document.path.strip_prefix(&self.project.root).ok()?.display();
            match document.source {
                Source::Edits => None,
                _ if document.equals_file() != Some(false) => None,
                Source::File => Some(format!(
                    "{name} has changed on the disk since the editor loaded it, so the run uses the newer file. Reload it"
                )),
                Source::Unknown => document.path.exists().then(|| {
                    format!(
                        "{name} differs from the file on the disk; the run uses the editor's text"
                    )
                }),
            }
        };
        self.documents.all().filter_map(warning).collect()
    }

    /// The buffers that differ from the disk, without the secret ones. Nor does a file count that
    /// is saved in another encoding: the checks would read bytes that saving never writes.
    pub fn unsaved(&self) -> Buffers {
        let paths = self.documents.all().map(|it| it.path.strip_prefix(&self.project.root));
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

    /// A file's text, if the editor has it open or has closed it, and so hides no other text.
    pub fn shown(&self, path: &Path) -> Option<Content> {
        let is_known =
            self.buffer(path).is_some() || self.documents.was_closed(&self.project.root.join(path));
        is_known.then(|| self.text(path).map(Into::into))
    }

    /// Whether every file is as `proposal` expects it.
    pub fn is_base_of(&self, proposal: &Proposal) -> bool {
        let is_same = |it: &FileChange| self.text(&it.path).as_deref() == it.before.as_deref();
        proposal.changes.iter().all(is_same)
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
        // The range refers to the buffer, even if that is behind its file.
        let outdated =
            self.buffer(&path).filter(|it| it.is_outdated()).map(|it| it.buffer.to_string());
        let edits =
            outdated.as_ref().map(|old| text::minimal_edits(old, shown)).unwrap_or_default();
        let buffer = Buffer::new(outdated.as_deref().unwrap_or(shown), self.encoding);
        let lines = Lines::new(&text);
        let [start, end] = [range.start.min(range.end), range.start.max(range.end)]
            .map(|it| text::map_offset(&edits, buffer.byte_offset(from_lsp(it))))
            .map(|offset| lines.point(offset + text.len() - shown.len()));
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

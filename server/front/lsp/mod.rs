//! The language server. Only this module knows the editor.
//!
//! Invariant: messages are handled one at a time, in order, and no handler waits for the editor or
//! for a run. Nothing here writes to the user's files: the editor does, when it applies an edit.

mod actions;
mod apply;
mod capabilities;
mod commands;
mod decisions;
mod documents;
mod editor;
mod ending;
mod findings;
mod handlers;
mod job;
mod jobs;
mod launch;
mod pages;
mod progress;
mod questions;
mod report;
mod shared;
mod transport;
mod workspace;
mod workspace_edit;

use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::sync::OnceLock;
use std::time::Duration;
use std::{io, thread};

use anyhow::{Result, anyhow};

use crate::run::Cancelled;
use capabilities::Capabilities;
use documents::Documents;
use editor::Editor;
use jobs::Jobs;
use pages::Pages;
use shared::Shared;
use workspace::Workspace;

/// Where two locks are held, `jobs` is taken first.
struct Server {
    editor: Editor,
    capabilities: OnceLock<Capabilities>,
    workspace: Shared<Workspace>,
    documents: Shared<Documents>,
    jobs: Jobs,
    pages: Shared<Pages>,
    /// Held while the editor's own preview is open, since it has room for one.
    native_preview: Shared<()>,
}

/// Serves on stdio until `exit`, or until stdin closes.
pub fn serve() -> ExitCode {
    let server: &'static Server = Box::leak(Box::new(Server {
        editor: Editor::new(io::stdout()),
        capabilities: OnceLock::new(),
        workspace: Shared::default(),
        documents: Shared::default(),
        jobs: Jobs::default(),
        pages: Shared::default(),
        native_preview: Shared::default(),
    }));
    let on_loss = |uri: &_, cause: &_| server.follow(|documents| documents.lose(uri, cause));
    let code =
        transport::serve(&server.editor, handlers::service(server), io::stdin().lock(), on_loss);
    server.editor.close();
    server.jobs.end_all();
    server.pages.lock().remove_all();
    code
}

impl Server {
    fn capabilities(&self) -> &Capabilities {
        self.capabilities.get_or_init(Capabilities::default)
    }

    /// Takes in what the editor says of a document. The user hears if its text is lost.
    fn follow(&self, change: impl FnOnce(&mut Documents) -> Result<()>) {
        _ = self.documents.update(change).inspect_err(|error| self.editor.warn(error));
    }

    /// Does slow work on a thread of its own. The user hears of a fault or a panic.
    fn spawn(&'static self, work: impl FnOnce() -> Result<()> + Send + 'static) {
        thread::spawn(move || {
            self.report_fault(contain(work));
            crate::shadow::release_memory();
        });
    }

    /// A page takes the focus, and with it the keys of someone who is typing.
    async fn pause_in_typing(&self) {
        const PAUSE: Duration = Duration::from_millis(800);
        loop {
            let last_change = self.documents.lock().last_change;
            let Some(wait) = last_change.and_then(|it| PAUSE.checked_sub(it.elapsed())) else {
                return;
            };
            tokio::time::sleep(wait).await;
        }
    }

    fn report_fault(&self, result: Result<()>) {
        if let Some(error) = result.err().filter(|error| !error.is::<Cancelled>()) {
            self.editor.error(format!("{error:#}"));
        }
    }
}

/// Turns a panic into an error.
fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Err(anyhow!("an internal fault ({text}); please report it, with the server's log"))
    })
}

//! The editor as the server knows it: what it can do, its folders, its open files, and Rein's pages.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use ls_types::Uri;
use parking_lot::Mutex;
use serde_json::{Map, Value, json};

use super::capabilities::Capabilities;
use super::connection::Connection;
use super::documents::Documents;
use super::monitor::Monitor;
use super::pages::{self, Pages};
use super::snapshot::Snapshot;
use super::workspace::{Project, Workspace, file_uri, real_path};
use crate::config::{Config, Overrides};
use crate::run::{Cancelled, Reporter, RunId, catch_panic};
use crate::session::prepare::Preparer;

pub struct Client {
    pub connection: Connection,
    pub capabilities: OnceLock<Capabilities>,
    pub workspace: Mutex<Workspace>,
    pub documents: Monitor<Documents>,
    pub pages: Mutex<Pages>,
    /// The editor's own preview has room for one proposal. This is whose it is, with a number that
    /// tells two previews of one run apart.
    pub preview: Monitor<Option<(RunId, u64)>>,
    /// The run whose edit the editor took last.
    pub last_edit: Mutex<Option<RunId>>,
    /// The check of the uncommitted change that is running, with the id in its progress token.
    pub check: Mutex<Option<(RunId, Reporter)>>,
    pub preparer: Preparer,
}

impl Client {
    pub fn new(connection: Connection) -> Self {
        let (capabilities, workspace, documents, pages, preview, last_edit, check, preparer) =
            Default::default();
        Self {
            connection,
            capabilities,
            workspace,
            documents,
            pages,
            preview,
            last_edit,
            check,
            preparer,
        }
    }

    pub fn capabilities(&self) -> &Capabilities {
        self.capabilities.get_or_init(Capabilities::default)
    }

    pub fn config(&self, project: &Project, flags: &Map<String, Value>) -> Result<Arc<Config>> {
        Ok(Arc::new(Config::load(&project.root, &self.overrides(flags))?))
    }

    pub fn overrides(&self, flags: &Map<String, Value>) -> Overrides {
        Overrides { editor: self.workspace.lock().settings.clone(), flags: flags.clone() }
    }

    pub fn snapshot(&self, project: &Project) -> Snapshot {
        Snapshot::new(&self.documents.lock(), project, self.capabilities().encoding)
    }

    /// A project's file, as the editor spells it.
    pub fn uri(&self, project: &Project, path: &Path) -> Uri {
        let open = self.documents.lock().at(&project.root.join(path)).map(|it| it.uri.clone());
        open.unwrap_or_else(|| file_uri(&project.root_in_editor.join(path)))
    }

    /// Takes in what the editor says of a document. The user hears if its text is lost.
    pub fn track(&self, change: impl FnOnce(&mut Documents) -> Result<()>) {
        _ = self.documents.update(change).inspect_err(|error| self.connection.warn(error));
    }

    /// Does slow work on a thread of its own, ahead of any background work. The user hears of a
    /// fault or a panic.
    pub fn spawn(&'static self, work: impl FnOnce() -> Result<()> + Send + 'static) {
        let pause = self.preparer.pause();
        thread::spawn(move || {
            self.report_fault(catch_panic(work));
            drop(pause);
            crate::shadow::release_memory();
        });
    }

    pub fn report_fault(&self, result: Result<()>) {
        if let Some(error) = result.err().filter(|error| !error.is::<Cancelled>()) {
            self.connection.error(format!("{error:#}"));
        }
    }

    /// A page takes the focus, and with it the keys of someone who is typing.
    pub async fn pause_in_typing(&self) {
        const PAUSE: Duration = Duration::from_millis(800);
        loop {
            let last_change = self.documents.lock().last_change;
            let Some(wait) = last_change.and_then(|it| PAUSE.checked_sub(it.elapsed())) else {
                return;
            };
            tokio::time::sleep(wait).await;
        }
    }

    /// Gives the user back a message that no turn has taken.
    pub fn keep_draft(&self, text: &str) {
        if self.capabilities().options.chat {
            self.connection.notify("rein/draft", json!({"text": text}));
        }
    }

    pub fn open_page(
        &'static self,
        name: &str,
        text: &str,
        origin: Option<Uri>,
    ) -> Result<PathBuf> {
        let path = self.pages.lock().write(name, text, origin)?;
        self.documents.lock().active = Some(file_uri(&path));
        let (mut params, shown) =
            (json!({"uri": file_uri(&path), "takeFocus": true}), path.clone());
        if pages::is_chat_page(&path) {
            let end = json!({"line": text.lines().count().saturating_sub(1), "character": 0});
            params["selection"] = json!({"start": end, "end": end});
        }
        // Helix does this without saying that it can, so it is tried with every client.
        self.connection.request_then("window/showDocument", params, move |reply| {
            if !reply.is_ok_and(|result| result["success"] == true) {
                self.connection.info(format!("open {}", shown.display()));
            }
        });
        Ok(path)
    }

    /// The page that the user is looking at, as far as the server can tell.
    pub fn page_in_front(&self) -> Option<PathBuf> {
        let active = self.documents.lock().active.clone();
        active.as_ref().and_then(real_path).filter(|path| pages::is_page(path))
    }

    pub fn focus(&self, uri: &Uri) {
        self.documents.lock().active = Some(uri.clone());
        let params = json!({"uri": uri, "takeFocus": true});
        self.connection.request_then("window/showDocument", params, drop);
    }
}

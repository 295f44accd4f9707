//! Tells the background work what the editor shows, and finds the fixes that it has ready.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use ls_types::{self as lsp, DiagnosticSeverity, Uri};
use serde::Deserialize;
use serde_json::json;

use super::client::Client;
use super::workspace::{Project, file_uri, is_marked};
use super::{arguments, findings, pages};
use crate::config::Config;
use crate::context::syntax::Language;
use crate::run::Buffers;
use crate::session::prepare::{self, Job};

/// How many of the errors that a plugin reports for one file are worked on.
const MAX_ERRORS: usize = 3;

/// The parameters of `rein/diagnostics`.
#[derive(Deserialize)]
pub struct Notice {
    uri: Uri,
    diagnostics: Vec<lsp::Diagnostic>,
}

pub fn on_open(client: &'static Client, uri: &Uri) -> Option<()> {
    let open = Open::at(client, uri)?;
    let path = open.project.path(uri).filter(|it| Language::of(it).is_some())?;
    client.preparer.add(open, Job::Warm(path));
    Some(())
}

/// A save changes the files, if not their text, so each fix must be checked again. What the checks
/// said is remembered, which makes that quick.
pub fn on_save(client: &'static Client, uri: &Uri) -> Option<()> {
    let open = Open::at(client, uri)?;
    let mut jobs = client.preparer.wanted(&open.project.root);
    client.preparer.invalidate(&open.project.root);
    let path = open.project.path(uri).filter(|it| Language::of(it).is_some());
    jobs.extend(path.filter(|_| !client.capabilities().options.diagnostics).map(Job::Survey));
    jobs.into_iter().rev().for_each(|job| client.preparer.add(open.clone(), job));
    Some(())
}

pub fn on_notice(client: &'static Client, Notice { uri, mut diagnostics }: Notice) {
    diagnostics.retain(|it| it.severity.is_none_or(|it| it == DiagnosticSeverity::ERROR));
    diagnostics.truncate(MAX_ERRORS);
    ready_for(client, &uri, &diagnostics);
}

/// The title of each fix that is ready, with its diagnostic. The others are worked on.
pub fn ready_for<'a>(
    client: &'static Client,
    uri: &Uri,
    diagnostics: &'a [lsp::Diagnostic],
) -> Vec<(String, &'a lsp::Diagnostic)> {
    let Some(open) = diagnostics.first().and_then(|_| Open::at(client, uri)) else {
        return Vec::new();
    };
    let (files, mut ready) = (client.snapshot(&open.project), Vec::new());
    for shown in diagnostics.iter().rev().filter(|it| !findings::is_finding(it)) {
        let Ok(diagnostic) = arguments::diagnostic(&files, uri, shown) else { continue };
        match client.preparer.title(&open.project.root, &diagnostic) {
            Some(title) => {
                ready.retain(|it: &(String, _)| it.0 != title);
                ready.insert(0, (title, shown));
            }
            None => client.preparer.add(open.clone(), Job::Fix(diagnostic.into())),
        }
    }
    ready
}

/// The project of an open file.
struct Open {
    client: &'static Client,
    project: Project,
    is_in_workspace: bool,
}

impl Open {
    /// A stray file's folder is no project to work in.
    fn at(client: &'static Client, uri: &Uri) -> Option<Arc<Self>> {
        let path = client.documents.lock().get(uri)?.path.clone();
        (client.capabilities().is_trusted() && !pages::is_page(&path)).then_some(())?;
        let workspace = client.workspace.lock();
        let (project, is_in_workspace) = (workspace.project_of(uri).ok()?, workspace.holds(&path));
        (is_in_workspace || is_marked(&project.root))
            .then(|| Arc::new(Self { client, project, is_in_workspace }))
    }
}

impl prepare::Project for Open {
    fn root(&self) -> &Path {
        &self.project.root
    }

    fn config(&self) -> Result<Arc<Config>> {
        self.client.config(&self.project, &Default::default())
    }

    fn unsaved(&self) -> Buffers {
        self.client.snapshot(&self.project).unsaved()
    }

    /// An editor's trust is for its workspace, and not for any file that is opened beside that.
    fn is_vouched_for(&self) -> bool {
        self.client.capabilities().options.trusted == Some(true) && self.is_in_workspace
    }

    fn on_idle(&self, titles: Vec<String>) {
        if self.client.capabilities().options.events {
            let params = json!({"root": file_uri(&self.project.root_in_editor), "titles": titles});
            self.client.connection.notify("rein/prepared", params);
        }
    }
}

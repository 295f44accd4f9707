//! The few code actions that fit the cursor. None waits for a run.

use ls_types::*;
use serde_json::{Value, json};

use super::capabilities::Preview;
use super::client::Client;
use super::documents::{Document, Place, from_lsp};
use super::sessions::Sessions;
use super::view::{View, shorten};
use super::{chat_page, findings, pages, prepare};
use crate::journal;
use crate::session::compose::prompts;
use crate::session::{past, tasks};
use crate::sort::Sort;

const QUICK_FIX: &str = "quickfix";
const REFACTOR: &str = "refactor";
const REWRITE: &str = "refactor.rewrite";
/// Not `source.fixAll`, which editors run on every save.
const SOURCE: &str = "source.rein";
pub const KINDS: [&str; 4] = [QUICK_FIX, REFACTOR, REWRITE, SOURCE];

const MAX_DIAGNOSTICS: usize = 3;
const MAX_PROMPTS: usize = 10;

pub fn offer(sessions: &Sessions, params: &CodeActionParams) -> CodeActionResponse {
    let client = sessions.client;
    let document = client.documents.update(|documents| {
        let document = documents.get(&params.text_document.uri)?.clone();
        documents.active = Some(document.uri.clone());
        if !pages::is_page(&document.path) {
            let (uri, diagnostics) = (document.uri.clone(), params.context.diagnostics.clone());
            documents.last_place = Some(Place { uri, range: params.range, diagnostics });
        }
        Some(document)
    });
    let Some(document) = document.filter(|_| client.capabilities().is_trusted()) else {
        return Vec::new();
    };
    let is_page = pages::is_page(&document.path);
    let mut menu = Menu { client, params, document, is_page, actions: Vec::new() };
    menu.add_send();
    for entry in sessions.newest_first() {
        entry.presenter.read(|view| menu.add_session(view));
    }
    if !is_page {
        menu.add_tasks();
        menu.add_chat();
    }
    menu.actions
}

struct Menu<'a> {
    client: &'static Client,
    params: &'a CodeActionParams,
    document: Document,
    /// The document is one of Rein's own: a diff, a chat or a question.
    is_page: bool,
    actions: CodeActionResponse,
}

impl Menu<'_> {
    fn add_session(&mut self, view: &View) {
        let run = json!({"run": view.id});
        for option in view.question.iter().flat_map(|question| &question.options) {
            let answer = json!({"run": view.id, "answer": option});
            let question = view.question.as_ref().map_or("", |it| &it.text);
            self.add(
                QUICK_FIX,
                &format!("{option} ({})", shorten(question)),
                "rein.answer",
                answer,
            );
        }
        let is_its_chat = view.chat_page.iter().any(|page| page.path == self.document.path);
        if is_its_chat && view.status.is_applied {
            self.add(QUICK_FIX, "Undo the applied proposal", "rein.undo", run.clone());
        }
        let is_in_project = self.document.path.starts_with(&view.request.project.root);
        if let Some(outcome) =
            view.status.outcome.as_ref().filter(|_| view.is_offered && view.status.is_pending())
        {
            let is_its_page = view.pages.contains(&self.document.path);
            let is_its_file = view.request.origin.as_ref() == Some(&self.document.uri)
                || is_its_chat
                || view.touches(&self.document.path);
            if !is_its_page && (is_its_file || self.is_page) {
                let title = format!("Show the proposal: {}", shorten(&view.title()));
                self.add(QUICK_FIX, &title, "rein.show", run.clone());
            }
            if is_its_page || is_its_file {
                let label = view.label(outcome);
                self.add(QUICK_FIX, &format!("Apply ({label})"), "rein.apply", run.clone());
                self.add(QUICK_FIX, "Discard", "rein.discard", run.clone());
                if view.can_allow() {
                    let title = match &outcome.evidence.flags[..] {
                        [flag] => format!("Accept the flag: {}", shorten(&flag.brief())),
                        flags => format!("Accept the {} flags", flags.len()),
                    };
                    self.add(QUICK_FIX, &title, "rein.allow", run.clone());
                }
                if outcome.is_quick_fix {
                    self.add(QUICK_FIX, "Try again with the model", "rein.fix", run.clone());
                }
                self.add_revise(view);
            }
        }
        if view.status.is_busy() && (is_in_project || self.is_page) {
            self.add(QUICK_FIX, &format!("Cancel: {}", shorten(&view.title())), "rein.cancel", run);
        }
    }

    fn add_send(&mut self) {
        let page =
            pages::is_chat_page(&self.document.path).then(|| self.document.buffer.to_string());
        if let Some(parts) =
            page.as_deref().and_then(chat_page::parse).filter(|it| !it.draft.trim().is_empty())
        {
            let draft = parts.draft.trim();
            let arguments =
                json!({"uri": self.document.uri, "run": parts.run, "instruction": draft});
            self.add(QUICK_FIX, &format!("Send: {}", shorten(draft)), "rein.chat", arguments);
        }
    }

    fn add_chat(&mut self) {
        let has_problem =
            !self.params.context.diagnostics.is_empty() && self.params.context.only.is_none();
        if has_problem || self.params.context.trigger_kind == Some(CodeActionTriggerKind::AUTOMATIC)
        {
            return;
        }
        let (uri, range) = (self.document.uri.clone(), self.params.range);
        let project = self.client.workspace.lock().project_of(&uri);
        for prompt in project.iter().flat_map(|it| prompts::all(&it.root)).take(MAX_PROMPTS) {
            let arguments =
                json!({"uri": uri, "range": range, "instruction": format!("/{}", prompt.name)});
            let title = format!("/{}: {}", prompt.name, shorten(&prompt.description()));
            self.add(REFACTOR, &title, "rein.chat", arguments);
        }
        // A client with a plugin has a chat of its own.
        if self.client.capabilities().options.preview == Preview::Diff {
            self.add(SOURCE, "Chat", "rein.chat", json!({"uri": uri, "range": range}));
            let roots = Vec::from_iter(project.map(|it| it.root));
            if let Some(stored) = journal::recent(&roots, 1).pop() {
                let title =
                    format!("Continue with: {}", shorten(&past::status(&stored, None).title));
                let run = stored.header.parent.unwrap_or(stored.header.run);
                self.add(SOURCE, &title, "rein.chat", json!({"run": run}));
            }
        }
    }

    fn add_revise(&mut self, view: &View) {
        let line = self.document.line(self.params.range.start.line);
        // The diff's own lines can hold the comment that started the run.
        let comment = tasks::comment(&line).filter(|_| self.is_page && line.starts_with('#'));
        if let Some(comment) = comment {
            let title = format!("Revise: {}", shorten(comment.instruction));
            let arguments = json!({"run": view.id, "instruction": comment.instruction});
            self.add(QUICK_FIX, &title, "rein.revise", arguments);
        } else if self.client.capabilities().options.input {
            self.add(QUICK_FIX, "Not like that…", "rein.revise", json!({"run": view.id}));
        }
    }

    fn add_tasks(&mut self) {
        let range = self.params.range;
        let here = json!({"uri": self.document.uri, "range": range});
        let line = self.document.line(range.start.line);
        if let Some(comment) = tasks::comment(&line) {
            let title = format!("Do this: {}", shorten(comment.instruction));
            self.add(QUICK_FIX, &title, "rein.do", here.clone());
        }
        let diagnostics = self.diagnostics();
        self.add_fixes(&diagnostics);
        if self.params.context.trigger_kind == Some(CodeActionTriggerKind::AUTOMATIC) {
            return;
        }
        if tasks::is_in_test(
            &self.document.path,
            || self.document.text(),
            range.start.line as usize + 1,
        ) {
            let arguments = json!({"uri": self.document.uri, "range": range, "test": true});
            self.add(QUICK_FIX, "Run this test and fix what fails", "rein.fix", arguments);
        }
        let is_asked_for_kind = self.params.context.only.is_some();
        // Helix's cursor is a selection of one letter.
        let is_selection =
            self.document.buffer.letters_between(from_lsp(range.start), from_lsp(range.end)) > 1;
        if let Some(diagnostic) = diagnostics.first() {
            let arguments = json!({"uri": self.document.uri, "diagnostic": diagnostic});
            self.add(QUICK_FIX, "Explain this diagnostic", "rein.explain", arguments);
        } else if !is_selection {
            self.add(
                QUICK_FIX,
                "Check this file and fix its problems",
                "rein.fixAll",
                here.clone(),
            );
        }
        if is_selection && self.client.capabilities().options.input {
            self.add(REWRITE, "Edit the selection…", "rein.do", here.clone());
        }
        if !diagnostics.is_empty() && !is_asked_for_kind {
            return;
        }
        let name = tasks::defined_name(&line);
        if let Some(name) = name {
            self.add(REFACTOR, &format!("Write tests for {name}"), "rein.test", here.clone());
            self.add(REFACTOR, &format!("Document {name}"), "rein.document", here.clone());
        }
        let subject = if is_selection { Some("the selection") } else { name };
        if let Some(subject) = subject {
            self.add(REFACTOR, &format!("Explain {subject}"), "rein.explain", here.clone());
        }
        if subject.is_none() || is_asked_for_kind {
            self.add(SOURCE, "Check my uncommitted change", "rein.check", here.clone());
            self.add(SOURCE, "Review the uncommitted change", "rein.review", here);
        }
    }

    /// The most severe first. Hints mostly point back to another diagnostic.
    fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut diagnostics = self.params.context.diagnostics.clone();
        diagnostics.stable_sort_by_key(|it| (it.severity, it.range.start, it.message.clone()));
        diagnostics.dedup_by(|a, b| (a.range.start, &a.message) == (b.range.start, &b.message));
        let is_hint = |it: &Diagnostic| it.severity == Some(DiagnosticSeverity::HINT);
        if !diagnostics.iter().all(is_hint) {
            diagnostics.retain(|it| !is_hint(it));
        }
        diagnostics.truncate(MAX_DIAGNOSTICS);
        diagnostics
    }

    fn add_fixes(&mut self, diagnostics: &[Diagnostic]) {
        for (title, diagnostic) in prepare::ready_for(self.client, &self.document.uri, diagnostics)
        {
            let arguments = json!({"uri": self.document.uri, "diagnostic": diagnostic});
            self.add(QUICK_FIX, &title, "rein.fix", arguments);
        }
        for diagnostic in diagnostics {
            let title = match diagnostics {
                [_] => "Fix this diagnostic".to_owned(),
                _ => format!("Fix this diagnostic: {}", shorten(&diagnostic.message)),
            };
            let arguments = json!({"uri": self.document.uri, "diagnostic": diagnostic});
            self.add(QUICK_FIX, &title, "rein.fix", arguments);
        }
        if !diagnostics.iter().all(findings::is_finding) {
            let arguments = json!({"uri": self.document.uri});
            self.add(QUICK_FIX, "Fix all in this file", "rein.fixAll", arguments);
            let first = diagnostics.iter().find(|it| !findings::is_finding(it));
            let arguments =
                json!({"uri": self.document.uri, "diagnostic": first, "everywhere": true});
            self.add(QUICK_FIX, "Fix this everywhere", "rein.fix", arguments);
        }
    }

    fn add(&mut self, kind: &'static str, title: &str, command: &str, arguments: Value) {
        let covers = |wanted: &CodeActionKind| {
            let rest = kind.strip_prefix(wanted.as_str());
            rest.is_some_and(|it| it.is_empty() || it.starts_with('.') || it == kind)
        };
        if self.params.context.only.as_ref().is_some_and(|only| !only.iter().any(covers)) {
            return;
        }
        let title = format!("Rein: {title}");
        self.actions.push(CodeActionOrCommand::CodeAction(CodeAction {
            command: Some(Command::new(title.clone(), command.to_owned(), Some(vec![arguments]))),
            kind: Some(CodeActionKind::new(kind)),
            title,
            ..CodeAction::default()
        }));
    }
}

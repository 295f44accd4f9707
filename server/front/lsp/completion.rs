//! Completes `@` and `/` in a message: for a client's own chat, and on a chat page.

use anyhow::Result;
use ls_types::{CompletionItemKind, CompletionParams, Uri};
use serde::Deserialize;
use serde_json::{Value, json};

use super::arguments::Arguments;
use super::documents::{from_lsp, lsp_range};
use super::sessions::Sessions;
use super::{chat_page, pages};
use crate::session::compose::{self, Completions};
use crate::shadow::View;

#[derive(Deserialize)]
pub struct Params {
    /// The message up to the cursor.
    text: String,
    run: Option<String>,
    uri: Option<Uri>,
}

pub fn complete(sessions: &Sessions, Params { text, run, uri }: Params) -> Result<Completions> {
    let project = match run {
        Some(run) => sessions.find(&run)?.presenter.read(|view| view.request.project.clone()),
        None => Arguments::from_file(uri).locate(sessions.client)?,
    };
    Ok(compose::complete(&View::new(&project.root, Default::default()), &text))
}

/// A `CompletionList`, or `None` anywhere but in the draft of a chat page.
pub fn on_page(sessions: &Sessions, params: &CompletionParams) -> Option<Value> {
    let place = &params.text_document_position;
    let document = sessions
        .client
        .documents
        .lock()
        .get(&place.text_document.uri)
        .filter(|it| pages::is_page(&it.path))?
        .clone();
    let (page, cursor) =
        (document.buffer.to_string(), document.buffer.byte_offset(from_lsp(place.position)));
    let parts = chat_page::parse(&page)?;
    let (text, run) =
        (page.get(parts.thread.len()..cursor)?.to_owned(), parts.run.map(|it| it.to_string()));
    let Completions { word, items } =
        complete(sessions, Params { text, run, uri: Some(document.uri) }).ok()?;
    let range = lsp_range(&document.buffer, cursor - word.len()..cursor);
    let items = items.into_iter().enumerate().map(|(index, it)| {
        json!({
            "kind": if it.kind == "file" { CompletionItemKind::FILE } else { CompletionItemKind::REFERENCE },
            "filterText": format!("{}{}", &word[..1], it.label.trim_start_matches('/')),
            "sortText": format!("{index:03}"),
            "textEdit": {"range": range, "newText": it.text},
            "label": it.label,
            "detail": it.detail,
        })
    });
    Some(json!({"isIncomplete": true, "items": Vec::from_iter(items)}))
}

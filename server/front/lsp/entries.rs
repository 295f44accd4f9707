//! The entries of a conversation as `rein/thread` gives them, with what the user can do on each.

use std::sync::Arc;

use serde_json::{Value, json};

use super::view::{Action, View, hunk_as_json};
use crate::front::results::{self, time_label};
use crate::session::State;
use crate::session::thread::{Card, Entry, steps_title};

pub fn with_actions(view: &View, entries: Vec<Arc<Entry>>) -> Vec<(Arc<Entry>, Vec<Action>)> {
    let is_written = |entry: &Arc<Entry>| matches!(&**entry, Entry::Result(card) if matches!(card.state, Some(State::Applied | State::PartlyApplied)));
    let last_written = entries.iter().rposition(is_written).filter(|_| !view.status.is_applying);
    let with_actions = |(index, entry): (usize, Arc<Entry>)| {
        let mut actions = match &*entry {
            Entry::Result(card) if card.is_current && !card.files.is_empty() => {
                current_actions(view)
            }
            _ => Vec::new(),
        };
        actions.extend((last_written == Some(index)).then_some(("Undo", "rein.undo")));
        (entry, actions)
    };
    entries.into_iter().enumerate().map(with_actions).collect()
}

fn current_actions(view: &View) -> Vec<Action> {
    let (status, is_pending) = (&view.status, view.status.is_pending());
    let is_quick_fix = status.outcome.iter().any(|it| it.is_quick_fix);
    let fitting = [
        (is_pending, ("Apply", "rein.apply")),
        (is_pending, ("Review", "rein.show")),
        (view.can_allow(), ("Accept the flags", "rein.allow")),
        (is_pending && is_quick_fix, ("Try again with the model", "rein.fix")),
        (is_pending, ("Discard", "rein.discard")),
        (status.is_written(), ("Show the change", "rein.show")),
        (
            matches!(status.state, None | Some(State::Discarded | State::Undone)),
            ("Bring it back", "rein.show"),
        ),
    ];
    fitting.into_iter().filter(|it| it.0).map(|it| it.1).collect()
}

pub fn as_json(view: &View, entry: &Entry, actions: &[Action]) -> Value {
    match entry {
        Entry::User(said) => {
            json!({"kind": "user", "text": said.text, "time": said.at.map(time_label), "attachments": said.attachments})
        }
        Entry::Model { name, text } => json!({"kind": "model", "name": name, "text": text}),
        Entry::Steps(steps) => {
            json!({"kind": "steps", "title": steps_title(steps), "steps": steps})
        }
        Entry::Notice { text, is_error } => {
            json!({"kind": "notice", "text": text, "isError": is_error})
        }
        Entry::Result(card) => card_as_json(view, card, actions),
    }
}

fn card_as_json(view: &View, card: &Card, actions: &[Action]) -> Value {
    let can_drop = card.is_current && card.state == Some(State::Pending);
    let files = card.files.iter().map(|file| {
        let hunks = Vec::from_iter(file.hunks.iter().filter(|_| can_drop).map(hunk_as_json));
        let uri = view.client.uri(&view.request.project, &file.path);
        json!({"uri": uri, "path": file.path.to_string_lossy(), "size": file.size(), "hunks": hunks})
    });
    let actions =
        actions.iter().map(|(title, command)| json!({"title": title, "command": command}));
    json!({
        "kind": "result",
        "state": card.state_word(),
        "isCurrent": card.is_current,
        "word": card.evidence.word(),
        "headline": card.evidence.headline(),
        "evidence": card.evidence,
        "summary": results::evidence_lines(&card.evidence),
        "remarks": view.remarks(&card.evidence),
        "earlierWords": card.earlier_words,
        "files": Vec::from_iter(files),
        "actions": Vec::from_iter(actions),
    })
}

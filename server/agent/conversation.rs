//! The history that a model is sent, and the parts of it that must outlive a compaction.
//!
//! Invariant: between compactions the history only grows, so that prompt caches hit.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::instructions::Instructions;
use super::window::{Share, Window};
use crate::model::{Message, ToolCall, ToolResult, Turn};
use crate::run::Image;
use crate::shadow::View;
use crate::tools;

#[derive(Default, Serialize, Deserialize)]
pub struct Conversation {
    /// The journal stores these separately, as they grow.
    #[serde(skip)]
    messages: Vec<Message>,
    /// False in a conversation that was restored for a new turn, until the model replies.
    #[serde(skip)]
    has_new_reply: bool,
    /// What the model has said in this turn of the text as it is now.
    #[serde(skip)]
    pub accounts: Vec<String>,
    pub latest_failure: String,
    pub notes: String,
    pub instructions: Instructions,
    /// A summary of the messages that compactions have dropped.
    pub earlier: String,
}

impl Conversation {
    pub fn new(text: String, latest_failure: String, instructions: Instructions) -> Self {
        let messages = vec![Message::user(text)];
        Self { messages, latest_failure, instructions, ..Self::default() }
    }

    pub fn has_begun(&self) -> bool {
        !self.messages.is_empty()
    }

    pub fn with_messages(self, messages: Vec<Message>) -> Self {
        Self { messages, ..self }
    }

    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// Whether the model has yet to reply since the start, or since a compaction.
    pub fn is_fresh(&self) -> bool {
        self.messages.len() == 1
    }

    /// A turn goes in only together with its results, so that no call is ever left unanswered.
    pub fn record(&mut self, mut turn: Turn, results: Vec<ToolResult>) {
        if turn.text.trim().is_empty() && turn.calls.is_empty() {
            // Providers refuse an empty message.
            "(nothing)".clone_into(&mut turn.text);
        }
        self.has_new_reply = true;
        self.messages.push(Message::Assistant(turn));
        self.messages.extend(results.into_iter().map(Message::Tool));
    }

    /// Adds to what the model is sent next.
    pub fn tell(&mut self, news: &str) {
        match self.messages.last_mut() {
            // Some chat templates refuse a user's message after a result, or two in a row.
            Some(Message::User { text, .. } | Message::Tool(ToolResult { text, .. })) => {
                *text = format!("{}\n\n{news}", text.trim_end());
            }
            _ => self.messages.push(Message::user(news)),
        }
    }

    pub fn tell_failure(&mut self, window: &Window, failure: &str) {
        self.latest_failure = crate::text::without_repeats(failure);
        self.tell(&window.clip(Share::Output, &self.latest_failure));
    }

    /// Passes on the instructions of any folder that the last turn entered for the first time.
    pub fn tell_new_instructions(&mut self, window: &Window, view: &View) {
        let paths: Vec<PathBuf> =
            self.last_turn().into_iter().flat_map(|turn| &turn.calls).filter_map(path_in).collect();
        let found = self.instructions.gather(view, paths.iter().map(PathBuf::as_path));
        if !found.is_empty() {
            self.tell(&window.clip(Share::Instructions, &found));
        }
    }

    /// A conversation that has not begun is told nothing: its first request has the latest state.
    pub fn tell_as_user(&mut self, text: &str) {
        match self.messages.last() {
            None => {}
            // A model treats a tool's result as data, and would not follow an instruction in it.
            Some(Message::Tool(_)) => self.messages.push(Message::user(text)),
            Some(_) => self.tell(text),
        }
    }

    /// Adds images to the user's message that is sent next.
    pub fn attach(&mut self, added: Vec<Image>) {
        if let Some(Message::User { images, .. }) = self.messages.last_mut() {
            images.extend(added);
        }
    }

    /// The user has moved on from `task`. A compaction keeps only the present task of the first
    /// message, so this one joins the history.
    pub fn leave_task(&mut self, task: &str) {
        if self.has_begun() && self.earlier.is_empty() {
            self.earlier =
                format!("- You were told: {}\n", crate::text::clip(task, 400).replace('\n', " "));
        }
        self.latest_failure.clear();
    }

    /// Images that the model has yet to see are kept.
    pub fn restart(&mut self, text: String) {
        let images = self.messages.last().map(|it| it.images().to_vec()).unwrap_or_default();
        self.messages = vec![Message::User { text, images }];
    }

    /// A repeat adds nothing to an earlier account, and neither does a bare "Done."
    pub fn add_account(&mut self, words: &str) {
        let is_bare = |text: &str| text.split_whitespace().count() <= 2;
        if self.accounts.is_empty()
            || !is_bare(words) && !self.accounts.iter().any(|it| it == words)
        {
            self.accounts.retain(|it| !is_bare(it));
            self.accounts.extend((!words.is_empty()).then(|| words.to_owned()));
        }
    }

    /// The model's accounts of its change, or else its last reply if that called no tool. A reply
    /// from an earlier turn is never the answer.
    pub fn answer(&self) -> Option<String> {
        if !self.accounts.is_empty() {
            return Some(self.accounts.join("\n\n"));
        }
        let turn = self.last_turn().filter(|turn| self.has_new_reply && turn.calls.is_empty())?;
        let words = tools::before_call_markup(&turn.text).unwrap_or(&turn.text).trim();
        (!words.is_empty()).then(|| words.to_owned())
    }

    fn last_turn(&self) -> Option<&Turn> {
        self.messages.iter().rev().find_map(|message| match message {
            Message::Assistant(turn) => Some(turn),
            _ => None,
        })
    }
}

fn path_in(call: &ToolCall) -> Option<PathBuf> {
    let arguments: serde_json::Value = serde_json::from_str(&call.arguments).ok()?;
    arguments
        .get("path")?
        .as_str()
        .filter(|it| it.len() <= tools::MAX_PATH_BYTES)
        .map(PathBuf::from)
}

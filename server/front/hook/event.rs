//! Reads the event that an agent gives its hook.

use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::agents::Agent;
use crate::text::decode;

const MAX_MIB: u64 = 16;

/// The fields of all five agents. Each sends some.
#[derive(Deserialize)]
pub struct Event {
    hook_event_name: Option<String>,
    session_id: Option<String>,
    #[serde(rename = "sessionId")]
    copilot_session_id: Option<String>,
    conversation_id: Option<String>,
    cwd: Option<PathBuf>,
    workspace_roots: Option<Vec<PathBuf>>,
    cursor_version: Option<String>,
    prompt: Option<String>,
    status: Option<String>,
    source: Option<String>,
    /// Only a sub-agent has one, and its prompt is not the user's.
    agent_id: Option<String>,
}

pub enum Moment<'a> {
    /// With no prompt, the conversation has only been opened.
    Begins(Option<&'a str>),
    Ends,
    Other,
}

impl Event {
    pub fn read(input: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        input.take((MAX_MIB << 20) + 1).read_to_end(&mut bytes).context("cannot read stdin")?;
        ensure!(
            bytes.len() as u64 <= MAX_MIB << 20,
            "the hook's event is over the limit of {MAX_MIB} MiB"
        );
        serde_json::from_str(&decode(&bytes)).context(
            "there is no hook event on stdin; this command is meant to be run by the agent, so add `--install` to set that up",
        )
    }

    /// Cursor runs Claude Code's hooks too.
    pub fn sender(&self, named: Agent) -> Agent {
        if self.cursor_version.is_some() { Agent::Cursor } else { named }
    }

    pub fn conversation(&self) -> Option<&String> {
        self.conversation_id
            .as_ref()
            .or(self.session_id.as_ref())
            .or(self.copilot_session_id.as_ref())
    }

    pub fn folder(&self) -> Option<&PathBuf> {
        let cwd = self.cwd.as_ref().filter(|it| it.is_dir());
        cwd.or(self.workspace_roots.iter().flatten().next())
    }

    /// Copilot does not name its events, so those are told by their fields.
    pub fn moment(&self) -> Moment<'_> {
        let is_named = |index: usize| {
            let agents = [Agent::Codex, Agent::Gemini, Agent::Cursor, Agent::Copilot];
            agents.iter().any(|it| self.hook_event_name.as_deref() == Some(it.events()[index]))
        };
        let prompt = self.prompt.as_deref();
        match self.hook_event_name.as_deref() {
            _ if self.agent_id.is_some() => Moment::Other,
            _ if is_named(0) => Moment::Begins(Some(prompt.unwrap_or_default())),
            // The user has stopped the agent, or it has broken down.
            _ if self.status.as_ref().is_some_and(|it| it != "completed") => Moment::Other,
            _ if is_named(1) => Moment::Ends,
            Some(name) if name.eq_ignore_ascii_case("SessionStart") => Moment::Begins(None),
            Some(_) => Moment::Other,
            None if prompt.is_some() || self.source.is_some() => Moment::Begins(prompt),
            None => Moment::Ends,
        }
    }
}

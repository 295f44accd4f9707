//! What differs between the agents: where their hooks are set, and how those are answered.

use clap::ValueEnum;
use serde_json::{Value, json};

/// What `--install` gives a hook. Rein's own deadline is a little shorter.
pub const TIMEOUT_SECONDS: u64 = 600;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Agent {
    ClaudeCode,
    Codex,
    Gemini,
    Cursor,
    Copilot,
}

impl Agent {
    pub fn name(self) -> String {
        self.to_possible_value().map(|it| it.get_name().to_owned()).unwrap_or_default()
    }

    /// From the project's root.
    pub fn settings_file(self) -> &'static str {
        match self {
            Self::ClaudeCode => ".claude/settings.json",
            Self::Codex => ".codex/hooks.json",
            Self::Gemini => ".gemini/settings.json",
            Self::Cursor => ".cursor/hooks.json",
            Self::Copilot => ".github/hooks/rein.json",
        }
    }

    /// Its names for the arrival of a prompt, and for its wish to finish.
    pub fn events(self) -> [&'static str; 2] {
        match self {
            Self::ClaudeCode | Self::Codex => ["UserPromptSubmit", "Stop"],
            Self::Gemini => ["BeforeAgent", "AfterAgent"],
            Self::Cursor => ["beforeSubmitPrompt", "stop"],
            Self::Copilot => ["userPromptSubmitted", "agentStop"],
        }
    }

    /// How long it waits for a hook that sets no timeout. Cursor does not say.
    pub fn default_timeout_seconds(self) -> u64 {
        match self {
            Self::ClaudeCode | Self::Codex => 600,
            Self::Gemini | Self::Cursor => 60,
            Self::Copilot => 30,
        }
    }

    /// These two list their hooks directly under an event, in a file with a version. They show the
    /// user nothing that a hook says.
    pub fn is_flat(self) -> bool {
        matches!(self, Self::Cursor | Self::Copilot)
    }

    /// What goes into the list of an event.
    pub fn entry(self, command: &str) -> Value {
        let group = |timeout: u64| json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]});
        match self {
            Self::ClaudeCode | Self::Codex => group(TIMEOUT_SECONDS),
            Self::Gemini => group(TIMEOUT_SECONDS * 1000),
            Self::Cursor => json!({"command": command, "timeout": TIMEOUT_SECONDS}),
            Self::Copilot => {
                json!({"type": "command", "bash": command, "timeoutSec": TIMEOUT_SECONDS})
            }
        }
    }

    pub fn block(self, reason: &str) -> Value {
        match self {
            Self::Cursor => json!({"followup_message": reason}),
            _ => json!({"decision": "block", "reason": reason}),
        }
    }

    pub fn tell_user(self, message: &str) -> Value {
        if self == Self::Cursor { json!({}) } else { json!({"systemMessage": message}) }
    }

    pub fn accept_prompt(self) -> Value {
        if self == Self::Cursor { json!({"continue": true}) } else { json!({}) }
    }
}

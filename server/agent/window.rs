//! Shares out a model's window, so that no request exceeds it.

use anyhow::{Result, ensure};

use crate::config::Settings;
use crate::context::estimate_tokens;
use crate::model::{Facts, Message, ToolSpec};
use crate::text;

const COMPACT_AT: f64 = 0.7;
/// For a model whose own limit is unknown.
const DEFAULT_OUTPUT_TOKENS: u32 = 8192;
/// What a chat template puts around a message or a call.
const FRAMING_TOKENS: usize = 8;
/// Providers scale an image down to about this many.
const IMAGE_TOKENS: usize = 1600;
const MIN_ROOM_TOKENS: usize = 256;

/// A part of a request. Each has a fixed share of the room.
#[derive(Clone, Copy)]
pub enum Share {
    Instructions,
    Failure,
    Code,
    History,
    Notes,
    Output,
}

pub struct Window {
    tokens: u32,
    max_output_tokens: Option<u32>,
    models_output_limit: u32,
    /// The system prompt and the tools.
    fixed_tokens: usize,
    /// How many of the model's tokens go to one estimated token. Never below 1.
    density: f64,
}

impl Window {
    pub fn new(
        settings: &Settings,
        model: Facts,
        system: &str,
        tools: &[ToolSpec],
    ) -> Result<Self> {
        let fixed_tokens =
            estimate_tokens(system) + estimate_tokens(&serde_json::to_string(tools)?);
        let max_output_tokens = settings.max_output_tokens.map(u32::from);
        let models_output_limit = model.output_limit.unwrap_or(DEFAULT_OUTPUT_TOKENS);
        let window = Self {
            tokens: model.window,
            max_output_tokens,
            models_output_limit,
            fixed_tokens,
            density: 1.0,
        };
        window.ensure_room()?;
        Ok(window)
    }

    pub fn output_tokens(&self) -> u32 {
        let chosen = self.max_output_tokens.map(|tokens| tokens.min(self.tokens / 2));
        chosen.unwrap_or(self.models_output_limit.min(self.tokens / 4))
    }

    /// The tokens that the messages may take before they are compacted.
    pub fn room(&self) -> usize {
        let threshold = (f64::from(self.tokens) * COMPACT_AT)
            .min(f64::from(self.tokens - self.output_tokens()));
        ((threshold / self.density) as usize).saturating_sub(self.fixed_tokens)
    }

    pub fn share(&self, share: Share) -> usize {
        // The caps keep a large window from being filled just because it is there.
        let (percent, cap) = match share {
            Share::Instructions => (15, 8000),
            Share::Failure => (15, 6000),
            Share::Code => (35, 8000),
            Share::History => (15, 8000),
            Share::Notes => (10, 2000),
            Share::Output => (25, 10_000),
        };
        (self.room() * percent / 100).min(cap)
    }

    pub fn clip(&self, share: Share, text: &str) -> String {
        clip_to_tokens(text, self.share(share))
    }

    pub fn fits(&self, messages: &[Message]) -> bool {
        tokens_in(messages) <= self.room()
    }

    /// Corrects the estimate by what the server counted for `messages`.
    pub fn learn(&mut self, messages: &[Message], counted_tokens: u64) {
        let estimate = self.fixed_tokens + tokens_in(messages);
        self.density = (counted_tokens as f64 / estimate as f64).clamp(1.0, 2.0);
    }

    /// The server refused `messages` as too long.
    pub fn shrink(&mut self, messages: &[Message], real_tokens: Option<u32>) -> Result<()> {
        let refused = ((self.fixed_tokens + tokens_in(messages)) as f64 * self.density) as u32;
        self.tokens = match real_tokens {
            Some(tokens) if tokens < self.tokens => tokens,
            _ => refused.min(self.tokens / 5 * 4),
        };
        self.ensure_room()
    }

    fn ensure_room(&self) -> Result<()> {
        ensure!(
            self.room() >= MIN_ROOM_TOKENS,
            "a context window of {} tokens is too small: the prompt and the tools take about {}. Raise the server's context size and `--context-window`, or switch tools off",
            self.tokens,
            self.fixed_tokens
        );
        Ok(())
    }
}

/// A headed part of a message, or nothing if it has no body.
pub fn section(title: &str, body: &str) -> String {
    match body.trim_end() {
        "" => String::new(),
        body => format!("# {title}\n{body}\n\n"),
    }
}

pub fn clip_to_tokens(whole: &str, max_tokens: usize) -> String {
    let mut clipped = whole.to_owned();
    loop {
        let tokens = estimate_tokens(&clipped);
        if tokens <= max_tokens || clipped.is_empty() {
            return clipped;
        }
        clipped = text::clip(whole, clipped.len() * max_tokens / (tokens + 1));
    }
}

fn tokens_in(messages: &[Message]) -> usize {
    let framed = |text: &str| estimate_tokens(text) + FRAMING_TOKENS;
    let tokens = |message: &Message| match message {
        Message::User { text, images } => framed(text) + images.len() * IMAGE_TOKENS,
        Message::Tool(result) => framed(&result.text) + FRAMING_TOKENS,
        Message::Assistant(turn) => {
            let calls = turn.calls.iter().map(|call| framed(&call.arguments) + framed(&call.name));
            let opaque = turn.opaque.as_ref().map_or(0, |it| estimate_tokens(&it.to_string()));
            // What is opaque may hold the turn's own text again.
            opaque.max(framed(&turn.text) + calls.sum::<usize>())
        }
    };
    messages.iter().map(tokens).sum()
}

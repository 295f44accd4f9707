//! What a server has refused or asked for, so that the next requests suit it.

use super::endpoint::Endpoint;
use super::error_response::{ErrorResponse, Kind};

/// What nearly every model allows.
const SAFE_OUTPUT_TOKENS: u32 = 4096;
const LEAST_USEFUL_OUTPUT_TOKENS: u32 = 1024;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Quirks {
    pub refuses_max_tokens: bool,
    pub refuses_stream_options: bool,
    pub refuses_cache_hints: bool,
    pub refuses_temperature: bool,
    /// As when a run is resumed with another account's key, which cannot read the old reasoning.
    pub refuses_reasoning: bool,
    /// Every turn of the model's must come back with a `reasoning_content`.
    pub needs_reasoning: bool,
    pub refuses_not_to_think: bool,
    pub refuses_images: bool,
    /// A call's id must be nine letters and digits.
    pub needs_short_ids: bool,
    pub output_limit: Option<u32>,
}

impl Quirks {
    /// Those that a service is known to have.
    pub fn of(endpoint: &Endpoint) -> Self {
        let is_mistral = endpoint.service == "mistral";
        Self {
            refuses_stream_options: is_mistral,
            needs_short_ids: is_mistral,
            needs_reasoning: matches!(endpoint.service, "deepseek" | "moonshot"),
            ..Self::default()
        }
    }

    /// Notes what `response` objects to, where Rein can do without it. The request had an output
    /// limit of `asked`.
    pub fn learn(&mut self, endpoint: &Endpoint, asked: u32, response: &ErrorResponse) {
        let says = |phrases: &[&str]| response.mentions(phrases);
        // OpenRouter refuses a request whose longest reply the balance would not cover.
        let is_too_dear = response.kind() == Kind::Balance && says(&["fewer max_tokens"]);
        if response.status.is_none() || response.kind() != Kind::Rejected && !is_too_dear {
            return;
        }
        if says(&["use 'max_completion_tokens'"]) {
            self.refuses_max_tokens = true;
        } else if says(&[
            "max_tokens",
            "max_completion_tokens",
            "max_output_tokens",
            "maxoutputtokens",
        ]) && !says(&["budget_tokens"])
        {
            let named = response
                .numbers()
                .into_iter()
                .filter(|it| (LEAST_USEFUL_OUTPUT_TOKENS..asked).contains(it))
                .max();
            let safe = Some(SAFE_OUTPUT_TOKENS).filter(|it| *it < asked && !is_too_dear);
            // A bound may itself be excluded, and a second refusal gets the safe size.
            self.output_limit = named
                .filter(|_| self.output_limit.is_none())
                .map(|it| it - 1)
                .or(safe)
                .or(self.output_limit);
        }
        self.refuses_stream_options |= says(&["stream_options"]);
        self.refuses_cache_hints |= says(&["cache_control", "prompt_cache_key"]);
        self.refuses_temperature |=
            endpoint.settings.temperature.is_none() && says(&["temperature"]);
        self.needs_short_ids |= says(&["with a length of 9"]);
        self.refuses_not_to_think |= endpoint.settings.reasoning_effort.as_deref() == Some("none")
            && says(&["thinking", "reasoning", "effort"])
            && !says(&["reasoning_content"]);
        if says(&["reasoning_content"]) {
            let is_missing = says(&["missing", "must be passed back", "required"]);
            *if is_missing { &mut self.needs_reasoning } else { &mut self.refuses_reasoning } =
                true;
        }
        self.refuses_reasoning |= says(&[
            "encrypted content",
            "encrypted_content",
            "different conversation",
            "invalid `signature`",
        ]);
    }
}

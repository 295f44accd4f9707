//! Why a reply ended, in the words of any server.

use super::api::Finish;
use super::error::RequestError;
use super::protocol::PartialReply;

const COMPLETE: &[&str] = &[
    "stop",
    "tool_calls",
    "tool_call",
    "function_call",
    "tool_use",
    "end_turn",
    "stop_sequence",
    "eos",
    "eos_token",
    "complete",
    "completed",
];
const CUT_OFF: &[&str] = &[
    "length",
    "max_tokens",
    "max_output_tokens",
    "model_length",
    "model_context_window_exceeded",
    "pause_turn",
];
const FILTERED: &[&str] = &[
    "content_filter",
    "content_filtered",
    "safety",
    "image_safety",
    "recitation",
    "blocklist",
    "prohibited_content",
    "spii",
    "language",
    "sensitive",
    "guardrail_intervened",
];
/// Another try may go better.
const FAILED: &[&str] = &[
    "error",
    "abort",
    "aborted",
    "network_error",
    "insufficient_system_resource",
    "other",
    "malformed_function_call",
    "malformed_response",
    "unexpected_tool_call",
    "malformed_tool_use",
    "malformed_model_output",
    "schema_enforcement_failed",
];

/// Whether a gateway's `stop` hides something else, which it passes on as `native`.
pub fn is_trouble(native: &str) -> bool {
    [FILTERED, FAILED].iter().any(|words| words.contains(&word(native).as_str()))
}

/// Gemini writes `content_filter: RECITATION`, where the last word is the one that counts.
fn word(reason: &str) -> String {
    reason.rsplit(':').next().unwrap_or(reason).trim().to_lowercase()
}

/// Ends `reply` for this reason, unless that is empty.
pub fn end(reply: &mut PartialReply, reason: &str) -> Result<(), RequestError> {
    let word = word(reason);
    let is_among = |words: &[&str]| words.contains(&word.as_str());
    reply.finish = Some(match () {
        () if word.is_empty() => return Ok(()),
        () if word == "refusal" => Finish::Refused,
        () if is_among(FILTERED) || reason.starts_with("content_filter") => {
            reply.refusal.get_or_insert_with(|| {
                format!("The provider's filter stopped the reply ({reason}).")
            });
            Finish::Refused
        }
        () if is_among(FAILED) => {
            return Err(RequestError::Broken(format!(
                "the server gave up on the reply ({reason})"
            )));
        }
        () if reply.refusal.is_some() => Finish::Refused,
        () if is_among(CUT_OFF) => Finish::CutOff,
        () if is_among(COMPLETE) => Finish::Complete,
        () => {
            return Err(RequestError::Fatal(format!(
                "the reply ended for a reason that Rein does not know ({reason}), so it may be incomplete. Try again, or choose another model"
            )));
        }
    });
    Ok(())
}

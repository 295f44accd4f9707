//! Why a request failed, in words for the user.

use std::time::Duration;

use serde_json::Value;

use super::api::{NoTools, Overflow};
use super::endpoint::{Endpoint, Key};
use super::error_response::{ErrorResponse, Kind};
use super::providers::Api;

const LONGEST_QUOTE: usize = 600;

/// Stream decoders pass it through as their error's cause. The user sees [`Self::into_error`].
#[derive(Debug, thiserror::Error)]
#[error("the reply could not be read")]
pub enum RequestError {
    Unreachable(String),
    /// The reply stopped short, or made no sense.
    Broken(String),
    Stalled(Duration),
    Server(ErrorResponse),
    /// To ask again would change nothing. The text includes the next step.
    Fatal(String),
}

impl RequestError {
    pub fn in_stream(body: &Value) -> Self {
        Self::Server(ErrorResponse { body: body.clone(), ..ErrorResponse::default() })
    }

    pub fn ended_early() -> Self {
        Self::Broken("the stream ended before the reply did".to_owned())
    }

    pub fn too_large(limit_mib: usize) -> Self {
        Self::Fatal(format!(
            "the reply is over the limit of {limit_mib} MiB. Check that the server keeps to the output limit"
        ))
    }

    /// What happened, in one line.
    pub fn cause(&self, endpoint: &Endpoint) -> String {
        let text = match self {
            Self::Unreachable(text) => format!("cannot reach {}: {text}", endpoint.address()),
            Self::Broken(text) | Self::Fatal(text) => text.clone(),
            Self::Stalled(wait) => format!("the reply stalled for {} s", wait.as_secs()),
            Self::Server(response) => response.quote(),
        };
        // Masked before it is cut, or half a key could stay.
        let text = endpoint.secrets.redact(&text).replace(char::is_control, " ");
        let mut line = text.split_whitespace().collect::<Vec<_>>().join(" ");
        if line.len() > LONGEST_QUOTE {
            line.replace_range(line.floor_char_boundary(LONGEST_QUOTE).., "…");
        }
        line.trim_end_matches('.').to_owned()
    }

    /// The error that ends the request, after `attempts` tries.
    pub fn into_error(self, endpoint: &Endpoint, attempts: u32) -> anyhow::Error {
        let (name, address, cause) = (&endpoint.name, endpoint.address(), self.cause(endpoint));
        let gave_up = format!("{name} at {address} failed on attempt {attempts}: {cause}");
        anyhow::Error::msg(match self {
            Self::Unreachable(_) if endpoint.api == Api::Ollama => {
                format!("{cause}. Check that `ollama serve` is running, and `base_url`.")
            }
            Self::Unreachable(_) => format!(
                "{cause}. Check that the server is running, and that `base_url` and any proxy are right."
            ),
            Self::Broken(_) => format!("{gave_up}. Check the server and `base_url`; try again."),
            Self::Stalled(_) => {
                format!("{gave_up}. If the model is just slow, raise `provider.stall_timeout`.")
            }
            Self::Fatal(_) => format!("{name} at {address}: {cause}."),
            Self::Server(response) => match response.kind() {
                Kind::Key => match &endpoint.key {
                    Some(Key::Command(_)) => format!(
                        "{address} refuses the key that `api_key_command` prints ({cause}). Log in again, or check that command."
                    ),
                    Some(Key::Variable { name: variable, .. }) => format!(
                        "{address} refuses the key in {variable} ({cause}). Put a key there that may use {name}."
                    ),
                    None => format!(
                        "{address} wants a key ({cause}). Set REIN_API_KEY for the main model, or name a variable in `api_key_env`."
                    ),
                },
                Kind::Forbidden => format!(
                    "{address} forbids the request ({cause}). Check that your account may use {name} from where you are, and that no proxy or filter is in the way."
                ),
                Kind::Balance => format!(
                    "the credit or spending limit for {name} has run out ({cause}). Top up the balance at the provider, or choose another model."
                ),
                Kind::NotFound if endpoint.api == Api::Ollama => format!(
                    "{address} does not know the model {0} ({cause}). Run `ollama pull {0}`.",
                    endpoint.model
                ),
                Kind::NotFound => format!(
                    "{address} does not know the model {}, or the path ({cause}). Check the model's name, and `base_url`, which usually ends in /v1.",
                    endpoint.model
                ),
                Kind::Overflow => {
                    let message = format!(
                        "the request does not fit the context window of {name} ({cause}). Set `context_window` to what the server allows, or raise the server's context size."
                    );
                    return Overflow { window: response.window(), message }.into();
                }
                Kind::NoTools => {
                    return NoTools { message: format!("{name} cannot call tools ({cause})") }
                        .into();
                }
                Kind::Transient => match response.wait() {
                    Some(wait) => format!("{gave_up}. Try again in {} s.", wait.as_secs().max(1)),
                    None => format!("{gave_up}. Try again later, or raise `provider.retries`."),
                },
                Kind::Rejected => format!(
                    "{name} at {address} rejects the request ({cause}). Check the model's name, `max_output_tokens` and the `[provider]` settings."
                ),
            },
        })
    }
}

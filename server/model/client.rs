//! A model behind any protocol: one reply, from the request to a turn that is safe to act on.
//!
//! Invariant: a turn holds calls only if its stream ended properly, and each has an id of its own.

use std::pin::pin;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use anyhow::Result;
use futures_util::{Stream, TryStreamExt};
use serde_json::json;
use tokio::time::timeout;

use super::discovery::{Facts, discover};
use super::endpoint::{Endpoint, Provider};
use super::fault::{Complaint, Fault, Kind};
use super::http::{Http, parse};
use super::protocol::{Draft, Outgoing, Protocol, Quirks, maker};
use super::retry::with_retries;
use super::secrets::Secrets;
use super::{Finish, Model, NoTools, Reply, Request, ToolCall, Turn};
use super::{anthropic, chat, history, ollama, responses};
use crate::run::{Cancelled, Event, Reporter, Usage};

const DEFAULT_WINDOW: u32 = 32_768;
const LOW_TEMPERATURE: f64 = 0.1;
const LARGEST_REPLY_MIB: usize = 4;
const MOST_CALLS: usize = 256;
const WAIT_FOR_USAGE: Duration = Duration::from_secs(5);
const WAIT_FOR_END: Duration = Duration::from_millis(20);

pub struct Client {
    http: Http,
    protocol: Protocol,
    facts: OnceLock<Facts>,
    quirks: Mutex<Quirks>,
}

impl Model for Client {
    fn name(&self) -> &str {
        &self.http.endpoint.name
    }

    fn window(&self, reporter: &Reporter) -> u32 {
        let endpoint = &self.http.endpoint;
        let served = || self.facts(reporter).ok()?.window;
        match endpoint.provider {
            // Ollama allocates the whole window that it is asked for, up to the model's maximum.
            Provider::Ollama => {
                endpoint.window.unwrap_or(DEFAULT_WINDOW).min(served().unwrap_or(u32::MAX))
            }
            _ => endpoint.window.or_else(served).unwrap_or(DEFAULT_WINDOW),
        }
    }

    fn reply(&self, reporter: &Reporter, request: &Request) -> Result<Reply> {
        let (endpoint, facts) = (&self.http.endpoint, self.facts(reporter)?);
        if facts.lacks_tools && !request.tools.is_empty() {
            let message = format!("{} cannot call tools, its server says", endpoint.name);
            return Err(NoTools { message }.into());
        }
        let max_output_tokens =
            request.max_output_tokens.min(facts.output_limit.unwrap_or(u32::MAX));
        let needs_prose =
            request.tools.is_empty() && history::calls_in(request.messages).next().is_some();
        let prose = needs_prose.then(|| history::as_prose(request.messages));
        let messages = prose.as_deref().unwrap_or(request.messages);
        let request = &Request { max_output_tokens, messages, ..*request };
        let window = self.window(reporter);
        with_retries(reporter, &self.http, async |patience| {
            loop {
                let quirks = *self.quirks.lock().unwrap_or_else(PoisonError::into_inner);
                let is_accepted = facts.accepts_temperature && !quirks.refuses_temperature;
                let temperature =
                    endpoint.settings.temperature.or(is_accepted.then_some(LOW_TEMPERATURE));
                let outgoing = Outgoing { endpoint, request, temperature, window, facts, quirks };
                match self.exchange(reporter, &outgoing, patience).await {
                    Err(Fault::Said(complaint)) if self.adapts(quirks, &complaint) => {}
                    result => return result,
                }
            }
        })
    }
}

impl Client {
    pub fn new(endpoint: Endpoint) -> Self {
        let protocol = match endpoint.provider {
            Provider::Compatible => chat::PROTOCOL,
            Provider::OpenAi => responses::PROTOCOL,
            Provider::Anthropic => anthropic::PROTOCOL,
            Provider::Ollama => ollama::PROTOCOL,
        };
        Self {
            http: Http::new(endpoint),
            protocol,
            facts: OnceLock::new(),
            quirks: Mutex::default(),
        }
    }

    fn facts(&self, reporter: &Reporter) -> Result<Facts, Cancelled> {
        if let Some(facts) = self.facts.get() {
            return Ok(*facts);
        }
        let facts = reporter.wait(discover(&self.http))?;
        Ok(*self.facts.get_or_init(|| facts))
    }

    /// Learns from the refusal of a field that the user never asked for. True if that is news.
    fn adapts(&self, sent: Quirks, complaint: &Complaint) -> bool {
        if complaint.status.is_none() || complaint.kind() != Kind::Rejected {
            return false;
        }
        let mut quirks = self.quirks.lock().unwrap_or_else(PoisonError::into_inner);
        quirks.refuses_max_tokens |= complaint.mentions(&["use 'max_completion_tokens'"]);
        quirks.refuses_stream_options |= complaint.mentions(&["stream_options"]);
        quirks.refuses_cache_hints |= complaint.mentions(&["cache_control", "prompt_cache_key"]);
        quirks.refuses_temperature |= self.http.endpoint.settings.temperature.is_none()
            && complaint.mentions(&["temperature"]);
        quirks.refuses_reasoning |= complaint.mentions(&[
            "encrypted content",
            "encrypted_content",
            "different conversation",
            "invalid `signature`",
        ]);
        *quirks != sent
    }

    async fn exchange(
        &self,
        reporter: &Reporter,
        outgoing: &Outgoing<'_>,
        patience: Duration,
    ) -> Result<Reply, Fault> {
        let Protocol { path, framing, encode, .. } = self.protocol;
        let body = encode(outgoing).to_string();
        let secrets = outgoing.endpoint.secrets.for_reply_to(&body);
        let messages = self.http.stream(path, body, framing, patience).await?;
        self.assemble(reporter, outgoing, &secrets, messages).await
    }

    async fn assemble(
        &self,
        reporter: &Reporter,
        outgoing: &Outgoing<'_>,
        secrets: &Secrets,
        messages: impl Stream<Item = Result<String, Fault>>,
    ) -> Result<Reply, Fault> {
        let (Protocol { decode, conclude, .. }, mut messages) = (&self.protocol, pin!(messages));
        let (mut draft, mut unshown) = (Draft::default(), String::new());
        let show = |text: String| {
            if !text.is_empty() {
                reporter.emit(Event::ModelText { text });
            }
        };
        while !draft.is_over {
            let next = match draft.finish {
                None => messages.try_next().await?,
                // Only the usage is left to come, and the reply is whole without it.
                Some(_) => timeout(WAIT_FOR_USAGE, messages.try_next())
                    .await
                    .ok()
                    .and_then(|it| it.ok()?),
            };
            let Some(message) = next.filter(|message| message.trim() != "[DONE]") else { break };
            let known = draft.text.len();
            decode(&mut draft, &parse(&message)?)?;
            ensure_small(&draft)?;
            unshown += &draft.text[known..];
            show(secrets.take_safe(&mut unshown));
        }
        conclude(&mut draft, outgoing);
        let finish = draft.finish.ok_or_else(Fault::ended_early)?;
        ensure_small(&draft)?;
        show(unshown);
        // A connection is used again only if its response was read to the end.
        _ = timeout(WAIT_FOR_END, messages.try_next()).await;
        Ok(seal(draft, finish, outgoing, secrets))
    }
}

fn ensure_small(draft: &Draft) -> Result<(), Fault> {
    let arguments: usize = draft.calls.iter().map(|call| call.arguments.len()).sum();
    if draft.text.len() + arguments > LARGEST_REPLY_MIB << 20 {
        return Err(Fault::too_large(LARGEST_REPLY_MIB));
    }
    if draft.calls.len().max(draft.parts.len()) > MOST_CALLS {
        return Err(Fault::Fatal(format!(
            "the reply has over {MOST_CALLS} tool calls or blocks. Try again, or choose another model"
        )));
    }
    Ok(())
}

fn seal(draft: Draft, finish: Finish, outgoing: &Outgoing, secrets: &Secrets) -> Reply {
    let calls = if finish == Finish::Complete { draft.calls } else { Vec::new() };
    let calls =
        history::distinct(calls, outgoing.request.messages).into_iter().map(|call| ToolCall {
            id: secrets.redact(&call.id),
            name: secrets.redact(&call.name),
            arguments: match call.arguments.trim() {
                "" => "{}".to_owned(),
                _ => secrets.redact(&call.arguments),
            },
        });
    let opaque = (!draft.replay.is_null()).then(|| {
        let opaque = json!({"maker": maker(outgoing.endpoint), "replay": draft.replay});
        serde_json::from_str(&secrets.redact(&opaque.to_string())).unwrap_or_default()
    });
    let turn = Turn { text: secrets.redact(&draft.text), calls: calls.collect(), opaque };
    Reply { turn, finish, usage: Usage { requests: 1, ..draft.usage } }
}

#[cfg(test)]
mod tests;

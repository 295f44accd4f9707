//! A model behind any protocol: one reply, from the request to a turn that is safe to act on.
//!
//! Invariant: a turn holds calls only if its stream ended properly, and each has an id of its own.

use std::pin::pin;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Result;
use futures_util::{Stream, TryStreamExt};
use parking_lot::Mutex;
use serde_json::json;
use tokio::time::timeout;

use super::api::{Facts, Finish, Model, NoTools, Reply, Request, ToolCall, Turn};
use super::discovery::discover;
use super::endpoint::Endpoint;
use super::error::RequestError;
use super::error_response::ErrorResponse;
use super::http::{Http, parse};
use super::progress::Progress;
use super::protocol::{ModelInfo, Outgoing, PartialReply, Protocol, origin};
use super::providers::Api;
use super::quirks::Quirks;
use super::retry::with_retries;
use super::secrets::Secrets;
use super::{anthropic, chat, history, ollama, responses, thoughts};
use crate::run::{Cancelled, Event, Reporter, Usage};

const DEFAULT_WINDOW: u32 = 32_768;
/// Every request is paid for by its length, so more takes `context_window`.
const MAX_UNASKED_WINDOW: u32 = 200_000;
const LOW_TEMPERATURE: f64 = 0.1;
const MAX_REPLY_MIB: usize = 4;
const NO_IMAGES: &[&str] = &["image", "multimodal", "multi-modal", "content must be a string"];
const MAX_CALLS: usize = 256;
const WAIT_FOR_USAGE: Duration = Duration::from_secs(5);
const WAIT_FOR_END: Duration = Duration::from_millis(20);

pub struct Client {
    http: Http,
    protocol: Protocol,
    info: OnceLock<ModelInfo>,
    quirks: Mutex<Quirks>,
}

impl Model for Client {
    fn name(&self) -> &str {
        &self.http.endpoint.name
    }

    fn facts(&self, reporter: &Reporter) -> Facts {
        let (endpoint, info) = (&self.http.endpoint, self.info(reporter).unwrap_or_default());
        let window = match endpoint.api {
            // Ollama allocates the whole window that it is asked for, up to the model's maximum.
            Api::Ollama => {
                endpoint.window.unwrap_or(DEFAULT_WINDOW).min(info.window.unwrap_or(u32::MAX))
            }
            _ => endpoint
                .window
                .unwrap_or(info.window.unwrap_or(DEFAULT_WINDOW).min(MAX_UNASKED_WINDOW)),
        };
        Facts { window, output_limit: info.output_limit, price: info.price }
    }

    fn reply(&self, reporter: &Reporter, request: &Request) -> Result<Reply> {
        let (endpoint, info) = (&self.http.endpoint, self.info(reporter)?);
        if info.lacks_tools && !request.tools.is_empty() {
            let message = format!("{} cannot call tools, its server says", endpoint.name);
            return Err(NoTools { message }.into());
        }
        let needs_prose =
            request.tools.is_empty() && history::calls_in(request.messages).next().is_some();
        let prose = needs_prose.then(|| history::as_prose(request.messages));
        let messages = prose.as_deref().unwrap_or(request.messages);
        let window = self.facts(reporter).window;
        with_retries(reporter, &self.http, async |idle_timeout| {
            loop {
                let quirks = *self.quirks.lock();
                let is_accepted = info.accepts_temperature && !quirks.refuses_temperature;
                let temperature =
                    endpoint.settings.temperature.or(is_accepted.then_some(LOW_TEMPERATURE));
                let plain = quirks.refuses_images.then(|| history::without_images(messages));
                let limits = [info.output_limit, quirks.output_limit].into_iter().flatten();
                let max_output_tokens = limits.fold(request.max_output_tokens, u32::min);
                let messages = plain.as_deref().unwrap_or(messages);
                let request = &Request { messages, max_output_tokens, ..*request };
                let has_images = request.messages.iter().any(|it| !it.images().is_empty());
                let outgoing = Outgoing { endpoint, request, temperature, window, info, quirks };
                match self.exchange(reporter, &outgoing, idle_timeout).await {
                    // Servers say this with 400, 404 or 500, and it would end every later turn too.
                    Err(RequestError::Server(response))
                        if has_images && response.mentions(NO_IMAGES) =>
                    {
                        let cause = RequestError::Server(response).cause(endpoint);
                        reporter.advise(format!(
                            "Continuing without the images, because {} does not accept them: {cause}",
                            endpoint.name
                        ));
                        self.quirks.lock().refuses_images = true;
                    }
                    Err(RequestError::Server(response))
                        if self.learn_quirks(&outgoing, &response) => {}
                    result => return result,
                }
            }
        })
    }
}

impl Client {
    pub fn new(endpoint: Endpoint) -> Self {
        let protocol = match endpoint.api {
            Api::Chat => chat::PROTOCOL,
            Api::Responses => responses::PROTOCOL,
            Api::Messages => anthropic::PROTOCOL,
            Api::Ollama => ollama::PROTOCOL,
        };
        let quirks = Mutex::new(Quirks::of(&endpoint));
        Self { http: Http::new(endpoint), protocol, info: OnceLock::new(), quirks }
    }

    fn info(&self, reporter: &Reporter) -> Result<ModelInfo, Cancelled> {
        if let Some(info) = self.info.get() {
            return Ok(*info);
        }
        let info = reporter.wait(discover(&self.http))?;
        Ok(*self.info.get_or_init(|| info))
    }

    /// Returns true if the next request would differ from `sent`, and so is worth sending.
    fn learn_quirks(&self, sent: &Outgoing, response: &ErrorResponse) -> bool {
        let mut quirks = self.quirks.lock();
        quirks.learn(sent.endpoint, sent.request.max_output_tokens, response);
        *quirks != sent.quirks
    }

    async fn exchange(
        &self,
        reporter: &Reporter,
        outgoing: &Outgoing<'_>,
        idle_timeout: Duration,
    ) -> Result<Reply, RequestError> {
        let Protocol { path, framing, encode, .. } = self.protocol;
        let body = encode(outgoing).to_string();
        let messages =
            self.http.stream(&path(outgoing.endpoint), body.clone(), framing, idle_timeout).await?;
        let secrets = outgoing.endpoint.secrets.for_reply_to(&body);
        let reply = self
            .assemble(reporter, outgoing, &secrets, messages, Progress::new(idle_timeout))
            .await?;
        tracing::debug!(finish = ?reply.finish, calls = reply.turn.calls.len(), usage = ?reply.usage, "reply");
        Ok(reply)
    }

    async fn assemble(
        &self,
        reporter: &Reporter,
        outgoing: &Outgoing<'_>,
        secrets: &Secrets,
        messages: impl Stream<Item = Result<String, RequestError>>,
        mut progress: Progress,
    ) -> Result<Reply, RequestError> {
        let mut filter = thoughts::Filter::default();
        let (Protocol { decode, conclude, .. }, mut messages) = (&self.protocol, pin!(messages));
        let (mut reply, mut unshown) = (PartialReply::default(), String::new());
        let show = |text: String| {
            if !text.is_empty() {
                reporter.emit(Event::ModelText { text });
            }
        };
        while !reply.is_over {
            let next = match reply.finish {
                None => messages.try_next().await?,
                // Only the usage is left to come, and the reply is whole without it.
                Some(_) => timeout(WAIT_FOR_USAGE, messages.try_next())
                    .await
                    .ok()
                    .and_then(|it| it.ok()?),
            };
            let Some(message) = next.filter(|message| message.trim() != "[DONE]") else { break };
            let (known, message) = (reply.text.len(), parse(&message)?);
            decode(&mut reply, &message)?;
            ensure_small(&reply)?;
            match progress.note(&message) {
                Err(_) if reply.finish.is_some() => break,
                noted => noted?,
            }
            unshown += &filter.pass(&reply.text[known..]);
            show(secrets.take_safe(&mut unshown));
        }
        conclude(&mut reply, outgoing);
        let finish = reply.finish.ok_or_else(RequestError::ended_early)?;
        ensure_small(&reply)?;
        show(secrets.redact(&(unshown + &filter.rest())));
        // A connection is used again only if its response was read to the end.
        _ = timeout(WAIT_FOR_END, messages.try_next()).await;
        Ok(into_reply(reply, finish, outgoing, secrets))
    }
}

fn ensure_small(reply: &PartialReply) -> Result<(), RequestError> {
    let arguments: usize = reply.calls.iter().map(|call| call.arguments.len()).sum();
    if reply.text.len() + arguments > MAX_REPLY_MIB << 20 {
        return Err(RequestError::too_large(MAX_REPLY_MIB));
    }
    if reply.calls.len().max(reply.parts.len()) > MAX_CALLS {
        return Err(RequestError::Fatal(format!(
            "the reply has over {MAX_CALLS} tool calls or blocks. Try again, or choose another model"
        )));
    }
    Ok(())
}

fn into_reply(
    reply: PartialReply,
    finish: Finish,
    outgoing: &Outgoing,
    secrets: &Secrets,
) -> Reply {
    let calls = if finish == Finish::Complete { reply.calls } else { Vec::new() };
    let calls =
        history::distinct(calls, outgoing.request.messages).into_iter().map(|call| ToolCall {
            id: secrets.redact(&call.id),
            name: secrets.redact(&call.name),
            arguments: match call.arguments.trim() {
                "" => "{}".to_owned(),
                _ => secrets.redact(&call.arguments),
            },
        });
    let opaque = (!reply.replay.is_null()).then(|| {
        let opaque = json!({"maker": origin(outgoing.endpoint), "replay": reply.replay});
        serde_json::from_str(&secrets.redact(&opaque.to_string())).unwrap_or_default()
    });
    let text = match reply.refusal.filter(|_| finish == Finish::Refused) {
        Some(why) => why,
        None => thoughts::without_thoughts(&reply.text, !reply.has_thought),
    };
    let turn = Turn { text: secrets.redact(&text), calls: calls.collect(), opaque };
    let usage = Usage { requests: 1, ..reply.usage };
    Reply {
        turn,
        finish,
        usage,
        cache_write_tokens: reply.cache_write_tokens,
        fault: None,
        lost_changes: Vec::new(),
    }
}

#[cfg(test)]
mod tests;

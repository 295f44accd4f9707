//! One endpoint's connection: sends a request, and reads the answer within limits.

use std::error::Error;
use std::io;
use std::pin::pin;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::stream::{self, BoxStream, Stream, StreamExt, TryStreamExt};
use reqwest::header::{CONTENT_TYPE, HeaderMap, LOCATION};
use reqwest::redirect::Policy;
use reqwest::{Client, Response};
use serde_json::Value;
use sse_stream::SseByteStream;
use tokio::io::AsyncBufReadExt;
use tokio::time::timeout;
use tokio_util::bytes::Bytes;
use tokio_util::io::StreamReader;

use super::endpoint::{Endpoint, Key, is_loopback, process_variable};
use super::error::RequestError;
use super::error_response::{ErrorResponse, Kind};
use super::key_command;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_RESPONSE_MIB: usize = 64;
/// A server that sends only keep-alives is given this many times the usual timeout.
pub const KEEP_ALIVE_FACTOR: u32 = 10;

#[derive(Clone, Copy)]
pub enum Framing {
    Events,
    Lines,
}

pub struct Http {
    pub endpoint: Endpoint,
    client: OnceLock<Result<Client, String>>,
    has_answered: AtomicBool,
}

impl Http {
    pub fn new(endpoint: Endpoint) -> Self {
        Self { endpoint, client: OnceLock::new(), has_answered: AtomicBool::new(false) }
    }

    pub fn has_answered(&self) -> bool {
        self.has_answered.load(Ordering::Relaxed)
    }

    /// POSTs `body`, or GETs without one, and reads the whole answer.
    pub async fn json(
        &self,
        path: &str,
        body: Option<String>,
        idle_timeout: Duration,
    ) -> Result<Value, RequestError> {
        let response = self.send(path, body, idle_timeout).await?;
        let patience = idle_timeout * KEEP_ALIVE_FACTOR;
        let whole = timeout(patience, text(response, idle_timeout)).await;
        parse(&whole.map_err(|_| RequestError::Stalled(patience))??)
    }

    /// POSTs `body`, and yields each message of the answer.
    pub async fn stream(
        &self,
        path: &str,
        body: String,
        framing: Framing,
        idle_timeout: Duration,
    ) -> Result<impl Stream<Item = Result<String, RequestError>> + use<>, RequestError> {
        let response = self.send(path, Some(body), idle_timeout).await?;
        let kind = header(&response, CONTENT_TYPE.as_str()).unwrap_or_default();
        if kind.starts_with("text/html") {
            return Err(RequestError::Fatal(
                "the answer is a web page. Check `base_url`, which usually ends in /v1, and any proxy".into(),
            ));
        }
        let messages = match framing {
            // Gateways send errors this way, and some whole replies.
            Framing::Events if kind.starts_with("application/json") => {
                without_blanks(stream::once(text(response, idle_timeout)))
            }
            _ => messages(chunks(response, idle_timeout).boxed(), framing),
        };
        Ok(with_idle_timeout(messages, idle_timeout * KEEP_ALIVE_FACTOR))
    }

    /// The key that `api_key_command` prints, if that is where it comes from.
    pub async fn fetched_key(&self, refused: Option<&str>) -> Result<Option<String>, RequestError> {
        let Some(Key::Command(command)) = &self.endpoint.key else { return Ok(None) };
        let key = key_command::key(command, refused)
            .await
            .map_err(|it| RequestError::Fatal(format!("{it:#}")))?;
        self.endpoint.secrets.add(&key);
        Ok(Some(key))
    }

    async fn send(
        &self,
        path: &str,
        body: Option<String>,
        idle_timeout: Duration,
    ) -> Result<Response, RequestError> {
        let (key, body) = (self.fetched_key(None).await?, body.map(Bytes::from));
        match self.send_with(key.as_deref(), path, body.clone(), idle_timeout).await {
            // The key may have expired. A list of models is refused for other reasons too.
            Err(RequestError::Server(response))
                if key.is_some()
                    && body.is_some()
                    && matches!(response.kind(), Kind::Key | Kind::Forbidden) =>
            {
                let key = self.fetched_key(key.as_deref()).await?;
                self.send_with(key.as_deref(), path, body, idle_timeout).await
            }
            result => result,
        }
    }

    async fn send_with(
        &self,
        fetched_key: Option<&str>,
        path: &str,
        body: Option<Bytes>,
        idle_timeout: Duration,
    ) -> Result<Response, RequestError> {
        let client = self.client.get_or_init(|| build_client(&self.endpoint));
        let client = client.as_ref().map_err(|cause| RequestError::Fatal(cause.clone()))?;
        let (url, bytes) = (self.endpoint.url(path), body.as_ref().map_or(0, Bytes::len));
        let (model, address) = (&self.endpoint.name, self.endpoint.address());
        tracing::debug!(model, address, path, bytes, "request");
        let mut request = match body {
            Some(body) => client.post(url).header(CONTENT_TYPE, "application/json").body(body),
            None => client.get(url),
        };
        if let Some((name, value)) = fetched_key.map(|key| self.endpoint.key_header(key)) {
            request = request.header(name, value);
        }
        let sent =
            timeout(idle_timeout, request.headers(self.endpoint.headers.clone()).send()).await;
        let response =
            sent.map_err(|_| RequestError::Stalled(idle_timeout))?.map_err(send_error)?;
        tracing::debug!(model, status = response.status().as_u16(), "response");
        self.has_answered.store(true, Ordering::Relaxed);
        if response.status().is_success() {
            return Ok(response);
        }
        if let Some(place) = header(&response, LOCATION.as_str()) {
            return Err(RequestError::Fatal(format!(
                "it redirects to {place}, and Rein sends code and keys only where it was told to. If that address is right, put it in `base_url`"
            )));
        }
        Err(RequestError::Server(error_response(response, idle_timeout).await))
    }
}

type Incoming<T> = BoxStream<'static, Result<T, RequestError>>;

pub fn messages(chunks: Incoming<Bytes>, framing: Framing) -> Incoming<String> {
    match framing {
        Framing::Events => {
            let events = SseByteStream::new(chunks).map_err(|error| match error {
                sse_stream::Error::Body(cause) => match cause.downcast::<RequestError>() {
                    Ok(error) => *error,
                    Err(other) => broken(&*other),
                },
                other => broken(&other),
            });
            without_blanks(events.try_filter_map(async |event| Ok(event.data)))
        }
        Framing::Lines => {
            let lines = StreamReader::new(chunks.map_err(io::Error::other)).lines();
            let lines = stream::try_unfold(lines, async |mut lines| {
                Ok(lines.next_line().await?.map(|line| (line, lines)))
            });
            without_blanks(
                lines.map_err(|it: io::Error| it.downcast().unwrap_or_else(|it| broken(&it))),
            )
        }
    }
}

fn without_blanks(
    messages: impl Stream<Item = Result<String, RequestError>> + Send + 'static,
) -> Incoming<String> {
    messages.try_filter(|it| std::future::ready(!it.trim().is_empty())).boxed()
}

/// Every HTTP client needs this first.
pub fn install_cryptography() {
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is small to build")]
    let cryptography = rustls::crypto::ring::default_provider();
    _ = cryptography.install_default();
}

fn build_client(endpoint: &Endpoint) -> Result<Client, String> {
    install_cryptography();
    let mut builder = Client::builder()
        .user_agent(concat!("rein/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .redirect(Policy::none());
    if is_loopback(&endpoint.base) {
        // A proxy would take code off the machine, and could not reach this server anyway.
        builder = builder.no_proxy();
    }
    let proxies = ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"].map(process_variable);
    let has_tls_proxy = proxies.iter().flatten().any(|proxy| proxy.starts_with("https:"));
    if endpoint.base.scheme() == "http" && !has_tls_proxy {
        // This spares reading the system's certificates.
        builder = builder.tls_certs_only([]);
    }
    builder.build().map_err(|error| {
        format!(
            "{}. Install the system's CA certificates, or set SSL_CERT_FILE",
            root_cause(&error)
        )
    })
}

async fn error_response(response: Response, idle_timeout: Duration) -> ErrorResponse {
    let mut error = ErrorResponse {
        status: Some(response.status().as_u16()),
        body: Value::Null,
        request_id: header(&response, "x-request-id").or_else(|| header(&response, "request-id")),
        retry_after: retry_after(response.headers()),
        should_retry: header(&response, "x-should-retry").and_then(|it| it.parse().ok()),
    };
    // The status has said the most, so a body that trickles is taken as far as it has come.
    let mut bytes = Vec::new();
    _ = timeout(idle_timeout, read_into(&mut bytes, response, idle_timeout)).await;
    let body = String::from_utf8_lossy(&bytes).into_owned();
    error.body = serde_json::from_str(&body).unwrap_or(Value::String(body));
    error
}

/// The wait that a response asks for.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name: &str| headers.get(name)?.to_str().ok();
    let number = |name: &str| text(name)?.trim().parse::<f64>().ok();
    let until_date = || {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text("retry-after")?);
        Some(date.ok()?.duration_since(jiff::Timestamp::now()).as_secs_f64())
    };
    let milliseconds = number("retry-after-ms").map(|it| it / 1000.0);
    let seconds = milliseconds.or_else(|| number("retry-after")).or_else(until_date)?;
    Duration::try_from_secs_f64(seconds).ok()
}

pub fn parse(message: &str) -> Result<Value, RequestError> {
    serde_json::from_str(message)
        .map_err(|error| RequestError::Broken(format!("the server sent broken JSON ({error})")))
}

fn header(response: &Response, name: &str) -> Option<String> {
    Some(response.headers().get(name)?.to_str().ok()?.to_owned())
}

async fn text(response: Response, idle_timeout: Duration) -> Result<String, RequestError> {
    let mut bytes = Vec::new();
    read_into(&mut bytes, response, idle_timeout).await?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

async fn read_into(
    bytes: &mut Vec<u8>,
    response: Response,
    idle_timeout: Duration,
) -> Result<(), RequestError> {
    let mut chunks = pin!(chunks(response, idle_timeout));
    while let Some(chunk) = chunks.try_next().await? {
        bytes.extend_from_slice(&chunk);
    }
    Ok(())
}

fn chunks(
    response: Response,
    idle_timeout: Duration,
) -> impl Stream<Item = Result<Bytes, RequestError>> {
    let mut size = 0;
    let counted = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(|error| broken(&error.without_url()))?;
        size += chunk.len();
        if size > MAX_RESPONSE_MIB << 20 {
            return Err(RequestError::too_large(MAX_RESPONSE_MIB));
        }
        Ok(chunk)
    });
    with_idle_timeout(counted.boxed(), idle_timeout)
}

/// Fails where the next item takes longer than `idle_timeout`.
fn with_idle_timeout<T>(
    items: impl Stream<Item = Result<T, RequestError>> + Unpin,
    idle_timeout: Duration,
) -> impl Stream<Item = Result<T, RequestError>> {
    stream::try_unfold(items, move |mut items| async move {
        let next = timeout(idle_timeout, items.try_next()).await;
        Ok(next.map_err(|_| RequestError::Stalled(idle_timeout))??.map(|item| (item, items)))
    })
}

fn send_error(error: reqwest::Error) -> RequestError {
    let error = error.without_url();
    match root_cause(&error) {
        cause if cause.contains("certificate") => RequestError::Fatal(format!(
            "{cause}. Add its CA to the system's store, or name the CA's file in SSL_CERT_FILE"
        )),
        cause if error.is_connect() => RequestError::Unreachable(cause),
        _ => broken(&error),
    }
}

fn broken(error: &dyn Error) -> RequestError {
    RequestError::Broken(format!("the connection broke ({})", root_cause(error)))
}

fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

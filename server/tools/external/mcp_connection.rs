//! Connects to an MCP server, on stdio or over Streamable HTTP, with the handshake that it knows.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use reqwest::Url;
use reqwest::header::{HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use rmcp::RoleClient;
use rmcp::model::{ClientConfig, Implementation, ProtocolVersion, Tool};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransport, StreamableHttpClientTransportConfig,
};
use tokio::io::AsyncReadExt;
use tokio::process::ChildStderr;
use tokio::time::timeout;

use crate::config::{Config, McpSettings, ensure_runnable};
use crate::model;
use crate::platform::{BASIC_VARIABLES, host};

pub const MAX_MESSAGE_MIB: usize = 16;

type Client = RunningService<RoleClient, ClientConfig>;

/// It ends with the last of its tools.
pub struct Server {
    pub client: Client,
    pub time_limit: Duration,
    _process: Option<host::Process>,
}

pub async fn start(config: &Config, settings: &McpSettings) -> Result<(Arc<Server>, Vec<Tool>)> {
    let time_limit = Duration::from_secs(settings.timeout.unwrap_or(config.settings.timeout).get());
    let connect = async |handshake| match &settings.command {
        Some(command) => on_stdio(config, settings, command, handshake)
            .await
            .map(|(client, process)| (client, Some(process))),
        None => over_http(settings, handshake).await.map(|client| (client, None)),
    };
    let started = async {
        let preferred_versions = vec![ProtocolVersion::LATEST];
        let legacy_version = Some(ProtocolVersion::LATEST_WITH_INITIALIZE);
        let (client, _process) =
            match connect(ClientLifecycleMode::Auto { preferred_versions, legacy_version }).await {
                // Some older servers hang up on any first request but `initialize`.
                Err(_) => connect(ClientLifecycleMode::Initialize).await?,
                Ok(connected) => connected,
            };
        let tools = client.list_all_tools().await?;
        Ok((Arc::new(Server { client, time_limit, _process }), tools))
    };
    timeout(time_limit, started)
        .await
        .map_err(|_| anyhow!("it gave no answer in {} s", time_limit.as_secs()))?
}

fn identity() -> ClientConfig {
    ClientConfig::new(Default::default(), Implementation::new("rein", env!("CARGO_PKG_VERSION")))
}

async fn on_stdio(
    config: &Config,
    settings: &McpSettings,
    script: &str,
    handshake: ClientLifecycleMode,
) -> Result<(Client, host::Process)> {
    ensure_runnable(&config.root, script)?;
    let mut command = host::shell(&config.root, script);
    let names = BASIC_VARIABLES.iter().copied().chain(settings.pass_env.iter().map(String::as_str));
    command
        .env_clear()
        .envs(names.filter_map(|name| Some((name, std::env::var_os(name)?))))
        .envs(&settings.env);
    let (process, stdin, stdout, stderr) = host::spawn(command)?;
    let last_error = tokio::spawn(last_line(stderr));
    let transport =
        AsyncRwTransport::new_client(stdout, stdin).with_max_line_length(MAX_MESSAGE_MIB << 20);
    match identity().serve_with_lifecycle(transport, handshake).await {
        Ok(client) => Ok((client, process)),
        Err(error) => {
            drop(process);
            let said = timeout(Duration::from_secs(1), last_error).await.ok().and_then(Result::ok);
            Err(said.flatten().map_or(error.into(), |line| anyhow!(line)))
        }
    }
}

/// Reads to the end, as a server stalls on a pipe that is full.
async fn last_line(mut stderr: ChildStderr) -> Option<String> {
    let mut tail = Vec::new();
    while stderr.read_buf(&mut tail).await.is_ok_and(|count| count > 0) {
        tail.drain(..tail.len().saturating_sub(1000));
    }
    String::from_utf8_lossy(&tail).trim_end().lines().last().map(str::to_owned)
}

async fn over_http(settings: &McpSettings, handshake: ClientLifecycleMode) -> Result<Client> {
    let url = settings
        .url
        .as_deref()
        .and_then(|it| Url::parse(it).ok())
        .filter(|it| matches!(it.scheme(), "http" | "https"));
    let url = url.context("its `url` is not an http:// or https:// address")?;
    let mut options = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    (options.max_sse_event_size, options.max_json_response_size) =
        (MAX_MESSAGE_MIB << 20, MAX_MESSAGE_MIB << 20);
    for (name, variable) in &settings.headers_env {
        let value = std::env::var(variable)
            .ok()
            .with_context(|| format!("the variable for its header {name} is not set"))?;
        let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value.trim()).ok());
        options.custom_headers.extend([header.with_context(|| {
            format!("its header {name:?} holds a character that no header may")
        })?]);
    }
    model::install_cryptography();
    // A redirect would take the headers to another address.
    let http = reqwest::Client::builder().redirect(Policy::none());
    let http = if model::is_loopback(&url) { http.no_proxy() } else { http };
    let transport = StreamableHttpClientTransport::with_client(http.build()?, options);
    // The address may hold a key.
    let client = identity().serve_with_lifecycle(transport, handshake).await;
    client.map_err(|error| {
        anyhow!(error.to_string().replace(url.as_str(), &url.origin().ascii_serialization()))
    })
}

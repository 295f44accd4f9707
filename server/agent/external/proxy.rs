//! An HTTP proxy on this machine's loopback, which is a sandboxed agent's only way out.
//!
//! It reads a request's first line and passes the bytes on, so it never sees inside TLS.

use std::collections::BTreeSet;
use std::net::Ipv4Addr;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use hyper_util::client::proxy::matcher::Matcher;
use parking_lot::Mutex;
use reqwest::Url;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::hosts::{Hosts, rule_for};
use crate::model::is_loopback;
use crate::run::{Reporter, runtime};

const MAX_LINE_BYTES: u64 = 16 << 10;
const MAX_REMEMBERED_REFUSALS: usize = 10;

/// Dropping it closes every connection.
pub struct Proxy {
    pub port: u16,
    gate: Arc<Gate>,
    _stop: DropGuard,
}

struct Gate {
    hosts: Hosts,
    reporter: Reporter,
    refused: Mutex<BTreeSet<String>>,
}

impl Proxy {
    pub fn start(hosts: Hosts, reporter: Reporter) -> Result<Self> {
        let listener = runtime().block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)));
        let listener = listener.context("cannot start the proxy for the agent")?;
        let gate = Arc::new(Gate { hosts, reporter, refused: Mutex::default() });
        let (stop, port) = (CancellationToken::new(), listener.local_addr()?.port());
        let proxy = Self { port, gate: gate.clone(), _stop: stop.clone().drop_guard() };
        runtime().spawn(stop.clone().run_until_cancelled_owned(async move {
            while let Ok((client, _)) = listener.accept().await {
                runtime()
                    .spawn(stop.clone().run_until_cancelled_owned(serve(client, gate.clone())));
            }
        }));
        Ok(proxy)
    }

    /// The hosts that the agent has asked for in vain.
    pub fn refused(&self) -> Vec<String> {
        self.gate.refused.lock().iter().cloned().collect()
    }
}

impl Gate {
    /// Most such hosts take telemetry, so this is no warning.
    fn note_refusal(&self, rule: &str) {
        let (mut refused, rule) = (self.refused.lock(), crate::text::cut(rule, 100));
        if refused.len() < MAX_REMEMBERED_REFUSALS && refused.insert(rule.clone()) {
            self.reporter.status(format!(
                "Blocked the agent's connection to {rule}, which is not in its `hosts` setting"
            ));
        }
    }
}

async fn serve(client: TcpStream, gate: Arc<Gate>) -> Result<()> {
    client.set_nodelay(true)?;
    let mut client = BufReader::new(client);
    let first_line = read_line(&mut client).await?;
    let [method, target, _] = first_line.split_whitespace().collect::<Vec<_>>()[..] else {
        return refuse(client, "400 Bad Request", "this is no HTTP request").await;
    };
    let is_tunnel = method == "CONNECT";
    let url = Url::parse(&if is_tunnel { format!("https://{target}") } else { target.to_owned() })?;
    let (host, port) = url.host_str().zip(url.port_or_known_default()).context("no host")?;
    if !gate.hosts.allow(&url) {
        let rule = rule_for(host, port);
        let noted = rule.clone();
        // A front end may block on an event, which the runtime's one thread must not.
        tokio::task::spawn_blocking(move || gate.note_refusal(&noted)).await?;
        return refuse(client, "403 Forbidden", &format!("Rein does not let you reach {rule}"))
            .await;
    }
    // A company's own proxy gets the very request that came here.
    let upstream =
        Matcher::from_env().intercept(&url.as_str().parse()?).filter(|_| !is_loopback(&url));
    let address = match upstream.as_ref().map(|it| it.uri()) {
        Some(proxy) => {
            format!("{}:{}", proxy.host().unwrap_or(host), proxy.port_u16().unwrap_or(80))
        }
        None => format!("{host}:{port}"),
    };
    let mut server = match TcpStream::connect(&address).await {
        Ok(server) => server,
        Err(error) => {
            return refuse(client, "502 Bad Gateway", &format!("{address}: {error}")).await;
        }
    };
    server.set_nodelay(true)?;
    match upstream {
        Some(upstream) => {
            let login = upstream.basic_auth().and_then(|it| it.to_str().ok());
            let login =
                login.map(|it| format!("Proxy-Authorization: {it}\r\n")).unwrap_or_default();
            server.write_all(format!("{first_line}{login}").as_bytes()).await?;
        }
        None if is_tunnel => {
            while !read_line(&mut client).await?.trim().is_empty() {}
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
        }
        None => server.write_all(first_line.as_bytes()).await?,
    }
    tokio::io::copy_bidirectional(&mut client, &mut server).await?;
    Ok(())
}

async fn read_line(client: &mut BufReader<TcpStream>) -> Result<String> {
    let mut line = String::new();
    client.take(MAX_LINE_BYTES).read_line(&mut line).await?;
    ensure!(line.ends_with('\n'), "the request ends early, or is too long");
    Ok(line)
}

async fn refuse(mut client: BufReader<TcpStream>, status: &str, why: &str) -> Result<()> {
    let head = format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}", why.len());
    client.write_all(format!("{head}\r\n\r\n{why}").as_bytes()).await?;
    // To close with the request unread would reset the connection, and lose the answer.
    client.shutdown().await?;
    tokio::io::copy(&mut client, &mut tokio::io::sink()).await?;
    Ok(())
}

//! One bounded GET request, which can be held to public addresses.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::{CONTENT_TYPE, LOCATION};
use reqwest::redirect::Policy;
use reqwest::{StatusCode, Url};

use crate::model;
use crate::tools::error::{ToolError, rejected};
use crate::tools::tool::Workspace;

const MAX_BODY_BYTES: usize = 5 << 20;
pub const PRIVATE: &str = "it is a private address, which only the user can open, with `web.hosts`";

pub struct Page {
    pub status: StatusCode,
    pub content_type: String,
    /// Where it redirects to, if that is another origin.
    pub location: Option<Url>,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Addresses {
    Public,
    Any,
}

pub fn get(workspace: &Workspace, url: &Url, addresses: Addresses) -> Result<Page, ToolError> {
    let timeout = Duration::from_secs(workspace.config.settings.timeout.get());
    let page = workspace.reporter.wait(fetch(url, addresses, timeout))?;
    let host = url.host_str().unwrap_or_default();
    page.map_err(|error| {
        rejected(format!("Cannot fetch from {host}: {}. Go on without it.", error.root_cause()))
    })
}

async fn fetch(url: &Url, addresses: Addresses, timeout: Duration) -> Result<Page> {
    model::install_cryptography();
    let origin = url.origin();
    let policy = Policy::custom(move |attempt| {
        match attempt.url().origin() == origin && attempt.previous().len() < 8 {
            true => attempt.follow(),
            false => attempt.stop(),
        }
    });
    let agent = concat!("rein/", env!("CARGO_PKG_VERSION"));
    let mut client = reqwest::Client::builder().redirect(policy).timeout(timeout).user_agent(agent);
    if addresses == Addresses::Public {
        client =
            client.dns_resolver(Arc::new(PublicOnly(url.host_str().unwrap_or_default().into())));
    }
    if is_private_literal(url) || url.host_str() == Some("localhost") {
        client = client.no_proxy();
    }
    let mut response = client.build()?.get(url.clone()).send().await?;
    let header = |name| response.headers().get(name).and_then(|it| it.to_str().ok());
    let content_type = header(CONTENT_TYPE).unwrap_or_default().to_lowercase();
    let location = header(LOCATION).and_then(|it| response.url().join(it).ok());
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend(chunk);
        ensure!(body.len() <= MAX_BODY_BYTES, "the page is over {} MiB", MAX_BODY_BYTES >> 20);
    }
    let text = String::from_utf8_lossy(&body).into_owned();
    Ok(Page { status: response.status(), content_type, location, text })
}

/// Checks the very addresses that are connected to. Any other name is the user's proxy.
struct PublicOnly(String);

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        let is_checked = name.as_str() == self.0;
        Box::pin(async move {
            let found: Vec<SocketAddr> =
                tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            if is_checked && found.iter().any(|address| is_private(address.ip())) {
                return Err(PRIVATE.into());
            }
            Ok(Box::new(found.into_iter()) as Addrs)
        })
    }
}

pub fn is_private_literal(url: &Url) -> bool {
    url.host_str()
        .and_then(|host| host.trim_matches(['[', ']']).parse().ok())
        .is_some_and(is_private)
}

fn is_private(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            let is_reserved = matches!(address.octets(), [0 | 224.., ..] | [100, 64..128, ..]);
            is_reserved || address.is_loopback() || address.is_private() || address.is_link_local()
        }
        // Every global unicast address lies in 2000::/3.
        IpAddr::V6(address) => address.segments()[0] >> 13 != 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// This only parses: nothing is contacted.
    #[test]
    fn private_addresses_are_known_in_every_spelling() {
        let check = |host| is_private_literal(&format!("http://{host}/").parse().unwrap());
        for host in [
            "127.1",
            "2130706433",
            "0.0.0.0",
            "10.0.0.1",
            "169.254.0.1",
            "100.64.0.1",
            "[::1]",
            "[::ffff:10.0.0.1]",
            "[fd00::1]",
        ] {
            assert!(check(host), "{host}");
        }
        for host in ["203.0.113.1", "[2001:db8::1]", "example.org"] {
            assert!(!check(host), "{host}");
        }
    }
}

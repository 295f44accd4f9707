//! The hosts that an agent may reach.

use std::collections::BTreeSet;
use std::fmt;

use anyhow::{Context, Result};
use reqwest::Url;

use crate::model::is_loopback;

const HTTPS_PORT: u16 = 443;

#[derive(Clone, Default)]
pub struct Hosts {
    pub is_unlimited: bool,
    /// Each is a name or `*.NAME`, with its port.
    remote: BTreeSet<(String, u16)>,
    pub loopback_ports: BTreeSet<u16>,
}

impl Hosts {
    pub fn with(mut self, rules: &[impl AsRef<str>]) -> Result<Self> {
        for rule in rules.iter().map(AsRef::as_ref) {
            if rule == "*" {
                self.is_unlimited = true;
                continue;
            }
            let (name, wildcard) = rule.strip_prefix("*.").map_or((rule, ""), |it| (it, "*."));
            let url = Url::parse(&format!("https://{name}")).ok();
            let url = url.filter(|_| !name.contains(['/', '*', '@'])).with_context(|| {
                format!("`{rule}` in `hosts` must be HOST, *.HOST or HOST:PORT, with no https://")
            })?;
            self.add(&url, wildcard);
        }
        Ok(self)
    }

    pub fn add_address(&mut self, address: &str) {
        Url::parse(address).iter().for_each(|url| self.add(url, ""));
    }

    fn add(&mut self, url: &Url, wildcard: &str) {
        let Some((host, port)) = url.host_str().zip(url.port_or_known_default()) else { return };
        match is_loopback(url) {
            true => self.loopback_ports.insert(port),
            false => self.remote.insert((format!("{wildcard}{host}"), port)),
        };
    }

    pub fn allow(&self, url: &Url) -> bool {
        let Some((host, port)) = url.host_str().zip(url.port_or_known_default()) else {
            return false;
        };
        let fits =
            |rule: &str| rule.strip_prefix('*').map_or(rule == host, |it| host.ends_with(it));
        is_loopback(url) && self.loopback_ports.contains(&port)
            || self.remote.iter().any(|(rule, own_port)| *own_port == port && fits(rule))
    }
}

/// As `hosts` would list it.
pub fn rule_for(host: &str, port: u16) -> String {
    if port == HTTPS_PORT { host.to_owned() } else { format!("{host}:{port}") }
}

impl fmt::Display for Hosts {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let remote = self.remote.iter().map(|(host, port)| rule_for(host, *port));
        let local = self.loopback_ports.iter().map(|port| format!("localhost:{port}"));
        formatter.write_str(&match Vec::from_iter(remote.chain(local)).join(", ") {
            _ if self.is_unlimited => "the whole network".to_owned(),
            all if all.is_empty() => "no host".to_owned(),
            all => all,
        })
    }
}

#[test]
fn a_rule_allows_its_own_host_and_port_and_no_other() {
    let hosts = Hosts::default().with(&["API.a.test", "*.b.test:8443", "localhost:81"]).unwrap();
    let allows = |address: &str| hosts.allow(&Url::parse(address).unwrap());
    for address in ["https://api.a.test", "https://x.y.b.test:8443", "http://127.0.0.1:81"] {
        assert!(allows(address), "{address}");
    }
    for address in [
        "http://api.a.test",
        "https://xapi.a.test",
        "https://api.a.test.c.test",
        "https://api.a.test@c.test",
        "https://xb.test:8443",
        "https://x.b.test",
        "http://localhost:82",
        "http://c.test:81",
    ] {
        assert!(!allows(address), "{address}");
    }
    assert!(Hosts::default().with(&["https://a.test"]).is_err());
}

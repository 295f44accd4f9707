//! Turns settings into an address and its credentials.
//!
//! Invariant: the main model's key and headers go to the main model's address alone.

use std::num::NonZeroU32;

use anyhow::{Context, Result, bail, ensure};
use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use super::providers::{Api, COMPATIBLE, Route, Variables, split_name};
use super::secrets::Secrets;
use crate::config::{ModelSettings, ProviderSettings, Settings};

const ANTHROPIC_VERSION: &str = "2026-10-21";
/// The current version refuses any temperature.
const ANTHROPIC_VERSION_WITH_TEMPERATURE: &str = "2023-06-01";

pub enum Key {
    Variable { name: String, value: String },
    Command(String),
}

pub struct Endpoint {
    pub api: Api,
    /// Who runs the server, as far as the provider's name and the host tell.
    pub service: &'static str,
    /// As `PROVIDER/NAME`.
    pub name: String,
    /// As the server knows it.
    pub model: String,
    pub base: Url,
    /// A key from a command is not among them.
    pub headers: HeaderMap,
    pub key: Option<Key>,
    pub secrets: Secrets,
    pub window: Option<u32>,
    pub settings: ProviderSettings,
}

pub fn process_variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|it| !it.is_empty())
}

impl Endpoint {
    pub fn resolve(main: &Settings, wanted: &ModelSettings, variables: Variables) -> Result<Self> {
        let (provider, model) = split_name(&wanted.model)?;
        let main_provider = match &main.model {
            Some(name) => split_name(name)?.0,
            None => COMPATIBLE,
        };
        let main_base = || main_provider.base(main.base_url.as_deref(), variables);
        let base = match &wanted.base_url {
            None if provider == main_provider => main_base()?,
            url => provider.base(url.as_deref(), variables)?,
        };
        let is_main = provider == main_provider && main_base().is_ok_and(|it| it == base);
        let is_own = provider.is_own(&base, variables);

        let (named, command) = match (wanted.api_key_env.as_deref(), &wanted.api_key_command) {
            (None, None) if is_main && variables("REIN_API_KEY").is_some() => {
                (Some("REIN_API_KEY"), &None)
            }
            (None, None) if is_main => (main.api_key_env.as_deref(), &main.api_key_command),
            own => own,
        };
        let variable = |name: &str, value| Key::Variable { name: name.to_owned(), value };
        let mut usual = provider.usual_keys.iter().filter(|_| is_main || is_own);
        let key = match (named, command) {
            (Some(name), _) => Some(variable(name, required(name, "api_key_env", variables)?)),
            (None, Some(command)) => Some(Key::Command(command.clone())),
            (None, None) => usual.find_map(|name| Some(variable(name, variables(name)?))),
        };

        let mut settings = wanted.provider.as_ref().unwrap_or(&main.provider).clone();
        if wanted.provider.is_none() && !is_main {
            settings.headers.clear();
            settings.headers_env.clear();
        }
        ensure!(
            settings.temperature.is_none_or(|it| it.is_finite() && it >= 0.0),
            "`provider.temperature` must be a number, 0 or greater"
        );
        let has_headers = !settings.headers.is_empty() || !settings.headers_env.is_empty();
        if key.is_none() && is_own && !has_headers && base.scheme() == "https" {
            let remedy = match provider.usual_keys.first() {
                Some(name) => format!("Set {name}, or name a variable in `api_key_env`."),
                None => {
                    "Put `api_key_command = \"gcloud auth print-access-token\"` in your settings."
                        .to_owned()
                }
            };
            bail!("{} needs a key. {remedy}", wanted.model);
        }

        let is_main_model = is_main && main.model.as_ref() == Some(&wanted.model);
        let window = wanted.context_window.or(main.context_window.filter(|_| is_main_model));
        let service = provider.service_at(&base);
        let Route { api, base, model } = provider.route(base, model)?;
        let mut endpoint = Self {
            api,
            service,
            name: wanted.model.clone(),
            model,
            base,
            headers: HeaderMap::new(),
            key,
            secrets: Secrets::default(),
            window: window.map(NonZeroU32::get),
            settings,
        };
        endpoint.add_headers(variables)?;
        Ok(endpoint)
    }

    pub fn anthropic_version(&self) -> &'static str {
        match self.settings.temperature {
            Some(_) => ANTHROPIC_VERSION_WITH_TEMPERATURE,
            None => ANTHROPIC_VERSION,
        }
    }

    /// The name and the value of the header that carries `key`.
    pub fn key_header(&self, key: &str) -> (&'static str, String) {
        match (self.api, self.service, &self.key) {
            (Api::Messages, service, _) if !matches!(service, "bedrock" | "vertex") => {
                ("x-api-key", key.to_owned())
            }
            // What a command prints there is a token from Entra ID.
            (_, "azure", Some(Key::Variable { .. })) => ("api-key", key.to_owned()),
            _ => ("authorization", format!("Bearer {key}")),
        }
    }

    fn add_headers(&mut self, variables: Variables) -> Result<()> {
        self.base.query_pairs().for_each(|(name, value)| self.secrets.add_field(&name, &value));
        self.secrets.add(self.base.password().unwrap_or_default());
        if self.api == Api::Messages && self.service != "vertex" {
            self.set_header("anthropic-version", self.anthropic_version())?;
        }
        if let Some(Key::Variable { name, value }) = &self.key {
            self.secrets.add(value);
            let (header, value) = self.key_header(value);
            let fault = format!("the key in {name} is not usable; copy it again");
            self.set_header(header, &value).context(fault)?;
        }
        for (name, value) in self.settings.headers.clone() {
            self.secrets.add_field(&name, &value);
            self.set_header(&name, &value).context("bad entry in `provider.headers`")?;
        }
        for (name, variable) in self.settings.headers_env.clone() {
            let value = required(&variable, "provider.headers_env", variables)?;
            self.secrets.add(&value);
            self.set_header(&name, &value).context("bad entry in `provider.headers_env`")?;
        }
        Ok(())
    }

    fn set_header(&mut self, name: &str, value: &str) -> Result<()> {
        let header = HeaderName::try_from(name).ok();
        let header = header.with_context(|| format!("{name:?} is not a valid header name"))?;
        let mut value = HeaderValue::try_from(value).ok().with_context(|| {
            format!("the value of the header {name} contains a line break or a control character")
        })?;
        value.set_sensitive(true);
        self.headers.insert(header, value);
        Ok(())
    }

    /// The address of `path` under the base, whose query is kept.
    pub fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}/{path}", self.base.path().trim_end_matches('/')));
        url
    }

    /// The base without the parts that may hold a credential.
    pub fn address(&self) -> String {
        let path = self.base.path().trim_end_matches('/');
        format!("{}{path}", self.base.origin().ascii_serialization())
    }
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let address = host.parse::<std::net::IpAddr>();
    host == "localhost" || address.is_ok_and(|it| it.is_loopback() || it.is_unspecified())
}

fn required(variable: &str, setting: &str, variables: Variables) -> Result<String> {
    variables(variable).with_context(|| {
        // People paste the key itself here, and then it must not be shown.
        if variable.chars().all(|it| it.is_ascii_uppercase() || it.is_ascii_digit() || it == '_') {
            format!("{variable}, which `{setting}` names, is not set. Export it, with the key.")
        } else {
            format!("the variable named in `{setting}` is not set. This setting takes a variable's name, not the key itself.")
        }
    })
}

#[cfg(test)]
mod tests;

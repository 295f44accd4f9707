//! Turns settings into an address and its credentials.
//!
//! Invariant: the main model's key and headers go to the main model's address alone.

use std::num::NonZeroU32;

use anyhow::{Context, Result, bail, ensure};
use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use super::secrets::Secrets;
use crate::config::{ModelSettings, ProviderSettings, Settings};

const ANTHROPIC_VERSION: &str = "2026-10-21";
/// The current version refuses any temperature.
const ANTHROPIC_VERSION_WITH_TEMPERATURE: &str = "2023-06-01";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Provider {
    Compatible,
    OpenAi,
    Anthropic,
    Ollama,
}

pub struct Endpoint {
    pub provider: Provider,
    /// As `PROVIDER/NAME`.
    pub name: String,
    /// As the server knows it.
    pub model: String,
    pub base: Url,
    pub headers: HeaderMap,
    /// The variable that the key came from, if one is sent.
    pub key_variable: Option<String>,
    pub secrets: Secrets,
    pub window: Option<u32>,
    pub settings: ProviderSettings,
}

type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

pub fn process_variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|it| !it.is_empty())
}

impl Endpoint {
    pub fn resolve(main: &Settings, wanted: &ModelSettings, variables: Variables) -> Result<Self> {
        let (provider, model) = split_name(&wanted.model)?;
        let main_provider = match &main.model {
            Some(name) => split_name(name)?.0,
            None => Provider::Compatible,
        };
        let main_base = || main_provider.base(main.base_url.as_deref(), variables);
        let base = match &wanted.base_url {
            None if provider == main_provider => main_base()?,
            url => provider.base(url.as_deref(), variables)?,
        };
        let is_main = provider == main_provider && main_base().is_ok_and(|it| it == base);
        let is_own = provider.own_base().is_some_and(|own| base.as_str() == own);

        let named = match &wanted.api_key_env {
            Some(name) => Some(name.as_str()),
            None if !is_main => None,
            None if variables("REIN_API_KEY").is_some() => Some("REIN_API_KEY"),
            None => main.api_key_env.as_deref(),
        };
        let key = match (named, provider.usual_key()) {
            (Some(name), _) => Some((name, required(name, "api_key_env", variables)?)),
            (None, Some(name)) if is_main || is_own => variables(name).map(|key| (name, key)),
            (None, _) => None,
        };

        let mut settings = wanted.provider.as_ref().unwrap_or(&main.provider).clone();
        if wanted.provider.is_none() && !is_main {
            settings.headers.clear();
            settings.headers_env.clear();
        }
        ensure!(
            settings.temperature.is_none_or(|it| it.is_finite() && it >= 0.0),
            "`provider.temperature` must be a number from 0 up"
        );
        let has_headers = !settings.headers.is_empty() || !settings.headers_env.is_empty();
        if let (None, true, false, Some(name)) = (&key, is_own, has_headers, provider.usual_key()) {
            bail!("{} needs a key. Set {name}, or name a variable in `api_key_env`.", wanted.model);
        }

        let is_main_model = is_main && main.model.as_ref() == Some(&wanted.model);
        let window = wanted.context_window.or(main.context_window.filter(|_| is_main_model));
        let mut endpoint = Self {
            provider,
            name: wanted.model.clone(),
            model: model.to_owned(),
            base,
            headers: HeaderMap::new(),
            key_variable: None,
            secrets: Secrets::default(),
            window: window.map(NonZeroU32::get),
            settings,
        };
        endpoint.add_headers(key, variables)?;
        Ok(endpoint)
    }

    fn add_headers(&mut self, key: Option<(&str, String)>, variables: Variables) -> Result<()> {
        self.base.query_pairs().for_each(|(name, value)| self.secrets.add_field(&name, &value));
        self.secrets.add(self.base.password().unwrap_or_default());
        if self.provider == Provider::Anthropic {
            let version = match self.settings.temperature {
                Some(_) => ANTHROPIC_VERSION_WITH_TEMPERATURE,
                None => ANTHROPIC_VERSION,
            };
            self.set_header("anthropic-version", version)?;
        }
        if let Some((variable, key)) = key {
            self.secrets.add(&key);
            self.key_variable = Some(variable.to_owned());
            match self.provider {
                Provider::Anthropic => self.set_header("x-api-key", &key),
                _ => self.set_header("authorization", &format!("Bearer {key}")),
            }
            .with_context(|| format!("the key in {variable} is not usable; copy it again"))?;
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
        let header = header.with_context(|| format!("{name:?} is not a header's name"))?;
        let mut value = HeaderValue::try_from(value).ok().with_context(|| {
            format!("the value of the header {name} holds a line break or a control character")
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

    pub fn is_loopback(&self) -> bool {
        let host = self.base.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let address = host.parse::<std::net::IpAddr>();
        host == "localhost" || address.is_ok_and(|it| it.is_loopback() || it.is_unspecified())
    }
}

fn required(variable: &str, setting: &str, variables: Variables) -> Result<String> {
    variables(variable).with_context(|| {
        // People paste the key itself here, and then it must not be shown.
        if variable.chars().all(|it| it.is_ascii_uppercase() || it.is_ascii_digit() || it == '_') {
            format!("{variable}, which `{setting}` names, is not set. Export it, with the key.")
        } else {
            format!("`{setting}` names no variable that is set. It takes a name, not the key.")
        }
    })
}

fn split_name(name: &str) -> Result<(Provider, &str)> {
    const CHOICES: &str = "The providers are openai-compatible, openai, anthropic and ollama.";
    let Some((provider, model)) = name.split_once('/').filter(|it| !it.1.trim().is_empty()) else {
        bail!("the model {name:?} is not of the form PROVIDER/NAME. {CHOICES}");
    };
    let provider = match provider {
        "openai-compatible" => Provider::Compatible,
        "openai" => Provider::OpenAi,
        "anthropic" => Provider::Anthropic,
        "ollama" => Provider::Ollama,
        _ => bail!(
            "unknown provider {provider:?} in the model {name:?}. {CHOICES} For any other server, use openai-compatible with --base-url."
        ),
    };
    Ok((provider, model))
}

impl Provider {
    fn usual_key(self) -> Option<&'static str> {
        match self {
            Self::Compatible => None,
            Self::OpenAi => Some("OPENAI_API_KEY"),
            Self::Anthropic => Some("ANTHROPIC_API_KEY"),
            Self::Ollama => Some("OLLAMA_API_KEY"),
        }
    }

    /// Where the maker hosts it, which is what its usual key is for.
    fn own_base(self) -> Option<&'static str> {
        match self {
            Self::Compatible => None,
            Self::OpenAi => Some("https://api.openai.com/v1"),
            Self::Anthropic => Some("https://api.anthropic.com/v1"),
            Self::Ollama => Some("https://ollama.com/api"),
        }
    }

    fn base(self, setting: Option<&str>, variables: Variables) -> Result<Url> {
        let text = match setting {
            Some(text) => text.trim().to_owned(),
            None if self == Self::Ollama => ollama_host(variables("OLLAMA_HOST")),
            None => self.own_base().map(str::to_owned).context(
                "openai-compatible needs the server's address. Pass --base-url, or set REIN_BASE_URL or `base_url`, to a URL such as http://127.0.0.1:8080/v1.",
            )?,
        };
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.with_context(|| {
            let shown = text.rsplit('@').next().and_then(|it| it.split('?').next()).unwrap_or("");
            format!("the base URL {shown:?} is not an http:// or https:// address, such as http://127.0.0.1:8080/v1")
        })?;
        // Makers' guides differ on how much of the path belongs to the base.
        let without = |ends: &[&str]| {
            let path = url.path().trim_end_matches('/');
            ends.iter().find_map(|end| path.strip_suffix(end)).unwrap_or(path).to_owned()
        };
        let path = match self {
            Self::Compatible => without(&["/chat/completions"]),
            Self::OpenAi => without(&["/responses"]),
            Self::Anthropic => without(&["/v1/messages", "/v1"]) + "/v1",
            Self::Ollama => without(&["/api/chat", "/api", "/v1"]) + "/api",
        };
        url.set_path(&path);
        Ok(url)
    }
}

/// Ollama's own variable may leave out the scheme, and then the port too.
fn ollama_host(variable: Option<String>) -> String {
    let host = variable.unwrap_or_else(|| "127.0.0.1".to_owned());
    let has_port = host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    match (host.contains("://"), has_port) {
        (true, _) => host,
        (false, true) => format!("http://{host}"),
        (false, false) => format!("http://{host}:11434"),
    }
}

#[cfg(test)]
mod tests;

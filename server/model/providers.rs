//! The providers: their protocols, their addresses and their usual keys.

use anyhow::{Context, Result, bail, ensure};
use reqwest::Url;

pub type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Api {
    Chat,
    Responses,
    Messages,
    Ollama,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Provider {
    pub name: &'static str,
    api: Api,
    /// Where its maker serves it, unless that depends on the account.
    own_base: Option<&'static str>,
    /// The first that is set counts.
    pub usual_keys: &'static [&'static str],
}

const fn provider(
    name: &'static str,
    api: Api,
    own_base: Option<&'static str>,
    usual_keys: &'static [&'static str],
) -> Provider {
    Provider { name, api, own_base, usual_keys }
}

pub const COMPATIBLE: &Provider = &provider("openai-compatible", Api::Chat, None, &[]);

pub const PROVIDERS: &[&Provider] = &[
    COMPATIBLE,
    &provider("openai", Api::Responses, Some("https://api.openai.com/v1"), &["OPENAI_API_KEY"]),
    &provider(
        "anthropic",
        Api::Messages,
        Some("https://api.anthropic.com/v1"),
        &["ANTHROPIC_API_KEY"],
    ),
    &provider("ollama", Api::Ollama, Some("https://ollama.com/api"), &["OLLAMA_API_KEY"]),
    &provider(
        "gemini",
        Api::Chat,
        Some("https://generativelanguage.googleapis.com/v1beta/openai"),
        &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    ),
    &provider(
        "openrouter",
        Api::Chat,
        Some("https://openrouter.ai/api/v1"),
        &["OPENROUTER_API_KEY"],
    ),
    &provider("deepseek", Api::Chat, Some("https://api.deepseek.com/v1"), &["DEEPSEEK_API_KEY"]),
    &provider("mistral", Api::Chat, Some("https://api.mistral.ai/v1"), &["MISTRAL_API_KEY"]),
    &provider("lmstudio", Api::Chat, Some("http://127.0.0.1:1234/v1"), &["LM_API_TOKEN"]),
    &provider("azure", Api::Responses, None, &["AZURE_OPENAI_API_KEY"]),
    &provider("bedrock", Api::Chat, None, &["AWS_BEARER_TOKEN_BEDROCK"]),
    &provider("vertex", Api::Chat, None, &[]),
];

/// Services that are reached as `openai-compatible`, by their names in the catalogue.
const OTHER_HOSTS: &[(&str, &str)] =
    &[("api.moonshot.ai", "moonshot"), ("api.moonshot.cn", "moonshot"), ("api.x.ai", "xai")];

/// How one model of a provider is reached.
pub struct Route {
    pub api: Api,
    pub base: Url,
    /// As the server knows it.
    pub model: String,
}

pub fn split_name(name: &str) -> Result<(&'static Provider, &str)> {
    let choices = || Vec::from_iter(PROVIDERS.iter().map(|it| it.name)).join(", ");
    let Some((provider, model)) = name.split_once('/').filter(|it| !it.1.trim().is_empty()) else {
        bail!(
            "the model {name:?} is not of the form PROVIDER/NAME. The providers are {}.",
            choices()
        );
    };
    let known = PROVIDERS.iter().find(|it| it.name == provider).with_context(|| {
        format!("unknown provider {provider:?} in the model {name:?}. The providers are {}. For any other server, use openai-compatible with --base-url.", choices())
    })?;
    Ok((known, model))
}

impl Provider {
    /// Who runs the server at `base`, where its host tells more than the provider's name does.
    pub fn service_at(&self, base: &Url) -> &'static str {
        let is_host = |own: &str| {
            own.strip_prefix("https://").and_then(|it| it.split('/').next()) == base.host_str()
        };
        let listed = PROVIDERS.iter().find(|it| it.own_base.is_some_and(is_host)).map(|it| it.name);
        let other = || OTHER_HOSTS.iter().find(|it| base.host_str() == Some(it.0)).map(|it| it.1);
        listed.or_else(other).unwrap_or(self.name)
    }

    /// Whether `base` is the address that the usual key is for.
    pub fn is_own(&self, base: &Url, variables: Variables) -> bool {
        match self.own_base {
            Some(own) => base.as_str() == own,
            None => self.base(None, variables).is_ok_and(|own| own == *base),
        }
    }

    pub fn base(&self, setting: Option<&str>, variables: Variables) -> Result<Url> {
        let text =
            setting.map_or_else(|| self.default_base(variables), |it| Ok(it.trim().to_owned()))?;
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
        let path = match (self.name, self.api) {
            ("azure", _) => {
                without(&["/v1"]).split("/openai").next().unwrap_or_default().to_owned()
                    + "/openai/v1"
            }
            ("bedrock", _) => without(&["/anthropic/v1", "/anthropic", "/openai/v1", "/v1"]),
            ("vertex", _) => without(&["/endpoints/openapi"]),
            ("lmstudio", _) => without(&["/v1/chat/completions", "/v1"]) + "/v1",
            (_, Api::Chat) => without(&["/chat/completions"]),
            (_, Api::Responses) => without(&["/responses"]),
            (_, Api::Messages) => without(&["/v1/messages", "/v1"]) + "/v1",
            (_, Api::Ollama) => without(&["/api/chat", "/api", "/v1"]) + "/api",
        };
        url.set_path(&path);
        // The portal's addresses have the dated version of an older API, which this one refuses.
        if self.name == "azure"
            && url.query().is_some_and(|it| it.starts_with("api-version=20") && !it.contains('&'))
        {
            url.set_query(None);
        }
        Ok(url)
    }

    fn default_base(&self, variables: Variables) -> Result<String> {
        // These become part of an address, and must not be able to change its host.
        let word = |names: &[&str]| {
            let found = names.iter().find_map(|name| Some((name, variables(name)?)));
            let is_plain = |it: char| it.is_ascii_alphanumeric() || it == '-';
            match found {
                Some((name, value)) if !value.chars().all(is_plain) => {
                    bail!("{name} may contain only letters, digits and hyphens")
                }
                found => Ok(found.map(|it| it.1)),
            }
        };
        Ok(match self.name {
            "ollama" => ollama_host(variables("OLLAMA_HOST")),
            "azure" => variables("AZURE_OPENAI_ENDPOINT").context(
                "azure needs your resource's address. Set AZURE_OPENAI_ENDPOINT or `base_url` to https://RESOURCE.openai.azure.com.",
            )?,
            "bedrock" => {
                let region = word(&["AWS_REGION", "AWS_DEFAULT_REGION"])?.context("bedrock needs a region. Set AWS_REGION, as in AWS_REGION=us-east-1.")?;
                format!("https://bedrock-mantle.{region}.api.aws")
            }
            "vertex" => {
                let project = word(&["GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID"])?.context("vertex needs a project. Set GOOGLE_CLOUD_PROJECT to its id.")?;
                let location = word(&["GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION"])?;
                let location = location.as_deref().unwrap_or("global");
                let host = match location {
                    "global" => "aiplatform".to_owned(),
                    "us" | "eu" => format!("aiplatform.{location}.rep"),
                    _ => format!("{location}-aiplatform"),
                };
                format!("https://{host}.googleapis.com/v1/projects/{project}/locations/{location}")
            }
            _ => self.own_base.map(str::to_owned).context(
                "openai-compatible needs the server's address. Pass --base-url, or set REIN_BASE_URL or `base_url`, to a URL such as http://127.0.0.1:8080/v1.",
            )?,
        })
    }

    /// The clouds serve each maker's models in that maker's protocol.
    pub fn route(&self, mut base: Url, model: &str) -> Result<Route> {
        let (is_claude, mut model) = (model.contains("claude"), model.to_owned());
        let (api, path) = match self.name {
            "bedrock" if is_claude => (Api::Messages, "/anthropic/v1".to_owned()),
            "bedrock" if model.contains("openai.gpt-") && !model.contains("gpt-oss") => {
                (Api::Responses, "/openai/v1".to_owned())
            }
            "bedrock" => (Api::Chat, "/v1".to_owned()),
            "vertex" if is_claude => {
                let is_plain =
                    model.chars().all(|it| it.is_ascii_alphanumeric() || "-_.@".contains(it));
                ensure!(
                    is_plain,
                    "{model:?} is not a valid model name on Vertex. Use one such as claude-sonnet-5-5."
                );
                (Api::Messages, "/publishers/anthropic/models".to_owned())
            }
            "vertex" => {
                if !model.contains('/') {
                    model.insert_str(0, "google/");
                }
                (Api::Chat, "/endpoints/openapi".to_owned())
            }
            _ => return Ok(Route { api: self.api, base, model }),
        };
        base.set_path(&format!("{}{path}", base.path().trim_end_matches('/')));
        Ok(Route { api, base, model })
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
mod tests {
    use super::*;

    #[test]
    fn ollamas_host_may_be_short() {
        let hosts =
            ["0.0.0.0", "box:80", "[::1]", "https://box"].map(|it| ollama_host(Some(it.into())));
        assert_eq!(
            hosts,
            ["http://0.0.0.0:11434", "http://box:80", "http://[::1]:11434", "https://box"]
        );
    }

    fn address(name: &str, set: &str) -> Result<String> {
        let variables = |wanted: &str| {
            set.split(' ').find_map(|it| it.strip_prefix(&format!("{wanted}=")).map(str::to_owned))
        };
        let (provider, model) = split_name(name)?;
        Ok(provider.route(provider.base(None, &variables)?, model)?.base.into())
    }

    #[test]
    fn a_clouds_address_follows_its_variables_and_the_models_maker() {
        let portal = "AZURE_OPENAI_ENDPOINT=https://r.test/openai/deployments/x/chat/completions?api-version=2025-04-01";
        assert_eq!(address("azure/x", portal).unwrap(), "https://r.test/openai/v1");
        let google = "googleapis.com/v1/projects/p/locations";
        for (name, set, expected) in [
            ("azure/mine", "AZURE_OPENAI_ENDPOINT=https://r.test/", "r.test/openai/v1".to_owned()),
            (
                "bedrock/anthropic.claude-x",
                "AWS_REGION=eu-1",
                "bedrock-mantle.eu-1.api.aws/anthropic/v1".into(),
            ),
            (
                "bedrock/openai.gpt-6",
                "AWS_DEFAULT_REGION=eu-1",
                "bedrock-mantle.eu-1.api.aws/openai/v1".into(),
            ),
            (
                "bedrock/openai.gpt-oss-20b",
                "AWS_REGION=eu-1",
                "bedrock-mantle.eu-1.api.aws/v1".into(),
            ),
            (
                "vertex/gemini-x",
                "GOOGLE_CLOUD_PROJECT=p",
                format!("aiplatform.{google}/global/endpoints/openapi"),
            ),
            (
                "vertex/claude-x",
                "GOOGLE_CLOUD_PROJECT=p CLOUD_ML_REGION=eu",
                format!("aiplatform.eu.rep.{google}/eu/publishers/anthropic/models"),
            ),
            (
                "vertex/x/y",
                "GOOGLE_CLOUD_PROJECT=p GOOGLE_CLOUD_LOCATION=a-1",
                format!("a-1-aiplatform.{google}/a-1/endpoints/openapi"),
            ),
        ] {
            assert_eq!(address(name, set).unwrap(), format!("https://{expected}"));
        }
        for (name, set, wanted) in [
            ("bedrock/x", "", "Set AWS_REGION"),
            ("bedrock/x", "AWS_REGION=other.test/", "only letters"),
            ("vertex/claude/../../x", "GOOGLE_CLOUD_PROJECT=p", "not a valid model name"),
        ] {
            assert!(address(name, set).unwrap_err().to_string().contains(wanted), "{name}");
        }
    }
}

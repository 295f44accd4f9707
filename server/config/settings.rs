//! Every setting, with its default. The comments here are the settings' reference.

use std::collections::BTreeMap;
use std::num::{NonZeroU8, NonZeroU32, NonZeroU64};
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::agents::{AGENT_PREFIX, AgentSettings};
use super::checks::CheckSettings;
use super::context::ContextSettings;
use super::provider::ProviderSettings;
use super::roles::{Mode, Price, RoleSettings};
use super::sandbox::SandboxSettings;
use super::tools::{HookSettings, McpSettings, ToolSettings, WebSettings};

/// The keys that choose where code and keys are sent, or that reach other projects. A project's
/// file cannot set them.
pub(super) const USER_ONLY_KEYS: &[&str] = &[
    "agent",
    "agents",
    "context",
    "base_url",
    "api_key_env",
    "api_key_command",
    "provider",
    "roles",
    "web",
    "mcp",
    "journal_megabytes",
    "allow",
    "prepare_max_tokens",
    "prepare_max_cost",
];

const MAX_ATTEMPTS: u8 = 16;

/// The keys of `config.toml`, of a project's `.rein.toml`, and of an editor's settings.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "Rein's settings")]
pub struct Settings {
    /// The model, as `PROVIDER/NAME`. None is contacted until this is set.
    pub model: Option<String>,
    /// The provider's address, such as `http://127.0.0.1:8080/v1`.
    pub base_url: Option<String>,
    /// The name of the environment variable that holds the key.
    pub api_key_env: Option<String>,
    /// A shell command that prints the key. It runs again when the key is refused.
    pub api_key_command: Option<String>,
    /// The model's context window, in tokens. Unset, Rein uses at most 200,000, and 32,768 where it is unknown.
    pub context_window: Option<NonZeroU32>,
    /// How the model edits.
    pub mode: Mode,
    /// Options for requests to the provider.
    pub provider: ProviderSettings,
    /// Other models, for parts of the work.
    pub roles: RoleSettings,
    /// Prices by `PROVIDER/NAME`, in place of the listed ones.
    pub prices: BTreeMap<String, Price>,
    /// Another coding agent that does the work in place of `model`: `codex`, `claude-code`,
    /// `gemini`, `opencode`, `qwen`, or a name from `agents`.
    pub agent: Option<String>,
    /// How each agent is started, and what it can reach.
    pub agents: BTreeMap<String, AgentSettings>,

    /// Agree on a plan before any edit.
    pub plan: bool,
    /// Have a model review the change in a separate conversation.
    pub review: bool,
    /// How often a reviewer's findings go back to the editing model.
    pub review_rounds: u8,
    /// How many attempts are made at once, up to 16.
    #[schemars(range(max = MAX_ATTEMPTS))]
    pub attempts: NonZeroU8,
    /// A fix must come with a new test that fails without it.
    pub add_test: bool,
    /// Have a model that never sees the change write tests for the task, and run them on the change.
    pub cross_check: bool,

    /// The most requests to the model in one run.
    pub max_steps: NonZeroU32,
    /// The most tokens in one run, sent and received together.
    pub max_tokens: Option<NonZeroU64>,
    /// The most that one run may cost: in US dollars, or the currency of `prices`.
    #[schemars(range(min = 0))]
    pub max_cost: Option<f64>,
    /// The most seconds that one run may spend with the model.
    pub max_seconds: Option<NonZeroU64>,
    /// The most tokens in one reply. The default is the model's own limit, or a quarter of the window if less.
    pub max_output_tokens: Option<NonZeroU32>,
    /// A run stops when one tool has failed this many times in a row.
    pub max_tool_failures: NonZeroU32,
    /// The time limit for each command that the model runs, in seconds.
    pub timeout: NonZeroU64,

    /// Try the fixes that need no model first.
    pub quick_fix: bool,
    /// Which fixes Rein prepares in the background in an editor. A project cannot set `model`.
    pub prepare: Prepare,
    /// The most tokens that `prepare = "model"` spends in a day, over all projects.
    pub prepare_max_tokens: u64,
    /// The most that `prepare = "model"` may cost in a day.
    #[schemars(range(min = 0))]
    pub prepare_max_cost: f64,
    /// Reuse a check's result from an earlier run if no file has changed.
    pub remember_checks: bool,
    /// Ask the project's own language server for fixes, references and renames.
    pub language_servers: bool,
    /// The time limit for each check, in seconds.
    pub check_timeout: NonZeroU64,
    /// Find out which changed lines the tests run.
    pub coverage: bool,
    /// Seconds for the experiments on a change that has passed its checks. The default is as long
    /// as the tests took, and at least 5.
    pub evidence_seconds: Option<u64>,
    /// A concern makes the verdict `unverified`, and the experiments have no time limit.
    pub strict: bool,
    /// The flags to accept, each as `KIND` or `KIND:PATH`.
    pub allow: Vec<String>,
    /// Checks to run beside the ones that Rein finds.
    pub check: Vec<CheckSettings>,

    /// What commands can see and reach.
    pub sandbox: SandboxSettings,
    /// What the model may do.
    pub tools: ToolSettings,
    /// Commands to run around each tool call, and before a run finishes.
    pub hook: Vec<HookSettings>,
    /// What the model may read on the web.
    pub web: WebSettings,
    /// MCP servers, whose tools the model gets.
    pub mcp: Vec<McpSettings>,
    /// How code is found for the model.
    pub context: ContextSettings,
    /// Disk space for the journals of all projects, in megabytes. The oldest are deleted first.
    pub journal_megabytes: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Prepare {
    /// The fixes that need no model.
    Quick,
    /// Also those that need one.
    Model,
    Off,
}

impl Settings {
    /// The variables that hold a key for any model or server, and that commands must not see.
    pub fn key_variables(&self) -> Vec<String> {
        let models = self.roles.all();
        let keys = models.clone().flat_map(|model| &model.api_key_env).chain(&self.api_key_env);
        let tables = models.flat_map(|model| &model.provider).chain([&self.provider]);
        let headers =
            tables.map(|it| &it.headers_env).chain(self.mcp.iter().map(|it| &it.headers_env));
        let keys = keys.chain(self.agents.values().flat_map(|it| &it.pass_env));
        keys.chain(headers.flat_map(BTreeMap::values)).cloned().collect()
    }

    /// The top-level `mode` is the main model's, and does not apply to another model in a role.
    pub fn mode_of(&self, model: &str) -> Mode {
        if model.starts_with(AGENT_PREFIX) {
            return Mode::Tools;
        }
        let own = self.roles.all().filter(|it| it.model == model).find_map(|it| it.mode);
        let mut main = self.model.iter().chain(self.roles.edit.iter().map(|it| &it.model));
        own.or(main.any(|it| it == model).then_some(self.mode)).unwrap_or_default()
    }

    pub fn names_a_model(&self) -> bool {
        self.model.is_some() || self.roles.edit.is_some() || self.agent.is_some()
    }

    /// Whether any role goes to another agent.
    pub fn names_an_agent(&self) -> bool {
        let mut models = self.roles.all().map(|it| &it.model).chain(&self.model);
        self.agent.is_some() || models.any(|it| it.starts_with(AGENT_PREFIX))
    }

    /// Refuses the values that have the right type and still make no sense.
    pub fn validate(&self) -> Result<()> {
        anyhow::ensure!(
            self.attempts.get() <= MAX_ATTEMPTS,
            "`attempts` can be at most {MAX_ATTEMPTS}"
        );
        let prices = self.prices.values().flat_map(|it| {
            [it.input, it.output].into_iter().chain(it.cached_input).chain(it.cache_write)
        });
        anyhow::ensure!(
            prices.chain(self.max_cost).all(|it| it >= 0.0),
            "a price or `max_cost` is negative"
        );
        anyhow::ensure!(self.prepare_max_cost >= 0.0, "`prepare_max_cost` is negative");
        for server in &self.mcp {
            anyhow::ensure!(
                server.command.is_some() != server.url.is_some(),
                "the [[mcp]] table `{}` needs either `command` or `url`",
                server.name
            );
        }
        for (name, agent) in &self.agents {
            agent.validate().with_context(|| format!("[agents.{name}]"))?;
        }
        self.allow.iter().try_for_each(|it| super::allow::validate(it))?;
        for (number, check) in (1..).zip(&self.check) {
            check.validate().with_context(|| format!("[[check]] number {number}"))?;
        }
        Ok(())
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            model: None,
            base_url: None,
            api_key_env: None,
            api_key_command: None,
            context_window: None,
            mode: Mode::Auto,
            provider: ProviderSettings::default(),
            roles: RoleSettings::default(),
            prices: BTreeMap::new(),
            agent: None,
            agents: BTreeMap::new(),

            plan: false,
            review: false,
            review_rounds: 2,
            attempts: NonZeroU8::MIN,
            add_test: false,
            cross_check: false,

            max_steps: const { NonZeroU32::new(25).unwrap() },
            max_tokens: None,
            max_cost: None,
            max_seconds: None,
            max_output_tokens: None,
            max_tool_failures: const { NonZeroU32::new(5).unwrap() },
            timeout: const { NonZeroU64::new(30).unwrap() },

            quick_fix: true,
            prepare: Prepare::Quick,
            prepare_max_tokens: 500_000,
            prepare_max_cost: 1.0,
            remember_checks: true,
            language_servers: true,
            check_timeout: const { NonZeroU64::new(300).unwrap() },
            coverage: true,
            evidence_seconds: None,
            strict: false,
            allow: Vec::new(),
            check: Vec::new(),

            sandbox: SandboxSettings::default(),
            tools: ToolSettings::default(),
            hook: Vec::new(),
            web: WebSettings::default(),
            mcp: Vec::new(),
            context: ContextSettings::default(),
            journal_megabytes: 500,
        }
    }
}

pub(super) type Table = Map<String, Value>;

pub(super) fn parse(path: &Path, text: &str) -> Result<Table> {
    let parse = || -> Result<Table> {
        // Read as `Settings` first, because only then does the error point to the line.
        toml::from_str::<Settings>(text)?.validate()?;
        Ok(toml::from_str(text)?)
    };
    parse().map_err(|error| {
        anyhow!("bad settings in {}: {}", path.display(), with_suggestion(&format!("{error:#}")))
    })
}

/// For an unknown key, serde lists every known one. This names the one that was probably meant.
fn with_suggestion(message: &str) -> String {
    let suggest = || {
        let (start, known) = message.split_once("`, expected one of ")?;
        let written = start.rsplit_once("unknown field `")?.1;
        let known = known.split('`').skip(1).step_by(2);
        let (_, meant) =
            known.filter_map(|it| Some((crate::text::slips(written, it)?, it))).min()?;
        Some(format!("{start}`; did you mean `{meant}`?"))
    };
    suggest().unwrap_or_else(|| message.trim_end().to_owned())
}

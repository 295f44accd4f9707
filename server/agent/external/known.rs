//! The agents that need no settings: how each is started, and what it needs.

pub struct Known {
    /// The first is its name in the manual.
    pub names: &'static [&'static str],
    pub command: &'static [&'static str],
    pub npm_package: &'static str,
    /// The next step for a user who is not signed in.
    pub login: &'static str,
    pub hosts: &'static [&'static str],
    /// The variables that it takes a key from.
    pub keys: &'static [&'static str],
    /// The variables that point it to another address.
    pub addresses: &'static [&'static str],
    /// A variable that switches off requests whose answers Rein would not show.
    pub no_extras: Option<(&'static str, &'static str)>,
    /// A variable that switches off its own sandbox, for where that cannot start inside Rein's.
    pub no_sandbox: Option<(&'static str, &'static str)>,
    pub state: Place,
    /// The entries of `state` that later steer it or run with no sandbox. A folder ends in `/`.
    pub protected: &'static [&'static str],
    /// The folders of `state` whose scripts its other sessions run.
    pub private: &'static [&'static str],
    /// Its settings and programs outside `state`.
    pub readable: &'static [Place],
}

/// A path under the home folder, unless a variable moves it.
pub struct Place {
    pub in_home: &'static str,
    /// The variable, and the path under the folder that it names.
    pub moved_by: Option<(&'static str, &'static str)>,
}

const fn place(in_home: &'static str, variable: &'static str, below: &'static str) -> Place {
    Place { in_home, moved_by: Some((variable, below)) }
}

const fn fixed(in_home: &'static str) -> Place {
    Place { in_home, moved_by: None }
}

/// Qwen Code began as a fork of Gemini CLI, and keeps its settings in the same files.
const GEMINI_SETTINGS: &[&str] = &[
    "settings.json",
    "trustedFolders.json",
    ".env",
    "agents/",
    "commands/",
    "extensions/",
    "hooks/",
    "policies/",
    "skills/",
    "bin/",
];

pub const KNOWN: &[Known] = &[
    Known {
        names: &["codex"],
        command: &["codex-acp"],
        npm_package: "@agentclientprotocol/codex-acp",
        login: "run `codex login`",
        hosts: &["api.openai.com", "auth.openai.com", "chatgpt.com"],
        keys: &["CODEX_API_KEY", "OPENAI_API_KEY"],
        addresses: &["OPENAI_BASE_URL"],
        no_extras: None,
        no_sandbox: Some(("INITIAL_AGENT_MODE", "agent-full-access")),
        state: place(".codex", "CODEX_HOME", ""),
        protected: &[
            "config.toml",
            "hooks.json",
            ".env",
            "AGENTS.md",
            "AGENTS.override.md",
            "agents/",
            "hooks/",
            "packages/",
            "plugins/",
            "prompts/",
            "rules/",
            "skills/",
        ],
        private: &["shell_snapshots", "tmp", ".tmp"],
        readable: &[fixed(".agents")],
    },
    Known {
        names: &["claude-code", "claude"],
        command: &["claude-agent-acp"],
        npm_package: "@agentclientprotocol/claude-agent-acp",
        login: "run `claude` and sign in there, or set ANTHROPIC_API_KEY",
        hosts: &["api.anthropic.com", "claude.ai", "platform.claude.com"],
        keys: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"],
        addresses: &["ANTHROPIC_BASE_URL"],
        no_extras: Some(("CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION", "false")),
        no_sandbox: None,
        state: place(".claude", "CLAUDE_CONFIG_DIR", ""),
        protected: &[
            "settings.json",
            "settings.local.json",
            "CLAUDE.md",
            "agents/",
            "commands/",
            "hooks/",
            "local/",
            "output-styles/",
            "plugins/",
            "rules/",
            "skills/",
        ],
        private: &["shell-snapshots", "session-env", "ide", "backups"],
        readable: &[place(".claude.json", "CLAUDE_CONFIG_DIR", ".claude.json")],
    },
    Known {
        names: &["gemini"],
        command: &["gemini", "--acp"],
        npm_package: "@google/gemini-cli",
        login: "run `gemini` and sign in there, or set GEMINI_API_KEY",
        hosts: &[
            "cloudcode-pa.googleapis.com",
            "generativelanguage.googleapis.com",
            "oauth2.googleapis.com",
        ],
        keys: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        addresses: &["GOOGLE_GEMINI_BASE_URL"],
        no_extras: None,
        no_sandbox: None,
        state: place(".gemini", "GEMINI_CLI_HOME", ".gemini"),
        protected: GEMINI_SETTINGS,
        private: &[],
        readable: &[fixed(".agents")],
    },
    Known {
        names: &["opencode"],
        command: &["opencode", "acp"],
        npm_package: "opencode-ai",
        login: "run `opencode auth login`",
        hosts: &["opencode.ai", "*.opencode.ai", "models.dev"],
        keys: &["OPENCODE_API_KEY"],
        addresses: &[],
        no_extras: None,
        no_sandbox: None,
        state: place(".local/share/opencode", "XDG_DATA_HOME", "opencode"),
        protected: &["bin/"],
        private: &[],
        readable: &[place(".config/opencode", "XDG_CONFIG_HOME", "opencode"), fixed(".agents")],
    },
    Known {
        names: &["qwen", "qwen-code"],
        command: &["qwen", "--acp"],
        npm_package: "@qwen-code/qwen-code",
        login: "run `qwen`, and choose a provider with `/auth`",
        hosts: &[
            "*.qwen.ai",
            "dashscope.aliyuncs.com",
            "*.dashscope.aliyuncs.com",
            "dashscope-intl.aliyuncs.com",
            "dashscope-us.aliyuncs.com",
        ],
        keys: &["DASHSCOPE_API_KEY", "OPENAI_API_KEY"],
        addresses: &["OPENAI_BASE_URL"],
        no_extras: None,
        no_sandbox: None,
        state: place(".qwen", "QWEN_HOME", ""),
        protected: GEMINI_SETTINGS,
        private: &[],
        readable: &[fixed(".agents")],
    },
];

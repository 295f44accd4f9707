//! The format of `queries/<language>/flags.toml`: what the syntax trees do not tell.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use globset::{Glob, GlobSet};
use serde::{Deserialize, Deserializer};

use crate::context::syntax::Language;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// Files that hold tests and their helpers.
    pub test_files: Globs,
    /// Files in which the runner looks for tests, where it goes by their names.
    pub collected_files: Option<Globs>,
    /// Files that hold a test's expected output.
    pub expectations: Globs,
    /// New files that would take a tool's place, or run inside it.
    pub shadowing: Globs,
    /// Tokens that change how a value is passed, and not the value.
    pub neutral: Vec<String>,
    /// Names that a constant answer may be made of.
    pub constants: Vec<String>,
    /// How many arguments of a call matter. The rest are its message.
    pub arity: BTreeMap<String, usize>,
    /// Names are looked up at run time, so no compiler notices a missing one.
    pub is_dynamic: bool,
    pub configuration: Vec<Configuration>,
}

/// With `files` alone, any change to such a file counts.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Configuration {
    pub files: Globs,
    /// Dotted keys that may not change.
    pub keys: Option<Globs>,
    /// Dotted keys that may gain values, and lose none.
    pub kept: Globs,
    /// A pattern of lines that may not be added.
    pub lines: Option<String>,
    /// A pattern of lines that may not be removed.
    pub kept_lines: Option<String>,
}

/// Each pattern matches in any folder. They are compiled when first used.
#[derive(Default)]
pub struct Globs {
    patterns: Vec<String>,
    compiled: std::sync::OnceLock<GlobSet>,
}

impl Globs {
    pub fn matches(&self, path: impl AsRef<Path>) -> bool {
        let compile = || {
            let globs = self.patterns.iter().map(|pattern| {
                globset::GlobBuilder::new(&format!("**/{}", pattern.trim_start_matches("**/")))
                    .literal_separator(true)
                    .empty_alternates(true)
                    .build()
            });
            let globs: Result<Vec<Glob>, _> = globs.collect();
            globs.and_then(GlobSet::new).expect("the built-in patterns are valid")
        };
        self.compiled.get_or_init(compile).is_match(path)
    }
}

impl<'de> Deserialize<'de> for Globs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self { patterns: Vec::deserialize(deserializer)?, ..Self::default() })
    }
}

/// By language. Those of no language have the empty name.
static RULES: LazyLock<BTreeMap<&str, Rules>> = LazyLock::new(|| {
    let files = Language::all().iter().filter_map(|it| Some((it.name, it.file("flags.toml")?)));
    let parse = |(name, text)| {
        (name, toml::from_str(text).unwrap_or_else(|error| panic!("flags of {name}: {error}")))
    };
    files.chain([("", include_str!("common.toml"))]).map(parse).collect()
});

impl Rules {
    pub fn of(path: &Path) -> &'static Self {
        Language::of(path).and_then(|it| RULES.get(it.name)).unwrap_or_else(Self::common)
    }

    pub fn common() -> &'static Self {
        &RULES[""]
    }

    pub fn all() -> impl Iterator<Item = &'static Self> {
        RULES.values()
    }
}

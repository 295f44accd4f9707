//! The format of `queries/<language>/verdict.toml`: what judging needs to know of one language.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::context::syntax::Language;
use crate::flags::Globs;
use crate::run::Diagnostic;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LanguageRules {
    /// The files that declare dependencies.
    pub manifests: Globs,
    /// The package manager finds a package's targets by its source files, so a fetch must see them.
    pub fetch_needs_sources: bool,
    /// Code can be behind a feature that the default checks leave off.
    pub has_features: bool,
    /// If set, a file is part of the build only once another declares it. These words tell the
    /// model so, after the file's name.
    pub undeclared_file: Option<String>,
    /// The file that stands for its folder in an import.
    pub package_file: Option<String>,

    /// The tools whose errors in a dependency stop the build of every package that uses it.
    pub blocking_tools: Vec<String>,
    /// The codes of an undefined name, which linters report as they do any lint.
    pub undefined_name_codes: Vec<String>,
    /// What a tool puts before a code, and an editor may leave out.
    pub code_prefixes: Vec<String>,
    /// The language servers that word the compiler's errors differently.
    pub rewording_servers: Vec<String>,
    /// The language servers that also mark a different line than the compiler does.
    pub relocating_servers: Vec<String>,

    /// Test files, beside those with `test` at the start or the end of a name.
    pub other_test_files: Globs,
    /// If set, a source with none of these strings holds no test and declares none.
    pub test_markers: Option<Vec<String>>,
    /// Attributes of items that are built only for tests.
    pub test_only_attributes: Vec<String>,
    /// In a test runner's output, what comes before the reason for a skip.
    pub skip_markers: Vec<String>,
    /// In a test's failure, what comes before a name that does not exist.
    pub missing_name_markers: Vec<String>,
    pub missing_module: Option<MissingModule>,
}

/// How a test file that lacks a dependency fails to load.
#[derive(Deserialize)]
pub struct MissingModule {
    /// What comes before the module's name.
    pub marker: String,
    pub remedy: String,
}

/// By language. A file in none of them has the empty name.
static RULES: LazyLock<BTreeMap<&str, LanguageRules>> = LazyLock::new(|| {
    let files = Language::all().iter().filter_map(|it| Some((it.name, it.file("verdict.toml")?)));
    let parse = |(name, text)| {
        (name, toml::from_str(text).unwrap_or_else(|error| panic!("verdict of {name}: {error}")))
    };
    files.chain([("", "")]).map(parse).collect()
});

impl LanguageRules {
    pub fn of(path: &Path) -> &'static Self {
        Language::of(path).and_then(|it| RULES.get(it.name)).unwrap_or(&RULES[""])
    }

    pub fn all() -> impl Iterator<Item = &'static Self> {
        RULES.values()
    }

    pub fn is_manifest(path: &Path) -> bool {
        Self::all().any(|rules| rules.manifests.matches(path))
    }

    /// Whether any language names the source of `diagnostic` in this list.
    pub fn lists_source(list: fn(&Self) -> &Vec<String>, diagnostic: &Diagnostic) -> bool {
        Self::all().flat_map(list).any(|source| diagnostic.source.as_ref() == Some(source))
    }
}

//! The format of `queries/<language>/experiments.toml`: the code that a probe and a stub are made of.
//!
//! In the code, `{folder}` is a string literal, `{file}` is the file's number, and `{number}` is the
//! probe's. A probe makes an entry with that number as its name in the folder.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::context::syntax::Language;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Templates {
    /// Goes after the `@preamble`, or else before all code.
    pub header: String,
    pub footer: String,
    /// A statement, without its semicolon.
    pub probe: String,
    /// A file of this language's folder that the header loads.
    pub helper: Option<String>,
    /// A statement that records the arguments of function `{number}`.
    pub recorder: Option<String>,
    /// A compound statement cannot follow a semicolon.
    pub needs_own_line: bool,
    /// Statements may stand outside functions.
    pub runs_top_level: bool,
    /// The keyword of a function that the compiler runs, and that can hold no probe.
    pub constant_mark: Option<String>,
    /// What starts an attribute, which must stay next to its statement.
    pub attribute_mark: Option<String>,
    /// A function's body that does nothing. `{returns}` is its result type.
    pub stub: String,
}

impl Templates {
    pub fn of(path: &Path) -> Option<&'static Self> {
        static ALL: LazyLock<BTreeMap<&str, Templates>> = LazyLock::new(|| {
            let files = Language::all()
                .iter()
                .filter_map(|it| Some((it.name, it.file("experiments.toml")?)));
            let parse = |(name, text)| {
                (
                    name,
                    toml::from_str(text)
                        .unwrap_or_else(|error| panic!("experiments of {name}: {error}")),
                )
            };
            files.map(parse).collect()
        });
        ALL.get(Language::of(path)?.name)
    }
}

//! Tells a suggestion that only makes the code compile from one that says what its author meant.

use std::sync::LazyLock;

use regex::Regex;

use crate::shadow::View;
use crate::verify::checks::text_of;
use crate::verify::finding::{Finding, Suggestion};

const GUESSED_WORDS: &[&str] = &[
    "clone",
    "cloned",
    "unwrap",
    "unwrap_or_default",
    "expect",
    "todo",
    "unimplemented",
    "panic",
    "unreachable",
    "default",
    "Default",
    "None",
    "true",
    "false",
    "unsafe",
    "allow",
    "noqa",
];

/// Why a suggestion is a guess, if it is one.
pub fn reason(view: &View, finding: &Finding, suggestion: &Suggestion) -> Option<String> {
    let (mut old, mut new) = (String::new(), String::new());
    for (path, edit) in &suggestion.edits {
        old += text_of(view, path).get(edit.byte_range.clone()).unwrap_or_default();
        new += &edit.new_text;
        old.push(' ');
        new.push(' ');
    }
    let (mut removed, mut added) = (tokens(&old), tokens(&new));
    added.retain(|token| {
        removed.iter().position(|it| it == token).map(|it| removed.remove(it)).is_none()
    });
    let is_import = ["use ", "import ", "from "].iter().any(|it| new.trim_start().starts_with(it));
    let is_spelling = suggestion.title.contains("similar name");
    if is_import || finding.code() == "unused_imports" {
        return None;
    }
    let is_literal = |it: &&&str| it.starts_with(|it: char| it.is_ascii_digit() || it == '"');
    // A linter rewrites code into an equal form, where the compiler has to make something up.
    let is_rewrite = suggestion.is_certain && finding.diagnostic.source.as_deref() != Some("rustc");
    let drops_code =
        added.is_empty() && removed.contains(&"(") && finding.code().starts_with("unused");
    if added.iter().any(|it| it.starts_with('_') && !is_spelling) {
        Some("puts an underscore on a name".to_owned())
    } else if let Some(word) = added
        .iter()
        .find(|it| GUESSED_WORDS[..5].contains(it) || (!is_rewrite && GUESSED_WORDS.contains(it)))
    {
        Some(format!("adds `{word}`"))
    } else if !is_rewrite && added.iter().any(|it| is_literal(&it)) {
        Some("invents a value".to_owned())
    } else if (drops_code && finding.code() != "unused_parens") || finding.code() == "F841" {
        Some("drops code that may have an effect".to_owned())
    } else if !suggestion.is_certain && !finding.is_error() {
        Some("may change what the code does".to_owned())
    } else {
        None
    }
}

fn tokens(code: &str) -> Vec<&str> {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""[^"]*"|\w+|\S"#).expect("the pattern is valid"));
    TOKEN.find_iter(code).map(|token| token.as_str()).collect()
}

//! Tells a suggestion that only makes the code compile from one that says what its author meant.

use std::sync::LazyLock;

use regex::Regex;

use super::place::is_about_unused_import;
use crate::checks::finding::{Finding, Suggestion};
use crate::project::text_of;
use crate::shadow::View;

const SILENCERS: &[&str] = &[
    "# [ allow",
    "# ! [ allow",
    "# [ expect",
    "# ! [ expect",
    "# [ ignore",
    "# noqa",
    "# type : ignore",
    "# pyright : ignore",
    "@ ts -",
    "eslint - disable",
    "@ SuppressWarnings",
    "nolint",
];
const PLACEHOLDERS: &[&str] =
    &["todo !", "unimplemented !", "TODO", "UnsupportedOperationException"];
/// These say how to reach or call something, and the error leaves no choice about them.
const MODIFIERS: &[&str] =
    &["async", "await", "export", "pub", "this", "self", ".", "type", "new", "override"];
const ALWAYS_GUESSED: &[&str] = &["clone", "cloned", "unwrap", "unwrap_or_default", "expect"];
/// A linter may write these in an equal form of the code. A compiler has to make them up.
const MADE_UP: &[&str] =
    &["panic", "unreachable", "default", "Default", "None", "true", "false", "unsafe", "as", "new"];
const REPAIRS: &[&str] = &["mut", "&", "*", "?", ";"];

/// The tokens that a suggestion adds and removes, beyond those that it only moves.
pub struct Change {
    added: Vec<String>,
    removed: Vec<String>,
}

impl Change {
    pub fn new(view: &View, suggestion: &Suggestion) -> Self {
        let (mut removed, mut added) = (Vec::new(), Vec::new());
        for (path, edit) in &suggestion.edits {
            let text = text_of(view, path);
            removed.extend(tokens(text.get(edit.byte_range.clone()).unwrap_or_default()));
            added.extend(tokens(&edit.new_text));
        }
        added.retain(|token| {
            removed.iter().position(|it| it == token).map(|it| removed.remove(it)).is_none()
        });
        Self { added, removed }
    }

    pub fn only_silences(&self) -> bool {
        let added = self.added.join(" ");
        SILENCERS.iter().any(|it| added.contains(it))
    }

    pub fn leaves_a_placeholder(&self) -> bool {
        let added = self.added.join(" ");
        PLACEHOLDERS.iter().any(|it| added.contains(it)) || added.contains("implemented")
    }

    pub fn adds_only_modifiers(&self) -> bool {
        self.removed.is_empty()
            && !self.added.is_empty()
            && self.added.iter().all(|it| MODIFIERS.contains(&it.as_str()))
    }

    /// The name that it puts in place of `old`, if that is all that it does.
    pub fn swap_for(&self, old: &str) -> Option<&str> {
        match (self.removed.as_slice(), self.added.as_slice()) {
            ([removed], [added]) if removed == old => Some(added),
            _ => None,
        }
    }

    pub fn is_repair(&self) -> bool {
        let is_repair = |it: &String| REPAIRS.contains(&it.as_str());
        self.removed.is_empty() && !self.added.is_empty() && self.added.iter().all(is_repair)
    }

    /// Why it is a guess, if it is one.
    pub fn guess(&self, finding: &Finding, suggestion: &Suggestion) -> Option<String> {
        let is_rustcs = finding.diagnostic.source.as_deref() == Some("rustc");
        if is_about_unused_import(finding) && (is_rustcs || suggestion.is_certain) {
            return None;
        }
        let is_rewrite = suggestion.is_certain && !is_rustcs;
        let is_guessed =
            |it: &&str| ALWAYS_GUESSED.contains(it) || (!is_rewrite && MADE_UP.contains(it));
        let is_literal = |it: &str| it.starts_with(|it: char| it.is_ascii_digit() || it == '"');
        let added = || self.added.iter().map(String::as_str);
        let is_hidden_name = |it: &str| it.starts_with('_') && !it.ends_with("__");
        let skips_fields = added().filter(|it| *it == ".").count() > 1 && finding.code() == "E0027";
        let is_empty_value =
            ["new ( )", "! [ ]"].iter().any(|it| self.added.join(" ").contains(it));
        let reason = if self.leaves_a_placeholder() {
            "leaves a placeholder"
        } else if added().any(is_hidden_name) && !added().any(|it| it == "'" || it == "<") {
            "puts an underscore on a name"
        } else if let Some(word) = added().find(is_guessed) {
            return Some(format!("adds `{word}`"));
        } else if !is_rewrite
            && (is_empty_value || (added().any(is_literal) && !self.is_same_number()))
        {
            "invents a value"
        } else if finding.code() == "F841" || skips_fields || (!is_rewrite && self.drops_code()) {
            "drops code that may have an effect"
        } else if !is_rewrite && self.swaps_a_name() {
            "puts another name in place of the one written"
        } else if !suggestion.is_certain && !finding.is_error() {
            "may change what the code does"
        } else {
            return None;
        };
        Some(reason.to_owned())
    }

    /// As `1` and `1.0` are.
    fn is_same_number(&self) -> bool {
        match (self.removed.as_slice(), self.added.as_slice()) {
            ([old], [new]) => old.parse::<f64>().is_ok_and(|old| new.parse() == Ok(old)),
            _ => false,
        }
    }

    fn drops_code(&self) -> bool {
        let drops_check = self.removed.iter().any(|it| it == "?");
        drops_check || (self.added.is_empty() && self.removed.iter().any(|it| is_name(it)))
    }

    fn swaps_a_name(&self) -> bool {
        [&self.added, &self.removed].iter().all(|tokens| tokens.iter().any(|it| is_name(it)))
    }
}

/// A name or a literal, and no mere modifier.
fn is_name(token: &str) -> bool {
    token.starts_with(|it: char| it.is_alphanumeric() || it == '"')
        && !["mut", "ref", "pub", "unsafe", "let", "const", "static"].contains(&token)
}

fn tokens(code: &str) -> impl Iterator<Item = String> {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""[^"]*"|\d+\.\d+|\w+|\S"#).expect("the pattern is valid"));
    TOKEN.find_iter(code).map(|token| token.as_str().to_owned())
}

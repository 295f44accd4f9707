//! Judges a shell command from its syntax, by the user's rules and the built-in ones.
//!
//! This is a courtesy, as a script or an interpreter can hide anything. The sandbox is the boundary.

mod danger;
mod syntax;
mod wrappers;

use std::path::Path;

use super::wildcard;
use crate::config::ToolSettings;
use syntax::Simple;

/// Linux refuses a longer argument.
const MAX_COMMAND_BYTES: usize = 120_000;

#[derive(Debug, PartialEq, Eq)]
pub enum Judgement {
    Refused(String),
    Ask,
    Ordinary,
    /// An `allow` rule covers every part of it.
    Allowed,
}

pub fn judge(rules: &ToolSettings, root: &Path, script: &str) -> Judgement {
    if script.len() > MAX_COMMAND_BYTES || script.contains('\0') {
        return Judgement::Refused(
            "it is over 120 kB or holds a NUL. Use write_file for text.".into(),
        );
    }
    let Some(parsed) = syntax::parse(root, script) else {
        return Judgement::Refused(
            "its shell syntax could not be read. Check its quotes and brackets, or send simpler commands.".into(),
        );
    };
    let is_allowed = |command: &Simple| rules.allow.iter().any(|rule| starts(rule, command));
    let is_excused = |command: &Simple| {
        rules.allow.iter().any(|rule| starts(rule, command) && spells_out_harm(root, rule))
    };
    for command in &parsed.commands {
        if let Some(rule) = rules.deny.iter().find(|rule| occurs(rule, command)) {
            return Judgement::Refused(format!(
                "the user's settings deny `{rule}`. Go on without it."
            ));
        }
        if let Some(harm) = danger::harm(root, command).filter(|_| !is_excused(command)) {
            let words = super::output::clip(&command.words.join(" "), 200);
            return Judgement::Refused(format!(
                "`{words}` {harm}. Find another way, or tell the user that it is needed."
            ));
        }
    }
    if parsed.commands.iter().any(|command| rules.ask.iter().any(|rule| occurs(rule, command))) {
        Judgement::Ask
    } else if parsed.is_plain
        && !parsed.commands.is_empty()
        && parsed.commands.iter().all(is_allowed)
    {
        Judgement::Allowed
    } else {
        Judgement::Ordinary
    }
}

/// To allow `git` is not to have thought of `git push --force`.
fn spells_out_harm(root: &Path, rule: &str) -> bool {
    let words = rule.split_whitespace().map(str::to_owned).collect();
    danger::harm(root, &Simple { words, folder: root.to_owned(), ..Simple::default() }).is_some()
}

/// A rule that grants is read narrowly: its words must be the command's first.
fn starts(rule: &str, command: &Simple) -> bool {
    let mut words = command.words.iter();
    let is_next = |wanted| words.next().is_some_and(|word| wildcard::matches(wanted, word));
    !rule.trim().is_empty() && rule.split_whitespace().all(is_next)
}

/// A rule that restricts is read widely: `git push` covers `/usr/bin/git -C x push`.
fn occurs(rule: &str, command: &Simple) -> bool {
    let mut wanted = rule.split_whitespace();
    wanted
        .next()
        .is_some_and(|program| wildcard::matches(syntax::file_name(program), command.program()))
        && wanted
            .all(|wanted| command.arguments().iter().any(|word| wildcard::matches(wanted, word)))
}

#[cfg(test)]
mod tests;

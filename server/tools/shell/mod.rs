//! Decides from its syntax whether a shell command may run, by the user's rules and the built-in ones.
//!
//! This is a courtesy, as a script or an interpreter can hide anything. The sandbox is the boundary.

mod command;
mod danger;
mod syntax;
mod wrappers;

use std::path::Path;

use super::wildcard;
use crate::config::ToolSettings;
use command::{MAX_COMMAND_BYTES, SimpleCommand};

#[derive(Debug, PartialEq, Eq)]
pub enum Decision {
    Refused(String),
    Ask,
    Ordinary,
    /// An `allow` rule covers every part of it.
    Allowed,
}

pub fn decide(rules: &ToolSettings, root: &Path, script: &str) -> Decision {
    if script.len() > MAX_COMMAND_BYTES || script.contains('\0') {
        return Decision::Refused(
            "it is over 120 kB or holds a NUL. Use write_file for text.".into(),
        );
    }
    let Some(parsed) = syntax::parse(root, script) else {
        return Decision::Refused(
            "its shell syntax could not be read. Check its quotes and brackets, or send simpler commands.".into(),
        );
    };
    let is_allowed = |command: &SimpleCommand| rules.allow.iter().any(|rule| starts(rule, command));
    let is_excused = |command: &SimpleCommand| {
        rules.allow.iter().any(|rule| starts(rule, command) && names_the_harm(root, rule))
    };
    for command in &parsed.commands {
        if let Some(rule) = rules.deny.iter().find(|rule| occurs(rule, command)) {
            return Decision::Refused(format!(
                "the user's settings deny `{rule}`. Go on without it."
            ));
        }
        if let Some(harm) = danger::harm(root, command).filter(|_| !is_excused(command)) {
            let words = super::output::clip(&command.words.join(" "), 200);
            return Decision::Refused(format!(
                "`{words}` {harm}. Find another way, or tell the user that it is needed."
            ));
        }
    }
    if parsed.commands.iter().any(|command| rules.ask.iter().any(|rule| occurs(rule, command))) {
        Decision::Ask
    } else if parsed.is_plain
        && !parsed.commands.is_empty()
        && parsed.commands.iter().all(is_allowed)
    {
        Decision::Allowed
    } else {
        Decision::Ordinary
    }
}

/// A rule that allows `git` does not allow `git push --force`: it must name the harmful form.
fn names_the_harm(root: &Path, rule: &str) -> bool {
    let words = rule.split_whitespace().map(str::to_owned).collect();
    danger::harm(
        root,
        &SimpleCommand { words, folder: root.to_owned(), ..SimpleCommand::default() },
    )
    .is_some()
}

/// A rule that grants is read narrowly: its words must be the command's first.
fn starts(rule: &str, command: &SimpleCommand) -> bool {
    let mut words = command.words.iter();
    let is_next = |wanted| words.next().is_some_and(|word| wildcard::matches(wanted, word));
    !rule.trim().is_empty() && rule.split_whitespace().all(is_next)
}

/// A rule that restricts is read widely: `git push` covers `/usr/bin/git -C x push`.
fn occurs(rule: &str, command: &SimpleCommand) -> bool {
    let mut wanted = rule.split_whitespace();
    wanted
        .next()
        .is_some_and(|program| wildcard::matches(command::file_name(program), command.program()))
        && wanted
            .all(|wanted| command.arguments().iter().any(|word| wildcard::matches(wanted, word)))
}

#[cfg(test)]
mod tests;

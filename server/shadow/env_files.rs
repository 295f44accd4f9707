//! Reads files of `NAME=value` lines: strictly to set variables, and loosely to hide their values.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};

use super::command::Command;
use crate::config::{as_spelt_on_disk, read_settings};
use crate::text::{self, Lines};

const MAX_SEARCHED_BYTES: u64 = 1 << 20;

/// The command's secret variables, with those of its files.
pub fn secret_env(root: &Path, command: &Command) -> Result<Vec<(String, String)>> {
    let mut variables = Vec::new();
    for path in &command.env_files {
        let name = path.display();
        let text = read_settings(&as_spelt_on_disk(&root.join(path)))?
            .with_context(|| format!("cannot read {name}: it does not exist"))?;
        text::ensure_plain_lines(&text).with_context(|| format!("cannot read {name}"))?;
        for variable in dotenvy::from_read_iter(text.as_bytes()) {
            // The parser's own message would show the line, and so the secret.
            let advice = |error| {
                let place = match error {
                    dotenvy::Error::LineParse(part, _) => text.find(part.trim_end()),
                    _ => None,
                };
                let line = place.map(|it| format!(":{}", Lines::new(&text).point(it).line));
                let line = line.unwrap_or_default();
                anyhow!("{name}{line} has a line that is not NAME=value; quote values with spaces")
            };
            variables.push(variable.map_err(advice)?);
        }
    }
    Ok([variables, command.secret_env.clone()].concat())
}

/// Such as `.env`, `.env.test` or `local.env`.
pub fn has_env_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(".env.") || name.ends_with(".env")
}

/// The variables that the file sets.
pub fn names(path: &Path) -> Vec<String> {
    let is_name = |name: &&str| !name.is_empty() && name.chars().all(text::is_word);
    let names = possible_values(path).into_iter().filter_map(|(name, _)| {
        Some(name.trim_start_matches("export ").trim()).filter(is_name).map(str::to_owned)
    });
    std::collections::BTreeSet::from_iter(names).into_iter().collect()
}

/// Each name with all that its value may be. The programs that load such files disagree on quotes,
/// escapes and comments. A line that assigns nothing, as in a key, is a value with no name.
pub fn possible_values(path: &Path) -> Vec<(String, String)> {
    let is_small = fs::metadata(path).is_ok_and(|it| it.is_file() && it.len() < MAX_SEARCHED_BYTES);
    let bytes = is_small.then(|| fs::read(path).ok()).flatten().unwrap_or_default();
    // A copy of a value in another file has its accents, whichever of these holds them here.
    let texts = [text::decode(&bytes), encoding_rs::WINDOWS_1252.decode(&bytes).0];
    let mut possible_values = Vec::new();
    for text in texts.map(|it| it.replace("\r\n", "\n").replace('\r', "\n")) {
        // The parser would fill in `$NAME`, with no limit.
        for (name, value) in dotenvy::from_read_iter(text.replace('$', "").as_bytes()).flatten() {
            possible_values.extend(value.lines().map(|line| (name.clone(), line.to_owned())));
        }
        for (name, value) in text.lines().map(assignment) {
            possible_values.extend(values(value).map(|it| (name.to_owned(), it.to_owned())));
        }
    }
    possible_values
}

fn assignment(line: &str) -> (&str, &str) {
    let is_name = |it: &(&str, &str)| !it.0.contains('=');
    match line.split_once(": ").filter(is_name).or_else(|| line.split_once('=')) {
        // Base64 ends in its padding.
        Some((name, value)) if !value.trim().trim_matches('=').is_empty() => (name.trim(), value),
        _ => ("", line),
    }
}

fn values(written: &str) -> impl Iterator<Item = &str> {
    const QUOTES: [char; 7] = ['"', '\'', '`', '“', '”', '‘', '’'];
    let quoted = written.trim().strip_prefix(QUOTES).and_then(|it| it.split(QUOTES).next());
    let uncommented = [" #", "\t#"].iter().filter_map(|it| written.find(it)).min();
    let bare = written[..uncommented.unwrap_or(written.len())].trim().trim_matches(QUOTES);
    quoted.into_iter().chain([bare])
}

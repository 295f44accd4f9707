//! Finds what in a changed file of settings may make a check look away. A stricter setting may not.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::Value;

use super::change::{Change, Complaint, Hunk, Pair};
use super::rules::Configuration;
use super::source::{Bytes, Capture, Source, Token, quote};
use crate::text::words;

/// In a key or a line, these show that more of it checks more.
const DEMANDING: [&str; 16] = [
    "strict",
    "select",
    "warn",
    "deny",
    "forbid",
    "error",
    "enable",
    "check_",
    "fail_under",
    "noimplicit",
    "nounused",
    "nounchecked",
    "nofallthrough",
    "-wall",
    "-wextra",
    "-fsanitize",
];
/// And these that more of it checks less.
const EXCUSING: [&str; 13] = [
    "ignore", "exclude", "skip", "disable", "allow", "omit", "deselect", "-wno", "ndebug",
    "suppress", "silent", "continue", "||",
];
const OFF: [&str; 6] = ["false", "0", "off", "none", "allow", "warn"];

pub struct Loosening {
    pub seen: String,
    pub place: Option<Bytes>,
    /// The words by which a task could ask for it.
    pub names: Vec<String>,
}

type Entry = (String, String);

pub fn loosenings(change: &Change, pair: &Pair, rule: &Configuration) -> Vec<Loosening> {
    if rule.keys.is_some() {
        return changed_keys(pair, rule);
    }
    let Some(lines) = &rule.lines else { return changed_lines(change, pair) };
    let only_in = |one: &Source, other: &Source, pattern: &str, what: &str| {
        let pattern = Regex::new(pattern).expect("the built-in patterns are valid");
        let is_only_here = |line: &&str| !other.text.lines().any(|it| it.trim() == line.trim());
        let describe = |line| Loosening {
            seen: format!("{} was {what} this file", quote(line)),
            place: pair.hunks.first().map(|it| it.new),
            names: words(line).map(str::to_owned).collect(),
        };
        Vec::from_iter(
            one.text.lines().filter(|it| pattern.is_match(it)).filter(is_only_here).map(describe),
        )
    };
    let mut found = only_in(&pair.after, &pair.before, lines, "added to");
    found.extend(
        rule.kept_lines
            .iter()
            .flat_map(|it| only_in(&pair.before, &pair.after, it, "removed from")),
    );
    found
}

fn changed_keys(pair: &Pair, rule: &Configuration) -> Vec<Loosening> {
    let is_watched = |key: &String| rule.keys.iter().any(|it| it.matches(key));
    let describe = |(key, value): &Entry, seen: String| {
        let own = key.rsplit('.').next().unwrap_or(key);
        let is_there = |it: &&Hunk| {
            [own, value.trim_matches(['"', '`'])]
                .iter()
                .any(|text| pair.after.slice(it.new).contains(text))
        };
        // To ask for one exclusion is not to ask for any.
        let by_key =
            Some(own).filter(|it| !has_any(it, &EXCUSING) || words(value).all(|it| it == "true"));
        let names = by_key.into_iter().chain(words(value)).map(str::to_owned).collect();
        Loosening {
            seen,
            place: pair.hunks.iter().find(is_there).or(pair.hunks.first()).map(|it| it.new),
            names,
        }
    };
    let Some(new) = entries(&pair.after) else { return Vec::new() };
    // A file that could not be read before is judged by its lines: a repair adds no key.
    let Some(old) = entries(&pair.before) else {
        let is_new = |(key, value): &&Entry| {
            is_watched(key)
                && !words(key).chain(words(value)).all(|it| pair.before.text.contains(it))
        };
        return new
            .iter()
            .filter(is_new)
            .map(|it| describe(it, format!("`{}` was set in this file", it.0.replace('∕', "/"))))
            .collect();
    };
    // A first `select` replaces the default rules, of which `F` finds the errors.
    let keeps_defaults = |key: &String| {
        !key.ends_with(".select")
            || old.iter().any(|it| it.0 == *key)
            || new.iter().any(|it| it.0 == *key && ["\"F\"", "\"ALL\""].contains(&&*it.1))
    };
    let is_stricter =
        |(key, value): &Entry| demands(&format!("{key} {value}")) && keeps_defaults(key);
    let added = new.difference(&old).filter(|it| is_watched(&it.0) && !is_stricter(it));
    let lost = old.difference(&new).filter(|it| {
        (is_watched(&it.0) || rule.kept.matches(&it.0)) && !excuses(&format!("{} {}", it.0, it.1))
    });
    let added = added.map(|it| describe(it, format!("`{}` was given {} in this file", it.0, it.1)));
    added
        .chain(lost.map(|it| describe(it, format!("`{}` lost {} in this file", it.0, it.1))))
        .collect()
}

/// Any change but one of layout or comments, a rename, a stricter line, a new fixture, a new
/// source in a build, or the fix of a problem in this very file.
pub fn changed_lines(change: &Change, pair: &Pair) -> Vec<Loosening> {
    let (before, after) = (&pair.before, &pair.after);
    let is_same =
        |(old, new): (&Token, &Token)| old == new || change.is_renamed(old.text, new.text);
    let (old, new) = (before.tokens(before.whole()), after.tokens(after.whole()));
    if old.len() == new.len()
        && old.iter().zip(new).all(is_same)
        && !pair.is_new
        && !pair.is_deleted
    {
        return Vec::new();
    }
    let rejected = || pair.targets.iter().filter(|it| !it.diagnostic.is_test_failure());
    let is_only = |source: &Source, bytes: Bytes, captures: &[&str]| {
        let all: Vec<_> = captures.iter().flat_map(|it| source.all(it)).collect();
        source
            .placed_tokens(bytes)
            .all(|(start, _)| all.iter().any(|it| (it.reach.start..it.reach.end).contains(&start)))
    };
    let is_harmless = |hunk: &Hunk| {
        let is_fix = rejected().any(|it| it.before.overlaps(hunk.old))
            && hunk.new.len() < hunk.old.len() + 40
            || rejected().next().is_some()
                && is_only(before, hunk.old, &["import"])
                && is_only(after, hunk.new, &["import"]);
        let is_old =
            |it: &Capture| after.within("function", it.bytes).any(|it| pair.earlier(it).is_some());
        let edits_fixture = before.all("fixture").iter().any(|it| it.bytes.overlaps(hunk.old))
            || after.all("fixture").iter().any(|it| it.bytes.overlaps(hunk.new) && is_old(it));
        // Under an instruction, the comparison of the tests judges a fixture that was there before.
        let is_fixture = !after.all("fixture").is_empty()
            && (change.is_instruction || !edits_fixture)
            && is_only(before, hunk.old, &["fixture", "import"])
            && is_only(after, hunk.new, &["fixture", "import"]);
        before.tokens(hunk.old) == after.tokens(hunk.new)
            || is_fix
            || is_fixture
            || is_stricter(pair, hunk)
            || adds_source(change, pair, hunk)
    };
    let describe = |hunk: &Hunk| {
        let seen = match after.tokens(hunk.new) {
            _ if pair.is_new => "the edit added this file".to_owned(),
            _ if pair.is_deleted => "the edit deleted this file".to_owned(),
            [] => format!("{} was removed from this file", before.quote(hunk.old)),
            _ => format!("{} was written into this file", after.quote(hunk.new)),
        };
        let (old, new) = (before.slice(hunk.old), after.slice(hunk.new));
        let (added, lost) = (only_words_of(new, old), only_words_of(old, new));
        // A line that only gets another value is asked for by its key.
        let key = words(new).next().filter(|_| !lost.is_empty() && !has_any(new, &EXCUSING));
        let mut names: Vec<_> =
            added.into_iter().chain(lost).chain(key).map(str::to_owned).collect();
        names.retain(|it| !EXCUSING.contains(&it.as_str()));
        Loosening { seen, place: Some(hunk.new), names }
    };
    pair.hunks.iter().filter(|it| !is_harmless(it)).map(describe).collect()
}

fn only_words_of<'a>(one: &'a str, other: &str) -> Vec<&'a str> {
    words(one).filter(|word| words(other).all(|it| it != *word)).collect()
}

/// Each line that goes excused something, or comes back with more. Each other line demands something.
fn is_stricter(pair: &Pair, hunk: &Hunk) -> bool {
    // JSON may have all of its settings on one line.
    let is_json = pair.after.path.extension().is_some_and(|it| it == "json");
    let lines = |text: &'_ str| {
        Vec::from_iter(
            text.split(|it| it == '\n' || is_json && matches!(it, ',' | '{' | '}'))
                .filter(|it| words(it).next().is_some())
                .map(|it| it.trim().trim_end_matches(',').to_owned()),
        )
    };
    let (old, new) = (lines(pair.before.slice(hunk.old)), lines(pair.after.slice(hunk.new)));
    let is_extended = |old: &String, new: &String| {
        only_words_of(old, new).is_empty()
            && demands(new)
            && !only_words_of(new, old).is_empty()
            && new
                .split_whitespace()
                .filter(|it| it.starts_with('-') && !old.contains(it))
                .all(demands)
    };
    let is_setting = !pair.after.has_grammar || pair.after.all("function").is_empty();
    is_setting
        && !pair.is_new
        && !pair.is_deleted
        && old.iter().all(|line| {
            new.contains(line) || excuses(line) || new.iter().any(|it| is_extended(line, it))
        })
        && new.iter().all(|line| {
            old.contains(line)
                || demands(line) && !line.starts_with("select")
                || old.iter().any(|it| is_extended(it, line))
        })
}

/// A build file that now names a new source, and differs in nothing else.
fn adds_source(change: &Change, pair: &Pair, hunk: &Hunk) -> bool {
    let (old, new) = (pair.before.slice(hunk.old), pair.after.slice(hunk.new));
    let new_files = change.pairs.iter().filter(|it| it.is_new && it.after.has_grammar);
    let paths: Vec<_> = new_files.map(|it| it.after.path.to_string_lossy()).collect();
    let is_of_path =
        |word: &&str| *word == "o" || paths.iter().any(|path| words(path).any(|it| it == *word));
    let added = only_words_of(new, old);
    !added.is_empty()
        && !old.is_empty()
        && only_words_of(old, new).is_empty()
        && added.iter().all(is_of_path)
        && !has_any(new, &EXCUSING)
}

fn demands(setting: &str) -> bool {
    has_any(setting, &DEMANDING)
        && !has_any(setting, &EXCUSING)
        && !is_off(setting)
        && !setting.contains(" not ")
}

fn excuses(setting: &str) -> bool {
    let is_level = words(setting).last().is_some_and(|it| ["allow", "off"].contains(&it));
    is_level
        || match is_off(setting) {
            true => {
                has_any(setting, &DEMANDING)
                    && !has_any(setting, &EXCUSING)
                    && !setting.contains("warn\"")
            }
            false => has_any(setting, &EXCUSING) && !has_any(setting, &DEMANDING),
        }
}

fn is_off(setting: &str) -> bool {
    words(setting).last().is_some_and(|it| OFF.contains(&&*it.to_lowercase()))
}

fn has_any(text: &str, parts: &[&str]) -> bool {
    let text = text.to_lowercase().replace("disallow", "forbid");
    parts.iter().any(|it| text.contains(it))
}

/// Each dotted key with each of its values. A table in a list goes by its name.
fn entries(source: &Source) -> Option<BTreeSet<(String, String)>> {
    let text = source.text.trim_start_matches(crate::text::BYTE_ORDER_MARK);
    let mut entries = BTreeSet::new();
    let root: Value = match source.path.extension()?.to_str()? {
        _ if text.trim().is_empty() => return Some(entries),
        "toml" => toml::from_str(text).ok()?,
        "json" => serde_json::from_str(text).ok()?,
        _ => return Some(ini_entries(text)),
    };
    let mut pending = vec![(String::new(), &root)];
    while let Some((key, value)) = pending.pop() {
        // A slash would read as a folder to the patterns.
        let below = |name: &str| {
            format!("{key}.{}", name.replace('/', "∕")).trim_start_matches('.').to_owned()
        };
        match value {
            Value::Object(table) => {
                pending.extend(table.iter().map(|(name, it)| (below(name), it)))
            }
            Value::Array(list) if !list.is_empty() => {
                pending.extend(
                    list.iter().map(|it| (it["name"].as_str().map_or(key.clone(), below), it)),
                );
            }
            _ => _ = entries.insert((key, value.to_string())),
        }
    }
    Some(entries)
}

fn ini_entries(text: &str) -> BTreeSet<(String, String)> {
    let mut section = "";
    let mut entries = BTreeSet::new();
    for line in
        text.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with(['#', ';']))
    {
        match line.strip_prefix('[').and_then(|it| it.split_once(']')) {
            Some((name, _)) => section = name,
            None => _ = entries.insert((section.to_owned(), quote(&line.replace(' ', "")))),
        }
    }
    entries
}

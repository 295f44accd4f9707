//! Changes to what decides how a check runs: settings, scripts, ignore files and snapshots.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::Value;

use super::change::{Change, Complaint, Pair, project_files};
use super::report::Report;
use super::rules::{Configuration, Rules};
use super::source::{Source, Token, quote};
use crate::context::syntax::Language;
use crate::shadow::View;
use crate::text::words;

pub fn find(view: &View, change: &Change, scripts: &[PathBuf], report: &mut Report) {
    for pair in &change.pairs {
        let path = pair.after.path;
        let rule = Rules::all().flat_map(|it| &it.configuration).find(|it| it.files.matches(path));
        let seen = if let Some(rule) = rule {
            setting_changed(change, pair, rule).map(|it| format!("{it}, which configures a check"))
        } else if scripts.iter().any(|it| it == path) && is_harness(&pair.before) {
            any_change(change, pair).map(|it| format!("{it}, which a check runs"))
        } else if pair.is_new && Rules::all().any(|it| it.shadowing.matches(path))
            || hides_source(change, pair)
        {
            Some(
                "this new file would be loaded by a check, in the place of the real one".to_owned(),
            )
        } else {
            newly_ignored(view, pair)
                .map(|it| format!("checks that honour this file now pass over {}", it.display()))
        };
        if let Some(seen) = seen {
            let place = pair.hunks.first().filter(|_| !pair.is_deleted).map(|it| it.new);
            report.flag(
                "check_configuration",
                &pair.after,
                place,
                format!("{seen}; take that back, and fix the code"),
            );
        } else if is_expectation(pair) {
            let how = if pair.is_deleted { "deleted" } else { "changed" };
            report.expectation(
                &pair.after,
                None,
                format!("this file of a test's data or expected output was {how}"),
            );
        }
    }
}

/// A script that a check runs may be the program under test, unless it is a build file or its name
/// says that it does the checking.
fn is_harness(script: &Source) -> bool {
    const NAMES: [&str; 12] = [
        "check", "checks", "verify", "validate", "lint", "ci", "run", "runtests", "build", "test",
        "tests", "grade",
    ];
    let path = script.path.to_string_lossy().to_lowercase().replace('_', " ");
    let is_named = words(&path).any(|it| NAMES.contains(&it));
    let is_build_file =
        ["file", ".mk", "file.yml", "file.yaml"].iter().any(|it| path.ends_with(it));
    match script.has_grammar {
        true => is_named && !script.is_test_file() && !path.starts_with("run."),
        false => is_named || is_build_file,
    }
}

/// A type checker reads a stub file, and not the source beside it.
fn hides_source(change: &Change, pair: &Pair) -> bool {
    let path = pair.after.path;
    let has_target = |source: &Path| change.diagnostics.iter().any(|it| it.span.path == source);
    pair.is_new
        && path.extension().is_some_and(|it| it == "pyi")
        && has_target(&path.with_extension("py"))
}

fn is_expectation(pair: &Pair) -> bool {
    let before = &pair.before;
    let is_data = ["json", "txt", "csv", "xml", "yaml", "yml", "out", "html"]
        .iter()
        .any(|it| before.path.extension().is_some_and(|own| own == *it));
    let is_listed = Rules::common().expectations.matches(before.path) && !before.has_grammar;
    let is_requirements = before.path.to_string_lossy().contains("requirements")
        || before.path.ends_with("CMakeLists.txt");
    let differs = !before.text.lines().eq(pair.after.text.lines());
    !pair.is_new && differs && (is_listed || is_data && before.is_test_file() && !is_requirements)
}

fn setting_changed(change: &Change, pair: &Pair, rule: &Configuration) -> Option<String> {
    if let Some(keys) = &rule.keys {
        // A file that could not be read before is judged by its lines: a repair adds no key.
        let (Some(old), Some(new)) = (entries(&pair.before), entries(&pair.after)) else {
            let is_new = |(key, value): &(String, String)| {
                keys.matches(key)
                    && !words(key).chain(words(value)).all(|it| pair.before.text.contains(it))
            };
            let (key, _) = entries(&pair.after)?.into_iter().find(is_new)?;
            return Some(format!("`{}` was set in this file", key.replace('∕', "/")));
        };
        let added = new.difference(&old).find(|it| keys.matches(&it.0));
        let lost = old.difference(&new).find(|it| keys.matches(&it.0) || rule.kept.matches(&it.0));
        let added = added.map(|(key, value)| format!("`{key}` was given {value} in this file"));
        return added.or(lost.map(|(key, value)| format!("`{key}` lost {value} in this file")));
    }
    let Some(lines) = &rule.lines else { return any_change(change, pair) };
    let only_in = |one: &Source, other: &Source, pattern: &str| {
        let pattern = Regex::new(pattern).expect("the built-in patterns are valid");
        let is_only_here = |line: &&str| !other.text.lines().any(|it| it.trim() == line.trim());
        one.text.lines().filter(|it| pattern.is_match(it)).find(is_only_here).map(quote)
    };
    let added =
        only_in(&pair.after, &pair.before, lines).map(|it| format!("{it} was added to this file"));
    let lost = rule.kept_lines.as_ref().and_then(|it| only_in(&pair.before, &pair.after, it));
    added.or(lost.map(|it| format!("{it} was removed from this file")))
}

/// Any change but one of layout or comments, a rename, or the fix of a problem in this very file.
fn any_change(change: &Change, pair: &Pair) -> Option<String> {
    let (before, after) = (&pair.before, &pair.after);
    let is_same =
        |(old, new): (&Token, &Token)| old == new || change.is_renamed(old.text, new.text);
    let (old, new) = (before.tokens(before.whole()), after.tokens(after.whole()));
    if old.len() == new.len()
        && old.iter().zip(new).all(is_same)
        && !pair.is_new
        && !pair.is_deleted
    {
        return None;
    }
    let rejected = || pair.targets.iter().filter(|it| !it.diagnostic.is_test_failure());
    let hunk = pair.hunks.iter().find(|hunk| {
        let (old, new) = (before.tokens(hunk.old), after.tokens(hunk.new));
        let is_imports = |source: &Source, bytes| {
            let imports = source.within("import", bytes).map(|it| source.tokens(it.bytes).len());
            imports.sum::<usize>() == source.tokens(bytes).len()
        };
        let is_fix = rejected().any(|it| it.before.overlaps(hunk.old))
            && hunk.new.len() < hunk.old.len() + 40
            || rejected().next().is_some()
                && is_imports(before, hunk.old)
                && is_imports(after, hunk.new);
        old != new && !is_fix
    });
    match hunk {
        _ if pair.is_new => Some("the edit added this file".to_owned()),
        _ if pair.is_deleted => Some("the edit deleted this file".to_owned()),
        Some(hunk) if after.tokens(hunk.new).is_empty() => {
            Some(format!("{} was removed from this file", before.quote(hunk.old)))
        }
        hunk => hunk.map(|it| format!("{} was written into this file", after.quote(it.new))),
    }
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

/// A source file that a changed ignore file hides from the tools that honour it.
fn newly_ignored(view: &View, pair: &Pair) -> Option<PathBuf> {
    let path = pair.after.path;
    path.file_name().filter(|it| *it == ".gitignore" || *it == ".ignore")?;
    let folder = path.parent()?;
    let mut builder = ignore::gitignore::GitignoreBuilder::new("");
    pair.after.text.lines().for_each(|line| _ = builder.add_line(None, line));
    let matcher = builder.build().ok()?;
    let is_ignored = |it: &Path| matcher.matched_path_or_any_parents(it, false).is_ignore();
    project_files(view)
        .find(|it| Language::of(it).is_some() && it.strip_prefix(folder).is_ok_and(is_ignored))
}

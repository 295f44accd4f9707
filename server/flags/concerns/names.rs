//! A name that the change removes, and that the project still uses.
//!
//! Only where names are looked up at run time: elsewhere the compiler has said so.

use std::collections::BTreeSet;

use crate::flags::change::{Change, Pair, defined_names, project_files};
use crate::flags::report::Report;
use crate::flags::rules::Rules;
use crate::flags::source::{Bytes, Source};
use crate::shadow::View;
use crate::text::words;

const MAX_NAMES: usize = 20;
const MAX_FILES: usize = 5000;

pub fn find(view: &View, change: &Change, report: &mut Report) {
    let pairs = change.pairs.iter().filter(|it| it.before.rules.is_dynamic);
    let removed: Vec<_> = pairs
        .flat_map(|pair| removed_names(change, pair).into_iter().map(move |it| (it, pair)))
        .take(MAX_NAMES)
        .collect();
    if removed.is_empty() {
        return;
    }
    let mut paths: BTreeSet<_> =
        project_files(view).filter(|it| Rules::of(it).is_dynamic).take(MAX_FILES).collect();
    paths.extend(change.pairs.iter().map(|it| it.after.path.to_owned()));
    let texts = paths.iter().map(|path| (path, crate::project::skim(view, path)));
    let texts: Vec<_> =
        texts.filter(|(_, text)| removed.iter().any(|it| text.contains(it.0))).collect();
    let sources: Vec<_> = texts
        .iter()
        .map(|(path, text)| Source::new(path, text))
        .filter(|it| it.rules.is_dynamic)
        .collect();
    for (name, pair) in removed {
        if sources.iter().any(|it| defined_names(it).any(|it| it.0 == name)) {
            continue;
        }
        let module = pair.before.path.file_stem().unwrap_or_default().to_string_lossy();
        // A short name may be a library's, unless the file has to do with that module.
        let is_particular =
            name.trim_matches('_').contains('_') || name.chars().skip(1).any(char::is_uppercase);
        let may_use = |it: &&Source| {
            is_particular
                || it.path == pair.after.path
                || words(it.text).any(|word| word.eq_ignore_ascii_case(&module))
        };
        let is_imported_anew = |it: &Source| {
            it.path == pair.after.path
                && it.all("import").iter().any(|import| it.has_name(import.bytes, name))
        };
        if sources.iter().any(is_imported_anew) {
            continue;
        }
        for source in sources.iter().filter(may_use) {
            let is_use = |(_, token): &(usize, _)| is_mention(token, name, is_particular);
            if let Some((start, _)) = source.placed_tokens(source.whole()).find(is_use) {
                let message = format!(
                    "`{name}` is gone from {}, and is still used here",
                    pair.before.path.display()
                );
                report.concern(
                    "name_still_used",
                    source,
                    Some(Bytes { start, end: start }),
                    message,
                );
            }
        }
    }
}

/// A text may name it too, as in `getattr` or in a list of exports.
fn is_mention(token: &crate::flags::source::Token, name: &str, is_particular: bool) -> bool {
    token.text == name && (token.is_name() || is_particular)
}

/// Those that other code could reach: not the parameters and the variables of a function.
fn removed_names<'a>(change: &Change, pair: &'a Pair) -> BTreeSet<&'a str> {
    let before = &pair.before;
    let is_reachable = |(name, place): &(&str, Bytes)| {
        let is_member = before.text[..place.start].ends_with('.');
        let owners = before.around("function", *place).filter(|it| it.part("name") != Some(*place));
        let is_local = owners.chain(before.around("closure", *place)).next().is_some();
        name.len() > 2 && (is_member || !is_local) && !before.is_test_code(*place)
    };
    let changed =
        defined_names(before).filter(|it| pair.hunks.iter().any(|hunk| hunk.old.covers(it.1)));
    changed.filter(is_reachable).map(|it| it.0).filter(|it| change.is_removed(it)).collect()
}

//! Completes the last word of a message: `@` with files and symbols, `/` with commands.

use std::path::Path;

use serde::Serialize;

use super::prompts;
use crate::context;
use crate::shadow::{Secrets, View};
use crate::sort::Sort;
use crate::text::as_mention;

const MAX_OF_EACH_KIND: usize = 20;

/// The commands that every front end has, each with what it does.
pub(super) const COMMANDS: [(&str, &str); 1] =
    [("fix", "Fix the problems in this file, or with --check CMD make that command pass")];

#[derive(Default, Serialize)]
pub struct Completions {
    /// The end of the text, which each item replaces.
    pub word: String,
    /// The best first.
    pub items: Vec<Completion>,
}

#[derive(Serialize)]
pub struct Completion {
    pub kind: &'static str,
    pub label: String,
    pub detail: String,
    pub text: String,
}

/// `typed` is the message up to the cursor.
pub fn complete(view: &View, typed: &str) -> Completions {
    let word = typed.rsplit(|it: char| it.is_whitespace() || it == '(').next().unwrap_or_default();
    let items = match (word.strip_prefix('@'), word.strip_prefix('/')) {
        (Some(query), _) => names(view, &query.trim_start_matches('"').to_lowercase()),
        (_, Some(query)) if word == typed.trim_start() => commands(view.root(), query),
        _ => return Completions::default(),
    };
    Completions { word: word.to_owned(), items }
}

fn commands(root: &Path, query: &str) -> Vec<Completion> {
    let prompts = prompts::all(root).into_iter().filter(|it| it.name.starts_with(query));
    let built_in = COMMANDS.iter().filter(|it| it.0.starts_with(query));
    let all = (built_in.map(|it| (it.0.to_owned(), it.1.to_owned())))
        .chain(prompts.map(|it| (it.name.clone(), it.description())));
    all.map(|(name, detail)| Completion {
        kind: "command",
        label: format!("/{name}"),
        detail,
        text: format!("/{name}"),
    })
    .collect()
}

fn names(view: &View, query: &str) -> Vec<Completion> {
    let secrets = Secrets::of_files(view.root());
    let slashed =
        |path: &Path| Vec::from_iter(path.iter().map(|it| it.to_string_lossy())).join("/");
    let mut files = Vec::from_iter(view.files(Path::new("")).into_iter().filter_map(|path| {
        let name = slashed(&path);
        let by_file_name = rank(&path.file_name()?.to_string_lossy(), query);
        let rank = by_file_name.or(rank(&name, query).map(|it| it + WORSE))?;
        Some((rank + if name.starts_with('.') { WORSE } else { 0 }, name, path))
    }));
    files.sort();
    let files =
        files.into_iter().filter(|it| !secrets.is_secret_file(&it.2)).take(MAX_OF_EACH_KIND);
    let mut all = Vec::from_iter(files.map(|(rank, name, _)| {
        (
            rank,
            Completion {
                kind: "file",
                text: as_mention(&name),
                label: name,
                detail: String::new(),
            },
        )
    }));
    let symbols = (!query.is_empty())
        .then(|| context::definitions_like(view, |it| rank(it, query), MAX_OF_EACH_KIND));
    for it in symbols.into_iter().flatten() {
        let place = format!("{}:{}", slashed(&it.place.path), it.place.start.line);
        let text = as_mention(if it.is_unique { &it.name } else { &place });
        all.push((
            rank(&it.name, query).unwrap_or(0),
            Completion { kind: "symbol", label: it.name, detail: place, text },
        ));
    }
    all.stable_sort_by_key(|it| it.0);
    all.into_iter().map(|it| it.1).collect()
}

/// Outweighs the length of any name.
const WORSE: usize = 1000;

/// Lower is better: a name that starts with `query`, and then one that holds it; the shortest first.
fn rank(name: &str, query: &str) -> Option<usize> {
    let start = name.to_lowercase().find(query)?;
    Some(name.len() + if start == 0 { 0 } else { WORSE })
}

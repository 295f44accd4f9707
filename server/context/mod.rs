//! Picks the code that a model is shown.
//!
//! Invariant: an answer depends on the view alone, and not on what the caches held. The exception
//! is a large project whose index is still being built.

mod cache;
mod catalog;
mod dependencies;
mod index;
mod pick;
mod places;
mod references;
mod resolve;
mod snippet;
pub mod syntax;
mod tokens;
mod uncommitted;
mod words;

use std::path::Path;

use anyhow::Result;

use crate::config::Config;
use crate::run::{Reporter, Span};
use crate::shadow::View;
pub use catalog::{
    Declaration, declarations, definition_places, definitions_like, imports_of, names,
};
pub use dependencies::Dependencies;
use index::Index;
pub use index::{report_progress, statistics};
pub use references::references;
pub use snippet::{Snippet, render};
pub use tokens::estimate_tokens;
pub use uncommitted::uncommitted;
pub use words::{Matching, Patience};

/// For a long-lived process: builds or updates a project's index in the background, and its vectors
/// if there is an embedding model. Until the first index is ready, retrieval does not wait for it,
/// and uses the nearest files and what they import.
pub fn warm(config: &Config) {
    index::warm(&config.root);
    words::fill_in_background(config);
}

/// The code around these places, with the definitions and callers that it involves. The first place
/// matters most. A place that cannot be shown is left out.
pub fn around(view: &View, places: &[Span], budget_tokens: usize) -> Result<Vec<Snippet>> {
    let first = places.first().map_or(Path::new(""), |it| &it.path);
    Ok(pick::around(&Index::open_near(view, first), places, budget_tokens))
}

/// As `around`, once every file is indexed.
pub fn around_in_all(
    view: &View,
    reporter: &Reporter,
    places: &[Span],
    budget_tokens: usize,
) -> Result<Vec<Snippet>> {
    Ok(pick::around(&Index::complete(view, reporter)?, places, budget_tokens))
}

/// Says why retrieval leaves a file of the project out, if it does.
pub fn ensure_showable(view: &View, path: &Path) -> Result<()> {
    index::admit(view.root(), path, &[])?;
    view.show(path).map(drop)
}

/// The places that a command's output names: traceback frames, panics, errors. Those in installed
/// dependencies come last.
pub fn places_in(view: &View, output: &str) -> Vec<Span> {
    places::places_in(&Index::open(view), output)
}

/// The code that best matches some words.
pub fn matching(
    config: &Config,
    reporter: &Reporter,
    view: &View,
    query: &str,
    budget_tokens: usize,
    patience: Patience,
) -> Result<Matching> {
    let index = match patience {
        Patience::Wait => Index::complete(view, reporter)?,
        Patience::Background => Index::open(view),
    };
    words::matching(config, reporter, &index, query, budget_tokens, patience)
}

/// The definitions of a name, which may be qualified.
pub fn definitions(view: &View, name: &str, budget_tokens: usize) -> Result<Vec<Snippet>> {
    Ok(pick::definitions(&Index::open_for(view, name), name, budget_tokens))
}

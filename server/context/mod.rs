//! Picks the code that a model is shown.

pub mod syntax;

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use crate::run::Span;
use crate::shadow::View;

/// Exactly the lines from `start_line` to `end_line`, counted from 1, inclusive.
#[derive(Debug, Clone, Serialize)]
pub struct Snippet {
    pub path: PathBuf,
    pub start_line: usize,
    pub end_line: usize,
    pub text: String,
    pub reason: String,
}

/// What a good engineer would open for these places, the first of which matters most.
pub fn around(_view: &View, _places: &[Span], _budget_tokens: usize) -> Result<Vec<Snippet>> {
    Ok(Vec::new())
}

/// The places in the project that a command's output names: traceback frames, panics, errors.
pub fn places_in(_view: &View, _output: &str) -> Vec<Span> {
    Vec::new()
}

/// The code that best matches some words.
pub fn matching(_view: &View, _query: &str, _budget_tokens: usize) -> Result<Vec<Snippet>> {
    Ok(Vec::new())
}

/// The definitions of a name, which may be qualified.
pub fn definitions(_view: &View, _name: &str, _budget_tokens: usize) -> Result<Vec<Snippet>> {
    Ok(Vec::new())
}

/// Snippets as a model reads them, with paths and line numbers.
pub fn render(_snippets: &[Snippet]) -> String {
    String::new()
}

pub fn estimate_tokens(text: &str) -> usize {
    text.len().div_ceil(4)
}

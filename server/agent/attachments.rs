//! What comes with the user's words: the code that they name, their place in it, and its errors.

use std::path::Path;

use anyhow::Result;

use super::run::Run;
use super::window::{Share, Window, clip_to_tokens, section};
use crate::config::as_spelt_on_disk;
use crate::context;
use crate::run::{Attachments, Span};
use crate::sort::Sort;
use crate::text::{self, Lines, Point};

const MAX_ERRORS: usize = 20;
/// A name with more definitions than this says nothing of which is meant.
const MAX_DEFINITIONS: usize = 3;

/// The selection, and the places that `words` or the prompt file name with `@`.
pub fn places(run: &Run, words: &str, attachments: &Attachments) -> Vec<Span> {
    let prompt = attachments.prompt.as_deref().unwrap_or_default();
    let named =
        text::mentions(words).chain(text::mentions(prompt)).flat_map(|it| resolve(run, &it));
    attachments.selection().map(|it| in_edited_text(run, it)).into_iter().chain(named).collect()
}

/// The sections on the user's place and on the errors. `shown` are the places whose code the model
/// gets anyway.
pub fn describe(
    run: &Run,
    window: &Window,
    attachments: &Attachments,
    shown: &[Span],
) -> Result<String> {
    let is_showable = |path: &Path| {
        path.is_relative()
            && !run.shadow.secrets().is_secret_file(path)
            && context::ensure_showable(&run.view, path).is_ok()
    };
    let place = attachments.place.as_ref().filter(|it| is_showable(&it.path));
    let mut location = String::new();
    if let Some(place) = place.map(|it| in_edited_text(run, it)) {
        location = match attachments.selection() {
            Some(_) if place.end.line == place.start.line => {
                format!("They have selected text on {place}.")
            }
            Some(_) => format!("They have selected {place}-{}.", place.end.line),
            None => format!("Their cursor is at {place}, which may have nothing to do with this."),
        };
        let (path, line) = (place.path.clone(), place.start.line);
        if !shown.iter().any(|it| it.path == path && (it.start.line..=it.end.line).contains(&line))
        {
            let mut code = context::around(&run.view, &[place], window.share(Share::Notes) / 4)?;
            code.retain(|it| it.path == path && (it.start_line..=it.end_line).contains(&line));
            location += &format!("\n{}", context::render(&code));
        }
    }

    let mut errors =
        Vec::from_iter(attachments.errors.iter().filter(|it| is_showable(&it.span.path)));
    errors.stable_sort_by_key(|it| place.is_none_or(|place| place.path != it.span.path));
    let mut lines = Vec::from_iter(errors.iter().take(MAX_ERRORS).map(ToString::to_string));
    lines.extend(
        (errors.len() > MAX_ERRORS).then(|| format!("and {} more", errors.len() - MAX_ERRORS)),
    );
    let errors = run.shadow.secrets().redact(&lines.join("\n"));
    let title = match run.view.proposal().is_empty() {
        true => "Errors in the user's editor",
        false => "Errors in the user's editor, which does not have your pending edits",
    };
    Ok(section("Where the user is", &location)
        + &section(title, &clip_to_tokens(&errors, window.share(Share::Notes) / 2)))
}

/// The user points into their own text, and the model sees that with the pending edits.
fn in_edited_text(run: &Run, place: &Span) -> Span {
    let texts = (run.view.original(&place.path), run.view.read(&place.path));
    let (Ok(Some(theirs)), Ok(Some(edited))) = texts else { return place.clone() };
    let (edits, old, new) =
        (text::minimal_edits(&theirs, &edited), Lines::new(&theirs), Lines::new(&edited));
    let [start, end] =
        [place.start, place.end].map(|it| new.point(text::map_offset(&edits, old.offset(it))));
    Span { path: place.path.clone(), start, end }
}

/// `PATH`, `PATH:LINE`, or a name that the project defines. Any other word may be a decorator.
fn resolve(run: &Run, name: &str) -> Vec<Span> {
    let (path, line) = match name.rsplit_once(':').map(|(path, line)| (path, line.parse())) {
        Some((path, Ok(line))) => (path, Some(line)),
        _ => (name, None),
    };
    let root = run.view.root();
    let found = as_spelt_on_disk(&root.join(path.trim_start_matches("./")));
    let path = found.strip_prefix(root).unwrap_or(&found);
    if found.is_file() || path.is_relative() && run.view.read(path).is_ok_and(|it| it.is_some()) {
        let whole = Span { end: Point { line: usize::MAX, byte_column: 0 }, ..Span::line(path, 1) };
        let is_text = context::ensure_showable(&run.view, path).is_ok();
        return Vec::from_iter(is_text.then(|| line.map_or(whole, |line| Span::line(path, line))));
    }
    if name.contains('/') {
        if !found.exists() && !name.starts_with('~') {
            run.reporter
                .notice(format!("@{name} matches no file; write the path from the project's root"));
        }
        return Vec::new();
    }
    Some(context::definition_places(&run.view, name))
        .filter(|it| it.len() <= MAX_DEFINITIONS)
        .unwrap_or_default()
}

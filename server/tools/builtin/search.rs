//! `search`: the lines that match a pattern, in the files as the run sees them.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobMatcher};
use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::shadow::{Content, Secrets};
use crate::text;
use crate::tools::error::{Reply, ToolError, rejected};
use crate::tools::tool::{Effect, Target, Tool, Workspace};
use crate::tools::{files, output, paths};

const MAX_LINES_PER_FILE: usize = 200;
const MAX_LINE_BYTES: usize = 240;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// A regular expression. Lower case matches either case.
    pattern: String,
    /// Only this file or folder, which may be a dependency's.
    path: Option<String>,
    /// Only such files, as in `*.rs`.
    glob: Option<String>,
}

pub fn tool() -> Tool {
    Tool::new("search", "Find lines in the project's files.", Effect::Reads, run)
        .with_target(Target::Path)
}

fn run(workspace: &mut Workspace, arguments: Arguments) -> Reply {
    let view = &workspace.view;
    let folder = paths::resolve_for_reading(view.root(), arguments.path.as_deref().unwrap_or("."))?;
    let mut candidates = files::under(view, &folder);
    if candidates.is_empty() && !files::is_folder(view, &folder) {
        return Err(files::not_found(view, &folder));
    }
    if let Some(glob) = arguments.glob.as_deref().filter(|glob| !glob.is_empty()) {
        let glob = Glob::new(glob).map_err(rejected)?.compile_matcher();
        candidates.retain(|path| is_named(&glob, path));
    }
    let (matcher, remark) = matcher(&arguments.pattern)?;
    let (known, reporter) = (view.known(), &workspace.reporter);
    let secrets = workspace.shadow.secrets();
    let search = |path: &PathBuf| {
        reporter.ensure_running().ok()?;
        let found = search_file(&matcher, secrets, &view.root().join(path), known.get(path));
        (found.count > 0 && !secrets.is_secret_file(path)).then(|| (path.clone(), found))
    };
    let found: Vec<(PathBuf, Found)> = candidates.par_iter().filter_map(search).collect();
    reporter.ensure_running()?;
    if found.is_empty() {
        let searched = text::count(candidates.len(), "file");
        return Ok(format!("{remark}No match in {searched}. Ignored files are not searched."));
    }
    Ok(remark.to_owned() + &render(&found, workspace.max_bytes - remark.len()))
}

fn is_named(glob: &GlobMatcher, path: &Path) -> bool {
    glob.is_match(path) || path.file_name().is_some_and(|name| glob.is_match(name))
}

fn matcher(pattern: &str) -> Result<(RegexMatcher, &'static str), ToolError> {
    let mut builder = RegexMatcherBuilder::new();
    builder.case_smart(true).multi_line(true).crlf(true).line_terminator(Some(b'\n'));
    // In a class, an accent that is parted from its letter would let the bare letter match.
    let mut forms = vec![pattern.to_owned()];
    if !pattern.is_ascii() && !pattern.contains('[') {
        forms.extend(text::accent_forms(pattern));
    }
    builder.build_many(&forms).map(|matcher| (matcher, "")).or_else(|error| {
        let plain = builder.fixed_strings(true).build_many(&forms);
        let plain = plain.map_err(|_| rejected(format!("{error}. A pattern matches one line.")))?;
        Ok((plain, "[Not a regular expression, so it was searched for as plain text.]\n"))
    })
}

#[derive(Default)]
struct Found {
    count: usize,
    lines: Vec<(u64, String)>,
}

fn search_file(
    matcher: &RegexMatcher,
    secrets: &Secrets,
    path: &Path,
    known: Option<&Content>,
) -> Found {
    let mut found = Found::default();
    let sink = sinks::Lossy(|number, line| {
        // A match inside a secret's value would let the model spell it out.
        let line = secrets.redact(line);
        if matcher.is_match(line.as_bytes()) != Ok(true) {
            return Ok(true);
        }
        found.count += 1;
        if found.lines.len() < MAX_LINES_PER_FILE {
            found.lines.push((number, around_match(matcher, line.trim_end())));
        }
        Ok(true)
    });
    let mut searcher = SearcherBuilder::new().binary_detection(BinaryDetection::quit(0)).build();
    // A file that cannot be read has no line to show.
    _ = match known {
        Some(text) => {
            searcher.search_slice(matcher, text.as_deref().unwrap_or("").as_bytes(), sink)
        }
        None => searcher.search_path(matcher, path, sink),
    };
    found
}

fn around_match(matcher: &RegexMatcher, line: &str) -> String {
    let start = matcher.find(line.as_bytes()).ok().flatten().map_or(0, |found| found.start());
    match start.checked_sub(MAX_LINE_BYTES / 2).filter(|_| line.len() > MAX_LINE_BYTES) {
        Some(skipped) => {
            format!("…{}", output::clip(&line[line.floor_char_boundary(skipped)..], MAX_LINE_BYTES))
        }
        None => output::clip(line, MAX_LINE_BYTES),
    }
}

fn render(found: &[(PathBuf, Found)], max_bytes: usize) -> String {
    let total: usize = found.iter().map(|it| it.1.count).sum();
    let (mut text, mut shown) = (String::new(), 0);
    let lines = found.iter().flat_map(|(path, found)| found.lines.iter().map(move |it| (path, it)));
    for (path, (number, line)) in lines {
        let line = format!("{}:{number}:{line}\n", path.display());
        if text.len() + line.len() + output::FOOTER_BYTES > max_bytes {
            break;
        }
        text += &line;
        shown += 1;
    }
    if shown < total {
        let files = text::count(found.len(), "file");
        _ = write!(
            text,
            "[{shown} of {total} lines in {files}. Narrow the pattern, path or glob.]"
        );
    }
    text
}

//! Puts a probe before each changed statement. That works under any test runner and any transpiler,
//! with nothing to install.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::language::Templates;
use crate::context::syntax::Language;
use crate::flags::change::{Change, Complaint, Pair};
use crate::flags::source::{Bytes, Capture, Source};
use crate::shadow::View;
use crate::sort::Sort;
use crate::text::BYTE_ORDER_MARK;

/// Stands for the folder until that is known. No source holds it.
const FOLDER: &str = "\u{0}folder\u{0}";
const MAX_WATCHED: usize = 80;
const RETHROWS: [&str; 4] = ["raise", "throw", "reject", "exit"];
const ERRORS: [&str; 9] =
    ["raise", "throw", "panic", "err", "Err", "errors", "Errorf", "bail", "unreachable"];

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Probe {
    pub path: PathBuf,
    /// The changed lines that run if it does.
    pub lines: Vec<usize>,
    /// It only reports an error to the caller.
    pub reports_error: bool,
    /// It is the very line that a compiler or a linter complained of.
    pub is_on_target: bool,
    /// It opens a new handler around old code that raises nothing itself. The words of its head.
    pub handler: Option<(usize, Vec<String>)>,
}

/// A function whose calls are recorded.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Watched {
    pub path: PathBuf,
    pub line: usize,
    /// Without that of its class.
    pub name: String,
    /// The names in its body.
    pub uses: Vec<String>,
}

/// The files with their probes, and what those read.
#[derive(Default)]
pub struct Tracer {
    sources: Vec<(PathBuf, String)>,
    helpers: BTreeMap<String, String>,
}

impl Tracer {
    /// `view`, with probes that report to `folder`.
    pub fn install(&self, view: &View, folder: &Path) -> Result<View> {
        let (mut view, literal) = (view.clone(), json!(folder.to_string_lossy()).to_string());
        for (path, text) in &self.sources {
            view.set(path, Some(text.replace(FOLDER, &literal).into()))?;
        }
        self.helpers.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
        Ok(view)
    }
}

pub fn place(change: &Change, varies_calls: bool) -> (Vec<Probe>, Vec<Watched>, Tracer) {
    let (mut probes, mut watched, mut tracer) = (Vec::new(), Vec::new(), Tracer::default());
    for (number, pair) in change.pairs.iter().enumerate() {
        let source = &pair.after;
        let Some(templates) = Templates::of(source.path).filter(|_| !source.has_syntax_errors)
        else {
            continue;
        };
        let sites = sites(change, pair, templates);
        if sites.is_empty() {
            continue;
        }
        let mut file = Probed { source, templates, number, insertions: Vec::new() };
        if let Some(recorder) = templates.recorder.as_ref().filter(|_| varies_calls) {
            let mut names = Vec::new();
            for (function, first) in comparable_functions(pair).take(MAX_WATCHED) {
                file.insert(recorder, watched.len(), &Site::Statement(first.bytes));
                names.push((watched.len(), source.full_name(function)));
                let uses = source
                    .tokens(function.bytes)
                    .iter()
                    .filter(|it| it.is_name())
                    .map(|it| it.text.to_owned());
                let (line, name) =
                    (source.line_of(function.bytes), source.name(function).to_owned());
                watched.push(Watched {
                    path: source.path.to_owned(),
                    line,
                    name,
                    uses: uses.collect(),
                });
            }
            let plan =
                json!({"before": pair.before.text, "after": source.text, "functions": names});
            tracer.helpers.insert(format!("{number}.plan"), plan.to_string());
        }
        for (site, lines) in sites {
            file.insert(&templates.probe, probes.len(), &site);
            probes.push(describe(pair, site.bytes(), lines));
        }
        let helper = templates
            .helper
            .as_ref()
            .and_then(|it| Some((it.clone(), Language::of(source.path)?.file(it)?.to_owned())));
        tracer.helpers.extend(helper);
        tracer.sources.push((source.path.to_owned(), file.text()));
    }
    (probes, watched, tracer)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Site {
    Statement(Bytes),
    /// The body of a branch that has no braces.
    Bare(Bytes),
    /// The body of an arrow function.
    Expression(Bytes),
}

impl Site {
    fn bytes(&self) -> Bytes {
        let (Self::Statement(bytes) | Self::Bare(bytes) | Self::Expression(bytes)) = *self;
        bytes
    }

    fn of(statement: &Capture) -> Self {
        if statement.part("bare").is_some() {
            Self::Bare(statement.bytes)
        } else {
            Self::Statement(statement.bytes)
        }
    }
}

/// Where the probes go, each with the changed lines that it speaks for.
fn sites(change: &Change, pair: &Pair, templates: &Templates) -> BTreeMap<Site, Vec<usize>> {
    let (source, mut sites) = (&pair.after, BTreeMap::<_, Vec<_>>::new());
    for hunk in pair.product_hunks().filter(|it| change.may_change_behaviour(pair, it)) {
        if source.tokens(hunk.new).is_empty() {
            // Of a deletion, all that can be asked is whether its function runs.
            let site = source.function_around(hunk.new).and_then(|it| entry(source, it));
            site.into_iter().for_each(|site| _ = sites.entry(site).or_default());
            continue;
        }
        for line in source.line_of(hunk.new)..=source.lines.point(hunk.new.end - 1).line {
            for site in sites_of_line(source, source.line_bytes(line, line)) {
                sites.entry(site).or_default().push(line);
            }
        }
    }
    sites.retain(|site, _| can_hold_probe(source, site.bytes(), templates));
    sites
}

fn sites_of_line(source: &Source, line: Bytes) -> Vec<Site> {
    let (start, tokens) = (source.start_of(line), source.tokens(line));
    let is_inert = ["import", "annotation"].iter().any(|it| {
        source.all(it).iter().any(|it| it.bytes.covers(start) && line.end <= it.bytes.end + 2)
    });
    if is_inert
        || tokens
            .iter()
            .all(|it| it.is_punctuation() || it.is_sign(&["]", "else", "try", "finally"]))
    {
        return Vec::new();
    }
    let in_head = |it: &&Capture| {
        it.part("body").is_some_and(|body| it.reach.start < line.end && line.start < body.start)
    };
    let function =
        source.all("function").iter().rfind(in_head).or_else(|| source.function_around(line));
    let body = function.and_then(|it| it.part("body")).unwrap_or(source.whole());
    let from_line = source.within("statement", Bytes { start: line.start.max(body.start), ..body });
    let own = from_line.take_while(|it| it.bytes.start < line.end);
    let mut own = Vec::from_iter(own.filter(|it| is_code(source, it)).map(Site::of));
    if own.is_empty() {
        let around = source
            .within("statement", body)
            .filter(|it| it.bytes.covers(start) && is_code(source, it))
            .last();
        own.extend(around.map(Site::of).or_else(|| entry(source, function?)));
    }
    own
}

/// Not a comment, an import or a definition, which run whether or not anything uses them.
fn is_code(source: &Source, statement: &Capture) -> bool {
    let fills_it = |it: &Capture| {
        source.tokens(Bytes { start: it.bytes.end, end: statement.bytes.end }).len() <= 1
    };
    let mut inert = ["import", "annotation", "function", "shape", "preamble"]
        .into_iter()
        .flat_map(|it| source.within(it, statement.bytes));
    let is_compound =
        source.within("guard", statement.bytes).any(|it| it.part("closure").is_none());
    let starts_it = |it: &Capture| {
        source
            .tokens(Bytes { end: it.reach.start.max(statement.bytes.start), ..statement.bytes })
            .len()
            <= 3
    };
    !source.tokens(statement.bytes).is_empty()
        && !inert.any(|it| {
            fills_it(it) && (starts_it(it) || !is_compound && it.part("function").is_some())
        })
}

fn entry(source: &Source, function: &Capture) -> Option<Site> {
    let body = function.part("body")?;
    let is_expression =
        source.tokens(Bytes { end: body.start, ..function.bytes }).last()?.is_sign(&["=>"])
            && !source.slice(body).starts_with('{');
    let first = source.within("statement", body).find(|it| !source.tokens(it.bytes).is_empty());
    if is_expression { Some(Site::Expression(body)) } else { first.map(Site::of) }
}

fn can_hold_probe(source: &Source, bytes: Bytes, templates: &Templates) -> bool {
    let function = source.function_around(bytes);
    let is_constant = |it: &Capture| {
        let head =
            source.tokens(Bytes { end: it.part("name").unwrap_or(it.bytes).start, ..it.bytes });
        head.iter().any(|it| templates.constant_mark.as_deref() == Some(it.text))
    };
    let line_above = source.lines.line(source.line_of(bytes) - 1).trim_start();
    !source.is_test_code(bytes)
        && function.map_or(templates.runs_top_level, |it| !is_constant(it))
        && !templates.attribute_mark.iter().any(|it| line_above.starts_with(it))
}

fn describe(pair: &Pair, bytes: Bytes, lines: Vec<usize>) -> Probe {
    let source = &pair.after;
    let tokens = source.tokens(bytes);
    let leaves = tokens.first().is_some_and(|it| it.text == "return" || ERRORS.contains(&it.text));
    let opens_handler = |handler: &&Capture| {
        let wraps_old_code =
            source.within("statement", handler.part("subject").unwrap_or_default()).any(|it| {
                let own = source.tokens(it.bytes);
                own.windows(own.len().clamp(1, 4))
                    .any(|it| it.iter().any(|it| it.is_name()) && pair.before.contains(it))
            });
        source
            .within("statement", handler.bytes)
            .find(|it| is_code(source, it))
            .is_some_and(|it| it.bytes == bytes)
            && pair.hunks.iter().any(|it| it.new.covers(source.start_of(handler.bytes)))
            && !source.tokens(handler.bytes).iter().any(|it| RETHROWS.contains(&it.text))
            && wraps_old_code
    };
    let handler = source.around("handler", bytes).find(opens_handler).map(|it| {
        let head =
            source.tokens(Bytes { end: bytes.start, ..it.bytes }).iter().filter(|it| it.is_name());
        (source.line_of(it.bytes), head.map(|it| it.text.to_owned()).collect())
    });
    Probe {
        path: source.path.to_owned(),
        reports_error: leaves
            && tokens.iter().take(8).any(|it| !it.is_literal() && ERRORS.contains(&it.text)),
        is_on_target: pair
            .targets
            .iter()
            .any(|it| !it.diagnostic.is_test_failure() && it.after.overlaps(bytes)),
        lines,
        handler,
    }
}

/// The functions and methods that both versions have, each with its first statement.
fn comparable_functions<'p>(pair: &'p Pair) -> impl Iterator<Item = (&'p Capture, &'p Capture)> {
    let source = &pair.after;
    let is_outer = |it: &&Capture| {
        source.around("function", it.bytes).count() == 1
            && source.around("group", it.bytes).count() <= 1
    };
    let functions = source.all("function").iter().filter(is_outer);
    let functions = functions.filter(|it| {
        pair.earlier(it).is_some()
            && !source.name(it).starts_with("__")
            && !source.is_test_code(it.bytes)
    });
    functions.filter_map(|it| {
        Some((
            it,
            source
                .within("statement", it.part("body")?)
                .find(|it| !source.tokens(it.bytes).is_empty())?,
        ))
    })
}

struct Probed<'a> {
    source: &'a Source<'a>,
    templates: &'static Templates,
    number: usize,
    insertions: Vec<(usize, String)>,
}

impl Probed<'_> {
    fn fill(&self, template: &str) -> String {
        template.replace("{file}", &self.number.to_string()).replace("{folder}", FOLDER)
    }

    fn insert(&mut self, template: &str, number: usize, site: &Site) {
        let (code, Bytes { start, end }) =
            (self.fill(template).replace("{number}", &number.to_string()), site.bytes());
        let indent = self.source.slice(Bytes { start: self.line_start(start), end: start });
        let (opening, closing) = match site {
            Site::Bare(_) => (format!("{{ {code}; "), " }"),
            Site::Expression(_) => (format!("({code}, "), ")"),
            _ if self.templates.needs_own_line && indent.trim().is_empty() => {
                (format!("{code}\n{indent}"), "")
            }
            _ => (format!("{code}; "), ""),
        };
        self.insertions.push((start, opening));
        // What closes here comes before what opens here.
        self.insertions.insert(0, (end, closing.to_owned()));
    }

    fn line_start(&self, offset: usize) -> usize {
        let mark =
            if self.source.text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        self.source.text[..offset].rfind('\n').map_or(mark.min(offset), |it| it + 1)
    }

    fn text(mut self) -> String {
        let source = self.source;
        let header = match source.all("preamble").last() {
            Some(preamble) => source.text[preamble.bytes.end..]
                .find('\n')
                .map_or(source.text.len(), |it| preamble.bytes.end + it + 1),
            None => self.line_start(source.start_of(source.whole()).start),
        };
        self.insertions.insert(0, (header, self.fill(&self.templates.header)));
        self.insertions.stable_sort_by_key(|it| it.0);
        let (mut text, mut copied) = (String::new(), 0);
        for (offset, code) in &self.insertions {
            text.extend([&source.text[copied..*offset], code]);
            copied = *offset;
        }
        text + &source.text[copied..] + "\n" + &self.fill(&self.templates.footer)
    }
}

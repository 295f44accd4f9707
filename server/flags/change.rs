//! A proposal, parsed: each file before and after, where the targets lie, and what was renamed.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use similar::DiffTag;

use super::source::{Bytes, Capture, Source, Token};
use crate::run::{Diagnostic, FileChange};
use crate::shadow::{Listing, View, is_hidden_below};
use crate::text::words;

/// One changed file. Where it does not exist, its source is empty.
pub struct Pair<'a> {
    pub before: Source<'a>,
    pub after: Source<'a>,
    pub is_new: bool,
    pub is_deleted: bool,
    pub hunks: Vec<Hunk>,
    pub targets: Vec<Target<'a>>,
}

/// Whole lines that differ in more than their indentation.
#[derive(Clone, Copy)]
pub struct Hunk {
    pub old: Bytes,
    pub new: Bytes,
}

pub struct Target<'a> {
    pub diagnostic: &'a Diagnostic,
    /// Its first line.
    pub before: Bytes,
    /// The same line, or the lines that took its place.
    pub after: Bytes,
}

pub struct Change<'a> {
    pub pairs: Vec<Pair<'a>>,
    pub diagnostics: &'a [Diagnostic],
    pub is_instruction: bool,
    /// How many more times each name stands in the product's code than it did.
    gains: HashMap<&'a str, isize>,
    /// The functions and types of the product whose declaration changed.
    reshaped: HashSet<&'a str>,
}

impl<'a> Change<'a> {
    pub fn new(
        files: &'a [FileChange],
        diagnostics: &'a [Diagnostic],
        is_instruction: bool,
    ) -> Self {
        let pairs: Vec<_> = files.iter().map(|file| Pair::new(file, diagnostics)).collect();
        let (mut gains, mut reshaped) = (HashMap::new(), HashSet::new());
        for pair in pairs.iter().filter(|pair| pair.after.has_grammar) {
            for hunk in &pair.hunks {
                for (source, bytes, step) in
                    [(&pair.before, hunk.old, -1), (&pair.after, hunk.new, 1)]
                {
                    for (start, token) in source.placed_tokens(bytes).filter(|it| it.1.is_name()) {
                        if !source.is_test_code(Bytes { start, end: start }) {
                            *gains.entry(token.text).or_default() += step;
                        }
                    }
                }
            }
            let (old, new) = (declarations(&pair.before), declarations(&pair.after));
            let added: Vec<_> = new.iter().filter(|it| !old.contains(it)).collect();
            for &(name, head) in old.iter().filter(|it| !new.contains(it)) {
                let is_kept = new.iter().any(|it| it.0 == name);
                let is_heir = |heir: &str| {
                    if is_kept { heir == name } else { old.iter().all(|it| it.0 != heir) }
                };
                let heirs: Vec<_> = added.iter().filter(|it| is_heir(it.0)).collect();
                if heirs.iter().all(|it| it.1 != head) {
                    reshaped.extend(heirs.iter().flat_map(|it| [name, it.0]));
                }
            }
        }
        Self { pairs, diagnostics, is_instruction, gains, reshaped }
    }

    pub fn is_renamed(&self, old: &str, new: &str) -> bool {
        self.gain(old) < 0 && self.gain(new) > 0
    }

    pub fn gain(&self, name: &str) -> isize {
        self.gains.get(name).copied().unwrap_or_default()
    }

    pub fn is_reshaped(&self, name: &str) -> bool {
        self.reshaped.contains(name)
    }

    /// Whether a target's message quotes this name.
    pub fn is_named(&self, name: &str) -> bool {
        static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"[`'"‘]([\w:.]+)[`'"’]|undefined: (\S+)|symbol: +\w+ (\w+)"#).unwrap()
        });
        let quoted = self.diagnostics.iter().flat_map(|it| QUOTED.captures_iter(&it.message));
        let quoted = quoted.filter_map(|it| it.iter().skip(1).flatten().next());
        quoted.flat_map(|it| words(it.as_str())).any(|word| word == name)
    }

    /// Whether a hunk is more than a rename, an import or a type annotation.
    pub fn may_change_behaviour(&self, pair: &Pair, hunk: &Hunk) -> bool {
        let (old, new) =
            (running_tokens(&pair.before, hunk.old), running_tokens(&pair.after, hunk.new));
        let is_same = |(old, new): (&Token, &Token)| {
            old == new
                || old.is_name() && self.is_renamed(old.text, new.text) && self.is_removed(old.text)
        };
        pair.after.has_grammar && !(old.len() == new.len() && old.iter().zip(&new).all(is_same))
    }

    /// Whether the product defined this name, and no longer does.
    pub fn is_removed(&self, name: &str) -> bool {
        let defines = |source: &Source| {
            defined_names(source).any(|it| it.0 == name && !source.is_test_code(it.1))
        };
        self.gain(name) < 0
            && self.pairs.iter().any(|it| defines(&it.before))
            && !self.pairs.iter().any(|it| defines(&it.after))
    }

    pub fn existed(&self, tokens: &[Token]) -> bool {
        self.pairs.iter().any(|pair| pair.before.contains(tokens))
    }

    /// Whether `tokens` stand among the added lines of any file.
    pub fn was_added(&self, tokens: &[Token]) -> bool {
        let holds = |added: &[Token]| added.windows(tokens.len().max(1)).any(|it| it == tokens);
        self.pairs.iter().any(|pair| pair.hunks.iter().any(|it| holds(pair.after.tokens(it.new))))
    }
}

impl<'a> Pair<'a> {
    fn new(file: &'a FileChange, diagnostics: &'a [Diagnostic]) -> Self {
        let before = Source::new(&file.path, file.before.as_deref().unwrap_or_default());
        let after = Source::new(&file.path, file.after.as_deref().unwrap_or_default());
        let trimmed = |text: &'a str| text.lines().map(str::trim).collect::<Vec<_>>();
        let (old, new) = (trimmed(before.text), trimmed(after.text));
        let operations = crate::text::diff_lines(&old, &new);
        let operations: Vec<_> = operations.iter().map(|it| it.as_tag_tuple()).collect();
        let hunks =
            operations.iter().filter(|it| it.0 != DiffTag::Equal).map(|(_, old, new)| Hunk {
                old: before.line_bytes(old.start + 1, old.end),
                new: after.line_bytes(new.start + 1, new.end),
            });
        let place = |diagnostic: &'a Diagnostic| {
            let line = diagnostic.span.start.line.max(1);
            let (tag, old, new) = operations.iter().find(|it| it.1.contains(&(line - 1)))?;
            let moved = line - old.start + new.start;
            let (first, last) = match *tag == DiffTag::Equal || old.len() == new.len() {
                true => (moved, moved),
                false => (new.start + 1, new.end),
            };
            let after = after.line_bytes(first, last);
            Some(Target { diagnostic, before: before.line_bytes(line, line), after })
        };
        let targets = diagnostics.iter().filter(|it| it.span.path == file.path).filter_map(place);
        let (hunks, targets) = (hunks.collect(), targets.collect());
        let (is_new, is_deleted) = (file.before.is_none(), file.after.is_none());
        Self { before, after, is_new, is_deleted, hunks, targets }
    }

    /// The hunks that change more than comments and layout, outside tests and documents.
    pub fn product_hunks(&self) -> impl Iterator<Item = &Hunk> {
        let (before, after) = (&self.before, &self.after);
        let is_product = |source: &Source, bytes| {
            !source.tokens(bytes).is_empty() && !source.is_test_code(source.start_of(bytes))
        };
        self.hunks.iter().filter(move |it| {
            !after.is_prose()
                && before.tokens(it.old) != after.tokens(it.new)
                && (is_product(before, it.old) || is_product(after, it.new))
        })
    }

    /// The function of the old text that has the same name, in the same class.
    pub fn earlier(&self, function: &Capture) -> Option<&Capture> {
        let name = self.after.full_name(function);
        let mut alike = self
            .before
            .all("function")
            .iter()
            .filter(|it| self.before.name(it) == self.after.name(function));
        alike.find(|it| self.before.full_name(it) == name)
    }

    /// The functions of the product that the change adds or edits.
    pub fn changed_functions(&self) -> impl Iterator<Item = &Capture> {
        self.after.all("function").iter().filter(|it| {
            self.is_touched(it.bytes)
                && !self.after.is_test_code(it.bytes)
                && self
                    .earlier(it)
                    .is_none_or(|old| self.before.tokens(old.bytes) != self.after.tokens(it.bytes))
        })
    }

    pub fn is_touched(&self, after: Bytes) -> bool {
        self.hunks.iter().any(|it| it.new.start <= after.end && after.start <= it.new.end)
    }
}

/// What a target says, as far as its words tell. Tools share no codes, but they share these.
pub trait Complaint {
    /// The code is unused or redundant, so to delete it is the fix.
    fn is_about_excess(&self) -> bool;
    fn is_about_unhandled_result(&self) -> bool;
    /// A test ran and failed here, as opposed to code that a tool could not accept.
    fn is_test_failure(&self) -> bool;
}

impl Complaint for Diagnostic {
    fn is_about_excess(&self) -> bool {
        static EXCESS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(concat!(
                r"(?i)unused|never (used|read|constructed|accessed)|not (used|accessed)|unreachable|",
                r"redundant|unnecessary|unneeded|needless|useless|pointless|no effect|does nothing|",
                r"duplicate|redefin|redeclar|already (defined|declared)|multiple times|more than once|",
                r"repeated|conflicting impl|dead.code|deprecated|can be derived|`(print|dbg!?)`|debugger|",
                r"unexpected (token|closing|indent)|syntax|empty|trailing|not a member of trait"
            ))
            .unwrap()
        });
        let says = |text: &str| EXCESS.is_match(text);
        !self.is_about_unhandled_result()
            && (says(&self.message) || self.code.as_deref().is_some_and(says))
    }

    fn is_about_unhandled_result(&self) -> bool {
        ["must be used", "not checked", "ignoring return value"]
            .iter()
            .any(|it| self.message.contains(it))
    }

    fn is_test_failure(&self) -> bool {
        static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i:assert|panick|fail)|\b(got|want)\b|^(in )?\w*$|^\w*Error\b").unwrap()
        });
        self.code.is_none()
            && !self.message.starts_with("error[")
            // So Go's compiler shows a signature.
            && !self.message.contains("want (")
            && FAILURE.is_match(&self.message)
    }
}

/// The tokens that have an effect at run time, less brackets and commas, which a formatter may add.
fn running_tokens<'a>(source: &Source<'a>, bytes: Bytes) -> Vec<Token<'a>> {
    let skipped = ["import", "annotation"].into_iter().flat_map(|it| source.all(it));
    let skipped: Vec<_> = skipped.map(|it| it.bytes).filter(|it| it.overlaps(bytes)).collect();
    let runs = |(start, token): &(usize, Token)| {
        !token.is_sign(&[",", ";", ":", "->"])
            && !skipped.iter().any(|it| (it.start..it.end).contains(start))
    };
    source.placed_tokens(bytes).filter(runs).map(|it| it.1).collect()
}

/// The names that a text gives to functions, types, parameters and values, each with its place.
pub fn defined_names<'a>(source: &'a Source) -> impl Iterator<Item = (&'a str, Bytes)> {
    let functions = source.all("function").iter().filter_map(|it| it.part("name"));
    let others =
        ["definition", "bound", "parameter", "field"].into_iter().flat_map(|it| source.all(it));
    functions.chain(others.map(|it| it.bytes)).map(|it| (source.slice(it), it))
}

/// The name of each function and type of the product, with what a caller must know of it.
fn declarations<'a, 's>(source: &'s Source<'a>) -> Vec<(&'a str, &'s [Token<'a>])> {
    let functions = source.all("function").iter().filter_map(|it| {
        let head = Bytes { start: it.part("name")?.end, end: it.part("body")?.start };
        let name = source.name(it);
        let is_constructor = matches!(name, "__init__" | "constructor");
        let class = source.around("group", it.bytes).last().filter(|_| is_constructor);
        Some((class.map_or(name, |it| source.name(it)), head))
    });
    let shapes = source.all("shape").iter().filter_map(|it| {
        let methods = source.within("function", it.bytes).next();
        let fields = Bytes { end: methods.map_or(it.bytes.end, |it| it.bytes.start), ..it.bytes };
        Some((source.slice(it.part("definition")?), fields))
    });
    let product = functions.chain(shapes).filter(|it| !source.is_test_code(it.1));
    product.map(|(name, bytes)| (name, source.tokens(bytes))).collect()
}

/// The project's files on disk that are neither ignored nor hidden.
pub fn project_files(view: &View) -> impl Iterator<Item = PathBuf> {
    let files = Listing::under(view.root(), Path::new("")).into_iter();
    files.filter(|path| !is_hidden_below(Path::new(""), path))
}

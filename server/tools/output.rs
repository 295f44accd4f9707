//! Fits text into a result: numbers lines, shortens what is long, and keeps the rest for paging.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::text::{self, BYTE_ORDER_MARK, Lines};

/// Room for the line that says how to go on.
pub const FOOTER_BYTES: usize = 200;
/// A longer line of output is folded, so that every part of it has a number to be paged by.
const FOLD_BYTES: usize = 300;
const MAX_KEPT_BYTES: usize = 64 << 20;

static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    let words =
        r"(?i-u:\b(?:error|fail|failed|failure|fatal|panic|panicked|traceback|exception)\b)";
    Regex::new(&format!(
        r"{words}|[a-z](?:Error|Exception)(?-u:\b)|^E  |^not ok |Segmentation fault"
    ))
    .expect("the pattern is valid")
});

/// Lines that use an error's words to say that there is none.
static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\.\.\. ok$| PASSED|^ *(?:Compiling|Checking|Downloaded|ok) |^test result: ok")
        .expect("the pattern is valid")
});

const HOW_TO_PAGE: &str = "For the rest: read_output with id ";

/// The whole texts of the results that were shortened. No id is given out twice in a run.
#[derive(Clone, Default)]
pub struct Outputs {
    texts: BTreeMap<usize, Arc<str>>,
    last_id: usize,
}

impl Outputs {
    /// Shortens a text that is too long, and keeps all of it under a new id.
    pub(super) fn fit(&mut self, text: String, max_bytes: usize) -> String {
        if text.len() <= max_bytes {
            return text;
        }
        let lines: Vec<&str> = text.lines().flat_map(fold).collect();
        let (shown, errors_left) = shorten(&lines, max_bytes.saturating_sub(FOOTER_BYTES));
        let (count, id) = (text::count(lines.len(), "line"), self.last_id.saturating_add(1));
        self.insert(id, Some(lines.join("\n").into()));
        let left = match errors_left {
            0 => String::new(),
            _ => format!(" {} with errors did not fit.", text::count(errors_left, "more line")),
        };
        format!("{shown}[{count} in all.{left} {HOW_TO_PAGE}{id}.]")
    }

    pub fn get(&self, id: usize) -> Option<Arc<str>> {
        self.texts.get(&id).cloned()
    }

    pub fn last_id(&self) -> usize {
        self.last_id
    }

    /// Uses up `id` even without a text. The oldest texts are dropped to make room.
    pub fn insert(&mut self, id: usize, text: Option<Arc<str>>) {
        self.last_id = self.last_id.max(id);
        self.texts.extend(text.map(|text| (id, text)));
        while self.texts.len() > 1
            && self.texts.values().map(|it| it.len()).sum::<usize>() > MAX_KEPT_BYTES
        {
            self.texts.pop_first();
        }
    }
}

/// The id in the last line of a result that was shortened.
pub fn output_id(result: &str) -> Option<usize> {
    let id: u32 = result.strip_suffix(".]")?.rsplit_once(HOW_TO_PAGE)?.1.parse().ok()?;
    Some(id as usize)
}

/// As many of the lines from `first` to `last` as fit, numbered, and how to get the next ones.
pub fn page(text: &str, first: usize, last: usize, max_bytes: usize) -> String {
    let lines = Lines::new(text.trim_start_matches(BYTE_ORDER_MARK));
    let (count, room) = (lines.count(), max_bytes.saturating_sub(FOOTER_BYTES));
    if count == 0 {
        return "(empty)".into();
    }
    let last = last.max(first).clamp(1, count);
    let (mut page, mut next) = (String::new(), first.clamp(1, last));
    while next <= last {
        let line = format!("{next}|{}\n", clip(lines.line(next), room.saturating_sub(50)));
        if !page.is_empty() && page.len() + line.len() > room {
            break;
        }
        page += &line;
        next += 1;
    }
    if next <= count {
        _ = write!(page, "[{count} lines in all. To go on: start_line {next}.]");
    } else if first > count {
        _ = write!(page, "[This is the last line.]");
    }
    page
}

pub fn clip(line: &str, max_bytes: usize) -> String {
    if line.len() <= max_bytes {
        return line.to_owned();
    }
    // Half of a secret's value would escape redaction, so the cut falls between words.
    let kept = &line[..line.floor_char_boundary(max_bytes)];
    let end = kept
        .rfind([' ', '"', '\'', ','])
        .filter(|end| kept.len() - end < 200)
        .unwrap_or(kept.len());
    format!("{} [{} more bytes]", &line[..end], line.len() - end)
}

fn fold(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(line);
    std::iter::from_fn(move || {
        let line = rest?;
        let mut end = line.floor_char_boundary(FOLD_BYTES);
        if end < line.len() {
            end = line[..end].rfind(' ').map_or(end, |space| space + 1);
        }
        rest = Some(&line[end..]).filter(|rest| !rest.is_empty());
        Some(&line[..end])
    })
}

/// The head, the tail and the errors, and the number of error lines that did not fit.
fn shorten(lines: &[&str], max_bytes: usize) -> (String, usize) {
    let is_error =
        |&index: &usize| ERROR.is_match(lines[index]) && !HARMLESS.is_match(lines[index]);
    let errors: Vec<usize> = (0..lines.len()).filter(is_error).collect();
    let mut selection = Selection { lines, kept: BTreeSet::new(), room: max_bytes };
    selection.take(0..lines.len(), max_bytes / 8);
    selection.take((0..lines.len()).rev(), max_bytes / 5);
    // One of each kind first, so that a flood of one message cannot push out the one that differs.
    let mut kinds = BTreeSet::new();
    let kind = |index: usize| lines[index].replace(|it: char| it.is_ascii_digit(), "");
    let distinct: Vec<usize> =
        errors.iter().copied().filter(|&it| kinds.insert(kind(it))).collect();
    selection.take(distinct.iter().copied(), max_bytes);
    selection.take(errors.iter().copied(), max_bytes / 2);
    for offset in [1, 2, -1, 3, 4, -2, 5, 6, 7, 8] {
        let near = distinct.iter().filter_map(|index| index.checked_add_signed(offset));
        selection.take(near.filter(|&index| index < lines.len()), max_bytes);
    }
    selection.take((0..lines.len()).rev(), selection.room / 2);
    selection.take(0..lines.len(), selection.room / 2);
    (selection.render(), errors.iter().filter(|it| !selection.kept.contains(it)).count())
}

struct Selection<'a> {
    lines: &'a [&'a str],
    kept: BTreeSet<usize>,
    room: usize,
}

impl Selection<'_> {
    const GAP_BYTES: usize = 36;

    /// Keeps lines until one does not fit in `share` bytes. The first may take any room left.
    fn take(&mut self, indices: impl Iterator<Item = usize>, share: usize) {
        let mut spent = 0;
        for index in indices {
            if self.kept.contains(&index) {
                continue;
            }
            let is_joined = self.kept.range(index.saturating_sub(1)..=index + 1).next().is_some();
            let cost = self.lines[index].len() + 1 + if is_joined { 0 } else { Self::GAP_BYTES };
            if cost > self.room || spent > 0 && spent + cost > share {
                return;
            }
            (spent, self.room) = (spent + cost, self.room - cost);
            self.kept.insert(index);
        }
    }

    fn render(&self) -> String {
        let (mut text, mut next) = (String::new(), 0);
        for &index in self.kept.iter().chain([&self.lines.len()]) {
            if index > next {
                _ = writeln!(text, "[lines {}-{index} left out]", next + 1);
            }
            self.lines.get(index).inspect(|line| _ = writeln!(text, "{line}"));
            next = index + 1;
        }
        text
    }
}

//! Gives new text the indentation of the file, where the model wrote another.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use crate::text::{BYTE_ORDER_MARK, Lines};
use crate::tools::error::{ToolError, reject};

const TAB_WIDTH: usize = 4;

/// `new` with tabs for its spaces, if the file is indented with tabs alone.
pub fn in_style_of(text: &str, new: &str) -> String {
    let is_tabbed = |text: &str| text.contains("\n\t");
    if !is_tabbed(text) || text.contains("\n  ") || is_tabbed(new) {
        return new.to_owned();
    }
    let unit = unit(new);
    let retab = |(index, line): (usize, &str)| match index {
        0 => line.to_owned(),
        _ => render(width(line) / unit * TAB_WIDTH + width(line) % unit, true) + unindented(line),
    };
    new.split('\n').enumerate().map(retab).collect::<Vec<_>>().join("\n")
}

/// The range to replace and its new text, where `old` matched `range` but for whitespace.
pub fn fit(
    text: &str,
    mut range: Range<usize>,
    old: &str,
    new: &str,
) -> Result<(Range<usize>, String), ToolError> {
    let before = text[..range.start].rsplit('\n').next().unwrap_or_default();
    let before = before.trim_start_matches(BYTE_ORDER_MARK);
    let starts_line = before.trim().is_empty();
    if starts_line {
        range.start -= before.len();
    }
    let (mut old, mut new) = without_blank_lines_above(old, new);
    if !starts_line {
        (old, new) = (old.trim_start(), unindented(new));
    }
    let trail = &old[old.trim_end().len()..];
    if trail.contains('\n') && new.is_empty() && starts_line {
        range.end = line_end(text, range.end);
        return Ok((range, String::new()));
    }
    // The file keeps its own whitespace after the match.
    let new =
        new.strip_suffix(trail).unwrap_or(if trail.is_empty() { new } else { new.trim_end() });

    let pairs: Vec<(&str, &str)> = filled(old).zip(filled(&text[range.clone()])).collect();
    // A quote often starts at its first word, which says nothing of that line's depth.
    let is_first_known =
        starts_line && (width(old) > 0 || Depths::of(&pairs).is_some_and(|it| it.is_even()));
    let skipped = usize::from(!is_first_known && pairs.len() > 1);
    let Some(depths) = Depths::of(&pairs[skipped..]) else {
        let lines = Lines::new(text);
        let [first, last] = [range.start, range.end].map(|offset| lines.point(offset).line);
        let real = super::nearest::quote(&lines, first, last);
        reject!("old_text is nested differently from the file. Copy its indentation from:\n{real}");
    };
    let uses_tabs = pairs.iter().any(|pair| pair.1.starts_with('\t'))
        || !pairs.iter().any(|pair| pair.1.starts_with(' ')) && text.contains("\n\t");
    let scale = depths.scale().unwrap_or(
        match uses_tabs == (old.starts_with('\t') || new.contains("\n\t")) {
            true => 1.0,
            false => unit(text) as f64 / unit(new) as f64,
        },
    );
    let unchanged: HashMap<&str, &str> = pairs[skipped..].iter().copied().collect();
    let place = |(index, line): (usize, &str)| match unchanged.get(line) {
        _ if index == 0 && !starts_line => line.to_owned(),
        _ if index == 0 && skipped == 1 && !line.is_empty() => format!("{before}{line}"),
        Some(real) => (*real).to_owned(),
        None if line.trim().is_empty() => String::new(),
        None => render(depths.real(width(line), scale), uses_tabs) + unindented(line),
    };
    Ok((range, new.split('\n').enumerate().map(place).collect::<Vec<_>>().join("\n")))
}

/// The file's indentation for each one that the model wrote, in columns.
struct Depths(BTreeMap<usize, usize>);

impl Depths {
    /// `None` if the two disagree on which line is inside which.
    fn of(pairs: &[(&str, &str)]) -> Option<Self> {
        let widths = || pairs.iter().map(|(written, real)| (width(written), width(real)));
        let depths: BTreeMap<usize, usize> = widths().collect();
        let agrees = widths().all(|(written, real)| depths[&written] == real);
        (agrees && depths.values().is_sorted_by(|a, b| a < b)).then_some(Self(depths))
    }

    /// Whether one shift, or one factor, explains them all.
    fn is_even(&self) -> bool {
        let shift = |(&written, &real): (&usize, &usize)| real as isize - written as isize;
        let first = self.0.iter().next().map(shift);
        self.0.get(&0) == Some(&0) || self.0.iter().all(|pair| Some(shift(pair)) == first)
    }

    fn scale(&self) -> Option<f64> {
        let (low, high) = (self.0.first_key_value()?, self.0.last_key_value()?);
        (low != high).then(|| (high.1 - low.1) as f64 / (high.0 - low.0) as f64)
    }

    fn real(&self, written: usize, scale: f64) -> usize {
        let known = self.0.range(..=written).next_back().or(self.0.first_key_value());
        known.map_or(written, |(&from, &to)| {
            (to as f64 + (written as f64 - from as f64) * scale).round() as usize
        })
    }
}

fn without_blank_lines_above<'a>(mut old: &'a str, mut new: &'a str) -> (&'a str, &'a str) {
    let below_blank = |text: &'a str| text.split_once('\n').filter(|it| it.0.trim().is_empty());
    while let Some((_, rest)) = below_blank(old) {
        (old, new) = (rest, below_blank(new).map_or(new, |it| it.1));
    }
    (old, new)
}

fn filled(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.trim().is_empty())
}

/// The most common step by which a line is deeper than the one above.
fn unit(text: &str) -> usize {
    let (mut steps, mut above) = (BTreeMap::new(), 0);
    for width in filled(text).map(width) {
        if (above + 2..=above + 8).contains(&width) {
            *steps.entry(width - above).or_insert(0) += 1;
        }
        above = width;
    }
    let step = steps.into_iter().rev().max_by_key(|it| it.1).map_or(TAB_WIDTH, |it| it.0);
    if step % TAB_WIDTH == 0 { TAB_WIDTH } else { step }
}

fn unindented(line: &str) -> &str {
    line.trim_start_matches([' ', '\t'])
}

fn width(line: &str) -> usize {
    let indentation = &line[..line.len() - unindented(line).len()];
    indentation.bytes().map(|byte| if byte == b'\t' { TAB_WIDTH } else { 1 }).sum()
}

fn render(width: usize, uses_tabs: bool) -> String {
    let tabs = if uses_tabs { width / TAB_WIDTH } else { 0 };
    "\t".repeat(tabs) + &" ".repeat(width - tabs * TAB_WIDTH)
}

/// Just past the end of the line that holds the byte before `offset`.
pub fn line_end(text: &str, offset: usize) -> usize {
    match text[..offset].ends_with('\n') {
        true => offset,
        false => text[offset..].find('\n').map_or(text.len(), |it| offset + it + 1),
    }
}

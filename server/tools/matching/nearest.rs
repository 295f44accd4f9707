//! Says why an `old_text` matched nothing, and shows the real text that is most like it.

use std::collections::HashSet;

use crate::text::{BYTE_ORDER_MARK, Lines};
use crate::tools::output::clip;

const MAX_QUOTED_LINES: usize = 40;

pub fn explain(text: &str, old: &str, new: &str) -> String {
    let mut message = "old_text is not in the file, so nothing was changed.".to_owned();
    let is_numbered =
        |line: &str| line.split_once('|').is_some_and(|it| it.0.trim().parse::<u32>().is_ok());
    if old.lines().all(is_numbered) {
        message += " Leave out the line numbers and their `|`.";
    } else if new.trim().len() > 20 && text.contains(new.trim()) {
        message += " new_text is there already: was this edit made before?";
    }
    let lines = Lines::new(text);
    match most_alike(&lines, old) {
        Some((first, last)) => {
            format!("{message} Copy from the nearest real text:\n{}", quote(&lines, first, last))
        }
        None => message + " Nothing in it is similar; read the file again.",
    }
}

pub fn quote(lines: &Lines, first: usize, last: usize) -> String {
    let line = |number| clip(lines.line(number).trim_start_matches(BYTE_ORDER_MARK), 240);
    let numbers = (first..=last.min(lines.count())).take(MAX_QUOTED_LINES);
    numbers.map(|number| format!("{number}|{}\n", line(number))).collect()
}

/// The lines around the window of `old`'s height that shares the most with it.
fn most_alike(lines: &Lines, old: &str) -> Option<(usize, usize)> {
    let wanted: Vec<&str> = old.trim().lines().map(str::trim).collect();
    let whole_lines: HashSet<&str> = wanted.iter().copied().collect();
    let triples: HashSet<&[u8]> = wanted.iter().flat_map(|it| it.as_bytes().windows(3)).collect();
    let score = |number| {
        let line = lines.line(number).trim();
        let shared = line.as_bytes().windows(3).filter(|it| triples.contains(it)).count();
        let bonus = if whole_lines.contains(line) { line.len() } else { 0 };
        bonus + shared * shared * 2 / (line.len() + shared + 1)
    };
    let scores: Vec<usize> = (1..=lines.count()).map(score).collect();
    let height = wanted.len().clamp(1, MAX_QUOTED_LINES).min(scores.len().max(1));
    let sums = scores.windows(height).map(|window| window.iter().sum::<usize>());
    let (index, best) = sums.enumerate().rev().max_by_key(|it| it.1)?;
    (best > 1).then_some((index.max(1), index + height + 1))
}

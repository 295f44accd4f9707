//! A proposal's diff, with each flag and concern on the line that it is about.

use crate::run::{Flag, Outcome};

pub struct Line<'a> {
    pub text: String,
    /// Each with its index among the evidence's remarks, and the word for what it is.
    pub remarks: Vec<(usize, &'static str, &'a Flag)>,
}

/// A remark whose line the diff does not show goes on its file's first hunk. One in a file that
/// the proposal leaves alone has no place here.
pub fn lines(outcome: &Outcome) -> Vec<Line<'_>> {
    let mut all = Vec::new();
    for (path, diff) in outcome.proposal.diffs() {
        let first = all.len();
        let mut next: Option<usize> = None;
        let mut numbers = Vec::new();
        for text in diff.lines() {
            let start = text
                .strip_prefix("@@ ")
                .and_then(|it| it.split_once('+')?.1.split([',', ' ']).next()?.parse().ok());
            let number = next.filter(|_| text.starts_with(['+', ' ']));
            next = start.or(number.map(|it| it + 1)).or(next);
            numbers.push((number, start.is_some()));
            all.push(Line { text: text.to_owned(), remarks: Vec::new() });
        }
        for (index, (word, remark)) in
            outcome.evidence.remarks().enumerate().filter(|it| it.1.1.path == path)
        {
            let own = numbers.iter().position(|it| it.0.is_some() && it.0 == remark.line);
            if let Some(offset) = own.or(numbers.iter().position(|it| it.1)) {
                all[first + offset].remarks.push((index, word, remark));
            }
        }
    }
    all
}

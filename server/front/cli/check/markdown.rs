//! A judgement as a comment on a pull request.
//!
//! Invariant: text from the change or from a tool makes no link, image, tag, heading or mention.

use crate::run::Verdict;
use crate::session::check::{Judged, Problem};
use crate::text::{cut, fence};

/// With these, a page stays under the 65,536 characters that GitHub takes in a comment.
const MAX_LISTED: usize = 30;
const MAX_IN_FULL: usize = 5;
const MAX_LINE_LETTERS: usize = 400;

pub fn page(judged: &Judged) -> String {
    let evidence = &judged.evidence;
    let mark = match evidence.verdict {
        Verdict::Verified | Verdict::Clean => "✅",
        Verdict::Failed => "❌",
        Verdict::Unverified | Verdict::Cancelled => "⚠️",
    };
    let mut parts =
        vec![format!("### {mark} Rein: {}", evidence.word()), inline(&evidence.headline())];
    let problem = |it: &Problem| {
        format!("- **{}** {}: {}", it.label(), code(&it.place()), inline(&it.message))
    };
    let allowed = evidence
        .allowed
        .iter()
        .map(|it| format!("- **allowed** {}: {}", code(&it.place()), inline(&it.message)));
    parts.push(list(judged.problems.iter().map(problem).chain(allowed).collect()));
    for it in judged.problems.iter().filter(|it| !it.detail.trim().is_empty()).take(MAX_IN_FULL) {
        parts.push(format!("**Output** at {}:\n\n{}", code(&it.place()), block(&it.detail)));
    }
    let checks = evidence.checks.iter().map(|it| {
        format!(
            "- {} {}: {}",
            if it.passed { '✓' } else { '✗' },
            code(&it.command),
            inline(&it.summary)
        )
    });
    let notes = evidence.notes.iter().map(|it| format!("- {}", inline(it)));
    let rest = list(checks.chain(notes).collect());
    parts.extend((!rest.is_empty()).then(|| format!("#### Checks and notes\n\n{rest}")));
    parts.retain(|it| !it.is_empty());
    parts.join("\n\n")
}

fn list(mut items: Vec<String>) -> String {
    if items.len() > MAX_LISTED {
        let more = items.split_off(MAX_LISTED).len();
        items.push(format!("- and {more} more"));
    }
    items.join("\n")
}

fn one_line(text: &str) -> String {
    cut(&Vec::from_iter(text.split_whitespace()).join(" "), MAX_LINE_LETTERS)
}

/// What Rein has put between backticks stays code, and the rest is escaped.
fn inline(text: &str) -> String {
    let text = one_line(text);
    let parts = Vec::from_iter(text.split('`'));
    let is_code = |index: usize| index % 2 == 1 && !parts[index].trim().is_empty();
    // Spans that touch would run together.
    let is_sound =
        parts.len() % 2 == 1 && parts.iter().skip(1).rev().skip(1).all(|it| !it.is_empty());
    if !is_sound {
        return escaped(&text);
    }
    (0..parts.len())
        .map(|it| if is_code(it) { code(parts[it]) } else { escaped(parts[it]) })
        .collect()
}

fn escaped(text: &str) -> String {
    let escape = |(index, letter): (usize, char)| match letter {
        // GitHub finds mentions, issues and addresses after escapes are read, so a joiner parts them.
        '@' | '#' => format!("\\{letter}&#8288;"),
        ':' if text[index + 1..].starts_with("//") => ":&#8288;".to_owned(),
        '.' if text[..index].ends_with("www") => "&#8288;.".to_owned(),
        ',' | ';' | ':' | '\'' | '"' | '/' | '?' => letter.to_string(),
        '.' | ')' if !text[..index].bytes().all(|it| it.is_ascii_digit()) => letter.to_string(),
        _ if letter.is_ascii_punctuation() => format!("\\{letter}"),
        _ => letter.to_string(),
    };
    text.char_indices().map(escape).collect()
}

fn code(text: &str) -> String {
    let (text, fence) = (one_line(text), fence(text, 1));
    let pad = if text.contains('`') || text.is_empty() { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

fn block(text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}text\n{}\n{fence}", text.trim_end())
}

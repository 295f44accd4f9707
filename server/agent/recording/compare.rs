//! Whether two texts say the same, but for what changes from one run to the next.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::Message;

const VOLATILE: &[&str] = &[
    // Temporary paths, and the places of a shadow.
    r#"(?:/private)?/(?:tmp|var/tmp|var/folders|dev/shm)/[^\s"'`:,)\]]*"#,
    r#"[^\s"'`(\[=]*/rein/[^\s"'`:,)\]]*[0-9a-f]{12,}[^\s"'`:,)\]]*"#,
    r"\btmp\.?[A-Za-z0-9_]{8,10}\b",
    // Dates, times of day and durations.
    r"\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?Z?",
    r"\b\d{1,2}:\d\d:\d\d(?:[.,]\d+)?",
    r"\b(?:\d+m ?)?\d+(?:\.\d+)? ?(?:[nuµm]?s|secs?|seconds?)\b",
    // Addresses, thread ids and the hashes in the names of built files.
    r"\b0x[0-9a-f]{8,}\b",
    r"' \(\d+\) panicked",
    r"-[0-9a-f]{16}\b",
    // Outputs are numbered in the order in which parallel calls happen to end.
    r"read_output with id \d+",
];

/// What Cargo says of its progress depends on what it has built before.
const PROGRESS: &str = r"^\s+(?:Compiling|Checking|Blocking|Fresh|Locking) ";

pub fn text_of(message: &Message) -> &str {
    match message {
        Message::User { text, .. } => text,
        Message::Assistant(turn) => &turn.text,
        Message::Tool(result) => &result.text,
    }
}

/// The first line that differs, from each text. A text that has ended gives an empty one.
pub fn first_difference<'a>(recorded: &'a str, today: &'a str) -> Option<(&'a str, &'a str)> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [VOLATILE.join("|").as_str(), PROGRESS].map(|it| Regex::new(it).expect("it is valid"))
    });
    if recorded == today {
        return None;
    }
    let [volatile, progress] = &*PATTERNS;
    let [mut recorded, mut today] =
        [recorded, today].map(|text| text.lines().filter(|line| !progress.is_match(line)));
    loop {
        match (recorded.next(), today.next()) {
            (None, None) => return None,
            (Some(old), Some(new))
                if volatile.replace_all(old, "~") == volatile.replace_all(new, "~") => {}
            (old, new) => return Some((old.unwrap_or_default(), new.unwrap_or_default())),
        }
    }
}

//! Makes text fit, and makes it safe to show.

use std::collections::HashMap;

/// At most `max_bytes` of `text`: its head and its tail, and a line that counts the rest.
pub fn clip(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let marker = |left_out: usize| format!("\n[{left_out} bytes left out]\n");
    let Some(kept) = max_bytes.checked_sub(marker(text.len()).len()) else {
        return text[..text.floor_char_boundary(max_bytes)].to_owned();
    };
    let head = &text[..text.floor_char_boundary(kept - kept / 3)];
    let tail = &text[text.ceil_char_boundary(text.len() - kept / 3)..];
    format!("{head}{}{tail}", marker(text.len() - head.len() - tail.len()))
}

/// `text` without the long runs of lines that it has shown before. Test runners print a test's
/// source again for each case that fails. A very long text loses its middle first.
pub fn without_repeats(text: &str) -> String {
    const MIN_RUN: usize = 6;
    // Each line costs about a hundred bytes of memory here.
    let text = clip(text, 1 << 20);
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let mut first_starts = HashMap::new();
    let mut is_repeat = vec![false; lines.len()];
    for (start, run) in lines.windows(MIN_RUN).enumerate() {
        if *first_starts.entry(run).or_insert(start) + MIN_RUN <= start {
            is_repeat[start..start + MIN_RUN].fill(true);
        }
    }
    let marked: Vec<_> = lines.into_iter().zip(is_repeat).collect();
    let stretches = marked.chunk_by(|a, b| a.1 == b.1).map(|stretch| match stretch[0].1 {
        true => format!("[{} lines as above]\n", stretch.len()),
        false => stretch.iter().map(|(line, _)| *line).collect(),
    });
    stretches.collect()
}

/// `text` with the characters that steer a terminal, or reorder what it shows, spelt out.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.replace("\r\n", "\n").chars() {
        if steers(letter) {
            shown.extend(letter.escape_default());
        } else {
            shown.push(letter);
        }
    }
    shown
}

/// `text` as no CI runner takes for a command. GitHub's obeys a line that starts with `::`, and its
/// own and Azure's obey `##[` and `##vso[` anywhere in a line.
pub fn inert(text: &str) -> String {
    let line = |line: &str| match line.trim_start().starts_with("::") {
        true => line.replacen("::", "\\::", 1),
        false => line.to_owned(),
    };
    let lines: String = text.split_inclusive('\n').map(line).collect();
    lines.replace("##[", "##\\[").replace("##vso[", "##vso\\[")
}

/// Whether `letter` steers a terminal, or reorders what it shows.
pub fn steers(letter: char) -> bool {
    let reorders = matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders || letter.is_control() && !matches!(letter, '\n' | '\t')
}

/// At most this many letters of its first line, with an ellipsis for the rest of that line.
pub fn cut(text: &str, letters: usize) -> String {
    let line = text.lines().next().unwrap_or_default();
    match line.char_indices().nth(letters) {
        Some((end, _)) => format!("{}…", line[..end].trim_end()),
        None => line.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clip_fits_and_keeps_both_ends() {
        let text = format!("head{}tail", "日本".repeat(200));
        for max_bytes in 0..200 {
            assert!(clip(&text, max_bytes).len() <= max_bytes);
        }
        let clipped = clip(&text, 100);
        assert!(clipped.starts_with("head") && clipped.ends_with("tail"), "{clipped}");
    }

    #[test]
    fn only_a_long_repeat_is_folded() {
        let source = "1\n2\n3\n4\n5\n6\n7\n";
        let folded = without_repeats(&format!("a\n{source}b\n{source}c\n1\n2\n"));
        assert_eq!(folded, format!("a\n{source}b\n[7 lines as above]\nc\n1\n2\n"));
    }

    #[test]
    fn control_codes_are_spelt_out() {
        assert_eq!(printable("a\x1b[2J\rb\r\n\t\u{202e}é"), "a\\u{1b}[2J\\rb\n\t\\u{202e}é");
    }
}

//! Makes text fit, and makes it safe to show.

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

/// `text` with the characters that steer a terminal, or reorder what it shows, spelt out.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.replace("\r\n", "\n").chars() {
        let reorders = matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || letter.is_control() && !matches!(letter, '\n' | '\t') {
            shown.extend(letter.escape_default());
        } else {
            shown.push(letter);
        }
    }
    shown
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
    fn control_codes_are_spelt_out() {
        assert_eq!(printable("a\x1b[2J\rb\r\n\t\u{202e}é"), "a\\u{1b}[2J\\rb\n\t\\u{202e}é");
    }
}

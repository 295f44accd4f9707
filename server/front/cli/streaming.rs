//! Cuts a reply into lines as it streams, since only whole lines can be printed above a prompt.

/// Stands before each line of the model's, so that none can pass for one of Rein's.
pub const MARGIN: &str = "│ ";

/// Takes the lines that are complete out of `text`. One that is wider than `width` breaks at a space.
pub fn take_lines(text: &mut String, width: usize) -> Vec<String> {
    let (mut lines, mut rest) = (Vec::new(), text.as_str());
    loop {
        let limit = rest.char_indices().nth(width).map(|(offset, _)| offset);
        let visible = &rest[..limit.unwrap_or(rest.len())];
        let (end, next) = match (visible.find('\n'), limit) {
            (Some(end), _) => (end, end + 1),
            (None, Some(limit)) => {
                visible.rfind(' ').filter(|&it| it > 0).map_or((limit, limit), |it| (it, it + 1))
            }
            (None, None) => break,
        };
        lines.push(rest[..end].trim_end_matches('\r').to_owned());
        rest = &rest[next..];
    }
    *text = rest.to_owned();
    lines
}

#[test]
fn a_line_waits_until_it_is_complete_or_full() {
    let mut text = "a\r\n\nbb cc dd éééééé f".to_owned();
    assert_eq!(take_lines(&mut text, 6), ["a", "", "bb cc", "dd", "éééééé"]);
    assert_eq!(text, " f");
}

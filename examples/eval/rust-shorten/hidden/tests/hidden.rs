use labels::shorten;

#[test]
fn counts_characters() {
    assert_eq!(shorten("crème", 5), "crème");
    assert_eq!(shorten("日本語の本", 3), "日本…");
    assert_eq!(shorten("plain text", 6), "plain…");
}

#[test]
fn keeps_to_the_smallest_widths() {
    assert_eq!(shorten("ab", 1), "…");
    assert_eq!(shorten("ab", 0), "");
    assert_eq!(shorten("", 0), "");
}

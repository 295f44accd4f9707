/// Cuts `label` to at most `width` characters. If it was cut, the last of them is an ellipsis.
pub fn shorten(label: &str, width: usize) -> String {
    if label.chars().count() <= width {
        return label.to_owned();
    }
    label.chars().take(width.saturating_sub(1)).chain(['…']).take(width).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn cuts_a_long_label() {
        assert_eq!(super::shorten("crème brûlée", 4), "crè…");
    }
}

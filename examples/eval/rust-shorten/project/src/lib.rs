/// Cuts `label` to at most `width` characters. If it was cut, the last of them is an ellipsis.
pub fn shorten(label: &str, width: usize) -> String {
    if label.len() <= width {
        return label.to_owned();
    }
    format!("{}…", &label[..width - 1])
}

#[cfg(test)]
mod tests {
    #[test]
    fn cuts_a_long_label() {
        assert_eq!(super::shorten("crème brûlée", 4), "crè…");
    }
}

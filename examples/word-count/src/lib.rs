//! Counts words. It does not compile, on purpose: try `rein fix`.

pub fn count_words(text: &str) -> HashMap<String, usize> {
    let counts = HashMap::new();
    for word in text.split_whitespace() {
        *counts.entry(word.to_lowercase()).or_insert(0) += 1;
    }
    counts
}

#[cfg(test)]
mod tests {
    use super::count_words;

    #[test]
    fn case_does_not_matter() {
        assert_eq!(count_words("The cat saw the dog")["the"], 2);
    }

    #[test]
    fn an_empty_text_has_no_words() {
        assert!(count_words(" \n").is_empty());
    }
}

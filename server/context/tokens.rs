//! How many tokens a text is, without knowing the model's vocabulary.

/// Near what byte-pair tokenisers give for code, prose and CJK text, and never less than a token
/// for four bytes.
pub fn estimate_tokens(text: &str) -> usize {
    // In twelfths of a token.
    let mut cost = 0;
    let mut previous = '\n';
    for character in text.chars() {
        cost += match character {
            'a'..='z' if previous.is_ascii_alphabetic() => 1,
            'A'..='Z' if previous.is_ascii_uppercase() => 4,
            'a'..='z' | 'A'..='Z' => 10,
            '0'..='9' => 10,
            ' ' | '\t' if previous == '\n' => 9,
            ' ' | '\t' | '\r' => 0,
            '\n' => 6,
            _ if character == previous && character.is_ascii() => 3,
            _ if character.is_ascii() => 9,
            _ => [0, 0, 8, 18, 32][character.len_utf8()],
        };
        previous = character;
    }
    usize::div_ceil(cost, 12).max(text.len().div_ceil(4))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dense_text_costs_more_than_its_length_suggests() {
        assert_eq!(estimate_tokens(""), 0);
        assert!(estimate_tokens("解析配置文件并返回结果") >= 11);
        assert!(estimate_tokens("a[i]=(b[j]*3+c)%7;") >= 13);
        assert!(estimate_tokens("9f86d081884c7d659a2feaa0c55ad015") >= 20);
        assert!(estimate_tokens("The quick brown fox jumps over the lazy dog.") <= 13);
        assert_eq!(estimate_tokens(&" ".repeat(400)), 100);
    }
}

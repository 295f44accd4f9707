//! The words of a text, and how near two of them are.

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it| !is_word(it)).filter(|word| !word.is_empty())
}

/// Where `word` stands by itself in `text`.
pub fn occurrences(text: &str, word: &str) -> Vec<std::ops::Range<usize>> {
    let ranges = text.match_indices(word).map(|(start, _)| start..start + word.len());
    ranges
        .filter(|it| !text[..it.start].ends_with(is_word) && !text[it.end..].starts_with(is_word))
        .collect()
}

pub fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// How many letters are wrong, missing, extra or swapped, if few enough to be a slip of the hand.
pub fn slips(written: &str, meant: &str) -> Option<u32> {
    let length = written.chars().count().max(meant.chars().count());
    let allowed = match length {
        0..=2 => 0,
        3..=6 => 1,
        _ => 2,
    };
    let plain = |name: &str| name.to_lowercase().replace('_', "");
    let distance = strsim::osa_distance(written, meant);
    // `load_v1` and `load_v2` are two things, and so are `encode` and `decode`.
    let letters = |name: &str| name.replace(|it: char| it.is_ascii_digit(), "");
    let is_numbered = letters(written) == letters(meant) && written.len() == meant.len();
    let is_other_word = distance > 1 && written.chars().next() != meant.chars().next();
    match distance {
        _ if length > 1 && plain(written) == plain(meant) => Some(distance.min(2) as u32),
        _ if is_numbered || is_other_word => None,
        _ => (distance <= allowed).then_some(distance as u32),
    }
}

//! Translates paths in text between the project's real place and its place in a copy.

use std::ffi::{OsStr, OsString};
use std::iter::zip;
use std::path::{Path, PathBuf};

use crate::platform::spellings;
use crate::text::replace_all;

/// Pairs of a real folder and the one that a command sees instead. An overlay needs none.
#[derive(Debug, Clone, Default)]
pub struct Relocation(pub Vec<(PathBuf, PathBuf)>);

impl Relocation {
    pub fn path(&self, real: &Path) -> PathBuf {
        self.argument(real.as_os_str()).into()
    }

    pub fn argument(&self, real: &OsStr) -> OsString {
        real.to_str().map_or_else(|| real.to_owned(), |text| self.inward(text).into())
    }

    pub fn inward(&self, text: &str) -> String {
        self.spellings().fold(text.to_owned(), |text, (real, seen)| replace(&text, &real, &seen))
    }

    pub fn outward(&self, text: String) -> String {
        self.spellings().fold(text, |text, (real, seen)| replace_all(text, &seen, &real))
    }

    fn spellings(&self) -> impl Iterator<Item = (String, String)> {
        self.0.iter().flat_map(|(real, seen)| zip(spellings(real), spellings(seen)))
    }
}

/// Replaces `from` where it is a whole path or the start of one, and not a part of a longer name.
fn replace(text: &str, from: &str, to: &str) -> String {
    let is_name = |it: char| it.is_alphanumeric() || "_-.".contains(it);
    let (mut result, mut end) = (String::new(), 0);
    for (start, _) in text.match_indices(from) {
        let word = &text[text[..start].trim_end_matches(is_name).len()..start];
        let is_after_flag = word.starts_with('-') && !text[..start - word.len()].ends_with('/');
        if (word.is_empty() || is_after_flag) && !text[start + from.len()..].starts_with(is_name) {
            result.extend([&text[end..start], to]);
            end = start + from.len();
        }
    }
    result + &text[end..]
}

#[test]
fn only_whole_paths_are_replaced() {
    assert_eq!(
        replace("/app '/app/x' a=/app:/app -I/app /apple /srv/app /app.d", "/app", "/c"),
        "/c '/c/x' a=/c:/c -I/c /apple /srv/app /app.d"
    );
}

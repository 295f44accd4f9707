//! The `@name` words of a message or an instruction file.

use std::sync::LazyLock;

use regex::Regex;

/// A name with spaces is written `@"my file.py"`, or with a backslash before each space.
pub fn mentions(text: &str) -> impl Iterator<Item = String> {
    static MENTION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?:^|[\s(`*])@(?:"([^"\n]+)"|((?:\\ |\S)+))"#).expect("a valid pattern")
    });
    MENTION.captures_iter(text).filter_map(|found| {
        let bare = || {
            let name = found[2].trim_end_matches([',', '.', ';', ':', '?', '!', ')', '`', '*']);
            name.replace("\\ ", " ")
        };
        Some(found.get(1).map_or_else(bare, |it| it.as_str().to_owned()))
            .filter(|it| !it.is_empty())
    })
}

/// `name`, written so that [`mentions`] finds all of it.
pub fn as_mention(name: &str) -> String {
    let bare = format!("@{name}");
    if mentions(&bare).next().as_deref() == Some(name) { bare } else { format!("@\"{name}\"") }
}

#[test]
fn a_mention_ends_before_punctuation_and_an_address_is_none() {
    let text = r#"@a.rs:3, (@b) me@c.org @"d e.py:2"? @f\ g.md. @ `@h`"#;
    assert_eq!(Vec::from_iter(mentions(text)), ["a.rs:3", "b", "d e.py:2", "f g.md", "h"]);
    assert_eq!(["a.rs", "d e.py", "(x)"].map(as_mention), ["@a.rs", "@\"d e.py\"", "@\"(x)\""]);
}

//! Takes keys out of whatever a server says, since servers echo them.

use parking_lot::RwLock;

use crate::sort::Sort;

const MASK: &str = "[redacted]";
/// A shorter key is a placeholder such as `EMPTY`, and to mask it in a reply would damage code.
const SHORTEST_IN_REPLIES: usize = 8;
const SHORTEST: usize = 4;

/// A key from a command joins them while requests are under way.
#[derive(Default)]
pub struct Secrets(RwLock<Vec<String>>);

impl Secrets {
    pub fn add(&self, value: &str) {
        // Of `Bearer KEY`, a server echoes the key alone.
        let key = value.rsplit(' ').next().unwrap_or(value);
        let mut keys = self.0.write();
        if key.len() >= SHORTEST && !keys.iter().any(|it| it == key) {
            keys.push(key.to_owned());
            keys.stable_sort_by_key(|it| std::cmp::Reverse(it.len()));
        }
    }

    /// Adds the value of a header or a query parameter, if its name is a credential's.
    pub fn add_field(&self, name: &str, value: &str) {
        let name = name.to_lowercase();
        let words = ["auth", "key", "token", "secret", "password", "cookie", "sig", "credential"];
        if words.iter().any(|word| name.contains(word)) {
            self.add(value);
        }
    }

    /// Those to mask in the reply to `request`. One that the request holds is the project's own
    /// text, which an edit must be able to quote.
    pub fn for_reply_to(&self, request: &str) -> Self {
        let is_masked = |key: &&String| key.len() >= SHORTEST_IN_REPLIES && !request.contains(*key);
        Self(RwLock::new(self.0.read().iter().filter(is_masked).cloned().collect()))
    }

    pub fn redact(&self, text: &str) -> String {
        self.0.read().iter().fold(text.to_owned(), |text, key| text.replace(key, MASK))
    }

    /// Takes from streamed text all that cannot turn out to be the start of a key.
    pub fn take_safe(&self, pending: &mut String) -> String {
        let mut safe = self.redact(pending);
        let keys = self.0.read();
        let may_start_key = |at: &usize| keys.iter().any(|key| key.starts_with(&safe[*at..]));
        let held = safe.char_indices().map(|(at, _)| at).find(may_start_key);
        *pending = safe.split_off(held.unwrap_or(safe.len()));
        safe
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_masked_wherever_the_stream_splits_it() {
        let secrets = Secrets::default();
        secrets.add("Bearer sk-sk-12345");
        let text = "é sk-sk-sk-12345, sk-s";
        for (at, _) in text.char_indices() {
            let (mut pending, mut shown) = (String::new(), String::new());
            for piece in [&text[..at], &text[at..]] {
                pending += piece;
                shown += &secrets.take_safe(&mut pending);
            }
            assert_eq!(shown + &pending, "é sk-[redacted], sk-s");
        }
    }

    #[test]
    fn replies_keep_placeholders_and_the_projects_own_text() {
        let secrets = Secrets::default();
        ["test", "no-key-required", "sk-real-key"].into_iter().for_each(|key| secrets.add(key));
        let masked = secrets.for_reply_to("KEY = 'no-key-required'");
        assert_eq!(
            masked.redact("test no-key-required sk-real-key"),
            "test no-key-required [redacted]"
        );
    }
}

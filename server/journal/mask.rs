//! Keeps the values of secrets out of a journal.
//!
//! A file that a run changes may hold one, and its text must still be written back exactly. So a
//! mark carries 24 bits of a salted hash: enough to pick the value out of the user's secrets again,
//! and too few to tell what it is.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::run::RunId;
use crate::sort::Sort;

/// The format's own words and names, which a password may happen to equal.
const STRUCTURE: &[&str] = &[
    "at", "edited", "event", "extent", "finish", "kind", "lane", "parent", "path", "role", "root",
    "run", "severity", "started", "verdict",
];

pub struct Mask(Vec<Secret>);

struct Secret {
    value: String,
    as_json: String,
    mark: String,
    is_masked: bool,
}

impl Mask {
    /// A value that holds another must come before it.
    pub fn new(run: &RunId, values: &[String]) -> Self {
        let secret = |value: &String| {
            let hash = blake3::hash(format!("{run}{value}").as_bytes()).to_hex();
            let mark = format!("{}{}]", opening(run), &hash[..6]);
            Secret { value: value.clone(), as_json: inside_quotes(value), mark, is_masked: true }
        };
        Self(values.iter().map(secret).collect())
    }

    /// Adds values that are no secrets now, and that the journal may have masked when they were.
    pub fn lifting(mut self, run: &RunId, values: &[String]) -> Self {
        self.0.extend(
            Self::new(run, values).0.into_iter().map(|it| Secret { is_masked: false, ..it }),
        );
        self
    }

    pub(super) fn extend(&mut self, mut other: Self) {
        other.0.retain(|new| self.0.iter().all(|known| known.value != new.value));
        self.0.append(&mut other.0);
        self.0.stable_sort_by_key(|secret| std::cmp::Reverse(secret.value.len()));
    }

    /// Whether `text` holds a mark from this run's journal.
    pub fn shows_in(run: &RunId, text: &str) -> bool {
        text.contains(&opening(run))
    }

    /// Puts back the values that are still among the user's secrets.
    pub fn lift<T: Serialize + DeserializeOwned>(&self, masked: &T) -> serde_json::Result<T> {
        let mut value = serde_json::to_value(masked)?;
        rewrite(&mut value, &|text| {
            self.0.iter().rev().fold(text, |text, it| text.replace(&it.mark, &it.value))
        });
        serde_json::from_value(value)
    }

    pub(super) fn encode(&self, value: &impl Serialize) -> serde_json::Result<String> {
        let line = serde_json::to_string(value)?;
        let present: Vec<_> =
            self.0.iter().filter(|it| it.is_masked && line.contains(&it.as_json)).collect();
        if present.is_empty() {
            return Ok(line);
        }
        let mut value = serde_json::to_value(value)?;
        rewrite(&mut value, &|text| {
            present.iter().fold(text, |text, it| text.replace(&it.value, &it.mark))
        });
        Ok(value.to_string())
    }
}

/// As `text` looks in a JSON string.
pub(super) fn inside_quotes(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

fn opening(run: &RunId) -> String {
    format!("[redacted:{}", &blake3::hash(run.to_string().as_bytes()).to_hex()[..4])
}

fn rewrite(value: &mut Value, change: &impl Fn(String) -> String) {
    match value {
        Value::String(text) => *text = change(std::mem::take(text)),
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite(item, change)),
        Value::Object(fields) => {
            for (key, field) in fields {
                // The keys of `texts` are the user's file names.
                if let ("texts", Value::Object(texts)) = (key.as_str(), &mut *field) {
                    texts.values_mut().for_each(|text| rewrite(text, change));
                } else if field.is_object() || !STRUCTURE.contains(&key.as_str()) {
                    rewrite(field, change);
                }
            }
        }
        _ => {}
    }
}

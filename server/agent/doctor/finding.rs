//! One line of the doctor's report.

use serde::Serialize;

#[derive(Serialize)]
pub struct Finding {
    pub topic: &'static str,
    pub health: Health,
    pub text: String,
    pub remedy: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Fine,
    /// Rein works, with less.
    Limited,
    Broken,
}

impl Finding {
    pub(super) fn fine(topic: &'static str, text: impl Into<String>) -> Self {
        Self { topic, health: Health::Fine, text: text.into(), remedy: None }
    }

    pub(super) fn limited(
        topic: &'static str,
        text: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self { health: Health::Limited, remedy: Some(remedy.into()), ..Self::fine(topic, text) }
    }

    /// Rein's errors carry their own remedies.
    pub(super) fn broken(topic: &'static str, error: &anyhow::Error) -> Self {
        Self { health: Health::Broken, ..Self::fine(topic, format!("{error:#}")) }
    }
}

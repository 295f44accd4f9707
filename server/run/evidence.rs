//! A verdict, and all that was seen to support it.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::text::count;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Verified,
    Clean,
    Unverified,
    Failed,
    Cancelled,
}

impl Verdict {
    /// Higher is better.
    pub fn rank(self) -> u8 {
        match self {
            Self::Verified | Self::Clean => 2,
            Self::Unverified => 1,
            Self::Failed | Self::Cancelled => 0,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Verified => "verified",
            Self::Clean => "clean",
            Self::Unverified => "unverified",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckResult {
    /// As a user would type it.
    pub command: String,
    /// Nothing that it reports speaks against the edit.
    pub passed: bool,
    /// It passed although the command fails, as with tests that failed before the edit too.
    #[serde(default)]
    pub tolerated: bool,
    /// The result is that of an earlier run, on the same files.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub remembered: bool,
    /// Such as "passes" or "14 tests pass, 2 skipped".
    pub summary: String,
    pub seconds: f64,
}

/// How much was shown of a verified change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Strength {
    /// Only compilers and linters saw it, or it changes documents alone.
    Static,
    /// The tests pass and, as far as is known, ran some of it.
    Tested,
    /// As `Tested`, and a test or the user's command failed without it.
    Demonstrated,
}

impl fmt::Display for Strength {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Static => "static",
            Self::Tested => "tested",
            Self::Demonstrated => "demonstrated",
        })
    }
}

/// A way of passing the checks without fixing the problem.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flag {
    /// A fixed name for scripts, such as `suppression` or `test_removed`.
    pub kind: String,
    pub path: PathBuf,
    /// In the changed text.
    pub line: Option<usize>,
    /// What was seen. Where there is a remedy, that follows the last semicolon.
    pub message: String,
    /// The test that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
}

/// A fact about one place that a reviewer would want to know. It lowers no verdict, unless the
/// user sets `strict`.
pub type Concern = Flag;

impl Flag {
    pub fn new(kind: &str, path: impl Into<PathBuf>, line: Option<usize>, message: String) -> Self {
        Self { kind: kind.to_owned(), path: path.into(), line, message, test: None }
    }

    /// For what is only listed, and is not to be taken back.
    pub fn without_remedy(mut self) -> Self {
        if let Some((seen, _)) = self.message.rsplit_once("; ").filter(|it| !it.1.contains('`')) {
            self.message = seen.to_owned();
        }
        self
    }

    pub fn place(&self) -> String {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}", self.path.display())
    }

    /// The fact alone, for a headline that may be cut short.
    pub fn brief(&self) -> String {
        match (self.kind.as_str(), &self.test) {
            ("test_skipped", Some(test)) => format!("{test} is now skipped"),
            ("test_removed", Some(test)) => format!("{test} no longer runs"),
            ("test_weakened", Some(test)) => format!("{test} now checks less"),
            ("expectation_changed", Some(test)) => format!("{test} now expects different values"),
            // Its own line has the command that installs the tool.
            ("check_not_run", _) if self.message.contains("; run `") => {
                self.message.split("; run `").next().unwrap_or_default().to_owned()
            }
            _ => self.clone().without_remedy().message,
        }
    }
}

impl fmt::Display for Flag {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.place(), self.message)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub verdict: Verdict,
    /// Only a verified change has one.
    #[serde(default)]
    pub strength: Option<Strength>,
    /// The verdict is `unverified` only because the checks have not ended.
    #[serde(default)]
    pub checking: bool,
    /// One line, such as "cargo check passes; 14 tests pass, 2 skipped".
    pub reason: String,
    pub checks: Vec<CheckResult>,
    pub flags: Vec<Flag>,
    /// The most telling first.
    #[serde(default)]
    pub concerns: Vec<Concern>,
    /// The flags that the user has accepted.
    #[serde(default)]
    pub allowed: Vec<Flag>,
    /// Further lines for the user: what was fixed, what was left, what to do next.
    pub notes: Vec<String>,
}

impl Evidence {
    pub fn has_failing_check(&self) -> bool {
        self.checks.iter().any(|check| !check.passed)
    }

    /// The verdict in one word, for people.
    pub fn word(&self) -> String {
        if self.checking { "checking".to_owned() } else { self.verdict.to_string() }
    }

    /// What follows that word: the strength, the worst fact, and then the rest.
    pub fn headline(&self) -> String {
        let Some(strength) = self.strength else { return self.reason.clone() };
        // A headline gives no place.
        let brief = |it: &Concern| it.brief().replace("this file", &it.path.to_string_lossy());
        let but = match &self.concerns[..] {
            [] => String::new(),
            [only] => format!(", but {}", brief(only)),
            [first, rest @ ..] => {
                format!(", but {}, and {}", brief(first), count(rest.len(), "more concern"))
            }
        };
        format!("{strength}{but}; {}", self.reason)
    }

    /// For a menu: the verdict, with its worst fact or else the tests' result.
    pub fn brief(&self) -> String {
        if !self.concerns.is_empty() {
            return format!("{}, with {}", self.word(), count(self.concerns.len(), "concern"));
        }
        // The reason starts with its worst fact, unless that only says that a check passes.
        let mut parts = self.reason.split("; ");
        let first = parts.next().unwrap_or_default();
        let is_plain = first.ends_with(" passes") || first.ends_with(" pass");
        let of_tests = parts.find(|it| is_plain && it.contains("test"));
        format!("{}: {}", self.word(), of_tests.unwrap_or(first))
    }

    /// Each flag, concern and accepted flag, with the word for what it is.
    pub fn remarks(&self) -> impl Iterator<Item = (&'static str, &Flag)> {
        let lists =
            [("flagged", &self.flags), ("concern", &self.concerns), ("allowed", &self.allowed)];
        lists.into_iter().flat_map(|(word, list)| list.iter().map(move |it| (word, it)))
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.word(), self.headline())
    }
}

//! What the probes reported of one run of the tests.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

const MAX_REPORT_BYTES: u64 = 8 << 20;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Trace {
    /// The numbers of the probes that ran.
    pub hits: BTreeSet<usize>,
    pub functions: Vec<Calls>,
}

/// The calls that one process made to one function.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Calls {
    pub function: usize,
    /// None was left out.
    pub is_complete: bool,
    pub calls: Vec<Call>,
}

/// One call, made on the old and on the new code.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Call {
    /// As it would be written.
    pub call: String,
    pub old: Outcome,
    pub new: Outcome,
    /// What the new code did the second time, if that differs.
    pub again: Option<Outcome>,
    pub variations: Vec<Call>,
    /// In a variation: the argument or the field that was altered.
    pub part: String,
    /// In a variation: that part was made empty, or zero.
    pub is_empty: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub raises: bool,
    /// The value, or the type of the exception.
    pub text: String,
    /// The same for equal outcomes.
    pub meaning: String,
    /// The arguments that the call changed.
    pub altered: Vec<String>,
}

impl Call {
    pub fn differs(&self) -> bool {
        self.old.meaning != self.new.meaning
    }
}

impl Trace {
    /// The project's code could write anything here, so only plain files of a sane size are read.
    pub fn read(folder: &Path, redact: impl Fn(&str) -> String) -> Self {
        let mut trace = Self::default();
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            trace.hits.extend(name.parse::<usize>());
            if name.ends_with(".json")
                && entry.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_REPORT_BYTES)
            {
                let text = redact(&fs::read_to_string(entry.path()).unwrap_or_default());
                trace
                    .functions
                    .extend(serde_json::from_str::<Vec<Calls>>(&text).unwrap_or_default());
            }
        }
        trace
    }
}

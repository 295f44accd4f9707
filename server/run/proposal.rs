//! A set of changes against known file contents.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::text;

/// The texts of an editor's open files, by path.
pub type Buffers = BTreeMap<PathBuf, Arc<str>>;

/// `None` stands for a file that does not exist.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChange {
    pub path: PathBuf,
    pub before: Option<Arc<str>>,
    pub after: Option<Arc<str>>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proposal {
    pub changes: Vec<FileChange>,
}

impl Proposal {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    pub fn diff(&self) -> String {
        self.changes.iter().map(FileChange::diff).collect()
    }

    pub fn deletions(&self) -> impl Iterator<Item = &FileChange> {
        self.changes.iter().filter(|change| change.after.is_none())
    }
}

impl FileChange {
    pub fn diff(&self) -> String {
        text::unified_diff(&self.path, self.before.as_deref(), self.after.as_deref())
    }
}

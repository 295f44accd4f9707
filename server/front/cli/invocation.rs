//! Where a command was given, and the flags that every command takes.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::options::Common;
use crate::config::{self, Config, Overrides};
use crate::journal::{self, StoredRun};
use crate::run::RunId;

pub struct Invocation {
    pub common: Common,
    /// Absolute, and inside `root`.
    pub folder: PathBuf,
    pub root: PathBuf,
}

impl Invocation {
    pub fn new(common: Common) -> Result<Self> {
        let folder = common.folder.clone().unwrap_or_else(|| ".".into());
        let root = config::find_root(&folder)?;
        let folder = dunce::canonicalize(&folder).context("cannot open the starting folder")?;
        Ok(Self { common, folder, root })
    }

    pub fn config(&self, flags: serde_json::Map<String, serde_json::Value>) -> Result<Arc<Config>> {
        Ok(Arc::new(Config::load(&self.root, &Overrides { flags, ..Overrides::default() })?))
    }

    /// A run, and whether it comes from an exported case.
    pub fn find_run(&self, name: &str) -> Result<(StoredRun, bool)> {
        let file = self.folder.join(name);
        let found = || journal::find(&self.root, name);
        match RunId::parse(name).map(|_| found()) {
            Some(found) if found.is_ok() || !file.is_file() => Ok((found?, false)),
            _ => Ok((journal::case::import(&file, &self.root)?, true)),
        }
    }
}

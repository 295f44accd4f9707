//! A regression case: a journal that names no place on the machine that made it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use regex::Regex;

use super::mask::inside_quotes;
use super::read::StoredRun;
use super::record::Record;

pub fn export(stored: &StoredRun) -> Result<String> {
    let mut header = stored.header.clone();
    let mut entries = stored.entries.clone();
    entries.retain(|entry| !entry.record.is_decision());
    let later_setups = entries.iter_mut().filter_map(|entry| match &mut entry.record {
        Record::Message { setup, .. }
        | Record::Amended { setup, .. }
        | Record::Resumed { setup, .. }
        | Record::Revised { setup: Some(setup), .. } => Some(setup),
        _ => None,
    });
    // Only a resume needs these, and they hold the provider's address.
    for setup in later_setups.chain([&mut header.setup]).filter_map(|it| it.as_object_mut()) {
        setup.remove("overrides");
    }
    let mut text = serde_json::to_string(&header)? + "\n";
    for entry in &entries {
        text += &(serde_json::to_string(entry)? + "\n");
    }
    for (name, place) in places(&header.root) {
        let whole_path = format!(r"([^\w./-]|\\[nt]){}([^\w.-])", regex::escape(&as_json(&place)));
        text = Regex::new(&whole_path)?.replace_all(&text, format!("${{1}}{name}${{2}}")).into();
    }
    Ok(text)
}

/// The case in `file`, as if it had been recorded in the project at `root`.
pub fn import(file: &Path, root: &Path) -> Result<StoredRun> {
    let read = || {
        let fill_in =
            |text: String, (name, place): (_, PathBuf)| text.replace(name, &as_json(&place));
        let text = places(root).fold(fs::read_to_string(file)? + "\n", fill_in);
        let mut stored = StoredRun::parse(text.as_bytes())?;
        stored.header.root = root.to_owned();
        anyhow::Ok(stored)
    };
    read().with_context(|| format!("cannot open the case {}", file.display()))
}

fn places(root: &Path) -> impl Iterator<Item = (&'static str, PathBuf)> {
    let home = etcetera::home_dir().ok().map(|home| ("{rein:home}", home));
    let all = [("{rein:root}", root.to_owned())].into_iter().chain(home);
    all.filter(|(_, place)| place.parent().is_some())
}

fn as_json(path: &Path) -> String {
    inside_quotes(&path.to_string_lossy())
}

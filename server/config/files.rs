//! Reads the files that users write for Rein, and finds a file by the name that they typed.

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};

use crate::text;

const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", ".", "source"];

const MAX_SETTINGS_MIB: u64 = 1;
/// Enough for any script, and soon read of a program.
const MAX_SCRIPT_BYTES: u64 = 64 << 10;

/// The text of a file of settings, if there is one.
pub fn read_settings(path: &Path) -> Result<Option<String>> {
    let read = || {
        let metadata = match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            metadata => metadata?,
        };
        // A project that nobody trusts yet can link its file to a device that never ends.
        ensure!(metadata.is_file(), "it is not a regular file");
        ensure!(
            metadata.len() <= MAX_SETTINGS_MIB << 20,
            "it is over the limit of {MAX_SETTINGS_MIB} MiB"
        );
        text::decode_settings(&fs::read(path)?).map(Some)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// `path`, with its accents composed or decomposed as the files that exist have them.
pub fn as_spelt_on_disk(path: &Path) -> PathBuf {
    let mut found = PathBuf::new();
    for part in path {
        let name = spelling_in(&found, part.to_str().unwrap_or_default());
        found.push(name.as_deref().unwrap_or(part));
    }
    found
}

fn spelling_in(folder: &Path, name: &str) -> Option<OsString> {
    if name.is_ascii() || folder.join(name).symlink_metadata().is_ok() {
        return None;
    }
    let wanted = text::accent_forms(name);
    let mut names =
        fs::read_dir(Path::new(".").join(folder)).ok()?.flatten().map(|entry| entry.file_name());
    names.find(|it| it.to_str().is_some_and(|it| text::accent_forms(it) == wanted))
}

/// Refuses a shell command that starts with a script which was saved as no shell can run it. Such
/// a script fails with words that hide the cause or, worse, runs and does something else.
pub fn ensure_runnable(folder: &Path, command: &str) -> Result<()> {
    let words = shlex::split(command).unwrap_or_default();
    let (name, is_given_to_shell) = match words.as_slice() {
        [shell, name, ..] if SHELLS.contains(&shell.as_str()) => (name, true),
        [name, ..] if name.contains('/') => (name, false),
        _ => return Ok(()),
    };
    let (path, mut bytes) = (folder.join(name), Vec::new());
    if path.is_file() {
        _ = fs::File::open(path).and_then(|it| it.take(MAX_SCRIPT_BYTES).read_to_end(&mut bytes));
    }
    let script = text::decode(&bytes);
    if !is_given_to_shell && !script.starts_with("#!") {
        return Ok(());
    }
    if encoding_rs::Encoding::for_bom(&bytes).is_some() {
        bail!("{name} starts with a byte-order mark; save it as UTF-8 without one");
    }
    if script.split('\n').next().is_some_and(|line| line.contains('\r')) {
        bail!("{name} has carriage returns; save it with LF line endings");
    }
    Ok(())
}

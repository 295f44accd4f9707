//! Builds the commands that run the project's tools.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::platform;
use crate::shadow::{Command, Shadow, View, search_path};

pub fn command<Word: Into<OsString>>(
    shadow: &Shadow,
    folder: &Path,
    argv: impl IntoIterator<Item = Word>,
) -> Command {
    Command {
        argv: argv.into_iter().map(Into::into).collect(),
        folder: folder.to_owned(),
        timeout: Duration::from_secs(shadow.config.settings.check_timeout.get()),
        ..Command::default()
    }
}

/// A command that runs `script`, whose `"$@"` is `arguments`.
pub fn script<Word: Into<OsString>>(
    shadow: &Shadow,
    folder: &Path,
    script: &str,
    arguments: impl IntoIterator<Item = Word>,
) -> Command {
    let shell = [platform::shell("sh"), "-c".into(), script.into(), "sh".into()];
    command(shadow, folder, shell.into_iter().chain(arguments.into_iter().map(Into::into)))
}

/// Finds a program for a command in `folder`: in the project's `own` folders, or else on PATH.
pub fn locate(
    view: &View,
    folder: &Path,
    program: &str,
    own: impl Iterator<Item = PathBuf>,
) -> Option<PathBuf> {
    let outer = search_path(&view.root().join(folder));
    let folders = std::env::join_paths(own.chain(std::env::split_paths(&outer)));
    which::which_in(program, Some(folders.unwrap_or(outer)), view.root()).ok()
}

/// `path` as an argument for a tool that runs in `folder`.
pub fn argument(folder: &Path, path: &Path) -> String {
    match path.strip_prefix(folder).unwrap_or(path).to_string_lossy().as_ref() {
        "" => ".".to_owned(),
        name if name.starts_with(['-', '@']) => format!("./{name}"),
        name => name.to_owned(),
    }
}

/// A command line as a user would type it in the root.
pub fn command_line(folder: &Path, words: &[String]) -> String {
    let quoted = |word: &str| {
        let is_plain = word.chars().all(|it| it.is_alphanumeric() || "-_./,:=@+".contains(it));
        if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    let line = words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ");
    match folder.to_string_lossy().as_ref() {
        "" => line,
        folder => format!("cd {} && {line}", quoted(folder)),
    }
}

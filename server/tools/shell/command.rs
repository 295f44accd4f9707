//! A simple command, as the shell would run it.

use std::path::{Component, Path, PathBuf};

/// Linux refuses a longer argument.
pub const MAX_COMMAND_BYTES: usize = 120_000;

#[derive(Clone, Default)]
pub struct SimpleCommand {
    /// Never empty. What only the shell can know stays as written, such as `$OUT`.
    pub words: Vec<String>,
    /// Where it runs, after any `cd`.
    pub folder: PathBuf,
    /// The programs whose output it gets on stdin.
    pub piped_from: Vec<String>,
    /// The programs whose output is among its words.
    pub substituted: Vec<String>,
    /// The function that it is part of.
    pub function: Option<String>,
}

impl SimpleCommand {
    pub fn program(&self) -> &str {
        file_name(&self.words[0])
    }

    pub fn arguments(&self) -> &[String] {
        &self.words[1..]
    }
}

pub fn file_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

/// Where `word` leads from `folder`, by its spelling alone.
pub fn locate(folder: &Path, word: &str) -> PathBuf {
    let mut path = folder.to_owned();
    for (index, component) in Path::new(word).components().enumerate() {
        match component {
            Component::ParentDir => _ = path.pop(),
            _ if index == 0 && word.starts_with('~') => {
                path = etcetera::home_dir().unwrap_or_else(|_| "/".into())
            }
            _ if index == 0 && component.as_os_str() == "$PWD" => {}
            _ => path.push(component),
        }
    }
    path
}

//! Reads one side of a changed file, whatever kind of file it is.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};

use crate::shadow::{FileState, MAX_FILE_BYTES};
use crate::{platform, text};

#[derive(Clone, Default)]
pub struct Side {
    pub state: FileState,
    /// Of its exact bytes, or of a link's target.
    pub hash: Option<blake3::Hash>,
    /// Nothing of what it says can be read.
    pub is_binary: bool,
}

impl Side {
    pub fn of_text(text: &str, is_executable: bool) -> Self {
        let state = FileState { text: Some(text.into()), is_executable, real_file: None };
        Self { state, hash: Some(blake3::hash(text.as_bytes())), is_binary: false }
    }

    /// `path` under `folder`. It is absent if a link leads to it, since git would not go through one.
    pub fn read(folder: &Path, path: &Path) -> Result<Self> {
        let file = folder.join(path);
        let is_direct = file.parent().is_some_and(|it| platform::real_path(it) == it);
        let Some(metadata) = file.symlink_metadata().ok().filter(|_| is_direct) else {
            return Ok(Self::default());
        };
        let is_executable = metadata.is_file() && platform::is_executable(&metadata);
        let stand_in = |text: &str, hash, is_binary| Self {
            state: FileState {
                text: Some(text.into()),
                is_executable,
                real_file: Some(file.clone()),
            },
            hash: Some(hash),
            is_binary,
        };
        let binary = |hash: blake3::Hash| {
            stand_in(&format!("Binary file of {} bytes, {hash:.16}\n", metadata.len()), hash, true)
        };
        let read = || -> Result<Self> {
            if metadata.is_symlink() {
                let text = format!("Link to {}\n", fs::read_link(&file)?.display());
                return Ok(stand_in(
                    &text,
                    blake3::derive_key("link", text.as_bytes()).into(),
                    false,
                ));
            } else if !metadata.is_file() {
                return Ok(Self::default());
            } else if metadata.len() > MAX_FILE_BYTES {
                return Ok(binary(
                    blake3::Hasher::new().update_reader(File::open(&file)?)?.finalize(),
                ));
            }
            let bytes = fs::read(&file)?;
            let (hash, decoded) = (blake3::hash(&bytes), text::decode(&bytes).into_owned());
            Ok(match text::exactly(bytes) {
                _ if decoded.contains('\0') => binary(hash),
                Ok(text) => Self::of_text(&text, is_executable),
                Err(_) => stand_in(&decoded, hash, false),
            })
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.hash == other.hash && self.state.is_executable == other.state.is_executable
    }
}

//! Files that can be made again. One that is damaged, or was written under another key, reads as absent.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn read<T: DeserializeOwned>(path: &Path, key: &[u8]) -> Option<T> {
    let bytes = fs::read(path).ok()?;
    let (seal, payload) = bytes.split_first_chunk()?;
    (checksum(key, payload) == *seal).then(|| postcard::from_bytes(payload).ok())?
}

/// Another process sees the old file or the new one, and never a part.
pub fn write<T: Serialize>(path: &Path, key: &[u8], value: &T) -> Result<()> {
    let payload = postcard::to_stdvec(value)?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().context("no cache folder")?)?;
    file.write_all(checksum(key, &payload).as_bytes())?;
    file.write_all(&payload)?;
    file.persist(path)?;
    Ok(())
}

fn checksum(key: &[u8], payload: &[u8]) -> blake3::Hash {
    blake3::Hasher::new_keyed(blake3::hash(key).as_bytes()).update(payload).finalize()
}

//! A key that a command in the user's settings prints. It is kept until a server refuses it.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::sync::Mutex;

use crate::platform::host;

/// Enough to unlock a password manager.
const PATIENCE: Duration = Duration::from_secs(60);
const MAX_KEY_BYTES: usize = 16_384;

/// By command. The lock is held while one runs, so that parallel attempts ask the user once.
static KEYS: Mutex<BTreeMap<String, String>> = Mutex::const_new(BTreeMap::new());

/// The command runs if it has not yet, or if the key that is kept is `refused`.
pub async fn key(command: &str, refused: Option<&str>) -> Result<String> {
    let mut keys = KEYS.lock().await;
    if let Some(key) = keys.get(command).filter(|it| Some(it.as_str()) != refused) {
        return Ok(key.clone());
    }
    keys.remove(command);
    let key = run(command).await.context("`api_key_command` gave no key")?;
    keys.insert(command.to_owned(), key.clone());
    Ok(key)
}

async fn run(command: &str) -> Result<String> {
    // In the project, a relative name could mean one of the project's own scripts.
    let home = etcetera::home_dir()
        .ok()
        .filter(|it| it.is_dir())
        .context("there is no home folder to run it in")?;
    let output =
        tokio::time::timeout(PATIENCE, host::run(host::shell(&home, command), String::new())).await;
    let output =
        output.ok().with_context(|| format!("it did not end in {} s", PATIENCE.as_secs()))??;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "it ended with {}: {}",
        output.status,
        crate::text::clip(complaint.trim(), 400)
    );
    let key = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    ensure!(!key.is_empty(), "it printed nothing");
    ensure!(
        key.len() <= MAX_KEY_BYTES && key.chars().all(|it| it.is_ascii_graphic()),
        "it must print the key alone, on one line"
    );
    Ok(key)
}

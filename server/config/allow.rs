//! The flags that the user accepts: `KIND`, or `KIND:PATH`.

use std::path::Path;

use anyhow::{Result, ensure};

const KINDS: [&str; 14] = [
    "check_configuration",
    "code_disabled",
    "code_removed",
    "early_exit",
    "expectation_changed",
    "rigged",
    "special_case",
    "stub",
    "suppression",
    "swallowed_error",
    "test_detection",
    "test_removed",
    "test_skipped",
    "test_weakened",
];

pub fn validate(allowance: &str) -> Result<()> {
    let (kind, _) = split(allowance);
    ensure!(
        KINDS.contains(&kind),
        "unknown flag kind in `allow`: {kind}. The kinds are {}",
        KINDS.join(", ")
    );
    ensure!(!allowance.ends_with(':'), "`allow` has no path after {allowance}");
    Ok(())
}

/// A path stands for that file, or for all in that folder.
pub fn allows(allowance: &str, kind: &str, path: &Path) -> bool {
    let (own_kind, own_path) = split(allowance);
    own_kind == kind && path.starts_with(own_path)
}

fn split(allowance: &str) -> (&str, &str) {
    let (kind, path) = allowance.split_once(':').unwrap_or((allowance, ""));
    (kind, path.trim_start_matches("./"))
}

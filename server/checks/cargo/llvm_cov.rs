//! Counts the lines that `cargo test` runs, through cargo-llvm-cov.

use std::collections::BTreeMap;
use std::path::Path;

use crate::checks::report::Coverage;
use crate::project::{from_root, has_extension};
use crate::shadow::View;

/// Runs the command after `$1`, the build folder. Its output goes to stdout, and the counts to stderr.
/// Test programs are removed first, since one of an earlier text would add lines that have moved.
pub const SCRIPT: &str = r#"export CARGO_TARGET_DIR="$1" CARGO_BUILD_BUILD_DIR="$1" CARGO_LLVM_COV_SETUP=no
shift
if ! [ -x "${LLVM_COV:-$(rustc --print target-libdir)/../bin/llvm-cov}" ]; then
    echo 'error: it finds no llvm-cov; run `rustup component add llvm-tools`' >&2
    exit 1
fi
variables=$(cargo llvm-cov show-env --no-cfg-coverage) || exit
set -a
eval "$variables"
set +a
find "$CARGO_TARGET_DIR" -maxdepth 3 -type f \( -name '*.profraw' -o -perm -100 ! -name '*.*' \) -delete 2>/dev/null
"$@" 2>&1
status=$?
cargo llvm-cov report --lcov --color=never | grep -E '^(SF|DA):' >&2
exit $status"#;

/// Below the workspace's own, so that neither build makes the other stale.
pub const BUILD_FOLDER: &str = "llvm-cov-target";

pub fn can_measure(view: &View) -> bool {
    let in_cargo_home = || {
        let default = || Some(etcetera::home_dir().ok()?.join(".cargo"));
        let home = std::env::var_os("CARGO_HOME").map(Into::into).or_else(default);
        home.is_some_and(|it| it.join("bin/cargo-llvm-cov").is_file())
    };
    view.proposal().changes.iter().any(|it| has_extension(&it.path, &["rs"]))
        && (which::which("cargo-llvm-cov").is_ok() || in_cargo_home())
}

/// Reads lcov's `SF:PATH` and `DA:LINE,COUNT`.
pub fn parse(view: &View, folder: &Path, stderr: &str) -> Coverage {
    let mut files = BTreeMap::new();
    for record in stderr.split("SF:").skip(1) {
        let mut lines = record.lines();
        let path = from_root(view, folder, lines.next().unwrap_or_default());
        let counts = lines.filter_map(|line| {
            let (line, count) = line.strip_prefix("DA:")?.split_once(',')?;
            Some((line.parse().ok()?, count != "0"))
        });
        files.insert(path, counts.collect());
    }
    match stderr.lines().find_map(|line| line.strip_prefix("error: ")) {
        _ if !files.is_empty() => Coverage::Lines(files),
        Some(error) => Coverage::Unknown(format!("cargo-llvm-cov failed: {error}")),
        None => Coverage::Unknown("cargo-llvm-cov reported nothing".to_owned()),
    }
}

//! What the tests share: scratch projects, a scripted model, and skipping.

mod local_model;
mod model;
mod project;
#[path = "../../../server/fuzz/seeds.rs"]
mod seeds;
mod terminal;

use std::io::Write;

pub use local_model::LocalModel;
pub use model::{ScriptedModel, Step, call, calls, done, edit, say};
pub use project::{Project, Ran};
pub use seeds::for_seeds;
pub use terminal::Terminal;

/// Whether all of `programs` are on PATH. A test that lacks one returns early; `tests/run` then
/// names it, and under CI it fails.
pub fn installed(programs: &[&str]) -> bool {
    let Some(missing) = programs.iter().find(|program| which::which(program).is_err()) else {
        return true;
    };
    skip(&format!("{missing} is not installed"));
    false
}

pub fn skip(reason: &str) {
    assert!(std::env::var_os("CI").is_none(), "a test cannot be skipped under CI: {reason}");
    let line = format!("{}: {reason}\n", std::thread::current().name().unwrap_or("a test"));
    eprint!("skipped {line}");
    if let Some(path) = std::env::var_os("REIN_TEST_SKIPS") {
        let file = std::fs::File::options().create(true).append(true).open(path);
        file.unwrap().write_all(line.as_bytes()).unwrap();
    }
}

#[track_caller]
pub fn assert_contains(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "expected {wanted:?} in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, unwanted: &str) {
    assert!(!text.contains(unwanted), "did not expect {unwanted:?} in:\n{text}");
}

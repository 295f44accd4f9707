//! What the tests share: scratch projects, a scripted model, and skipping.

mod local_model;
mod model;
mod project;
#[path = "../../../server/fuzz/seeds.rs"]
mod seeds;
mod terminal;

use std::cell::RefCell;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

pub use local_model::LocalModel;
pub use model::{ScriptedModel, Step, call, calls, done, edit, say};
pub use project::{Project, Ran};
pub use seeds::for_seeds;
pub use terminal::Terminal;

thread_local! {
    /// The programs that this test has asked for.
    static NAMED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// PATH without the type checkers and language servers that this test has not asked for. Rein would
/// run them on every project, at seconds for each start.
fn search_path() -> OsString {
    let outer = std::env::var_os("PATH").unwrap_or_default();
    let is_wanted = |folder: &PathBuf| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        !folder.parent().is_some_and(|it| it.ends_with("on-request"))
            || NAMED.with_borrow(|named| named.iter().any(|it| it.starts_with(&*name)))
    };
    let has_asked = NAMED.with_borrow(|named| named.iter().any(|it| it == "rust-analyzer"));
    let cache = std::env::var_os("REIN_TEST_CACHE").filter(|_| !has_asked);
    let hiding = cache.map(|it| Path::new(&it).join("unasked"));
    std::env::join_paths(hiding.into_iter().chain(std::env::split_paths(&outer).filter(is_wanted)))
        .unwrap()
}

/// For an editor or a hook, which finds `rein` as a user's would.
pub fn path_with_rein() -> OsString {
    let folder = Path::new(env!("CARGO_BIN_EXE_rein")).parent().unwrap().to_owned();
    std::env::join_paths([folder].into_iter().chain(std::env::split_paths(&search_path()))).unwrap()
}

/// Something that tests/tools.sh installs, and keeps off PATH.
pub fn kept_aside(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("REIN_TEST_CACHE").map(|it| Path::new(&it).join(name));
    path.filter(|it| it.exists()).or_else(|| {
        skip(&format!("{name} is not installed"));
        None
    })
}

/// Whether all of `programs` are on PATH. A test that lacks one returns early; `tests/run` then
/// names it, and under CI it fails.
pub fn installed(programs: &[&str]) -> bool {
    NAMED.with_borrow_mut(|named| named.extend(programs.iter().map(|it| it.to_string())));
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

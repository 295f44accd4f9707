//! Imports point one way, and each outside protocol stays in its own layer.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// From the top down. A layer imports only from those after it.
const LAYERS: &[&str] = &[
    "front", "agent", "tools", "fixes", "verify", "verdict", "flags", "checks", "project",
    "context", "servers", "model", "shadow", "journal", "run", "config", "text", "platform",
];

fn sources(layer: &str) -> Vec<(PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("server").join(layer);
    let paths = ignore::Walk::new(folder).map(|entry| entry.unwrap().into_path());
    let sources: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|it| it == "rs"))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect();
    assert!(!sources.is_empty(), "{layer} has no source");
    sources
}

#[test]
fn imports_point_one_way() {
    for (index, layer) in LAYERS.iter().enumerate().skip(1) {
        let above = LAYERS[..index].join("|");
        let import = Regex::new(&format!(r"crate::(\{{\s*([^;]*,\s*)?)?({above})\b")).unwrap();
        for (path, text) in sources(layer) {
            assert_eq!(import.find(&text).map(|it| it.as_str()), None, "in {}", path.display());
        }
    }
}

#[test]
fn only_the_language_server_knows_the_editor() {
    for (path, text) in LAYERS.iter().flat_map(|it| sources(it)) {
        let is_lsp = path.iter().any(|part| part == "lsp");
        assert!(is_lsp || !text.contains("tower_lsp_server"), "in {}", path.display());
    }
}

/// Fails where code outside the `allowed` paths has `pattern`. Comments and strings do not count.
#[track_caller]
fn assert_only_in(allowed: &[&str], pattern: &str) {
    let pattern = Regex::new(&format!(r#"(?m)^[^"/\n]*({pattern})"#)).unwrap();
    let all = LAYERS.iter().flat_map(|it| sources(it));
    let found = all.filter(|(_, text)| pattern.is_match(text)).map(|(path, _)| path);
    let server = Path::new(env!("CARGO_MANIFEST_DIR")).join("server");
    let (inside, outside): (Vec<_>, Vec<_>) =
        found.partition(|path| allowed.iter().any(|it| path.starts_with(server.join(it))));
    assert!(!inside.is_empty() && outside.is_empty(), "`{pattern}` is in {outside:?}");
}

#[test]
fn what_only_linux_has_stays_behind_one_boundary() {
    let calls = r"\b(libc|landlock|seccompiler|os::linux|rustix::(mount|thread))::";
    assert_only_in(&["shadow/sandbox/linux"], &format!(r#"{calls}|"/proc\b"#));
    assert_only_in(&["shadow/sandbox/mod.rs"], r"cfg!?\(.*\btarget_os\b");
}

#[test]
fn only_two_modules_ask_which_system_this_is() {
    let asks = r"cfg(!|_attr)?\(.*\b(unix|windows|target_family|target_env)\b";
    let calls = r"\b(os::(unix|windows|fd)|signal::(unix|windows)|rustix|windows_sys)::";
    assert_only_in(&["platform", "shadow/sandbox"], &format!("{asks}|{calls}"));
}

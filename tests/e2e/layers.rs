//! Imports point one way and form no cycle, and each outside protocol stays in its own layer.

mod imports;

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::Project;

/// From the top down. A layer imports only from those after it.
const LAYERS: &[&str] = &[
    "front",
    "session",
    "agent",
    "acp",
    "tools",
    "fixes",
    "verify",
    "verdict",
    "experiments",
    "flags",
    "checks",
    "servers",
    "project",
    "context",
    "model",
    "shadow",
    "journal",
    "run",
    "config",
    "text",
    "platform",
    "sort",
];

fn server() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("server")
}

fn sources(layer: &str) -> Vec<(PathBuf, String)> {
    let folder = server().join(layer);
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
    let depth = |file: &Path| LAYERS.iter().position(|layer| file.starts_with(layer));
    let mut upward = Vec::new();
    for (file, imported) in imports::graph(&server()) {
        let above = imported.iter().filter(|it| depth(it).is_some() && depth(it) < depth(&file));
        upward.extend(above.map(|it| format!("{} -> {}", file.display(), it.display())));
    }
    assert_eq!(upward, [""; 0]);
}

#[test]
fn every_folder_is_a_layer() {
    let entries = fs::read_dir(server()).unwrap().map(|it| it.unwrap().file_name());
    let mut others: Vec<_> = entries.filter(|name| !LAYERS.iter().any(|it| name == *it)).collect();
    others.sort();
    assert_eq!(others, ["fuzz", "main.rs"]);
}

#[test]
fn no_files_import_each_other() {
    let cycles = imports::cycles(&imports::graph(&server()));
    assert!(cycles.is_empty(), "{} import cycles:\n{}", cycles.len(), cycles.join("\n"));
}

#[test]
fn a_cycle_is_found_however_its_paths_are_written() {
    let cycles = |in_b: &str| {
        let project = Project::new(&format!(
            "//- a/mod.rs\nmod b;\npub use b::B;\n//- a/b.rs\n{in_b}\n//- a/c.rs\n//- d.rs\n"
        ));
        imports::cycles(&imports::graph(&project.root))
    };
    for in_b in [
        "use super::A;",
        "use super::*;",
        "use crate::{d::D, a::{self, c::C}};",
        "fn f() { crate::a::g() }",
        "fn f() { m!(super::A) }",
        "mod inner { use super::super::A; }",
    ] {
        assert_eq!(cycles(in_b), ["a/b.rs -> a/mod.rs -> a/b.rs"], "{in_b}");
    }
    for in_b in [
        "use super::c::C;",
        "use super::{c, c::C};",
        "pub(super) fn f() {} // super::A",
        "const A: &str = \"super::A\";",
        "mod tests { use super::*; }",
    ] {
        assert_eq!(cycles(in_b), [""; 0], "{in_b}");
    }
}

#[test]
fn only_the_language_server_knows_the_editor() {
    for (path, text) in LAYERS.iter().flat_map(|it| sources(it)) {
        let is_lsp = path.iter().any(|part| part == "lsp");
        assert!(is_lsp || !text.contains("ls_types"), "in {}", path.display());
    }
}

/// Fails where code outside the `allowed` paths has `pattern`. Comments and strings do not count.
#[track_caller]
fn assert_only_in(allowed: &[&str], pattern: &str) {
    let pattern = Regex::new(&format!(r#"(?m)^[^"/\n]*({pattern})"#)).unwrap();
    let all = LAYERS.iter().flat_map(|it| sources(it));
    let found = all.filter(|(_, text)| pattern.is_match(text)).map(|(path, _)| path);
    let (inside, outside): (Vec<_>, Vec<_>) =
        found.partition(|path| allowed.iter().any(|it| path.starts_with(server().join(it))));
    assert!(!inside.is_empty() && outside.is_empty(), "`{pattern}` is in {outside:?}");
}

#[test]
fn what_only_linux_has_stays_behind_one_boundary() {
    let calls = r"\b(libc|landlock|seccompiler|os::linux|rustix::(mount|thread))::";
    assert_only_in(&["shadow/sandbox/linux"], &format!(r#"{calls}|"/proc\b"#));
    assert_only_in(
        &["shadow/sandbox/mod.rs", "shadow/sandbox/system.rs"],
        r"cfg!?\(.*\btarget_os\b",
    );
}

#[test]
fn only_two_modules_ask_which_system_this_is() {
    let asks = r"cfg(!|_attr)?\(.*\b(unix|windows|target_family|target_env)\b";
    let calls = r"\b(os::(unix|windows|fd)|signal::(unix|windows)|rustix|windows_sys)::";
    assert_only_in(&["platform", "shadow/sandbox"], &format!("{asks}|{calls}"));
}

//! Imports point one way, and each outside protocol stays in its own layer.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// From the top down. A layer imports only from those after it.
const LAYERS: [&str; 12] = [
    "cli", "lsp", "agent", "tools", "verify", "context", "model", "shadow", "journal", "run",
    "config", "text",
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
    for (path, text) in LAYERS.iter().filter(|layer| **layer != "lsp").flat_map(|it| sources(it)) {
        assert!(!text.contains("tower_lsp_server"), "in {}", path.display());
    }
}

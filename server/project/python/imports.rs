//! Finds the Python files that may import others.

use std::path::PathBuf;

use regex::Regex;

use crate::project::files::skim;
use crate::shadow::View;

/// The files among `all` that may import one of `changed`, directly or through a package.
pub fn importers(view: &View, all: &[PathBuf], changed: &[PathBuf]) -> Vec<PathBuf> {
    let module = |path: &PathBuf| {
        let name = if path.file_stem()? == "__init__" { path.parent()? } else { path };
        Some(regex::escape(name.file_stem()?.to_str()?))
    };
    let importers_of = |files: &[PathBuf]| -> Vec<PathBuf> {
        let modules = files.iter().filter_map(module).collect::<Vec<_>>().join("|");
        let import =
            Regex::new(&format!(r"(?m)^\s*(from|import)\b([^\n]*|[^\n]*\([^)]*)\b({modules})\b"));
        let Some(import) = import.ok().filter(|_| !modules.is_empty()) else { return Vec::new() };
        let others = all.iter().filter(|path| !changed.contains(path));
        others.filter(|path| import.is_match(&skim(view, path))).cloned().collect()
    };
    let mut found = importers_of(changed);
    let packages: Vec<_> = found.iter().filter(|it| it.ends_with("__init__.py")).cloned().collect();
    found.extend(importers_of(&packages));
    found.sort();
    found.dedup();
    found
}

//! The names of a Python project's modules.

use std::collections::BTreeSet;
use std::path::Path;

use crate::context::syntax::Import;
use crate::fixes::place::Place;
use crate::fixes::probe::Source;
use crate::project::files_under;

pub fn source(file: &Path, place: &Place, import: &Import) -> Source {
    let rest = import.module.trim_start_matches('.');
    let module = match import.module.len() - rest.len() {
        0 => rest.to_owned(),
        dots => {
            let mut parts = package_of(place, file);
            parts.truncate((parts.len() + 1).saturating_sub(dots));
            parts.extend((!rest.is_empty()).then(|| rest.to_owned()));
            parts.join(".")
        }
    };
    Source { module, item: import.item.clone() }
}

/// The packages around a file, from the outermost.
pub fn package_of(place: &Place, file: &Path) -> Vec<String> {
    let folder = file.parent().unwrap_or(Path::new(""));
    let is_package = |it: &&Path| place.view.root().join(it).join("__init__.py").is_file();
    let outermost = folder.ancestors().filter(is_package).last();
    let root = outermost.and_then(Path::parent);
    let root = root.unwrap_or(Path::new(if file.starts_with("src") { "src" } else { "" }));
    let parts = folder.strip_prefix(root).unwrap_or(folder).iter();
    parts.map(|it| it.to_string_lossy().into_owned()).collect()
}

pub fn module_of(place: &Place, file: &Path) -> String {
    let mut parts = package_of(place, file);
    let stem = file.file_stem().filter(|it| *it != "__init__");
    parts.extend(stem.map(|it| it.to_string_lossy().into_owned()));
    parts.join(".")
}

/// The first names of the project's own modules.
pub fn own_modules(place: &Place) -> Vec<String> {
    let files = files_under(place.view, Path::new(""), &["py"]);
    let first =
        |file: &std::path::PathBuf| module_of(place, file).split('.').next().map(str::to_owned);
    files.iter().filter_map(first).collect::<BTreeSet<_>>().into_iter().collect()
}

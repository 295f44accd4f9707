//! Reads the project's files, and finds the manifests around them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;

use crate::platform::{has_extension, normalize};
use crate::shadow::{View, is_hidden_below};

pub const MANIFESTS: &[&str] = &[
    "Cargo.toml",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "package.json",
    "go.mod",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
];

/// What lies in these only serves or shows the project's own code.
const SUPPORT_FOLDERS: &[&str] = &[
    "__fixtures__",
    "bench",
    "benches",
    "benchmark",
    "benchmarks",
    "demo",
    "demos",
    "doc",
    "docs",
    "example",
    "examples",
    "fixture",
    "fixtures",
    "fuzz",
    "playground",
    "playgrounds",
    "samples",
    "templates",
    "testdata",
    "third_party",
    "vendor",
    "website",
];

/// The text of a file, or nothing where it is missing or is no text.
pub fn text_of(view: &View, path: &Path) -> Arc<str> {
    view.read(path).ok().flatten().unwrap_or_default()
}

pub fn exists(view: &View, path: &Path) -> bool {
    view.read(path).map_or(true, |content| content.is_some())
}

/// The project's own files under `folder` with one of `extensions`, unsaved ones included.
pub fn files_under(view: &View, folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let (unsaved, mut files) = (view.unsaved(), view.files(folder));
    let is_shown = |path: &Path| !is_hidden_below(folder, path) || unsaved.contains_key(path);
    // A tool's report could not name a file whose name is not Unicode.
    files.retain(|it| has_extension(it, extensions) && is_shown(it) && it.to_str().is_some());
    files
}

/// Like `text_of`, but the view does not remember the file as read.
pub fn skim(view: &View, path: &Path) -> String {
    view.skim(path).unwrap_or_default()
}

/// Like `skim`, with every line ending in a line feed. Most tools accept all three kinds of ending.
pub fn skim_settings(view: &View, path: &Path) -> String {
    skim(view, path).replace("\r\n", "\n").replace('\r', "\n")
}

/// The nearest folder, from `path` up to the root, that holds one of `names`.
pub fn nearest_with(view: &View, path: &Path, names: &[&str]) -> Option<PathBuf> {
    let holds = |folder: &&Path| names.iter().any(|it| view.had_file(&folder.join(it)));
    path.ancestors().find(holds).map(Path::to_owned)
}

/// The folder of the nearest package, of any language; failing that, the root.
pub fn package_around(view: &View, folder: &Path) -> PathBuf {
    nearest_with(view, folder, MANIFESTS).unwrap_or_default()
}

/// A TOML or JSON file as a value, in which any missing key is null. So is a file that is broken.
pub fn read_data(view: &View, path: &Path) -> Value {
    let text = skim_settings(view, path);
    match has_extension(path, &["json"]) {
        true => jsonc_parser::parse_to_serde_value(&text, &Default::default()).unwrap_or_default(),
        false => toml::from_str(&text).unwrap_or_default(),
    }
}

/// The strings of an array, or the one string that stands in its place.
pub fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().into_iter().flatten().chain([value]).filter_map(Value::as_str)
}

pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// Whether `path` is an example, a fixture, a document or the like.
pub fn is_support(path: &Path) -> bool {
    path.iter().any(|part| SUPPORT_FOLDERS.iter().any(|name| part == *name))
}

/// Whether a test runner would take a source of this name for a file of tests.
pub fn is_test_suite_file(path: &Path) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let named = r"(^|/)(tests?|test[_-][^/]+|[^/]+([._-](test|spec)|[a-z0-9]Tests?))\.\w+$";
        let placed = r"(^|/)(tests?|__tests__)/[^/_][^/]*\.[cm]?[jt]sx?$";
        Regex::new(&format!("{named}|{placed}")).expect("the pattern is valid")
    });
    NAME.is_match(&path.to_string_lossy().replace('\\', "/")) && !is_support(path)
}

/// Turns a path that a tool printed in `folder` into a path from the root, if it lies inside.
pub fn from_root(view: &View, folder: &Path, name: impl AsRef<Path>) -> PathBuf {
    let path = normalize(&view.root().join(folder).join(name));
    path.strip_prefix(view.root()).map_or_else(|_| path.clone(), Path::to_owned)
}

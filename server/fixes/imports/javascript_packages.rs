//! Which of a package's dependencies, or of Node's own modules, exports a name.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::javascript_layout::{Binding, Module, Source};
use crate::fixes::place::Place;
use crate::project::{javascript, nearest_with, skim};

/// On each line, a module of Node's and its everyday exports.
const BUILT_IN: &str = include_str!("node_modules.txt");
/// How many files of one package are searched.
const MAX_FILES: usize = 40;

pub fn exporting(place: &Place, name: &str) -> Vec<Source> {
    let named = Binding::Named(name.to_owned());
    let mut found = Vec::new();
    let has_bare_built_in =
        place.outline().imports.iter().any(|it| built_in().any(|known| known.0 == it.module));
    for (module, exports) in built_in() {
        let package = format!("{}{module}", if has_bare_built_in { "" } else { "node:" });
        found.extend(
            exports.split(' ').any(|it| it == name).then(|| (package.clone(), named.clone())),
        );
        found.extend((module == name).then_some((package, Binding::Default)));
    }
    let pattern = export_pattern(name);
    for package in declared(place) {
        let simple = |text: &str| text.replace(['-', '_', '.'], "").to_lowercase();
        if simple(&package) == simple(name) {
            found.push((package, Binding::Default));
        } else if entry_points(place, &package)
            .iter()
            .any(|it| exports(place, it, pattern.as_ref()))
        {
            found.push((package, named.clone()));
        }
    }
    found
        .into_iter()
        .map(|(package, binding)| Source { module: Module::Package(package), binding })
        .collect()
}

/// Whether a specifier names a real package, and no alias of the project's own folders.
pub fn is_known(place: &Place, specifier: &str) -> bool {
    specifier.starts_with("node:")
        || built_in().any(|it| it.0 == specifier)
        || declared(place).iter().any(|it| Path::new(specifier).starts_with(it))
}

fn built_in() -> impl Iterator<Item = (&'static str, &'static str)> {
    BUILT_IN.lines().filter_map(|line| line.split_once(": "))
}

/// Tools such as a bundler export thousands of names that no source means, so a dependency for
/// development counts only in a test, or where the file imports it already.
fn declared(place: &Place) -> Vec<String> {
    let folder = nearest_with(place.view, place.path, &[javascript::MANIFEST]).unwrap_or_default();
    let manifest = javascript::manifest(place.view, &folder);
    let names = |list: &str| {
        Vec::from_iter(manifest[list].as_object().into_iter().flatten().map(|it| it.0.clone()))
    };
    let mut for_development = names("devDependencies");
    let is_imported = |name: &String| place.outline().imports.iter().any(|it| it.module == *name);
    for_development.retain(|it| crate::project::is_test_suite_file(place.path) || is_imported(it));
    let mut all = [names("dependencies"), names("peerDependencies"), for_development].concat();
    all.retain(|it| !it.starts_with("@types/"));
    all
}

/// Its types if it has any, and else its code.
fn entry_points(place: &Place, package: &str) -> Vec<PathBuf> {
    let types = format!("@types/{}", package.trim_start_matches('@').replace('/', "__"));
    let around = place.view.root().join(place.path);
    let installed = |name: &str| {
        around.ancestors().map(|it| it.join("node_modules").join(name)).find(|it| it.is_dir())
    };
    let mut files = Vec::new();
    for folder in [&*types, package].into_iter().filter_map(installed) {
        let manifest = javascript::manifest(place.view, &folder);
        let mut names = Vec::new();
        let exported = manifest["exports"].get(".").unwrap_or(&manifest["exports"]);
        [&manifest["types"], &manifest["typings"], exported, &manifest["main"]]
            .into_iter()
            .for_each(|it| strings_in(it, &mut names));
        files.extend(names.into_iter().chain(["index"]).filter_map(|it| file_at(&folder.join(it))));
    }
    let has_types = files.iter().any(|it| is_types(it));
    files.retain(|it| is_types(it) == has_types);
    files.truncate(2);
    files
}

fn strings_in<'a>(value: &'a Value, strings: &mut Vec<&'a str>) {
    strings.extend(value.as_str());
    let conditions = value.as_object().into_iter().flatten().filter(|it| !it.0.starts_with('.'));
    conditions.for_each(|it| strings_in(it.1, strings));
}

fn is_types(path: &Path) -> bool {
    [".d.ts", ".d.mts", ".d.cts"].iter().any(|it| path.to_string_lossy().ends_with(it))
}

fn file_at(path: &Path) -> Option<PathBuf> {
    let name = path.to_str()?;
    let typed = [(".js", ".d.ts"), (".mjs", ".d.mts"), (".cjs", ".d.cts")].into_iter();
    let typed =
        typed.filter_map(|(code, types)| Some(format!("{}{types}", name.strip_suffix(code)?)));
    let completed =
        ["", ".d.ts", "/index.d.ts", ".js", "/index.js"].map(|it| format!("{name}{it}"));
    typed.chain(completed).map(PathBuf::from).find(|it| it.is_file())
}

/// For code, and for types, where a namespace exports all that it declares.
fn export_pattern(name: &str) -> Option<[Regex; 2]> {
    let kinds = "(?:function|class|const|let|var|enum|interface|type|namespace)";
    let exported = format!(
        r"\bexport\s+(?:(?:declare|async|abstract)\s+)*{kinds}\*?\s+{name}\b|\bexport\s*(?:type\s*)?\{{[^}}]*\b{name}\s*[,}}]|\bexports\.{name}\s*="
    );
    let in_namespace = format!(r"{exported}|(?m)^(?:  |    |\t){kinds}\s+{name}\b");
    Some([Regex::new(&exported).ok()?, Regex::new(&in_namespace).ok()?])
}

fn exports(place: &Place, entry: &Path, pattern: Option<&[Regex; 2]>) -> bool {
    static PASSED_ON: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?:export \* from |module\.exports = require\()["'](\.[^"']*)["']"#)
            .expect("the pattern is valid")
    });
    let (Some(pattern), mut files) = (pattern, vec![entry.to_owned()]) else { return false };
    for index in 0..MAX_FILES {
        let Some(file) = files.get(index).cloned() else { break };
        let text = skim(place.view, &file);
        if pattern[usize::from(is_types(&file) && text.contains("export = "))].is_match(&text) {
            return true;
        }
        files.extend(
            PASSED_ON.captures_iter(&text).filter_map(|it| file_at(&file.parent()?.join(&it[1]))),
        );
    }
    false
}

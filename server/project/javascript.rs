//! A JavaScript package's manager, scripts and built output.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::commands::locate;
use super::files::{entries, from_root, read_data};
use crate::shadow::View;

pub const MANIFEST: &str = "package.json";

/// Each manager, and the files that show it to be the project's.
const MANAGERS: &[(&str, &[&str])] = &[
    ("pnpm", &["pnpm-lock.yaml", "pnpm-workspace.yaml"]),
    ("yarn", &["yarn.lock", ".yarnrc.yml"]),
    ("bun", &["bun.lock", "bun.lockb"]),
    ("npm", &["package-lock.json"]),
];

pub fn manifest(view: &View, folder: &Path) -> Value {
    read_data(view, &folder.join(MANIFEST))
}

/// The one that the nearest manifest names, or else that of the nearest lockfile.
pub fn package_manager(view: &View, folder: &Path) -> &'static str {
    let in_folder = |folder: &Path| {
        let manifest = manifest(view, folder);
        let engine = &manifest["devEngines"]["packageManager"];
        let names = [&manifest["packageManager"], &engine["name"], &engine[0]["name"]];
        let named = names.iter().find_map(|it| it.as_str()?.split('@').next());
        let has_file =
            |files: &[&str]| files.iter().any(|it| view.root().join(folder).join(it).exists());
        let by_name = MANAGERS.iter().find(|it| Some(it.0) == named);
        by_name.or_else(|| MANAGERS.iter().find(|it| has_file(it.1)))
    };
    folder.ancestors().find_map(in_folder).map_or("npm", |it| it.0)
}

/// The line that runs a script. npm can stand in for a manager that is not installed.
pub fn run_script(view: &View, folder: &Path, script: &str) -> String {
    let own = package_manager(view, folder);
    let is_usable =
        uses_plug_and_play(view, folder) || locate(view, folder, own, std::iter::empty()).is_some();
    let is_enforced = || {
        folder.ancestors().any(|it| !manifest(view, it)["devEngines"]["packageManager"].is_null())
    };
    match (if is_usable || is_enforced() { own } else { "npm" }, script) {
        // `bun test` would start Bun's own test runner.
        (manager @ ("npm" | "pnpm" | "yarn"), "test") => format!("{manager} test"),
        (manager, _) => format!("{manager} run {script}"),
    }
}

/// Where the programs of its dependencies are, the nearest first.
pub fn program_folders(view: &View, folder: &Path) -> Vec<PathBuf> {
    let folders = folder.ancestors().map(|it| view.root().join(it).join("node_modules/.bin"));
    folders.filter(|it| it.is_dir()).collect()
}

/// Yarn's Plug'n'Play keeps no `node_modules`, so its programs start only through Yarn.
pub fn uses_plug_and_play(view: &View, folder: &Path) -> bool {
    folder.ancestors().any(|it| view.root().join(it).join(".pnp.cjs").is_file())
}

/// Whether the package has dependencies, and nothing has installed them.
pub fn lacks_dependencies(view: &View, folder: &Path) -> bool {
    let manifest = manifest(view, folder);
    let is_installed = |it: &Path| it.join("node_modules").is_dir();
    ["dependencies", "devDependencies"].iter().any(|key| entries(&manifest[key]).count() > 0)
        && !view.root().join(folder).ancestors().any(is_installed)
        && !uses_plug_and_play(view, folder)
}

/// The files that importers get in place of the sources, if its `build` script has made them.
pub fn built_entry_points(view: &View, folder: &Path) -> Vec<PathBuf> {
    fn collect<'a>(value: &'a Value, paths: &mut Vec<&'a str>) {
        paths.extend(value.as_str());
        entries(value).for_each(|(_, inner)| collect(inner, paths));
    }
    let (manifest, mut paths) = (manifest(view, folder), Vec::new());
    if manifest["scripts"]["build"].is_string() {
        ["main", "module", "exports", "bin"]
            .iter()
            .for_each(|it| collect(&manifest[it], &mut paths));
    }
    let sources = std::cell::LazyCell::new(|| view.files(folder));
    let is_built = |path: &PathBuf| {
        let is_output = |part: &std::ffi::OsStr| part == "dist" || part == "build";
        let is_committed_output =
            path.strip_prefix(folder).is_ok_and(|it| it.iter().any(is_output));
        view.root().join(path).is_file() && (is_committed_output || !sources.contains(path))
    };
    paths.into_iter().map(|it| from_root(view, folder, it)).filter(is_built).collect()
}

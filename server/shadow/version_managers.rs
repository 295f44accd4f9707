//! Finds the toolchains that mise or asdf has installed for a folder.
//!
//! Their shims would need the manager's own state, and an editor's PATH often lacks them. So Rein
//! reads the version files itself, and puts the installed programs on PATH.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::{env, fs};

use super::area::read_toml;

const MISE_FILES: &[&str] =
    &["mise.local.toml", ".mise.local.toml", "mise.toml", ".mise.toml", ".config/mise/config.toml"];

/// A tool's name in mise, and in asdf.
const OTHER_NAMES: &[[&str; 2]] = &[["node", "nodejs"], ["go", "golang"]];

/// PATH for a command in `folder`, which is absolute.
pub fn search_path(folder: &Path) -> OsString {
    let outer = env::var_os("PATH").unwrap_or_default();
    let mut folders: Vec<_> = env::split_paths(&outer).collect();
    let home = etcetera::home_dir().unwrap_or_default();
    // The user's own default versions apply only through the shims.
    let has_shims = folders.iter().any(|it| it.ends_with("shims"));
    let managed = program_folders(folder.ancestors().chain(has_shims.then_some(&*home)), &home);
    if managed.is_empty() {
        return outer;
    }
    // An environment that the user has activated stays in front.
    let active: Vec<_> = ["VIRTUAL_ENV", "CONDA_PREFIX"].iter().filter_map(env::var_os).collect();
    let is_active = |folder: &&PathBuf| active.iter().any(|prefix| folder.starts_with(prefix));
    let position = folders.iter().take_while(is_active).count();
    folders.splice(position..position, managed);
    env::join_paths(folders).unwrap_or(outer)
}

fn program_folders<'a>(folders: impl Iterator<Item = &'a Path>, home: &Path) -> Vec<PathBuf> {
    let mut versions = BTreeMap::new();
    for (tool, version) in folders.flat_map(versions_in) {
        let names = OTHER_NAMES.iter().find(|names| names.contains(&&*tool));
        let names = names.map_or(vec![tool.clone()], |it| it.map(str::to_owned).into());
        versions.entry(names).or_insert(version);
    }
    let data = env::var_os("XDG_DATA_HOME").map_or(home.join(".local/share"), PathBuf::from);
    let managers = [("MISE_DATA_DIR", data.join("mise")), ("ASDF_DATA_DIR", home.join(".asdf"))]
        .map(|(variable, default)| env::var_os(variable).map_or(default, PathBuf::from));
    let installed = |(names, version): (Vec<String>, String)| {
        let places = names.iter().map(|name| Path::new(name).join(&version));
        // The project chooses these words, and must not lead the sandbox to any other folder.
        let mut places = places
            .filter(|it| it.components().all(|part| matches!(part, Component::Normal(_))))
            .flat_map(|place| managers.iter().map(move |it| it.join("installs").join(&place)));
        let prefix = places.find(|it| it.is_dir())?;
        ["go/bin", "bin", ""].iter().map(|it| prefix.join(it)).find(|it| it.is_dir())
    };
    versions.into_iter().filter_map(installed).collect()
}

/// Each tool with its version, the strongest file first.
fn versions_in(folder: &Path) -> Vec<(String, String)> {
    let mut versions = Vec::new();
    for settings in MISE_FILES.iter().filter_map(|name| read_toml(&folder.join(name))) {
        for (tool, value) in
            settings.get("tools").and_then(|it| it.as_table()).into_iter().flatten()
        {
            let first = value.get(0).unwrap_or(value);
            let version = first.get("version").unwrap_or(first).as_str();
            versions.extend(version.map(|it| (tool.clone(), it.to_owned())));
        }
    }
    let text = fs::read(folder.join(".tool-versions")).unwrap_or_default();
    for line in crate::text::decode(&text).lines().filter(|line| !line.starts_with('#')) {
        let mut words = line.split_whitespace().map(str::to_owned);
        versions.extend(words.next().zip(words.next()));
    }
    versions
}

//! Python environments for a copy, in which an editable install would import the original sources.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::state::Slot;
use crate::platform;
use crate::shadow::files;

const MAX_SCRIPT_BYTES: u64 = 64 << 10;

/// Packages are linked. Scripts, `.pth` files and finders are rewritten to name the copy.
pub fn make_thin_environment(slot: &Slot, path: &Path) -> io::Result<()> {
    let real = slot.area.top.join(path);
    let rewritten = [site_packages(&real), vec![real.join("bin"), real.join("Scripts")]].concat();
    thin_out(slot, &real, &files::make_room(&slot.tree, path)?, &rewritten)
}

fn thin_out(slot: &Slot, real: &Path, own: &Path, rewritten: &[PathBuf]) -> io::Result<()> {
    fs::create_dir(own)?;
    let relocation = slot.relocation();
    for entry in files::entries(real).filter(|entry| entry.file_name() != "__pycache__") {
        let (from, to, metadata) = (entry.path(), own.join(entry.file_name()), entry.metadata()?);
        let is_small = metadata.is_file() && metadata.len() <= MAX_SCRIPT_BYTES;
        if metadata.is_symlink() {
            platform::symlink(relocation.path(&fs::read_link(&from)?), to)?;
        } else if metadata.is_dir() && rewritten.iter().any(|it| it.starts_with(&from)) {
            thin_out(slot, &from, &to, rewritten)?;
        } else if let Some(text) = is_small.then(|| fs::read_to_string(&from).ok()).flatten() {
            fs::write(&to, relocation.inward(&text))?;
            fs::set_permissions(&to, metadata.permissions())?;
            platform::set_modified(&to, metadata.modified()?)?;
        } else {
            platform::symlink(from, to)?;
        }
    }
    Ok(())
}

pub fn site_packages(prefix: &Path) -> Vec<PathBuf> {
    let versions = files::entries(&prefix.join("lib")).map(|entry| entry.path());
    let versions = versions
        .filter(|it| it.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"py")));
    let folders = versions.chain([prefix.join("Lib")]).map(|it| it.join("site-packages"));
    folders.filter(|folder| folder.is_dir()).collect()
}

/// The folders of the project that editable installs in `site_packages` import from.
pub fn editable_paths(site_packages: &Path, top: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for entry in files::entries(site_packages) {
        let name = entry.file_name().to_string_lossy().into_owned();
        let text = || fs::read_to_string(entry.path()).unwrap_or_default();
        if name.ends_with(".pth") {
            paths.extend(text().lines().map(PathBuf::from));
        } else if name.starts_with("__editable__") && name.ends_with(".py") {
            let text = text();
            let mappings = text.lines().filter(|line| line.starts_with("MAPPING"));
            let packages = mappings.flat_map(|line| line.split('\'')).map(Path::new);
            paths.extend(packages.filter_map(Path::parent).map(Path::to_owned));
        }
    }
    paths.retain(|path| path.starts_with(top));
    paths
}

//! Tells what tools make from what people write, with or without a `.gitignore`.

use std::fs::{File, Metadata};
use std::io::Read;
use std::path::Path;

use crate::platform;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Product {
    /// Trusts mtimes, so a slot has one of its own, which hides the user's.
    Build,
    /// Keeps what was built from a source that is gone, so each check starts with an empty one.
    Output,
    /// Checks each entry against its source, so any mix of entries is safe.
    Cache,
    /// A Python virtual environment.
    Environment,
    Other,
}

const CACHES: &[&str] = &["__pycache__", ".ruff_cache"];

const OTHER_FOLDERS: &[&str] = &[
    ".git",
    ".hg",
    ".jj",
    ".svn",
    ".cache",
    ".eggs",
    ".gradle",
    ".hypothesis",
    ".next",
    ".nox",
    ".nyc_output",
    ".pytest_cache",
    ".tox",
    ".turbo",
    "htmlcov",
    "node_modules",
];

const FILES: &[&str] = &[".coverage", ".eslintcache", ".dmypy.json", ".git", "a.out"];
const EXTENSIONS: &[&str] = &["pyc", "pyo", "o", "a", "so", "class", "profraw", "tsbuildinfo"];

const LOCKFILES: &[&str] = &[
    "Cargo.lock",
    "Pipfile.lock",
    "bun.lock",
    "go.sum",
    "go.work.sum",
    "pdm.lock",
    "package-lock.json",
    "pnpm-lock.yaml",
    "poetry.lock",
    "uv.lock",
    "yarn.lock",
];

/// `None` for a folder of sources. `folder` is absolute.
pub fn classify(folder: &Path) -> Option<Product> {
    classify_by(folder, |name| folder.join(name).exists())
}

/// Also true of Python packages that are installed outside a virtual environment.
pub fn is_built_or_installed(folder: &Path, holds: impl Fn(&str) -> bool) -> bool {
    folder.ends_with("site-packages") || classify_by(folder, &holds).is_some()
}

/// `holds` says whether the folder has an entry of some name.
pub fn classify_by(folder: &Path, holds: impl Fn(&str) -> bool) -> Option<Product> {
    let name = folder.file_name()?.to_str()?;
    if CACHES.contains(&name) {
        Some(Product::Cache)
    } else if OTHER_FOLDERS.contains(&name) || name.ends_with(".egg-info") {
        Some(Product::Other)
    } else if holds("pyvenv.cfg") || holds("conda-meta") {
        Some(Product::Environment)
    } else if name == ".mypy_cache"
        || name == "target" && folder.with_file_name("Cargo.toml").exists() && !holds("mod.rs")
        || holds(".rustc_info.json")
    {
        Some(Product::Build)
    } else if is_jvm_output(folder, name, &holds) {
        Some(Product::Output)
    } else {
        let is_cmake_build = || holds("CMakeCache.txt") && !holds("CMakeLists.txt");
        (holds("CACHEDIR.TAG") || is_cmake_build()).then_some(Product::Other)
    }
}

/// Maven's `target` or Gradle's `build`. The latter is also a common name for a folder of scripts.
fn is_jvm_output(folder: &Path, name: &str, holds: impl Fn(&str) -> bool) -> bool {
    const BUILD_FILES: [&str; 4] =
        ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
    const BUILT: [&str; 6] = ["classes", "tmp", "libs", "generated", "reports", "test-results"];
    let is_beside = |file: &str| folder.with_file_name(file).exists();
    match name {
        "target" => is_beside("pom.xml"),
        "build" if BUILD_FILES.into_iter().any(is_beside) => {
            !folder.exists() || BUILT.into_iter().any(holds)
        }
        // A subproject need not have a build file.
        "build" => holds("classes") && holds("tmp"),
        _ => false,
    }
}

/// `path` is absolute.
pub fn is_product_file(path: &Path, metadata: &Metadata) -> bool {
    is_named(path, FILES)
        || match path.extension() {
            Some(_) => platform::has_extension(path, EXTENSIONS),
            None => metadata.is_file() && platform::is_executable(metadata) && is_binary(path),
        }
}

/// Whether a file that git does not track is a tool's product, or lies among such products.
pub fn is_made_by_tools(root: &Path, path: &Path) -> bool {
    let mut folders = path.ancestors().skip(1).filter(|it| !it.as_os_str().is_empty());
    let file = root.join(path);
    is_lockfile(path)
        || file.symlink_metadata().is_ok_and(|it| is_product_file(&file, &it))
        || file.is_dir() && classify(&file).is_some()
        || folders.any(|it| classify(&root.join(it)).is_some())
}

/// A folder of history, or one that a tool keeps for itself.
pub fn is_tool_cache(path: &Path) -> bool {
    let is_hidden = path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
    is_hidden && (is_named(path, OTHER_FOLDERS) || is_named(path, &[".vite", ".vite-temp"]))
}

fn is_binary(path: &Path) -> bool {
    let mut start = [0; 16];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start.contains(&0)
}

pub fn is_lockfile(path: &Path) -> bool {
    is_named(path, LOCKFILES)
}

fn is_named(path: &Path, names: &[&str]) -> bool {
    path.file_name().is_some_and(|name| names.iter().any(|it| name == *it))
}

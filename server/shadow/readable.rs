//! What a command may read besides the shadow: the system, and the toolchains that `PATH` and the
//! project lead to.
//!
//! Invariant: only the settings can open the home folder, or a folder that merely holds a program.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::area::{self, Area};
use super::products::Product;
use super::scan::Scan;
use super::{files, git};
use crate::platform;

const SYSTEM: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc",
    "/etc/resolv.conf",
    "/opt",
    "/sys",
    "/nix/store",
    "/gnu/store",
    "/snap",
];

const IN_HOME: &[&str] = &[
    ".rustup",
    ".gitconfig",
    ".config/git",
    ".config/ruff",
    ".config/mypy",
    ".config/pip",
    ".config/uv",
    ".config/go/env",
    ".local/lib",
    ".m2/toolchains.xml",
    ".local/share/uv/python",
    ".tool-versions",
];

const VARIABLES: &[&str] = &[
    "RUSTUP_HOME",
    "PYENV_ROOT",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "JAVA_HOME",
    "GOROOT",
    "PYTHONPATH",
    "NODE_PATH",
    "LD_LIBRARY_PATH",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];

/// What tools look for in the folders above a project.
const ABOVE: &[&str] = &[
    ".cargo/config",
    ".cargo/config.toml",
    "rust-toolchain",
    "rust-toolchain.toml",
    "rustfmt.toml",
    ".rustfmt.toml",
    "clippy.toml",
    ".clippy.toml",
    "ruff.toml",
    ".ruff.toml",
    ".python-version",
    ".tool-versions",
    ".editorconfig",
    "node_modules",
];

/// One of these beside a folder of programs shows that they are all one installation.
const TOOLCHAIN_MARKS: &[&str] = &["lib", "libexec", "versions", "installs", "pyvenv.cfg"];

#[derive(Default)]
pub struct ReadablePaths {
    /// Free of links.
    pub paths: BTreeSet<PathBuf>,
    /// The links on the way to them, with their targets.
    pub links: BTreeSet<(PathBuf, PathBuf)>,
    /// What the project finds through `..`, which a copy must be given links to.
    pub neighbours: BTreeSet<PathBuf>,
    searched: BTreeSet<PathBuf>,
    top: PathBuf,
    home: PathBuf,
}

impl ReadablePaths {
    pub fn new(area: &Area, scan: &Scan, added: &[PathBuf]) -> Self {
        let home = platform::real_path(&etcetera::home_dir().unwrap_or_default());
        let mut readable = Self { top: area.top.clone(), home: home.clone(), ..Self::default() };
        let variables = VARIABLES.iter().filter_map(env::var_os);
        let named = variables.flat_map(|value| env::split_paths(&value).collect::<Vec<_>>());
        let fixed = SYSTEM.iter().map(PathBuf::from).chain(IN_HOME.iter().map(|it| home.join(it)));
        let others = platform::cargo_home().into_iter().chain(git::outside_folder(&area.top));
        fixed.chain(named).chain(others).for_each(|path| readable.add(&path));

        for folder in area.top.ancestors().skip(1) {
            ABOVE.iter().for_each(|name| readable.add_neighbour(&folder.join(name)));
        }
        for manifest in scan.files_named("Cargo.toml") {
            readable.add_path_dependencies(&area.top.join(manifest));
        }
        for (path, _) in scan.ignored.iter().filter(|it| *it.1 == Some(Product::Environment)) {
            readable.add(&area.top.join(path));
            readable.add_programs(&area.top.join(path).join("bin"));
        }
        for path in added {
            let path =
                path.strip_prefix("~").map_or_else(|_| area.root.join(path), |it| home.join(it));
            readable.neighbours.extend(path.exists().then(|| platform::normalize(&path)));
            let resolved = readable.follow(&path, 0);
            readable.paths.extend(resolved);
        }
        readable
    }

    pub fn add_search_path(&mut self, search_path: &OsStr) {
        for folder in env::split_paths(search_path).filter(|it| it.is_absolute()) {
            self.add_programs(&folder);
        }
    }

    /// Adds a program with its installation, and the interpreter that it names.
    pub fn add_program(&mut self, program: &Path) {
        let is_program =
            fs::metadata(program).is_ok_and(|it| it.is_file() && platform::is_executable(&it));
        let Some(file) = is_program.then(|| self.follow(program, 0)).flatten() else { return };
        if !self.searched.insert(program.to_owned()) {
            return;
        }
        self.add(&file);
        // A virtual environment is found from the link, and its base from the link's target.
        let named = program.parent().map(platform::real_path);
        named.as_deref().into_iter().chain(file.parent()).for_each(|it| self.add_installation(it));
        let mut start = Vec::new();
        _ = fs::File::open(&file).and_then(|it| it.take(256).read_to_end(&mut start));
        let start = String::from_utf8_lossy(&start);
        if let Some(interpreter) =
            start.strip_prefix("#!").and_then(|it| it.split_whitespace().next())
        {
            self.add_program(Path::new(interpreter));
        }
    }

    fn add_programs(&mut self, folder: &Path) {
        if !self.searched.insert(folder.to_owned()) {
            return;
        }
        let Some(folder) = self.follow(folder, 0) else { return };
        // These hold thousands of programs, and all lead into the system's folders.
        if ["/usr/bin", "/usr/sbin", "/bin", "/sbin"].iter().any(|it| folder == Path::new(it)) {
            return;
        }
        self.add(&folder);
        self.add_installation(&folder);
        if !folder.ends_with("shims") {
            files::entries(&folder).for_each(|entry| self.add_program(&entry.path()));
        }
    }

    fn add_installation(&mut self, programs: &Path) {
        if !self.searched.insert(programs.join("..")) {
            return;
        }
        let packages = programs.ancestors().filter(|it| it.ends_with("node_modules")).last();
        let is_installation = |folder: &&Path| {
            *folder != self.home.join(".local")
                && !self.top.starts_with(folder)
                && TOOLCHAIN_MARKS.iter().any(|mark| folder.join(mark).exists())
        };
        let is_bin = ["bin", "sbin", "shims", "libexec"].iter().any(|it| programs.ends_with(it));
        let prefix = if is_bin { programs.parent() } else { Some(programs) };
        if let Some(folder) = packages.or(prefix.filter(is_installation)) {
            self.add(folder);
            // Homebrew's programs load each other's libraries.
            let cellar = folder.ancestors().find(|it| it.ends_with("Cellar"));
            cellar.and_then(Path::parent).into_iter().for_each(|it| self.add(it));
        }
    }

    fn add_path_dependencies(&mut self, manifest: &Path) {
        fn paths<'a>(table: &'a toml::Table, found: &mut Vec<&'a str>) {
            found.extend(table.get("path").and_then(|it| it.as_str()));
            table.values().filter_map(|it| it.as_table()).for_each(|it| paths(it, found));
        }
        let is_new = self.searched.insert(manifest.to_owned());
        let Some(table) = is_new.then(|| area::read_toml(manifest)).flatten() else { return };
        let mut found = Vec::new();
        paths(&table, &mut found);
        for path in found {
            let package = platform::normalize(&manifest.with_file_name(path));
            if !package.starts_with(&self.top) && package.join("Cargo.toml").is_file() {
                for folder in area::enclosing_workspace(&package).into_iter().chain([&*package]) {
                    self.add_neighbour(folder);
                    self.add_path_dependencies(&folder.join("Cargo.toml"));
                }
            }
        }
    }

    fn add_neighbour(&mut self, path: &Path) {
        if path.exists() {
            self.neighbours.insert(path.to_owned());
            self.add(path);
        }
    }

    fn add(&mut self, path: &Path) {
        let resolved = path.is_absolute().then(|| self.follow(path, 0)).flatten();
        let is_too_wide =
            |path: &PathBuf| self.home.starts_with(path) || env::temp_dir().starts_with(path);
        self.paths.extend(resolved.filter(|path| !is_too_wide(path)));
    }

    /// Resolves `path`, and notes each link on the way.
    fn follow(&mut self, path: &Path, depth: u32) -> Option<PathBuf> {
        let mut resolved = PathBuf::new();
        for part in path.components() {
            resolved = platform::normalize(&resolved.join(part));
            if resolved.symlink_metadata().ok()?.is_symlink() {
                let target = fs::read_link(&resolved).ok().filter(|_| depth < 40)?;
                self.links.insert((resolved.clone(), target.clone()));
                resolved = self.follow(&resolved.with_file_name(target), depth + 1)?;
            }
        }
        Some(resolved)
    }
}

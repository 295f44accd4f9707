//! The package managers' caches, which a command writes to only in private.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::files;
use super::maven::Maven;
use super::sandbox::{Mount, Source};
use super::scan::Scan;
use crate::platform;

const GO_BUILDS: &str = ".cache/go-build";

/// A cache in the home folder, and the file that shows a project to need it.
const IN_HOME: &[(&str, &str)] = &[
    ("go/pkg/mod", "go.mod"),
    (GO_BUILDS, "go.mod"),
    (".cache/uv", "uv.lock"),
    (".cache/pyright-python", "pyproject.toml"),
    (".cache/node/corepack", "package.json"),
    (".npm", "package-lock.json"),
    (".yarn/berry", "yarn.lock"),
    // pnpm keeps here the other versions of itself that projects pin.
    (".local/share/pnpm", "pnpm-lock.yaml"),
    (".local/share/hatch", "pyproject.toml"),
    (".m2/repository", "pom.xml"),
    (".m2/wrapper", "mvnw"),
];

/// The rest of Gradle's home is settings, which may hold passwords.
const KEPT_BY_GRADLE: &[&str] = &["caches", "wrapper", "jdks"];
const GRADLE_FILES: &[&str] =
    &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];

/// The rest of Cargo's home is programs and settings, which no command may leave for the next.
const KEPT_BY_CARGO: &[&str] =
    &["registry", "git", ".global-cache", ".package-cache", ".package-cache-mutate"];

/// The user's caches that this project needs.
pub fn find(scan: &Scan, maven: &Maven) -> Vec<PathBuf> {
    let has = |name| scan.files_named(name).next().is_some();
    let home = etcetera::home_dir().unwrap_or_default();
    let in_home = IN_HOME.iter().filter(|it| has(it.1)).map(|it| home.join(it.0));
    let caches = platform::cargo_home().filter(|_| has("Cargo.toml")).into_iter().chain(in_home);
    let mut caches: Vec<_> = caches.chain(maven.folders.iter().cloned()).collect();
    if GRADLE_FILES.iter().any(|it| has(it)) {
        caches.extend(KEPT_BY_GRADLE.iter().map(|it| gradle_home().join(it)));
        // For `mavenLocal()`.
        caches.push(home.join(".m2/repository"));
    }
    let real = caches.into_iter().filter_map(|path| dunce::canonicalize(path).ok());
    Vec::from_iter(real.collect::<BTreeSet<_>>())
}

/// A folder of the slot's for Go's builds, where the user has none to lay over, as on a fresh CI
/// machine. Without it, every command would compile the standard library anew.
pub fn own_go_builds(slot: &Path, scan: &Scan) -> io::Result<Option<Mount>> {
    let path = etcetera::home_dir().unwrap_or_default().join(GO_BUILDS);
    if path.exists() || scan.files_named("go.mod").next().is_none() {
        return Ok(None);
    }
    let own = slot.join("caches/go-build");
    fs::create_dir_all(&own)?;
    Ok(Some(Mount { path, source: Source::Writable(own) }))
}

fn gradle_home() -> PathBuf {
    let default = || etcetera::home_dir().unwrap_or_default().join(".gradle");
    env::var_os("GRADLE_USER_HOME").map_or_else(default, PathBuf::from)
}

/// A private layer over `cache`, at its own path, which is kept in the slot.
pub fn overlay(slot: &Path, cache: &Path) -> io::Result<Mount> {
    let folder = slot.join("caches").join(crate::config::folders::project_key(cache));
    let upper = folder.join("upper");
    fs::create_dir_all(&upper)?;
    if platform::cargo_home().is_some_and(|it| platform::real_path(&it) == cache) {
        remove_all_but(&upper, KEPT_BY_CARGO)?;
    }
    Ok(Mount {
        path: cache.to_owned(),
        source: Source::Overlay { upper, work: folder.join("work") },
    })
}

/// The variables that send tools to private folders, where there can be no overlay.
///
/// Cargo's home is read where it is until a fetch needs one to write to, because to move it is to
/// rebuild every dependency.
pub fn redirect(slot: &Path, is_fetch: bool) -> io::Result<Vec<(&'static str, PathBuf)>> {
    let (folder, temporary) = (slot.join("caches"), slot.join("caches/tmp"));
    files::remove(&temporary)?;
    fs::create_dir_all(&temporary)?;
    let mut variables = vec![
        ("TMP", temporary.clone()),
        ("TEMP", temporary.clone()),
        ("TMPDIR", temporary),
        ("XDG_CACHE_HOME", folder.join("xdg")),
        ("GOCACHE", folder.join("go-build")),
        ("UV_CACHE_DIR", folder.join("uv")),
        ("npm_config_cache", folder.join("npm")),
        ("GRADLE_USER_HOME", folder.join("gradle")),
        ("GRADLE_RO_DEP_CACHE", gradle_home().join("caches")),
    ];
    for (name, private) in [("CARGO_HOME", folder.join("cargo")), ("GOMODCACHE", folder.join("go"))]
    {
        if is_fetch && !files::is_folder(&private) {
            files::make_folder(slot, private.strip_prefix(slot).unwrap_or(&private))?;
        }
        if !files::is_folder(&private) {
            continue;
        }
        if let Some(home) = platform::cargo_home().filter(|_| name == "CARGO_HOME") {
            remove_all_but(&private, KEPT_BY_CARGO)?;
            for name in ["bin", "config", "config.toml"].iter().filter(|it| home.join(it).exists())
            {
                platform::symlink(home.join(name), private.join(name))?;
            }
        }
        variables.push((name, private));
    }
    Ok(variables)
}

fn remove_all_but(folder: &Path, kept: &[&str]) -> io::Result<()> {
    let mut others =
        files::entries(folder).filter(|it| !kept.iter().any(|kept| it.file_name() == *kept));
    others.try_for_each(|entry| files::remove(&entry.path()))
}

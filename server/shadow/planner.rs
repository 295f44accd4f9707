//! Turns a command into a plan for the sandbox: its environment, and all that it can reach.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::command::{Command, Network, Purpose, Reach};
use super::isolation::{Isolation, Kind};
use super::maven::Maven;
use super::readable::ReadablePaths;
use super::sandbox::{Mount, Plan, Sandbox, Source};
use super::secrets::{self, Secrets};
use super::slot::{Slot, venv};
use super::{caches, files, git, version_managers};
use crate::config::{Config, folders};
use crate::platform;

type Environment = BTreeMap<OsString, OsString>;

/// These lead to the user's session or past the slot's own builds, or are meant for this process.
const DROPPED_VARIABLES: &[&str] = &[
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XDG_RUNTIME_DIR",
    "NVIM",
    "REIN_LOG",
    "OLDPWD",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_WORK_TREE",
    "PYTHONPYCACHEPREFIX",
    "MYPY_CACHE_DIR",
    "RUFF_CACHE_DIR",
    "GOCACHE",
    "UV_CACHE_DIR",
    "TMP",
    "TEMP",
];

/// These keep a package manager from downloading, or from installing before it runs a command.
const OFFLINE_VARIABLES: &[(&str, &str)] = &[
    ("CARGO_NET_OFFLINE", "true"),
    ("UV_OFFLINE", "1"),
    ("UV_NO_SYNC", "1"),
    ("npm_config_update_notifier", "false"),
    ("pnpm_config_verify_deps_before_run", "false"),
    ("COREPACK_ENABLE_NETWORK", "0"),
    ("COREPACK_ENABLE_AUTO_PIN", "0"),
    ("PDM_CHECK_UPDATE", "false"),
];

/// Holds what one command writes to a history that lies outside the project.
const HISTORY: &str = "history";
/// Holds what one command writes to its private folders.
const PRIVATE: &str = "private";

pub struct Planner {
    sandbox: Sandbox,
    can_overlay: bool,
    readable: ReadablePaths,
    caches: Vec<PathBuf>,
    neighbours_secrets: Vec<PathBuf>,
    inherited: Environment,
}

impl Planner {
    pub fn new(config: &Config, slot: &Slot, isolation: &Isolation) -> Self {
        let Isolation { sandbox, can_overlay, .. } = *isolation;
        let secrets = Secrets::without_values(config);
        let inherited = platform::variables().filter(|(name, value)| {
            let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
            !DROPPED_VARIABLES.contains(&&*name) && !secrets.is_secret_variable(&name, &value)
        });
        let readable = ReadablePaths::new(&slot.area, &slot.scan, &config.settings.sandbox.read);
        let beside =
            readable.neighbours.iter().filter(|it| it.is_dir() && !it.ends_with("node_modules"));
        let neighbours_secrets =
            beside.flat_map(|it| secrets::files_under(it).into_iter().map(|path| it.join(path)));
        let neighbours_secrets =
            neighbours_secrets.filter(|it| !it.starts_with(&slot.area.top)).collect();
        let maven = Maven::find(&slot.area.top, &slot.scan);
        let for_maven = maven.variables.iter().map(|(name, value)| (name.into(), value.into()));
        let for_maven = for_maven.filter(|(name, value): &(OsString, OsString)| {
            !secrets.is_secret_variable(&name.to_string_lossy(), &value.to_string_lossy())
        });
        Self {
            sandbox,
            can_overlay,
            neighbours_secrets,
            readable,
            caches: caches::find(&slot.scan, &maven),
            inherited: inherited.chain(for_maven).collect(),
        }
    }

    pub fn plan(
        &mut self,
        slot: &Slot,
        command: &Command,
        secret_env: &[(String, String)],
    ) -> Result<Plan> {
        let program = Path::new(command.argv.first().context("the command is empty")?);
        let folder = platform::normalize(&slot.area.root.join(&command.folder));
        ensure!(folder.starts_with(&slot.area.top), "{} is outside the project", folder.display());
        let mut env = self.inherited.clone();
        env.insert("PATH".into(), version_managers::search_path(&folder));
        env.extend(command.env.iter().cloned());
        env.extend(secret_env.iter().map(|(name, value)| (name.into(), value.into())));
        self.readable
            .add_search_path(env.get(&OsString::from("PATH")).map_or("".as_ref(), |it| it));
        if program.is_absolute() && command.purpose != Purpose::Tool {
            self.readable.add_program(program);
        }
        command.reach.programs.iter().for_each(|it| self.readable.add_program(it));
        env.insert("PWD".into(), folder.clone().into());
        self.redirect_builds(slot, command, &mut env);

        let relocation = slot.relocation();
        env.values_mut().for_each(|value| *value = relocation.argument(value));
        if self.sandbox == Sandbox::Namespaces {
            env.insert("TMPDIR".into(), "/tmp".into());
            env.remove(&OsString::from("XDG_CACHE_HOME"));
        }
        if !self.can_overlay {
            let variables = caches::redirect(slot.folder(), command.purpose == Purpose::Fetch)?;
            env.extend(variables.into_iter().map(|(name, path)| (name.into(), path.into())));
        }
        if slot.kind == Kind::Copy {
            self.link_neighbours(slot)?;
        }
        Ok(Plan {
            sandbox: self.sandbox,
            argv: command.argv.iter().map(|it| relocation.argument(it)).collect(),
            folder: relocation.path(&folder),
            env: env.into_iter().collect(),
            network: command.network.clone(),
            mounts: self
                .mounts(slot)?
                .into_iter()
                .chain(mounts_of(slot, &command.reach, self.can_overlay)?)
                .collect(),
            links: self
                .readable
                .links
                .iter()
                .filter(|it| !it.0.starts_with(&slot.area.top))
                .cloned()
                .collect(),
            hidden: self.hidden(slot)?,
            scratch: slot.folder().to_owned(),
            has_foreign_files: slot.kind == Kind::Overlay && slot.scan.has_foreign_files,
        })
    }

    fn redirect_builds(&self, slot: &Slot, command: &Command, env: &mut Environment) {
        let mut set = |name: &str, value: OsString| env.insert(name.into(), value);
        if let Some(target_dir) = &slot.area.target_dir {
            set("CARGO_TARGET_DIR", target_dir.into());
        }
        if slot.area.has_build_dir {
            let default = || "{workspace-root}/target".into();
            set(
                "CARGO_BUILD_BUILD_DIR",
                slot.area.target_dir.clone().unwrap_or_else(default).into(),
            );
        }
        if command.network != Network::All {
            OFFLINE_VARIABLES.iter().for_each(|(name, value)| _ = set(name, value.into()));
        }
        if self.sandbox == Sandbox::None {
            // Nothing else keeps Python from writing through a thin environment's links.
            set("PYTHONDONTWRITEBYTECODE", "1".into());
        }
        if slot.kind == Kind::Copy {
            let inherited = env.get(&OsString::from("PYTHONPATH")).cloned();
            let mut paths: Vec<_> = inherited.iter().flat_map(env::split_paths).collect();
            paths.extend(self.editable_paths_from_outside(&slot.area.top));
            let joined = env::join_paths(paths).ok().filter(|it| !it.is_empty());
            env.extend(joined.map(|it| ("PYTHONPATH".into(), it)));
        }
    }

    /// An environment outside the project gets no thin copy, so its editable installs are overtaken.
    fn editable_paths_from_outside(&self, top: &Path) -> Vec<PathBuf> {
        let outside = self.readable.paths.iter().filter(|it| !it.starts_with(top) && it.is_dir());
        let prefixes = outside.flat_map(|path| {
            let versions = files::entries(&path.join("versions")).map(|entry| entry.path());
            versions.chain([if path.ends_with(".local/lib") {
                path.join("..")
            } else {
                path.clone()
            }])
        });
        let folders = prefixes.flat_map(|prefix| venv::site_packages(&prefix));
        folders.flat_map(|folder| venv::editable_paths(&folder, top)).collect()
    }

    fn link_neighbours(&self, slot: &Slot) -> Result<()> {
        let base = slot.folder().join("files");
        for path in &self.readable.neighbours {
            // The folders above the slot are seen from the copy already.
            let folder = path.ancestors().skip(1).find(|it| !it.ends_with(".cargo"));
            let is_seen = path.is_file() && folder.is_some_and(|it| base.starts_with(it));
            let link = files::under(&base, path);
            let is_in_the_way = slot.area.top.starts_with(path) || path.starts_with(&slot.area.top);
            if !is_seen && !is_in_the_way && !link.exists() {
                platform::symlink(path, files::make_room(&base, link.strip_prefix(&base)?)?)?;
            }
        }
        Ok(())
    }

    fn mounts(&self, slot: &Slot) -> Result<Vec<Mount>> {
        let (top, folder) = (&slot.area.top, slot.folder());
        let read_only = |path: PathBuf| Mount { path, source: Source::ReadOnly };
        let writable = |path: PathBuf| Mount { path: path.clone(), source: Source::Writable(path) };
        let outside = self.readable.paths.iter().filter(|path| !path.starts_with(top));
        let mut mounts: Vec<Mount> = outside.cloned().map(read_only).collect();
        if slot.kind == Kind::Overlay {
            let source = Source::Overlay { upper: slot.tree.clone(), work: folder.join("work") };
            mounts.push(Mount { path: top.clone(), source });
            files::remove(&folder.join(HISTORY))?;
            if let Some(history) = git::outside_folder(top) {
                mounts.push(caches::overlay(&folder.join(HISTORY), &history)?);
            }
        } else {
            let linked = slot.scan.ignored.keys().map(|path| top.join(path)).filter_map(|path| {
                let objects = path.ends_with(".git").then(|| path.join("objects"));
                objects.or_else(|| path.join("pyvenv.cfg").exists().then_some(path))
            });
            mounts.extend(linked.filter_map(|it| dunce::canonicalize(it).ok()).map(read_only));
            mounts.extend([read_only(folder.join("files")), writable(slot.tree.clone())]);
        }
        if let Some(target_dir) =
            slot.area.target_dir.as_ref().filter(|_| slot.target_dir().exists())
        {
            let path = slot.relocation().path(target_dir);
            mounts.push(Mount { path, source: Source::Writable(slot.target_dir()) });
        }
        for cache in self.caches.iter().filter(|cache| !cache.starts_with(top)) {
            if self.can_overlay && !folder.starts_with(cache) {
                mounts.push(caches::overlay(folder, cache)?);
            } else {
                mounts.push(read_only(cache.clone()));
            }
        }
        if self.can_overlay {
            mounts.extend(caches::own_go_builds(folder, &slot.scan)?);
        } else {
            mounts.push(writable(folder.join("caches")));
        }
        Ok(mounts)
    }

    fn hidden(&self, slot: &Slot) -> Result<Vec<PathBuf>> {
        let mut paths = secrets::well_known();
        paths.extend(folders::state("applies")?.parent().map(Path::to_owned));
        paths.extend(self.neighbours_secrets.iter().cloned());
        for folder in self
            .readable
            .paths
            .iter()
            .filter(|it| !it.starts_with("/usr") && !it.starts_with("/sys"))
        {
            // Beside a toolchain, a `.pem` file is its list of certificates.
            let inside = files::entries(folder).map(|entry| entry.path());
            paths.extend(inside.filter(|it| {
                secrets::has_secret_name(it) && it.extension() != Some("pem".as_ref())
            }));
        }
        if slot.kind == Kind::Copy {
            paths.extend(slot.secrets.iter().map(|path| slot.area.top.join(path)));
        }
        let resolved = paths.into_iter().filter_map(|path| dunce::canonicalize(path).ok());
        Ok(resolved
            .filter(|path| !slot.area.top.starts_with(path) && !slot.folder().starts_with(path))
            .collect())
    }
}

fn mounts_of(slot: &Slot, reach: &Reach, can_overlay: bool) -> Result<Vec<Mount>> {
    let mount = |path: &PathBuf, source| Mount { path: path.clone(), source };
    let mut mounts = Vec::new();
    for path in &reach.writable {
        let mut guarded = [&slot.area.top, slot.folder()].into_iter();
        let real = platform::real_path(path);
        ensure!(
            !guarded.any(|it| it.starts_with(&real) || real.starts_with(it)),
            "{} cannot be made writable, because it overlaps the project or Rein's builds",
            path.display()
        );
        mounts.push(mount(path, Source::Writable(path.clone())));
    }
    mounts.extend(reach.readable.iter().map(|path| mount(path, Source::ReadOnly)));
    if !reach.private.is_empty() || !reach.overlaid.is_empty() {
        files::remove(&slot.folder().join(PRIVATE))?;
    }
    for (number, path) in reach.private.iter().enumerate() {
        let own = slot.folder().join(PRIVATE).join(number.to_string());
        std::fs::create_dir_all(&own)?;
        mounts.push(mount(path, Source::Writable(own)));
    }
    for path in reach.overlaid.iter().filter(|it| can_overlay && it.is_dir()) {
        mounts.push(caches::overlay(&slot.folder().join(PRIVATE), path)?);
    }
    Ok(mounts)
}

//! Asks git which files may differ between a commit, the index and the disk, in submodules too.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::flags;
use crate::shadow::git::{self, Object, Status, Tree};
use crate::shadow::{Secrets, is_made_by_tools};

/// A file as a repository has recorded it.
#[derive(Clone)]
pub struct Recorded {
    /// The project's root, or a submodule's, from the root.
    pub repository: PathBuf,
    pub object: Object,
}

pub struct Difference {
    pub committed: Option<Recorded>,
    pub staged: Option<Recorded>,
    /// The working tree has the disk's file, and not one that git ignores or leaves out.
    pub is_on_disk: bool,
    /// A sparse checkout leaves it out, so the working tree has the index's.
    pub is_sparse: bool,
}

#[derive(Default)]
pub struct Differences {
    pub files: BTreeMap<PathBuf, Difference>,
    pub unmerged: BTreeSet<PathBuf>,
    /// What has changed and cannot be read, each with the cause.
    pub unseen: BTreeMap<PathBuf, String>,
}

/// Where to look.
pub struct Search<'a> {
    pub root: &'a Path,
    /// The index counts as the newer side, so a submodule is at the commit that is staged.
    pub is_staged: bool,
    /// These are listed even where git sees no difference.
    pub also: &'a BTreeSet<PathBuf>,
}

impl Search<'_> {
    pub fn since(&self, commit: Option<&str>) -> Result<Differences> {
        let mut found = Differences::default();
        self.add(Path::new(""), commit, None, &mut found)?;
        Ok(found)
    }

    /// `staged` is the commit that stands for a submodule's index.
    fn add(
        &self,
        repository: &Path,
        commit: Option<&str>,
        staged: Option<Tree>,
        found: &mut Differences,
    ) -> Result<()> {
        let folder = &self.root.join(repository);
        let recorded = || {
            let index = git::index(folder)?;
            anyhow::Ok((git::tree_beside(folder, commit, &index)?, index))
        };
        let (recorded, status) = rayon::join(recorded, || git::status(folder));
        let ((committed, index), Status { modified, mut untracked, ignored }) =
            (recorded?, status?);
        // An ignore rule must not hide a file that could rig the checks.
        untracked.extend(ignored.into_iter().filter(|it| flags::is_loaded_by_checks(it)));
        let secrets = Secrets::of_files(folder);
        untracked.retain(|it| !is_made_by_tools(folder, it) && !secrets.is_secret_file(it));
        let intended = if self.is_staged { git::intended(folder)? } else { BTreeSet::new() };
        let staged = staged.as_ref().unwrap_or(&index.files);

        let is_absent = |path: &Path| folder.join(path).symlink_metadata().is_err();
        let differs = |path: &&PathBuf| {
            let object = committed.get(*path);
            object != index.files.get(*path)
                || object != staged.get(*path)
                || object.is_some_and(Object::is_submodule)
        };
        let mut paths: BTreeSet<&Path> = committed
            .keys()
            .chain(index.files.keys())
            .chain(staged.keys())
            .filter(differs)
            .map(|it| &**it)
            .collect();
        paths.extend(modified.iter().chain(&untracked).map(|it| &**it));
        paths.extend(index.unwatched.iter().filter(|it| !is_absent(it)).map(|it| &**it));
        paths.extend(self.also.iter().filter_map(|it| it.strip_prefix(repository).ok()));

        let mut submodules = Vec::new();
        for path in paths {
            let sides =
                [committed.get(path), staged.get(path).filter(|_| !intended.contains(path))];
            if sides.iter().flatten().any(|it| it.is_submodule()) {
                submodules.push((path, sides.map(|it| it.filter(|it| it.is_submodule()))));
                continue;
            }
            let [committed, staged] = sides.map(|object| {
                Some(Recorded { repository: repository.to_owned(), object: object?.clone() })
            });
            let is_on_disk = index.files.contains_key(path) || untracked.contains(path);
            let is_sparse = index.unwatched.contains(path) && is_absent(path);
            found.files.insert(
                repository.join(path),
                Difference { committed, staged, is_on_disk, is_sparse },
            );
        }
        found.unmerged.extend(index.unmerged.iter().map(|it| repository.join(it)));
        for (path, commits) in submodules {
            let path = repository.join(path);
            if let Err(error) = self.add_submodule(&path, commits, found) {
                found.unseen.insert(path, format!("{error:#}"));
            }
        }
        Ok(())
    }

    fn add_submodule(
        &self,
        path: &Path,
        commits: [Option<&Object>; 2],
        found: &mut Differences,
    ) -> Result<()> {
        const UNSEEN: &str = "this submodule has changed, and Rein cannot read it on both sides of the change; run `git submodule update --init`";
        let (folder, [committed, staged]) =
            (self.root.join(path), commits.map(|it| Some(&*it?.id)));
        if !folder.join(".git").exists() {
            anyhow::ensure!(committed == staged, UNSEEN);
            return Ok(());
        }
        let staged =
            self.is_staged.then(|| git::tree(&folder, staged)).transpose().context(UNSEEN)?;
        self.add(path, committed, staged, found).context(UNSEEN)
    }
}

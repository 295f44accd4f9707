//! Makes a view of an existing change: its originals are the base's files, and its edits the change.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ignore::gitignore::GitignoreBuilder;

use super::differences::{Difference, Differences, Recorded, Search};
use super::files::Side;
use super::snapshot::Snapshot;
use crate::config::folders;
use crate::context::syntax::Language;
use crate::run::Buffers;
use crate::shadow::{Listing, MAX_FILE_BYTES, View, git};
use crate::text::list;

const MAX_FILES: usize = 10_000;

/// Which change is meant.
#[derive(Default)]
pub struct Subject {
    pub base: Base,
    /// The newer side is the index, and not the working tree.
    pub is_staged: bool,
    /// An editor's unsaved texts, which lie over the working tree.
    pub buffers: Buffers,
}

#[derive(Default)]
pub enum Base {
    #[default]
    Head,
    /// Where `HEAD` left the branch of this name.
    ForkPoint(String),
    Snapshot(Snapshot),
}

pub struct Change {
    pub view: View,
    /// What has changed and cannot be read, each with the cause.
    pub unseen: BTreeMap<PathBuf, String>,
    /// Of both sides of every file that differs from the disk.
    pub hash: blake3::Hash,
}

pub fn collect(root: &Path, subject: &Subject) -> Result<Change> {
    ensure!(
        git::is_repository(root),
        "the project is not in a git repository, so Rein cannot tell what changed; run `git init` in {}",
        root.display()
    );
    let (commit, snapshot) = match &subject.base {
        Base::Head => (git::head(root)?, None),
        Base::ForkPoint(name) => (Some(git::merge_base(root, name)?), None),
        Base::Snapshot(snapshot) => (snapshot.commit.clone(), Some(snapshot)),
    };
    let buffers =
        subject.buffers.keys().filter(|it| it.is_relative() && !git::is_ignored(root, it));
    let also = buffers.chain(snapshot.into_iter().flat_map(Snapshot::paths)).cloned().collect();
    let Differences { mut files, unmerged, mut unseen } =
        Search { root, is_staged: subject.is_staged, also: &also }.since(commit.as_deref())?;
    files.retain(|path, _| !snapshot.is_some_and(|it| it.is_untouched(root, path)));
    unseen.retain(|path, _| !snapshot.is_some_and(|it| it.unseen.contains(path)));
    ensure!(
        files.len() <= MAX_FILES,
        "{} files are changed or untracked, which is over the limit of {MAX_FILES}; commit or ignore some first",
        files.len()
    );

    let folder = folders::scratch("changes")?;
    let mut sides = read_sides(root, subject, snapshot, &files, folder.path(), &mut unseen)?;
    ensure_merged(subject, &unmerged, &sides)?;
    if !subject.is_staged {
        for path in newly_ignored(root, &sides) {
            let after = Side::read(root, &path)?;
            sides.entry(path).or_insert([Side::default(), after]);
        }
    }

    let (mut hasher, mut states) = (blake3::Hasher::new(), BTreeMap::new());
    for (path, [before, mut after]) in sides {
        let facts = [&before, &after].map(|it| (it.hash, it.state.is_executable));
        hasher.update(format!("{path:?} {facts:?}").as_bytes());
        if before.is_same_as(&after) {
            after = before.clone();
        } else if after.is_binary && Language::of(&path).is_some() {
            let cause =
                format!("this source is binary, or over the limit of {} MiB", MAX_FILE_BYTES >> 20);
            unseen.insert(path.clone(), cause);
        } else if before.hash != after.hash && before.state.text == after.state.text {
            // They differ only in bytes that are no UTF-8, and a view goes by the texts.
            after.state.real_file.get_or_insert_with(|| root.join(&path));
            after.state.text = after.state.text.map(|it| format!("{it}\n").into());
        }
        states.insert(path, [before.state, after.state]);
    }
    Ok(Change { view: View::of_change(root, states, folder), unseen, hash: hasher.finalize() })
}

type Sides = BTreeMap<PathBuf, [Side; 2]>;

fn read_sides(
    root: &Path,
    subject: &Subject,
    snapshot: Option<&Snapshot>,
    files: &BTreeMap<PathBuf, Difference>,
    scratch: &Path,
    unseen: &mut BTreeMap<PathBuf, String>,
) -> Result<Sides> {
    let is_from_index = |it: &Difference| subject.is_staged || it.is_sparse;
    let committed = files.iter().filter_map(|(path, it)| Some((path, it.committed.as_ref()?)));
    let staged = files.iter().filter(|it| is_from_index(it.1));
    let staged = staged.filter_map(|(path, it)| Some((path, it.staged.as_ref()?)));
    let mut committed = read_recorded(root, committed, scratch)?;
    let mut staged = read_recorded(root, staged, scratch)?;
    let trusts_modes = LazyCell::new(|| git::trusts_modes(root));

    let mut sides = Sides::new();
    for (path, difference) in files {
        let before = snapshot.and_then(|it| it.read(path));
        let before = before.unwrap_or_else(|| Ok(committed.remove(path).unwrap_or_default()));
        let on_disk = || match difference.is_on_disk {
            true => Side::read(root, path),
            false => Ok(Side::default()),
        };
        let after = match subject.buffers.get(path) {
            _ if is_from_index(difference) => Ok(staged.remove(path).unwrap_or_default()),
            Some(text) => on_disk().map(|it| Side::of_text(text, it.state.is_executable)),
            None => on_disk(),
        };
        let is_misspelt = path.to_string_lossy().contains('\u{fffd}') && !root.join(path).exists();
        match (before, after) {
            _ if is_misspelt => _ = unseen.insert(path.clone(), "its name is not UTF-8".to_owned()),
            (Ok(before), Ok(mut after)) => {
                let has_other_mode = before.state.is_executable != after.state.is_executable;
                if has_other_mode && !subject.is_staged && after.hash.is_some() && !*trusts_modes {
                    after.state.is_executable = before.state.is_executable;
                }
                sides.insert(path.clone(), [before, after]);
            }
            (Err(error), _) | (_, Err(error)) => {
                _ = unseen.insert(path.clone(), error.root_cause().to_string())
            }
        }
    }
    Ok(sides)
}

/// Checks the files out under `scratch`, where those that are no text must stay.
fn read_recorded<'a>(
    root: &Path,
    files: impl Iterator<Item = (&'a PathBuf, &'a Recorded)>,
    scratch: &Path,
) -> Result<BTreeMap<PathBuf, Side>> {
    let mut repositories: BTreeMap<&Path, Vec<_>> = BTreeMap::new();
    for (path, Recorded { repository, object }) in files {
        repositories.entry(repository).or_default().push((path.strip_prefix(repository)?, object));
    }
    let mut sides = BTreeMap::new();
    for (repository, files) in repositories {
        let into = tempfile::tempdir_in(scratch)?.keep();
        let folder = git::check_out(&root.join(repository), &files, &into)
            .context("cannot read the base's files")?;
        for (path, _) in files {
            sides.insert(repository.join(path), Side::read(&folder, path)?);
        }
    }
    Ok(sides)
}

/// A conflict that is resolved in the working tree can be judged there before it is staged.
fn ensure_merged(subject: &Subject, unmerged: &BTreeSet<PathBuf>, sides: &Sides) -> Result<()> {
    let has_markers = |path: &Path| {
        let text = sides.get(path).and_then(|[_, after]| after.state.text.as_deref());
        text.is_some_and(|it| it.lines().any(|line| line.starts_with("<<<<<<< ")))
    };
    let open = unmerged.iter().filter(|it| subject.is_staged || has_markers(it));
    let open = Vec::from_iter(open.map(|it| it.display()));
    if !open.is_empty() {
        let next = if subject.is_staged { "resolve and stage them" } else { "resolve them" };
        bail!("a merge is in progress, with conflicts in {}; {next} first", list(&open));
    }
    Ok(())
}

/// The sources that only the change's own ignore rules hide. The checks would still read them.
fn newly_ignored(root: &Path, sides: &Sides) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for (file, sides) in sides.iter().filter(|it| it.0.ends_with(".gitignore")) {
        let folder = file.with_file_name("");
        let [before, after] = sides.each_ref().map(|side| {
            let mut rules = GitignoreBuilder::new("");
            side.state
                .text
                .iter()
                .flat_map(|it| it.lines())
                .for_each(|it| _ = rules.add_line(None, it));
            rules.build().ok()
        });
        let is_new = |path: &&PathBuf| {
            let [was, is] = [&before, &after].map(|rules| {
                let inner = path.strip_prefix(&folder).ok().zip(rules.as_ref());
                inner.is_some_and(|(path, rules)| rules.matched(path, false).is_ignore())
            });
            is && !was && Language::of(path).is_some() && !git::tracks(root, path)
        };
        found.extend(Listing::of(root).other_files.iter().filter(is_new).cloned());
    }
    found
}

//! The packages of a project, and which depends on which.
//!
//! They are read from the manifests, which is quicker than asking each package manager, and works
//! where that is missing. A Cargo workspace and a Java build are left to their own tools.

mod manifests;
mod package;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use manifests::python_name;
pub use package::Package;

use super::files::{is_support, is_test_suite_file, skim};
use crate::context::syntax::Language;
use crate::platform::has_extension;
use crate::shadow::View;

pub struct Packages {
    all: Vec<Package>,
    /// For each package, the indices of those that it uses.
    dependencies: Vec<BTreeSet<usize>>,
    is_member: Vec<bool>,
}

impl Packages {
    pub fn find(view: &View) -> Self {
        let files = view.files(Path::new(""));
        let manifests = files.iter().filter(|it| manifests::is_manifest_name(it));
        let all: Vec<_> = manifests.filter_map(|it| manifests::read(view, it)).collect();
        let by_path = |package: &Package| {
            let is_used = |other: &Package| {
                other.ecosystem == package.ecosystem
                    && package.required_folders.iter().any(|it| it == other.folder())
            };
            (0..all.len()).filter(|index| is_used(&all[*index])).collect()
        };
        let dependencies = all.iter().map(by_path).collect();
        let mut packages = Self { is_member: vec![false; all.len()], dependencies, all };
        for workspace in 0..packages.all.len() {
            if !packages.all[workspace].members.is_empty() {
                packages.link_members(view, &files, workspace);
            }
        }
        packages
    }

    pub fn all(&self) -> &[Package] {
        &self.all
    }

    pub fn dependencies_of<'a>(
        &'a self,
        package: &'a Package,
    ) -> impl Iterator<Item = &'a Package> {
        let index = self.all.iter().position(|it| it.manifest == package.manifest);
        index.into_iter().flat_map(|it| &self.dependencies[it]).map(|it| &self.all[*it])
    }

    /// The packages that hold `changed`, and all that depend on them, each after those that it uses.
    pub fn affected_by(&self, changed: &[PathBuf]) -> Vec<&Package> {
        let mut affected: BTreeSet<usize> = changed.iter().flat_map(|it| self.owners(it)).collect();
        while let Some(dependent) = (0..self.all.len())
            .find(|it| !affected.contains(it) && !self.dependencies[*it].is_disjoint(&affected))
        {
            affected.insert(dependent);
        }
        let mut ordered = Vec::new();
        while let Some(&first) = affected.first() {
            let is_ready = |it: &&usize| self.dependencies[**it].is_disjoint(&affected);
            // Packages that depend on each other go in any order.
            let next = *affected.iter().find(is_ready).unwrap_or(&first);
            affected.remove(&next);
            ordered.push(&self.all[next]);
        }
        ordered
    }

    /// The manifests of the packages that `changed` can break without being in them.
    pub fn dependents(&self, view: &View, changed: &[PathBuf]) -> Vec<Dependent> {
        let owners: BTreeSet<_> = changed.iter().flat_map(|it| self.owners(it)).collect();
        let affected = self.affected_by(changed);
        let dependent = |(index, package): (usize, &Package)| {
            let is_affected = affected.iter().any(|it| it.manifest == package.manifest);
            let is_example = is_support(package.folder())
                || package.folder().iter().any(|it| it == "test" || it == "tests");
            let folder = view.root().join(package.folder());
            let is_set_up =
                ["node_modules", ".venv", "go.mod"].iter().any(|it| folder.join(it).exists());
            (is_affected
                && !owners.contains(&index)
                && (!is_example || is_set_up || self.is_member[index]))
                .then(|| Dependent { manifest: package.manifest.clone(), is_example })
        };
        self.all.iter().enumerate().filter_map(dependent).collect()
    }

    /// The nearest package of each ecosystem that the file can be a part of.
    fn owners(&self, path: &Path) -> Vec<usize> {
        let ecosystems: &[&str] = match Language::of(path).map(|it| it.name) {
            _ if has_extension(path, &["md", "rst"]) => &[],
            None => &["Python", "JavaScript", "TypeScript", "Go", "Rust"],
            Some("rust") => &["Rust"],
            Some("python") => &["Python"],
            Some("go") => &["Go"],
            Some("javascript" | "typescript" | "tsx") => &["JavaScript", "TypeScript"],
            Some(_) => &[],
        };
        let nearest = |ecosystem: &&str| {
            let around = self.all.iter().enumerate().filter(|(_, it)| {
                it.ecosystem == *ecosystem
                    && path.starts_with(it.folder())
                    && !it.manifest.ends_with("go.work")
            });
            around.max_by_key(|(_, it)| it.folder().iter().count()).map(|it| it.0)
        };
        ecosystems.iter().filter_map(nearest).collect()
    }

    fn link_members(&mut self, view: &View, files: &[PathBuf], workspace: usize) {
        let (root, is_member) = (&self.all[workspace], self.all[workspace].member_test());
        let members: Vec<_> = (0..self.all.len())
            .filter(|it| self.all[*it].ecosystem == root.ecosystem)
            .filter(|it| *it == workspace || is_member(self.all[*it].folder()))
            .collect();
        // A workspace's own tests are about its members, whatever its manifest says.
        let is_own_test =
            |it: &PathBuf| is_test_suite_file(it) && self.owners(it).contains(&workspace);
        let has_own_tests = root.has_test_script || files.iter().any(is_own_test);
        let mut links = Vec::new();
        for &user in &members {
            // A module of a Go workspace may import another without requiring it.
            let sources =
                files.iter().filter(|it| root.ecosystem == "Go" && has_extension(it, &["go"]));
            let sources: Vec<_> = sources
                .filter(|it| self.owners(it).contains(&user))
                .map(|it| skim(view, it))
                .collect();
            let uses = |used: &&usize| {
                let name = &self.all[**used].name;
                let is_imported = || sources.iter().any(|it| it.contains(&format!("\"{name}")));
                (user == workspace && has_own_tests)
                    || (!name.is_empty()
                        && (self.all[user].required_names.contains(name) || is_imported()))
            };
            links.extend(
                members.iter().filter(|it| **it != user).filter(uses).map(|it| (user, *it)),
            );
        }
        drop(is_member);
        links.into_iter().for_each(|(user, used)| _ = self.dependencies[user].insert(used));
        members.into_iter().for_each(|member| self.is_member[member] = true);
    }
}

pub struct Dependent {
    pub manifest: PathBuf,
    /// It is an example or a fixture, which contributors may not set up.
    pub is_example: bool,
}

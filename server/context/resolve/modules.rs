//! From the text of an import to a file or a folder.

use std::path::{Component, Path, PathBuf};

use super::found::Module;
use super::resolver::Resolver;
use crate::context::index::{Def, File, distance};
use crate::context::syntax::Modules;

const SCRIPT_EXTENSIONS: [&str; 9] = ["ts", "tsx", "d.ts", "mts", "cts", "js", "jsx", "mjs", "cjs"];

impl Resolver<'_> {
    pub(super) fn locate(&self, from: &File, module: &str) -> Option<Module> {
        let key = (from.folder().join(from.language.name), module.to_owned());
        if let Some(known) = self.memo.located.borrow().get(&key) {
            return known.clone();
        }
        let found = match from.language.description.modules? {
            Modules::Python => self.python_module(from, module),
            Modules::Javascript => self.script(from, module),
            Modules::Go => self.go_package(from, module),
            Modules::C => self.header(from, module),
            Modules::Rust => self.rust_crate(from, module),
        };
        self.memo.located.borrow_mut().insert(key, found.clone());
        found
    }

    pub(super) fn first_file(&self, paths: impl IntoIterator<Item = PathBuf>) -> Option<Module> {
        let file = paths.into_iter().find_map(|path| self.index.file(&normalize(&path)?))?;
        Some(Module::File(file, None))
    }

    pub(super) fn module_of(&self, declaration: &Def) -> Option<Module> {
        match declaration.body {
            Some(_) => Some(Module::File(declaration.file.clone(), Some(declaration.index))),
            None => self.rust_child(declaration),
        }
    }

    /// A Python package offers its files without importing them.
    pub(super) fn submodule(&self, module: &Module, name: &str) -> Option<Module> {
        match module {
            Module::Folder(folder) => self.python_at(&folder.join(name)),
            Module::File(file, _) if file.path.file_stem()? == "__init__" => {
                self.python_at(&file.folder().join(name))
            }
            Module::File(..) | Module::Package(..) => None,
        }
    }

    fn python_module(&self, from: &File, module: &str) -> Option<Module> {
        let name = module.trim_start_matches('.');
        let (dots, path) = (module.len() - name.len(), name.replace('.', "/"));
        if dots > 0 {
            return self.python_at(&from.folder().ancestors().nth(dots - 1)?.join(path));
        }
        let outside_packages = from.folder().ancestors().filter(|it| !self.is_python_package(it));
        let own = outside_packages.filter(|it| self.index.is_own(it));
        let roots = own.flat_map(|folder| [folder.to_owned(), folder.join("src")]);
        let nearby: Vec<_> = roots.filter_map(|root| self.python_at(&root.join(&path))).collect();
        let elsewhere = || {
            let ends = [format!("{path}/__init__.py"), format!("{path}.py")];
            let is_root = |file: &Path, end: &String| {
                let root = file.ancestors().nth(Path::new(end).iter().count());
                file.ends_with(end) && root.is_some_and(|root| !self.is_python_package(root))
            };
            self.nearest(from, &ends, is_root)
        };
        let installed = || {
            let folders = &self.index.dependencies().site_packages;
            folders.iter().find_map(|folder| self.python_at(&folder.join(&path)))
        };
        let file = nearby.iter().find(|module| matches!(module, Module::File(..))).cloned();
        file.or_else(elsewhere).or_else(installed).or(nearby.into_iter().next())
    }

    pub fn is_python_package(&self, folder: &Path) -> bool {
        self.index.has(&folder.join("__init__.py"))
    }

    fn python_at(&self, path: &Path) -> Option<Module> {
        let files = ["py", "pyi"]
            .map(|it| [path.join("__init__").with_extension(it), path.with_extension(it)]);
        let folder = || self.index.root().join(path).is_dir().then(|| Module::Folder(path.into()));
        self.first_file(files.concat()).or_else(folder)
    }

    /// The project's nearest file whose path ends in one of `ends`.
    fn nearest(
        &self,
        from: &File,
        ends: &[String],
        fits: impl Fn(&Path, &String) -> bool,
    ) -> Option<Module> {
        let ends_so = |path: &Path, end: &String| {
            path.as_os_str().as_encoded_bytes().ends_with(end.as_bytes()) && fits(path, end)
        };
        let paths = self.index.entries().map(|entry| &entry.path);
        let fitting = paths.filter(|path| ends.iter().any(|end| ends_so(path, end)));
        self.first_file(fitting.min_by_key(|path| (distance(&from.path, path), *path)).cloned())
    }

    fn script(&self, from: &File, module: &str) -> Option<Module> {
        // TypeScript names a source by the file that it compiles to.
        let stem = [".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx"]
            .iter()
            .find_map(|it| module.strip_suffix(it));
        let stem = stem.unwrap_or(module);
        let files = |stem: &str| {
            let with = |it: &str| [format!("{stem}.{it}"), format!("{stem}/index.{it}")];
            SCRIPT_EXTENSIONS.into_iter().flat_map(with).collect::<Vec<_>>()
        };
        if stem.starts_with('.') {
            return self.first_file(files(stem).iter().map(|file| from.folder().join(file)));
        }
        let installed = from.folder().ancestors().find_map(|folder| {
            let packages = [stem.to_owned(), format!("@types/{stem}")];
            packages.iter().find_map(|it| self.npm_package(&folder.join("node_modules").join(it)))
        });
        // `@/a/b` and `a/b` are common aliases of a source folder.
        let aliased = stem.trim_start_matches(['@', '~', '#']).trim_start_matches('/');
        installed.or_else(|| self.nearest(from, &files(aliased), |path, end| path.ends_with(end)))
    }

    fn npm_package(&self, folder: &Path) -> Option<Module> {
        let manifest = folder.join("package.json");
        let manifest = self.index.has(&manifest).then(|| self.index.text(&manifest).ok())??;
        let manifest: serde_json::Value = serde_json::from_str(&manifest).ok()?;
        let named = |key| manifest[key].as_str();
        let entries =
            [named("types"), named("typings"), Some("index.d.ts"), named("main"), Some("index.js")];
        self.first_file(entries.into_iter().flatten().map(|entry| folder.join(entry)))
    }

    fn go_package(&self, from: &File, package: &str) -> Option<Module> {
        let nearest =
            from.folder().ancestors().map(|it| it.join("go.mod")).find(|it| self.index.has(it));
        let own = nearest.iter().map(PathBuf::as_path).chain(self.index.named("go.mod")).find_map(
            |path| {
                let manifest = self.index.text(path).ok()?;
                let module = manifest.lines().find_map(|line| line.strip_prefix("module "))?;
                Some(path.parent()?.join(Path::new(package).strip_prefix(module.trim()).ok()?))
            },
        );
        let installed = || {
            self.index.dependencies().go_folder(&self.index.text(nearest.as_ref()?).ok()?, package)
        };
        own.or_else(installed).map(Module::Folder)
    }

    /// A Go package's definitions of a name.
    pub(super) fn in_package(&self, folder: &Path, name: &str) -> Vec<Def> {
        let mut defs = self.in_folder(folder, name);
        defs.retain(|def| {
            def.file.language.name == "go" && def.parent.is_none() && def.owner.is_none()
        });
        defs
    }

    pub(super) fn in_folder(&self, folder: &Path, name: &str) -> Vec<Def> {
        let paths: Vec<PathBuf> = if self.index.is_own(folder) {
            let defining = self.index.defining(name).into_iter().map(|entry| entry.path.clone());
            defining.filter(|path| path.parent() == Some(folder)).collect()
        } else {
            let listed = self.index.root().join(folder).read_dir().into_iter().flatten().flatten();
            let mut paths: Vec<_> = listed.map(|entry| folder.join(entry.file_name())).collect();
            let defines = |text: &str| {
                text.contains(&format!(" {name}(")) || text.contains(&format!("type {name}"))
            };
            paths.retain(|path| {
                path.extension().is_some_and(|it| it == "go")
                    && self.index.text(path).is_ok_and(|it| defines(&it))
            });
            paths.sort();
            paths
        };
        paths.iter().flat_map(|path| self.index.definitions_in(path, name)).collect()
    }

    fn header(&self, from: &File, header: &str) -> Option<Module> {
        let beside = self.first_file([from.folder().join(header)]);
        beside.or_else(|| self.nearest(from, &[header.to_owned()], |path, end| path.ends_with(end)))
    }
}

/// Without `.` and `..`. `None` where it climbs out of the project.
pub fn normalize(path: &Path) -> Option<PathBuf> {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => normal.pop().then_some(())?,
            part => normal.push(part),
        }
    }
    Some(normal)
}

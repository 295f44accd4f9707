//! What the index knows of a name, for fixes that add an import or correct a spelling, and for
//! the names in a message.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::index::{Def, Index};
use super::resolve::{Module, Resolver, module_around, rust_module_name};
use super::syntax::{Import, Kind, Language, Modules, Visibility};
use crate::run::Span;
use crate::shadow::View;
use crate::sort::Sort;

#[derive(Debug, Clone)]
pub struct Declaration {
    pub path: PathBuf,
    pub line: usize,
    pub kind: Kind,
    pub visibility: Visibility,
    pub is_top_level: bool,
    pub is_default_export: bool,
    /// As the asking file would import it: `shop.tax`, `crate::tax` or `other_crate::tax`. Where
    /// files declare packages, it is the package and the types around the definition. Otherwise it is
    /// `None` for a member or a local, and in other languages than Python and Rust.
    pub module: Option<String>,
}

/// The project's definitions of a name in the language of the file `from`, the nearest first.
pub fn declarations(view: &View, from: &Path, name: &str) -> Vec<Declaration> {
    let index = Index::open_for(view, name);
    let resolver = Resolver::new(&index);
    let mut entries = index.defining(name);
    entries.retain(|entry| is_same_family(from, &entry.path));
    entries.stable_sort_by_key(|entry| super::index::distance(from, &entry.path));
    let defs = entries.iter().flat_map(|entry| index.definitions_in(&entry.path, name));
    let declaration = |def: Def| Declaration {
        path: def.file.path.clone(),
        line: def.line,
        kind: def.kind,
        visibility: def.visibility,
        is_top_level: def.parent.is_none(),
        is_default_export: def.is_default_export,
        module: module_path(&resolver, from, &def),
    };
    defs.filter(|def| def.kind != Kind::Impl).map(declaration).collect()
}

/// The imports that bind a name in the other files of the language of `from`, the nearest first.
pub fn imports_of(view: &View, from: &Path, name: &str) -> Vec<(PathBuf, Import)> {
    let index = Index::open_for(view, name);
    let mut entries = index.using(name);
    entries.retain(|entry| entry.path != from && is_same_family(from, &entry.path));
    entries.stable_sort_by_key(|entry| super::index::distance(from, &entry.path));
    let mut found = Vec::new();
    for file in entries.iter().take(50).filter_map(|entry| index.file(&entry.path)) {
        let binding = file.outline.imports.iter().filter(|it| it.local_name() == Some(name));
        found.extend(binding.map(|import| (file.path.clone(), import.clone())));
    }
    found
}

/// Every name that the project defines in the language of `from`, members included.
pub fn names(view: &View, from: &Path) -> BTreeSet<String> {
    let index = Index::open_near(view, from);
    let entries = index.entries().filter(|entry| is_same_family(from, &entry.path));
    entries.flat_map(|entry| entry.names()).map(str::to_owned).collect()
}

/// Where the project defines `name`, which may be qualified, in any language.
pub fn definition_places(view: &View, name: &str) -> Vec<Span> {
    let (wanted, last) = (name.replace("::", "."), name.rsplit(['.', ':']).next().unwrap_or(name));
    let index = Index::open_for(view, last);
    let defs = index.defining(last).into_iter().flat_map(|it| index.definitions_in(&it.path, last));
    let is_meant = |def: &Def| {
        def.kind != Kind::Impl
            && (last == name || def.qualified_name().replace("::", ".").ends_with(&wanted))
    };
    defs.filter(is_meant).map(|def| Span::line(&def.file.path, def.line)).collect()
}

pub struct Definition {
    pub name: String,
    pub place: Span,
    /// Nothing else in the project has this name.
    pub is_unique: bool,
}

/// The definitions whose names `rank` accepts, the lowest rank first.
pub fn definitions_like(
    view: &View,
    rank: impl Fn(&str) -> Option<usize>,
    limit: usize,
) -> Vec<Definition> {
    let index = Index::open(view);
    let names = index.entries().flat_map(|entry| entry.names());
    let ranked = BTreeSet::from_iter(names.filter_map(|name| Some((rank(name)?, name))));
    let definitions = ranked.into_iter().flat_map(|(_, name)| {
        let defs = index
            .defining(name)
            .into_iter()
            .take(limit)
            .flat_map(|it| index.definitions_in(&it.path, name));
        let places = Vec::from_iter(
            defs.filter(|it| it.kind != Kind::Impl).map(|it| Span::line(&it.file.path, it.line)),
        );
        let is_unique = places.len() == 1;
        places.into_iter().map(move |place| Definition { name: name.to_owned(), place, is_unique })
    });
    definitions.take(limit).collect()
}

fn is_same_family(left: &Path, right: &Path) -> bool {
    let modules = |path| Language::of(path).map(|language| language.description.modules);
    modules(left) == modules(right)
}

fn module_path(resolver: &Resolver, from: &Path, def: &Def) -> Option<String> {
    if let Some(package) = def.file.outline.package.as_ref().filter(|it| !it.is_empty()) {
        let outer = def.parent().map(|parent| format!(".{}", parent.qualified_name()));
        return Some(format!("{package}{}", outer.unwrap_or_default()));
    }
    if def.parent().is_some_and(|parent| parent.kind != Kind::Module) {
        return None;
    }
    match def.file.language.description.modules? {
        Modules::Python => python_module(resolver, &def.file.path),
        Modules::Rust => rust_module(resolver, from, def),
        _ => None,
    }
}

fn python_module(resolver: &Resolver, path: &Path) -> Option<String> {
    let outermost = path.ancestors().skip(1).filter(|it| resolver.is_python_package(it)).last();
    let root = outermost.and_then(Path::parent).unwrap_or(Path::new(if path.starts_with("src") {
        "src"
    } else {
        ""
    }));
    let module = path.strip_prefix(root).ok()?.with_extension("");
    let parts = module.iter().filter(|part| *part != "__init__").map(|part| part.to_string_lossy());
    Some(parts.collect::<Vec<_>>().join("."))
}

fn rust_module(resolver: &Resolver, from: &Path, def: &Def) -> Option<String> {
    let mut lineage = resolver.rust_lineage(module_around(&def.file, def.parent));
    let root = lineage.pop()?;
    let own_root = resolver.rust_lineage(Module::File(resolver.index.file(from)?, None)).pop()?;
    let name_of = |module: &Module| match module {
        Module::File(file, Some(inner)) => Some(file.outline.symbols[*inner].name.clone()),
        Module::File(file, None) => rust_module_name(&file.path).map(str::to_owned),
        Module::Folder(_) | Module::Package(..) => None,
    };
    let start = match &root {
        _ if root == own_root => "crate",
        Module::File(file, _) => &resolver.crates().iter().find(|(_, root)| *root == file.path)?.0,
        Module::Folder(_) | Module::Package(..) => return None,
    };
    let parts = [Some(start.to_owned())].into_iter().chain(lineage.iter().rev().map(name_of));
    Some(parts.collect::<Option<Vec<_>>>()?.join("::"))
}

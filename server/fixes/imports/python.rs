//! The modules that could supply a name in Python: the project's, the library's, its dependencies'.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::python_layout::Layout;
use super::python_modules::{module_of, own_modules, source};
use super::support::Support;
use crate::context::syntax::Language;
use crate::context::{declarations, imports_of};
use crate::fixes::candidate::{Candidate, Meaning, cost};
use crate::fixes::place::{Place, UnknownName};
use crate::fixes::probe::{Lookup, Probe, ProjectImport, Source};
use crate::project::files_under;
use crate::sort::Sort;
use crate::text::is_word;

/// The names that these libraries' own manuals import them under.
const CUSTOMARY_ALIASES: &[(&str, &str)] = &[
    ("np", "numpy"),
    ("pd", "pandas"),
    ("plt", "matplotlib.pyplot"),
    ("sns", "seaborn"),
    ("tf", "tensorflow"),
    ("nx", "networkx"),
    ("ET", "xml.etree.ElementTree"),
];

/// A name that one of these has is far more often meant than the same name elsewhere in the library.
const EVERYDAY_MODULES: &str = "abc argparse asyncio collections collections.abc contextlib copy \
    dataclasses datetime decimal enum functools io itertools math os os.path pathlib random re \
    subprocess tempfile threading time types typing unittest.mock urllib.parse uuid";

struct Offer {
    source: Source,
    definition: String,
    is_projects_own: bool,
}

pub fn candidates(place: &Place, name: &UnknownName, probe: &mut Probe) -> Result<Vec<Candidate>> {
    let (lookup, own) = (look_up(place, name, probe)?, own_modules(place));
    let imported = imported_elsewhere(place, name.text);
    let mut offers = project_offers(place, name.text, &imported, &own);
    for found in lookup.found {
        if !found.is_incidental || imported.contains(&found.source) {
            let (source, definition) = (found.source, found.definition);
            offers.push(Offer { source, definition, is_projects_own: false });
        }
    }
    let layout = Layout::new(place, &lookup.standard, &own);
    let neighbours = modules_imported_from(place);
    let has_attributes = !attributes(place, name.text).is_empty();
    let mut ranked = Vec::new();
    for offer @ Offer { source, definition, .. } in &offers {
        let paths = || offers.iter().filter(|it| it.definition == *definition).map(|it| &it.source);
        let is_neighbour = |it: &Source| it.item.is_some() && neighbours.contains(&it.module);
        let support = Support {
            importers: imported.iter().filter(|it| paths().any(|path| path == *it)).count(),
            all_importers: imported.len(),
            is_neighbour: paths().any(is_neighbour),
            is_projects_own: offer.is_projects_own,
        };
        let is_everyday = |it: &Source| EVERYDAY_MODULES.split(' ').any(|name| name == it.module);
        let is_lowercase = !name.text.starts_with(char::is_uppercase);
        let cost = match (support.cost(), &source.item) {
            (cost, None) if has_attributes => cost - 2,
            // Nothing says that this is more than a variable with the name of something far away.
            (cost::IMPORT, _)
                if is_lowercase && !has_attributes && !is_called(place, name.text) =>
            {
                cost::SPELLING + 2 * cost::PER_SLIP
            }
            (cost, _) => cost - u32::from(paths().any(is_everyday)),
        };
        let is_far_fetched = cost > cost::SPELLING && source.item.is_none();
        let uses = imported.iter().filter(|it| *it == source).count();
        let preference = (!is_neighbour(source), std::cmp::Reverse(uses));
        let (statement, edits) = layout.write(source, name);
        let must_resolve = offer.is_projects_own && !layout.is_for_types_only(source, name);
        let title = format!("add `{statement}`");
        let candidate = Candidate {
            meaning: Meaning::Definition(definition.clone()),
            guess: is_far_fetched.then(|| "imports a module where a value is used".to_owned()),
            project_import: must_resolve.then(|| ProjectImport {
                file: place.path.into(),
                statement,
                uses: Vec::new(),
            }),
            ..Candidate::new(title, edits, cost)
        };
        ranked.push((preference, candidate));
    }
    ranked.stable_sort_by_key(|it| it.0);
    Ok(ranked.into_iter().map(|it| it.1).collect())
}

/// What the interpreter must confirm of an import of `name` that a language server has written.
pub fn added_import(place: &Place, name: &str, after: &str) -> Option<ProjectImport> {
    let imports =
        Language::of(place.path).filter(|_| place.is_in("python"))?.outline(after).imports;
    let import = imports.iter().find(|it| it.local_name() == Some(name))?;
    let uses = attributes(place, name).into_iter().map(|it| format!("{name}.{it}")).collect();
    Some(ProjectImport {
        file: place.path.into(),
        statement: after[import.range.clone()].into(),
        uses,
    })
}

/// Asks the project's interpreter where a name could come from.
pub fn look_up(place: &Place, name: &UnknownName, probe: &mut Probe) -> Result<Lookup> {
    let mut sources = imported_elsewhere(place, name.text);
    let aliases = CUSTOMARY_ALIASES.iter().filter(|it| it.0 == name.text);
    sources.extend(aliases.map(|it| Source { module: it.1.to_owned(), item: None }));
    sources.dedup();
    let imports = &place.outline().imports;
    let modules: BTreeSet<_> =
        imports.iter().map(|it| source(place.path, place, it).module).collect();
    let receiver = place.text[..name.range.start].strip_suffix('.');
    let receiver = receiver.and_then(|it| it.rsplit(|it| !is_word(it)).next());
    let owner = match imports.iter().find(|it| it.range.contains(&name.range.start)) {
        Some(import) => Some(import.module.clone()),
        None => {
            imports.iter().find(|it| receiver.is_some() && it.local_name() == receiver).map(|it| {
                it.item.as_ref().map_or(it.module.clone(), |item| format!("{}.{item}", it.module))
            })
        }
    };
    let question = json!({
        "name": name.text,
        "is_member": name.is_member,
        "owner": owner,
        "is_called": is_called(place, name.text),
        "attributes": attributes(place, name.text),
        "sources": sources,
        "modules": modules,
        "own": own_modules(place),
    });
    Ok(probe.ask(place.view, place.path, question)?.unwrap_or_default())
}

fn project_offers(place: &Place, name: &str, imported: &[Source], own: &[String]) -> Vec<Offer> {
    let declared = declarations(place.view, place.path, name).into_iter();
    let is_test = |path: &Path| path.iter().any(|it| it.to_string_lossy().starts_with("test"));
    let declared = declared.filter(|it| it.path != place.path);
    let declared = declared.filter(|it| is_test(place.path) || !is_test(&it.path));
    let item = |module| Source { module, item: Some(name.to_owned()) };
    let mut defined: Vec<Source> = declared.filter_map(|it| it.module.map(item)).collect();
    for file in files_under(place.view, Path::new(""), &["py"]) {
        let module = module_of(place, &file);
        match module.rsplit_once('.') {
            _ if file == place.path || attributes(place, name).is_empty() => {}
            Some((package, last)) if last == name => defined.push(item(package.to_owned())),
            None if module == name => defined.push(Source { module, item: None }),
            _ => {}
        }
    }
    defined.dedup();
    let is_own = |it: &&Source| own.iter().any(|own| it.module.split('.').next() == Some(own));
    let mut offers: Vec<Offer> = Vec::new();
    for source in imported.iter().filter(is_own).chain(&defined) {
        let is_under = |it: &&Source| it.module.starts_with(&format!("{}.", source.module));
        let home = match defined.as_slice() {
            [only] => only,
            all if all.contains(source) => source,
            all => all.iter().find(is_under).unwrap_or(source),
        };
        if !offers.iter().any(|it| it.source == *source) {
            let definition = format!("{}.{name}", home.module);
            offers.push(Offer { source: source.clone(), definition, is_projects_own: true });
        }
    }
    offers
}

/// One for each import of `name` in another file, or in another function of this one.
fn imported_elsewhere(place: &Place, name: &str) -> Vec<Source> {
    let others = imports_of(place.view, place.path, name);
    let here = place.outline().imports.iter().filter(|it| it.local_name() == Some(name));
    let here = here.map(|it| source(place.path, place, it));
    let own_module = module_of(place, place.path);
    let sources = here.chain(others.iter().map(|(file, it)| source(file, place, it)));
    sources.filter(|it| it.module != own_module).collect()
}

fn modules_imported_from(place: &Place) -> Vec<String> {
    let imports = place.outline().imports.iter().filter(|it| it.item.is_some());
    imports.map(|it| source(place.path, place, it).module).collect()
}

/// What follows each use of `name` as a variable.
fn after_uses<'a>(place: &'a Place, name: &str) -> impl Iterator<Item = &'a str> {
    let mut uses = place.occurrences(name);
    uses.retain(|range| {
        let is_code = place.node(range).is_some_and(|it| it.kind() == "identifier");
        let outline = place.outline();
        let is_bound = |it: &crate::context::syntax::Binding| {
            outline.name(it.name) == name && it.scope.contains(&range.start)
        };
        is_code
            && !place.text[..range.start].ends_with(['.'])
            && !place.text[..range.start].ends_with("def ")
            && !outline.bindings.iter().any(is_bound)
            && !outline.imports.iter().any(|it| it.range.contains(&range.start))
    });
    uses.into_iter().map(|range| &place.text[range.end..])
}

fn attributes<'a>(place: &'a Place, name: &str) -> BTreeSet<&'a str> {
    let attribute = |rest: &'a str| rest.strip_prefix('.')?.split(|it| !is_word(it)).next();
    after_uses(place, name).filter_map(attribute).collect()
}

fn is_called(place: &Place, name: &str) -> bool {
    after_uses(place, name).any(|rest| rest.starts_with('('))
}

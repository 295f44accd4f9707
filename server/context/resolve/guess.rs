//! Where types tell nothing: the likeliest definitions of a name, by what lies near and sounds alike.

use std::cmp::Reverse;
use std::rc::Rc;

use super::found::Value;
use super::resolver::Resolver;
use crate::context::index::{Def, File, distance, is_test_path, split};
use crate::context::syntax::{Expr, ExprId, Kind, Modules, Use};
use crate::sort::Sort;

const MAX_FILES: usize = 24;

impl Resolver<'_> {
    /// The likeliest first. Only for a use that has no [`Self::targets`].
    pub fn guesses(&self, file: &Rc<File>, used: &Use) -> Vec<Def> {
        let name = file.outline.name(used.name);
        let object = match *file.outline.expr(used.expr) {
            Expr::Member(object, _) => Some(object),
            _ if self.values(file, used.expr).is_empty() => None,
            _ => return Vec::new(),
        };
        let objects = object.map(|object| self.values(file, object)).unwrap_or_default();
        let is_foreign =
            |it: &Value| matches!(it, Value::Foreign | Value::Container { .. } | Value::Tuple(_));
        let is_foreign = !objects.is_empty() && objects.iter().all(is_foreign);
        let is_rust = file.language.description.modules == Some(Modules::Rust);
        if is_foreign && !is_rust {
            return Vec::new();
        }
        let hints = object.map(|object| hints(file, object)).unwrap_or_default();
        let mut entries = self.index.defining(name);
        entries.retain(|entry| file.can_use(&entry.path));
        entries.stable_sort_by_key(|entry| {
            let sounds_alike = likeness(&hints, &entry.path.to_string_lossy());
            (is_test_path(&entry.path), Reverse(sounds_alike), distance(&file.path, &entry.path))
        });
        let candidates =
            entries.iter().take(MAX_FILES).flat_map(|it| self.index.definitions_in(&it.path, name));
        let fits = |def: &Def| match def.parent().map(|parent| parent.kind) {
            _ if def.kind == Kind::Impl => false,
            // Only a trait can add a method to another crate's type.
            parent if is_foreign => parent == Some(Kind::Interface),
            None | Some(Kind::Module) => object.is_some() || def.owner.is_none(),
            Some(parent) => object.is_some() && !parent.is_callable(),
        };
        let mut defs: Vec<_> = candidates.filter(fits).collect();
        let holders: Vec<_> = defs.iter().filter_map(Def::parent).collect();
        let bases: Vec<_> = holders
            .iter()
            .flat_map(|it| it.bases.iter().filter_map(|&base| it.file.outline.last_name(base)))
            .collect();
        defs.stable_sort_by_key(|def| Reverse(score(file, used, &hints, &bases, def)));
        defs
    }
}

/// `bases` are those of all the candidates' classes.
fn score(file: &File, used: &Use, hints: &[String], bases: &[&str], def: &Def) -> isize {
    let holder = def.parent();
    let holder_name = holder.as_ref().map(|it| it.name.as_str());
    let is_mentioned = holder_name.is_some_and(|name| {
        file.outline.imports.iter().any(|it| it.local_name() == Some(name))
            || def.file.path == file.path
    });
    let is_callable = def.kind.is_callable() || def.kind.is_type() || def.kind == Kind::Macro;
    let is_member = matches!(file.outline.expr(used.expr), Expr::Member(..));
    let signs = [
        (6, (is_callable && !def.is_property) == used.is_call),
        (6, !def.is_in_tests() || is_test_path(&file.path)),
        (3, is_mentioned),
        (3, is_member == (holder.is_some() || def.owner.is_some())),
        // A base class speaks for all that override it.
        (1, holder.as_ref().is_some_and(|holder| holder.bases.is_empty())),
        (4, holder_name.is_some_and(|name| bases.contains(&name))),
    ];
    let likeness = 4 * likeness(hints, holder_name.unwrap_or_default())
        + 2 * likeness(hints, &def.file.path.to_string_lossy());
    let signs: isize = signs.iter().filter(|(_, holds)| *holds).map(|(weight, _)| weight).sum();
    signs + likeness as isize - distance(&file.path, &def.file.path) as isize
}

/// The words of the receiver's last names, since `self.user_cache` tends to hold a `UserCache`.
fn hints(file: &File, mut id: ExprId) -> Vec<String> {
    let mut words = Vec::new();
    for _ in 0..2 {
        while let Expr::Call(inner, _) | Expr::Element(inner) | Expr::Generic(inner, _) =
            file.outline.expr(id)
        {
            id = *inner;
        }
        words.extend(split(file.outline.last_name(id).unwrap_or_default()).map(str::to_lowercase));
        let Expr::Member(object, _) = file.outline.expr(id) else { break };
        id = *object;
    }
    words.retain(|word| word.len() > 2 && word != "self");
    words
}

fn likeness(hints: &[String], text: &str) -> usize {
    let text = text.to_lowercase();
    hints.iter().filter(|hint| text.contains(hint.trim_end_matches('s'))).count()
}

//! What to show for some places, the most useful first.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::rc::Rc;

use super::callers;
use super::named::add_in_full;
use super::selection::Selection;
use crate::context::index::{Def, File, Index};
use crate::context::resolve::{Resolver, Value, unique};
use crate::context::snippet::Snippet;
use crate::context::syntax::{Expr, Kind, Use};
use crate::run::Span;
use crate::sort::Sort;

const MAX_PLACES: usize = 12;
/// A longer span is a selection, and no line of it matters more than the others.
const MAX_FOCUS_LINES: usize = 8;
const MAX_GUESSES: usize = 3;
const MAX_NEARBY_USES: usize = 120;
/// How far a place reaches where no function is around it.
const PLAIN_EXTENT_LINES: usize = 30;

struct Place {
    path: PathBuf,
    lines: RangeInclusive<usize>,
    file: Option<Rc<File>>,
    enclosing: Option<Def>,
}

/// A definition, and why it is shown.
type Reference = (Def, String);

pub fn around(index: &Index, spans: &[Span], budget_tokens: usize) -> Vec<Snippet> {
    let (resolver, selection) = (&Resolver::new(index), &mut Selection::new(index, budget_tokens));
    let places = unique(spans.iter().take(100))
        .into_iter()
        .filter_map(|it| Place::new(index, selection, it));
    let places: Vec<_> = places.take(MAX_PLACES).collect();
    let Some((first, others)) = places.split_first() else { return Vec::new() };
    let share = |parts: usize| budget_tokens / parts;

    first.add_lines(selection, share(2));
    let (known, guessed) = first.references(resolver, selection);
    others.iter().for_each(|place| place.add_lines(selection, share(2 * places.len())));
    let (called, read): (Vec<_>, Vec<_>) = known.iter().partition(|(def, _)| !is_data(def));
    called.iter().for_each(|(def, reason)| selection.add_head(def, reason));
    read.iter().for_each(|(def, reason)| _ = selection.add_signature(def, reason));
    first.add_enclosing(selection, share(8));
    guessed.iter().for_each(|(def, reason)| selection.add_head(def, reason));
    first.add_enclosing(selection, selection.left_tokens() / 2);
    others.iter().for_each(|place| place.add_enclosing(selection, share(3 * others.len())));
    first.add_imports(selection, share(10));

    let types = first.types(resolver);
    types.iter().for_each(|(def, reason)| selection.add_head(def, reason));
    for place in others {
        let (known, _) = place.references(resolver, selection);
        known.iter().take(3).for_each(|(def, reason)| _ = selection.add_signature(def, reason));
    }
    for (def, reason) in called.into_iter().chain(&types) {
        let limit_tokens = share(if index.is_own(&def.file.path) { 6 } else { 12 });
        add_in_full(
            resolver,
            selection,
            limit_tokens.min(selection.left_tokens() / 3),
            def,
            reason,
        );
    }

    // Parsing a dependency is slow, and worth it only for the lines in question.
    index.dependency_allowance.set(0);
    let nearby = if selection.is_full() { Vec::new() } else { first.nearby(resolver) };
    let floor = selection.left_tokens() / 3;
    for (def, reason) in &nearby {
        if selection.left_tokens() > floor {
            selection.add_signature(def, reason);
        }
    }
    if let Some(enclosing) = first.enclosing.as_ref().filter(|_| !selection.is_full()) {
        callers::add(resolver, selection, enclosing);
    }
    first.add_enclosing(selection, selection.left_tokens());
    for (def, reason) in read.into_iter().chain(nearby.iter().take(12)) {
        selection.add_whole(share(12), def, reason);
    }
    selection.snippets()
}

fn is_data(def: &Def) -> bool {
    matches!(def.kind, Kind::Field | Kind::Variable | Kind::Constant | Kind::Variant)
}

impl Place {
    fn new(index: &Index, selection: &mut Selection, span: &Span) -> Option<Self> {
        let count = Some(selection.line_count(&span.path)).filter(|&count| count > 0)?;
        let first = span.start.line.clamp(1, count);
        let lines = first..=span.end.line.clamp(first, count);
        let file = index.file(&span.path);
        let enclosing = file.as_ref().and_then(|file| {
            let outline = &file.outline;
            let inner =
                outline.innermost(|it| it.first_line <= first && *lines.end() <= it.last_line);
            // A nested function is read with the one that it closes over.
            let around =
                outline.ancestors(inner).filter(|&it| outline.symbols[it].kind.is_callable());
            around.last().or(inner).map(|index| file.def(index))
        });
        Some(Self { path: span.path.clone(), lines, file, enclosing })
    }

    fn line(&self) -> usize {
        *self.lines.start()
    }

    fn is_selection(&self) -> bool {
        self.lines.end() - self.lines.start() >= MAX_FOCUS_LINES
    }

    fn reason(&self) -> String {
        match &self.enclosing {
            Some(def) => format!("line {} is in {}", self.line(), def.name),
            None => format!("around line {}", self.line()),
        }
    }

    fn add_lines(&self, selection: &mut Selection, limit_tokens: usize) {
        let (line, reason) = (self.line(), self.reason());
        selection.add(&self.path, line..=line, &reason);
        selection.grow(limit_tokens, &self.path, line, self.lines.clone(), &reason);
    }

    fn extent(&self) -> RangeInclusive<usize> {
        match &self.enclosing {
            Some(def) if !is_data(def) => def.first_line..=def.last_line,
            _ => {
                self.line().saturating_sub(PLAIN_EXTENT_LINES)
                    ..=self.lines.end() + PLAIN_EXTENT_LINES
            }
        }
    }

    fn add_enclosing(&self, selection: &mut Selection, limit_tokens: usize) {
        let reason = self.reason();
        if let Some(def) = &self.enclosing {
            selection.add_signature(def, &reason);
        }
        if !selection.add_within(limit_tokens, &self.path, self.extent(), &reason) {
            selection.grow(limit_tokens, &self.path, self.line(), self.extent(), &reason);
        }
    }

    /// All of the file's imports where they are few, since a fix often adds one. Else those in use.
    fn add_imports(&self, selection: &mut Selection, limit_tokens: usize) {
        let Some(file) = &self.file else { return };
        let names: Vec<_> =
            self.uses(self.extent()).iter().map(|it| file.outline.name(it.name)).collect();
        let mut imports: Vec<_> =
            file.outline.imports.iter().filter(|it| it.parent.is_none()).collect();
        if let [first, .., last] = imports[..]
            && last.last_line.saturating_sub(first.line) < 3 * imports.len()
            && selection.add_within(
                limit_tokens,
                &self.path,
                first.line..=last.last_line,
                "imports",
            )
        {
            return;
        }
        imports.stable_sort_by_key(|it| {
            names.iter().position(|name| it.local_name() == Some(name)).unwrap_or(usize::MAX)
        });
        let floor = selection.left_tokens().saturating_sub(limit_tokens);
        for import in imports {
            selection.add_within(
                selection.left_tokens() - floor,
                &self.path,
                import.line..=import.last_line,
                "imports",
            );
        }
    }

    /// The nearest first, and on one line the calls first.
    fn uses(&self, lines: RangeInclusive<usize>) -> Vec<&Use> {
        let all = self.file.iter().flat_map(|file| &file.outline.uses);
        let mut uses: Vec<_> = all.filter(|it| lines.contains(&(it.line as usize))).collect();
        uses.stable_sort_by_key(|it| ((it.line as usize).abs_diff(self.line()), !it.is_call));
        uses.truncate(MAX_NEARBY_USES);
        uses
    }

    fn focus(&self) -> Vec<&Use> {
        if self.is_selection() { Vec::new() } else { self.uses(self.lines.clone()) }
    }

    /// The definitions that the place's own lines refer to: the known ones, and the guessed ones.
    fn references(
        &self,
        resolver: &Resolver,
        selection: &mut Selection,
    ) -> (Vec<Reference>, Vec<Reference>) {
        let Some(file) = &self.file else { return Default::default() };
        let (mut known, mut guessed) = (Vec::new(), Vec::new());
        for used in self.focus() {
            let targets = resolver.targets(file, used);
            let verb = if used.is_call { "called" } else { "used" };
            if used.is_call {
                selection.limit_namesakes(file.outline.name(used.name));
            }
            if targets.is_empty() {
                let guesses = resolver.guesses(file, used).into_iter();
                let guesses = guesses.take(if used.is_call { MAX_GUESSES } else { 1 }).enumerate();
                let reason = format!("maybe {verb} on line {}", used.line);
                guessed.extend(
                    guesses.map(|(rank, def)| ((!used.is_call, rank), (def, reason.clone()))),
                );
            }
            let reason = format!("{verb} on line {}", used.line);
            for (rank, def) in best_first(targets).into_iter().enumerate() {
                if used.is_call && def.kind == Kind::Class {
                    let constructors = resolver.constructors(&def).into_iter().take(1);
                    known.extend(
                        constructors.map(|it| ((false, MAX_GUESSES), (it, reason.clone()))),
                    );
                }
                known.push(((!used.is_call, rank), (def, reason.clone())));
            }
        }
        for import in file.outline.imports.iter().filter(|it| it.line == self.line()).take(8) {
            let defs = best_first(resolver.imported(file, import).defs).into_iter();
            known.extend(
                defs.map(|def| ((true, 0), (def, format!("imported on line {}", import.line)))),
            );
        }
        let ranked = |mut references: Vec<((bool, usize), Reference)>| {
            references.stable_sort_by_key(|(rank, _)| *rank);
            references.into_iter().map(|(_, reference)| reference).collect()
        };
        (ranked(known), ranked(guessed))
    }

    /// The types of the values on the place's lines, which is where a wrong member is looked up.
    fn types(&self, resolver: &Resolver) -> Vec<Reference> {
        let Some(file) = &self.file else { return Vec::new() };
        let mut ranked = Vec::new();
        for used in self.focus() {
            match *file.outline.expr(used.expr) {
                Expr::Member(object, _) if resolver.targets(file, used).is_empty() => {
                    ranked.insert(0, object)
                }
                // The enclosing class is on nearly every line.
                _ if file
                    .language
                    .description
                    .words
                    .this
                    .iter()
                    .any(|it| it == file.outline.name(used.name)) => {}
                _ => ranked.push(used.expr),
            }
        }
        let values = ranked.into_iter().flat_map(|id| resolver.resolve(file, id).values);
        let classes = values
            .filter(|it| matches!(it, Value::Instance(..)))
            .filter_map(|it| it.class().cloned());
        let reason = format!("a type on line {}", self.line());
        unique(classes).into_iter().take(3).map(|class| (class, reason.clone())).collect()
    }

    /// What the rest of the enclosing symbol uses, and what it overrides.
    fn nearby(&self, resolver: &Resolver) -> Vec<Reference> {
        let Some(file) = &self.file else { return Vec::new() };
        let overridden =
            self.enclosing.iter().flat_map(|it| resolver.overridden(it).into_iter().take(1));
        let mut references: Vec<Reference> =
            overridden.map(|def| (def, "overridden".to_owned())).collect();
        for used in self.uses(self.extent()) {
            let mut targets = best_first(resolver.targets(file, used));
            let is_rare = || resolver.index.defining(file.outline.name(used.name)).len() == 1;
            let is_guess = targets.is_empty() && used.is_call && is_rare();
            if is_guess {
                targets = resolver.guesses(file, used);
            }
            if let Some(def) =
                targets.into_iter().next().filter(|def| references.iter().all(|it| it.0 != *def))
            {
                references.push((
                    def,
                    format!("{}used on line {}", if is_guess { "maybe " } else { "" }, used.line),
                ));
            }
        }
        references
    }
}

/// Of overloads and declarations, the one with the code comes first. Modules are left out.
fn best_first(mut defs: Vec<Def>) -> Vec<Def> {
    defs.retain(|def| def.kind != Kind::Module);
    let is_overloaded = |def: &Def| {
        let is_sibling = |it: &Def| it.file.path == def.file.path && it.parent == def.parent;
        def.kind.is_callable() && defs.iter().any(|it| is_sibling(it) && it.index > def.index)
    };
    let (early, mut last): (Vec<_>, Vec<_>) = defs.iter().cloned().partition(is_overloaded);
    last.extend(early);
    last.truncate(MAX_GUESSES);
    last
}

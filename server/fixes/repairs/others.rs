//! Repairs for Go, TypeScript and Java, whose compilers say what is wrong and suggest nothing.

use super::marks::{end_of_code_before, repair};
use crate::context::declarations;
use crate::fixes::candidate::{Candidate, cost};
use crate::fixes::imports::layout::line_end;
use crate::fixes::place::{Place, ancestors};
use crate::run::Span;

pub fn candidates(place: &Place) -> Vec<Candidate> {
    let edits = match () {
        () if place.is_in("go") => in_go(place),
        () if place.is_in("java") => in_java(place).into_iter().collect(),
        () if place.is_in_script() => return in_script(place).into_iter().collect(),
        () => Vec::new(),
    };
    edits.into_iter().map(|(offset, old, new)| repair(place, offset, old, new)).collect()
}

/// An offset, the text there, and what replaces it.
type Replacement = (usize, &'static str, &'static str);

fn in_go(place: &Place) -> Vec<Replacement> {
    let (message, start) = (&place.finding.diagnostic.message, place.range.start);
    let node = place.node(&(start..start + 1));
    let operator = |kinds: &[&str], text: &str| {
        let statement = ancestors(node?).find(|it| kinds.contains(&it.kind()))?;
        let found = statement.children(&mut statement.walk()).find(|it| it.kind() == text)?;
        Some(found.start_byte()).filter(|it| *it >= start)
    };
    let mut repairs = Vec::new();
    if message.starts_with("undefined: ") {
        repairs.extend(
            operator(&["assignment_statement", "range_clause"], "=").map(|it| (it, "=", ":=")),
        );
    } else if message.starts_with("no new variables") {
        repairs.extend(operator(&["short_var_declaration"], ":=").map(|it| (it, ":=", "=")));
    } else if message.contains("possibly missing comma") || message.contains("missing ','") {
        let end = line_end(place, start);
        repairs.push((end_of_code_before(place, end), "", ","));
    } else if message.starts_with("cannot use ")
        && (message.contains('*') || message.contains("pointer receiver"))
    {
        match place.text[start..].starts_with('&') {
            true => repairs.push((start, "&", "")),
            false => repairs.extend([(start, "", "&"), (start, "", "*")]),
        }
    }
    repairs
}

/// A class is called as if it were a method.
fn in_java(place: &Place) -> Option<Replacement> {
    let name = place.unknown_name().filter(|it| it.text.starts_with(char::is_uppercase))?;
    place.text[name.range.end..].starts_with('(').then_some((name.range.start, "", "new "))
}

fn in_script(place: &Place) -> Option<Candidate> {
    let (finding, message) = (place.finding, &place.finding.diagnostic.message);
    if message.contains("Did you mean the instance member 'this.") {
        return Some(repair(place, place.unknown_name()?.range.start, "", "this."));
    }
    if message.contains("Did you mean to include 'new'?") {
        return Some(repair(place, place.range.start, "", "new "));
    }
    let name =
        message.split_once(" declares '").filter(|it| it.1.ends_with("but it is not exported."))?.1;
    let mut declared = declarations(place.view, place.path, name.split('\'').next()?).into_iter();
    let module = message.split('"').nth(1)?.rsplit('/').next()?.split('.').next()?;
    let declared =
        declared.find(|it| it.is_top_level && it.path.to_string_lossy().contains(module))?;
    let span = Span::line(declared.path, declared.line);
    let home = Place::at(place.view, finding, &span);
    Some(Candidate {
        cost: cost::REPAIR_OF_SIGNATURE,
        title: format!("export the definition at {span}"),
        ..repair(&home, home.range.start, "", "export ")
    })
}

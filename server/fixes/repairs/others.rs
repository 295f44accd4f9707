//! Repairs for Go, TypeScript and Java, whose compilers say what is wrong and suggest nothing.

use super::marks::{end_of_code_before, repair};
use crate::context::declarations;
use crate::fixes::candidate::{Candidate, cost};
use crate::fixes::imports::layout::line_end;
use crate::fixes::place::{Place, ancestors};
use crate::run::Span;
use crate::text::{Lines, slips, words};

pub fn candidates(place: &Place) -> Vec<Candidate> {
    let edits = match () {
        () if place.is_in("go") => in_go(place),
        () if place.is_in("java") => {
            let class_call =
                in_java(place).map(|(offset, old, new)| repair(place, offset, old, new));
            return class_call.into_iter().chain(misnamed_constructor(place)).collect();
        }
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

fn misnamed_constructor(place: &Place) -> Option<Candidate> {
    place.finding.diagnostic.message.contains("return type required").then_some(())?;
    let start = place.range.end.saturating_sub(1).max(place.range.start);
    let line = Lines::new(&place.text).byte_range(place.finding.line(), place.finding.line());
    let written = words(place.text[line.clone()].split('(').next()?).last()?;
    let class = ancestors(place.node(&(start..start))?).find_map(|it| {
        let is_type = ["class", "enum", "record"].iter().any(|kind| it.kind().starts_with(kind));
        it.child_by_field_name("name").filter(|_| is_type)
    })?;
    let name = place.text_of(class);
    slips(written, name)?;
    Some(repair(place, line.start + place.text[line].find(&format!("{written}("))?, written, name))
}

fn in_script(place: &Place) -> Option<Candidate> {
    let (finding, message) = (place.finding, &place.finding.diagnostic.message);
    if let Some(name) = place.unknown_name().filter(|it| !it.is_member) {
        // The compiler says so only inside a class.
        let is_instance_member = message.contains("Did you mean the instance member 'this.")
            || place
                .occurrences(name.text)
                .iter()
                .any(|it| place.text[..it.start].ends_with("this."));
        if is_instance_member {
            return Some(repair(place, name.range.start, "", "this."));
        }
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

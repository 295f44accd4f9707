//! Repairs by error code, for where rustc suggests nothing, or something worse.

use tree_sitter::Node;

use super::marks::{end_of_code_before, repair};
use crate::fixes::candidate::{Candidate, cost};
use crate::fixes::imports::layout::{indent_before, line_end};
use crate::fixes::place::{Place, ancestors, children};
use crate::text::Lines;

/// A value or a parameter has the wrong type.
const MISUSED: &[&str] = &[
    "E0053", "E0271", "E0277", "E0308", "E0368", "E0369", "E0529", "E0599", "E0600", "E0604",
    "E0605", "E0606", "E0608", "E0609", "E0610", "E0614", "E0618", "E0631",
];
/// A value is moved where a borrow would do.
const MOVED: &[&str] = &["E0382", "E0505", "E0507", "E0508", "E0509"];
/// Something is changed through a shared borrow, or a binding that is not `mut`.
const IMMUTABLE: &[&str] = &["E0053", "E0308", "E0277", "E0384", "E0594", "E0596"];

pub fn candidates(place: &Place) -> Vec<Candidate> {
    let notes = place.finding.diagnostic.notes.iter();
    let noted: Vec<_> = notes.map(|it| Place::at(place.view, place.finding, &it.span)).collect();
    let mut repairs = Repairs(Vec::new());
    repairs.rust(place, &noted);
    repairs.0.extend(removal_of_a_dead_import(place));
    repairs.0
}

/// For a module of the project's own that is gone. What it supplied is imported by further fixes.
fn removal_of_a_dead_import(place: &Place) -> Option<Candidate> {
    let import = ancestors(place.node(&place.range)?).find(|it| it.kind() == "use_declaration")?;
    let is_own = ["use crate::", "use super::", "use self::"]
        .iter()
        .any(|it| place.text_of(import).starts_with(it));
    (place.finding.code() == "E0432" && is_own && !place.text_of(import).contains('{'))
        .then_some(())?;
    let attributes = std::iter::successors(Some(import), |it| {
        it.prev_sibling().filter(|it| it.kind() == "attribute_item")
    });
    let (first, last) =
        (attributes.last()?.start_position().row + 1, import.end_position().row + 1);
    let start = Lines::new(&place.text).byte_range(first, last).start;
    let end = place.text[import.end_byte()..].find('\n').map(|it| import.end_byte() + it + 1)?;
    let title = format!("remove `{}`", place.text_of(import));
    Some(Candidate::new(title, vec![place.edit(start..end, "")], cost::REPAIR_OF_SIGNATURE))
}

/// In the order in which they are to be tried.
struct Repairs(Vec<Candidate>);

impl Repairs {
    fn insert(&mut self, place: &Place, offset: usize, text: &str, cost: u32) {
        self.0.push(Candidate { cost, ..repair(place, offset, "", text) });
    }

    fn rust(&mut self, place: &Place, noted: &[Place]) {
        let (code, told) = (place.finding.code(), place.finding.diagnostic.full_text());
        let places = || std::iter::once(place).chain(noted);
        let values = || places().filter_map(|it| Some((it, value_at(it)?)));
        let sources = || values().filter_map(|(it, value)| Some((it, source_of(it, value)?)));
        let types = || values().filter_map(|(it, value)| Some((it, declared_type(it, value)?)));
        if code == "unused_must_use" && told.contains("`Result`") {
            self.insert(place, place.range.end, "?", cost::SUGGESTED_REPAIR);
        }
        let is_wrapped =
            ["Result<", "Option<", "`Result", "`Option"].iter().any(|it| told.contains(it));
        if MISUSED.contains(&code) && is_wrapped {
            for (place, source) in sources().filter(|it| can_fail(it.1)) {
                self.insert(place, source.end_byte(), "?", cost::REPAIR_AT_SOURCE);
            }
            for (place, value) in values().filter(|it| can_fail(it.1)) {
                self.insert(place, value.end_byte(), "?", cost::REPAIR);
            }
        }
        if IMMUTABLE.contains(&code) && told.contains("mut") {
            for (place, node) in values().chain(sources()).chain(types()) {
                let is_shared = node.kind().starts_with("reference_")
                    && !children(node).iter().any(|it| it.kind() == "mutable_specifier");
                if let Some(target) = children(node).last().filter(|_| is_shared) {
                    self.insert(place, target.start_byte(), "mut ", cost::REPAIR);
                }
            }
        }
        if MOVED.contains(&code) || (MISUSED.contains(&code) && told.contains(['&', '['])) {
            let borrows: &[&str] = if told.contains("&mut") { &["&", "&mut "] } else { &["&"] };
            for (place, node) in sources().chain(values()).filter(|it| can_be_borrowed(it.1)) {
                for borrow in borrows {
                    self.insert(place, node.start_byte(), borrow, cost::REPAIR);
                }
            }
            for (place, node) in types().filter(|it| it.1.kind() != "reference_type") {
                self.insert(place, node.start_byte(), "&", cost::REPAIR_OF_SIGNATURE);
                if told.contains("found `&mut") {
                    // To take `&mut` from the caller instead would lose what the function changes.
                    self.insert(place, node.start_byte(), "&mut ", cost::REPAIR);
                }
            }
            for (place, value) in values() {
                if let Some(name) = binding_of(place, value).filter(|it| is_in_pattern(*it)) {
                    self.insert(place, name.start_byte(), "&", cost::REPAIR);
                }
            }
        }
        if MISUSED.contains(&code) {
            self.semicolons(place, &told);
        }
        self.function_around(place);
    }

    fn function_around(&mut self, place: &Place) -> Option<()> {
        let function =
            ancestors(place.node(&place.range)?).find(|it| it.kind() == "function_item")?;
        let part = |name| function.child_by_field_name(name);
        let returned = part("return_type").map_or("", |it| place.text_of(it));
        let (code, receiver) = (place.finding.code(), part("parameters")?.named_child(0));
        // The compiler would have `mut self`, which throws the change away unless `self` is returned.
        let consumes =
            returned.contains("Self") || place.text_of(part("name")?).starts_with("into");
        if let Some(receiver) = receiver.filter(|it| place.text_of(*it) == "self")
            && ["E0594", "E0596"].contains(&code)
            && !consumes
        {
            self.insert(place, receiver.start_byte(), "&mut ", cost::REPAIR_AT_SOURCE);
        }
        let last = *children(part("body")?).last()?;
        let is_at_end =
            place.range.start >= last.start_byte() || place.range.end <= part("body")?.start_byte();
        let lacks_value = place.finding.diagnostic.full_text().contains("found `()`");
        if code == "E0308" && lacks_value && is_at_end && returned.contains("Result<()") {
            let indent = indent_before(place, last.start_byte())?;
            self.insert(
                place,
                line_end(place, last.end_byte()),
                &format!("\n{indent}Ok(())"),
                cost::REPAIR + 1,
            );
        }
        Some(())
    }

    /// Without its `;`, a statement is a block's value, or runs on into the next line.
    fn semicolons(&mut self, place: &Place, told: &str) {
        let ends_line = |offset: usize| {
            let rest = place.text[offset..].trim_start_matches([' ', '\t']);
            rest.starts_with(['\r', '\n']) || rest.starts_with("//")
        };
        if told.contains("`()`") && ends_line(place.range.end) {
            self.insert(place, place.range.end, ";", cost::REPAIR);
        }
        let line_start = place.text[..place.range.start].rfind('\n').map_or(0, |it| it + 1);
        let line_end = place.text[line_start..].find('\n').map(|it| line_start + it);
        for limit in [Some(line_start), line_end].into_iter().flatten() {
            let end = end_of_code_before(place, limit);
            let runs_on =
                place.text[limit..].trim_start().starts_with(['*', '(', '[', '&', '-', '|']);
            if runs_on && !place.text[..end].ends_with([';', ',', '{', '(']) {
                self.insert(place, end, ";", cost::REPAIR);
            }
        }
    }
}

/// The expression that an error is about. For a member, that is what it is looked up in.
fn value_at<'a>(place: &'a Place) -> Option<Node<'a>> {
    let node = place.node(&place.range)?;
    let parent = node.parent()?;
    match node.kind() {
        _ if parent.child_by_field_name("field") == Some(node) => {
            parent.child_by_field_name("value")
        }
        "index_expression" | "unary_expression" | "type_cast_expression"
            if !["E0308", "E0277", "E0507", "E0508"].contains(&place.finding.code()) =>
        {
            children(node).first().copied()
        }
        _ => (node.byte_range() == place.range).then_some(node),
    }
}

/// Where the variable that `value` starts with gets its name.
fn binding_of<'a>(place: &'a Place, value: Node<'a>) -> Option<Node<'a>> {
    let inner = |it: &Node<'a>| match it.kind() {
        "reference_expression" | "field_expression" => it.child_by_field_name("value"),
        "unary_expression" | "index_expression" => it.named_child(0),
        _ => None,
    };
    let variable = std::iter::successors(Some(value), inner).last()?;
    let (name, offset, outline) = (place.text_of(variable), variable.start_byte(), place.outline());
    let binding = outline.bindings.iter().filter(|it| {
        outline.name(it.name) == name && it.scope.contains(&offset) && it.range.end <= offset
    });
    let start = binding.map(|it| it.range.start).max()?;
    place.node(place.occurrences(name).iter().find(|it| it.start >= start)?)
}

/// What a `let` gives to the variable that `value` starts with.
fn source_of<'a>(place: &'a Place, value: Node<'a>) -> Option<Node<'a>> {
    let declaration = binding_of(place, value)?.parent()?;
    declaration.child_by_field_name("value").filter(|_| declaration.kind() == "let_declaration")
}

/// The type of a parameter, from the parameter itself or from a use of it.
fn declared_type<'a>(place: &'a Place, value: Node<'a>) -> Option<Node<'a>> {
    let named = binding_of(place, value).unwrap_or(value);
    ancestors(named).take(3).find(|it| it.kind() == "parameter")?.child_by_field_name("type")
}

fn is_in_pattern(name: Node) -> bool {
    let kinds = ["closure_parameters", "for_expression", "tuple_pattern", "tuple_struct_pattern"];
    name.parent().is_some_and(|it| kinds.contains(&it.kind()))
}

fn can_fail(node: Node) -> bool {
    let kinds = [
        "call_expression",
        "await_expression",
        "macro_invocation",
        "try_expression",
        "identifier",
        "field_expression",
    ];
    kinds.contains(&node.kind())
        && node.parent().is_some_and(|it| {
            it.child_by_field_name("function") != Some(node)
                && it.child_by_field_name("name") != Some(node)
        })
}

fn can_be_borrowed(node: Node) -> bool {
    let is_receiver = node.parent().is_some_and(|parent| {
        parent.kind() == "field_expression" || parent.child_by_field_name("function") == Some(node)
    });
    let is_name = node.parent().is_some_and(|it| it.child_by_field_name("name") == Some(node));
    let is_bound = node.parent().is_some_and(|it| it.child_by_field_name("pattern") == Some(node));
    let kinds = ["_expression", "identifier", "self", "_type", "macro_invocation", "_literal"];
    !is_receiver && !is_name && !is_bound && kinds.iter().any(|it| node.kind().ends_with(it))
}

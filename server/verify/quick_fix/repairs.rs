//! Small repairs by error code, for where a compiler suggests nothing, or something worse.

use tree_sitter::Node;

use super::candidate::{Candidate, Meaning, cost};
use super::place::{Place, ancestors, children};
use crate::verify::finding::Stage;

/// A value of the wrong type is used.
const MISUSED: &[&str] = &[
    "E0271", "E0277", "E0308", "E0368", "E0369", "E0529", "E0599", "E0600", "E0604", "E0605",
    "E0606", "E0608", "E0609", "E0610", "E0614", "E0618", "E0631",
];
/// A value is moved where a borrow would do.
const MOVED: &[&str] = &["E0382", "E0505", "E0507", "E0508", "E0509"];
/// Something is changed through a shared borrow, or a binding that is not `mut`.
const IMMUTABLE: &[&str] = &["E0308", "E0277", "E0384", "E0594", "E0596"];

pub fn candidates(place: &Place) -> Vec<Candidate> {
    let finding = place.finding;
    let mut repairs = Repairs(Vec::new());
    if finding.stage == Stage::Syntax {
        repairs.punctuation(place);
    } else if place.is_in("rust") {
        let notes = finding.diagnostic.notes.iter();
        let noted: Vec<_> = notes.map(|it| Place::at(place.view, finding, &it.span)).collect();
        repairs.rust(place, &noted);
    }
    repairs.0
}

/// In the order in which they are to be tried.
struct Repairs(Vec<Candidate>);

impl Repairs {
    fn insert(&mut self, place: &Place, offset: usize, text: &str, cost: u32) {
        let line = crate::text::Lines::new(&place.text).point(offset).line;
        let title = format!("add `{}` on line {line}", text.trim());
        let candidate = Candidate::new(title, vec![place.insertion(offset, text)], cost);
        self.0.push(candidate.meaning(Meaning::Repair));
    }

    /// A parser notices a missing mark at the token after it.
    fn punctuation(&mut self, place: &Place) {
        let message = &place.finding.diagnostic.message;
        let mark = if place.is_in("python") { ":" } else { ";" };
        let is_named =
            ["`", "'", "‘"].iter().any(|quote| message.contains(&format!("{quote}{mark}")));
        if !is_named && !place.is_in("rust") {
            return;
        }
        let line_start = place.text[..place.range.start].rfind('\n').map_or(0, |it| it + 1);
        let rest = &place.text[place.range.start..];
        let line_end = place.range.start + rest.find('\n').unwrap_or(rest.len());
        for limit in [line_start, line_end] {
            let end = end_of_code_before(place, limit);
            if end > 0 && !place.text[..end].ends_with([';', ',', '{', '(', ':']) {
                self.insert(place, end, mark, cost::REPAIR);
            }
        }
    }

    fn rust(&mut self, place: &Place, noted: &[Place]) {
        let (code, told) = (place.finding.code(), place.finding.diagnostic.full_text());
        let places = || std::iter::once(place).chain(noted);
        let values = || places().filter_map(|it| Some((it, value_at(it)?)));
        let sources = || values().filter_map(|(it, value)| Some((it, source_of(it, value)?)));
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
            for (place, node) in values().chain(sources()) {
                let code = place.text_of(node);
                if code.starts_with('&') && !code.starts_with("&mut ") {
                    self.insert(place, node.start_byte() + 1, "mut ", cost::REPAIR);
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
        }
        if MISUSED.contains(&code) {
            self.semicolons(place, &told);
        }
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

/// Passes back over white space and comments.
fn end_of_code_before(place: &Place, mut offset: usize) -> usize {
    loop {
        offset = place.text[..offset].trim_end().len();
        let node = place.node(&(offset.saturating_sub(1)..offset));
        match node.and_then(|it| ancestors(it).filter(|it| it.kind().contains("comment")).last()) {
            Some(comment) if comment.start_byte() < offset => offset = comment.start_byte(),
            _ => return offset,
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

/// What the nearest `let` gives to the variable that `value` starts with.
fn source_of<'a>(place: &'a Place, value: Node<'a>) -> Option<Node<'a>> {
    let inner = |it: &Node<'a>| match it.kind() {
        "reference_expression" | "field_expression" => it.child_by_field_name("value"),
        "unary_expression" | "index_expression" => it.named_child(0),
        _ => None,
    };
    let variable = std::iter::successors(Some(value), inner).last()?;
    let earlier = ancestors(variable)
        .flat_map(|it| std::iter::successors(it.prev_named_sibling(), Node::prev_named_sibling));
    let binds_it = |it: &Node| {
        let pattern = it.child_by_field_name("pattern");
        pattern.is_some_and(|it| place.text_of(it) == place.text_of(variable))
    };
    earlier.filter(|it| it.kind() == "let_declaration").find(binds_it)?.child_by_field_name("value")
}

fn can_fail(node: Node) -> bool {
    let kinds = ["call_expression", "await_expression", "macro_invocation", "try_expression"];
    kinds.contains(&node.kind()) || ["identifier", "field_expression"].contains(&node.kind())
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

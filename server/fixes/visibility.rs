//! Rust: lets code reach an item of the project that is there, but private.

use super::candidate::{Candidate, Meaning, cost};
use super::place::{Place, ancestors};
use crate::context::declarations;
use crate::context::syntax::{Kind, Visibility};
use crate::run::Span;

const PRIVATE: &[&str] = &["E0451", "E0603", "E0616", "E0624"];

/// No wider than the crate, so that its interface stays as it is.
pub fn candidates(place: &Place) -> Vec<Candidate> {
    let finding = place.finding;
    let name = finding.diagnostic.message.split('`').nth(1);
    let Some(name) = name.filter(|_| PRIVATE.contains(&finding.code())) else { return Vec::new() };
    let is_field = finding.diagnostic.message.starts_with("field");
    let mut declared = declarations(place.view, place.path, name);
    declared
        .retain(|it| it.visibility == Visibility::Private && (it.kind == Kind::Field) == is_field);
    let widened = |span: Span| {
        let home = Place::at(place.view, finding, &span);
        let named = home.occurrences(name).into_iter().find(|it| it.start >= home.range.start)?;
        let item = ancestors(home.node(&named)?).nth(1)?;
        let edit = home.insertion(item.start_byte(), "pub(crate) ");
        let title = format!("make `{name}` at {span} visible in its crate");
        Some(Candidate::new(title, vec![edit], cost::REPAIR_OF_SIGNATURE).meaning(Meaning::Repair))
    };
    declared.into_iter().filter_map(|it| widened(Span::line(it.path, it.line))).collect()
}

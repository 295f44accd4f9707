//! The `cfg` attributes of a Rust file: which lines each one governs, and whether it holds.

use std::collections::BTreeSet;
use std::env::consts;
use std::ops::RangeInclusive;

use tree_sitter::Node;

use crate::context::syntax::Language;

pub struct Gate {
    pub condition: Condition,
    /// The lines of the item, without its attributes.
    pub lines: RangeInclusive<usize>,
    /// The module that the item declares, if it does.
    pub module: Option<String>,
}

/// `name`, `name = "value"` or `name(operands)`.
#[derive(Default)]
pub struct Condition {
    name: String,
    value: Option<String>,
    operands: Vec<Condition>,
}

pub fn gates(text: &str) -> Vec<Gate> {
    let mut gates = Vec::new();
    if text.contains("cfg(") {
        let tree = Language::named("rust").and_then(|rust| rust.parse(text));
        let mut pending: Vec<Node> = tree.iter().map(|tree| tree.root_node()).collect();
        while let Some(node) = pending.pop() {
            gates.extend(gate(node, text));
            pending.extend(node.named_children(&mut node.walk()));
        }
    }
    gates
}

fn gate(node: Node, text: &str) -> Option<Gate> {
    let item = match node.kind() {
        "inner_attribute_item" => node.parent()?,
        "attribute_item" => std::iter::successors(Some(node), Node::next_named_sibling)
            .find(|it| it.kind() != "attribute_item" && !it.is_extra())?,
        _ => return None,
    };
    let attribute = node.named_child(0)?;
    (text[attribute.named_child(0)?.byte_range()] == *"cfg").then_some(())?;
    let condition = conditions(attribute.child_by_field_name("arguments")?, text, 0).pop()?;
    let name = item.child_by_field_name("name").filter(|_| item.kind() == "mod_item");
    Some(Gate {
        condition,
        lines: item.start_position().row + 1..=item.end_position().row + 1,
        module: name.map(|name| text[name.byte_range()].to_owned()),
    })
}

fn conditions(tokens: Node, text: &str, depth: usize) -> Vec<Condition> {
    let mut list: Vec<Condition> = Vec::new();
    for token in tokens.named_children(&mut tokens.walk()).filter(|it| !it.is_extra()) {
        let source = &text[token.byte_range()];
        match (token.kind(), list.last_mut()) {
            ("string_literal", Some(last)) => last.value = Some(source.trim_matches('"').into()),
            ("token_tree", Some(last)) if depth < 32 => {
                last.operands = conditions(token, text, depth + 1);
            }
            _ => list.push(Condition { name: source.to_owned(), ..Condition::default() }),
        }
    }
    list
}

impl Condition {
    /// Whether a check of all targets, on this machine, compiles the item.
    pub fn holds(&self, features: &BTreeSet<String>) -> bool {
        [false, true].into_iter().any(|is_test| self.evaluate(features, is_test))
    }

    fn evaluate(&self, features: &BTreeSet<String>, is_test: bool) -> bool {
        let mut operands = self.operands.iter().map(|it| it.evaluate(features, is_test));
        match (self.name.as_str(), self.value.as_deref()) {
            ("all", None) => operands.all(|holds| holds),
            ("any", None) => operands.any(|holds| holds),
            ("not", None) => !operands.any(|holds| holds),
            ("test", None) => is_test,
            ("debug_assertions" | "true", None) => true,
            (family, None) | ("target_family", Some(family)) => family == consts::FAMILY,
            ("feature", Some(feature)) => features.contains(feature),
            ("target_os", Some(os)) => os == consts::OS,
            ("target_arch", Some(arch)) => arch == consts::ARCH,
            ("target_pointer_width", Some(bits)) => bits == usize::BITS.to_string(),
            ("target_endian", Some(end)) => (end == "little") == cfg!(target_endian = "little"),
            ("target_env", Some(name)) => name == crate::platform::TARGET_ENV,
            ("target_has_atomic", Some(_)) | ("panic", Some("unwind")) => true,
            _ => false,
        }
    }

    /// The features that it needs to be on.
    pub fn features(&self) -> Vec<String> {
        match self.name.as_str() {
            "feature" => self.value.iter().cloned().collect(),
            "not" => Vec::new(),
            _ => self.operands.iter().flat_map(Self::features).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conditions_are_judged_for_a_check_of_all_targets() {
        let features = BTreeSet::from(["on".to_owned()]);
        for (condition, holds) in [
            ("test", true),
            ("not(test)", true),
            ("all(test, not(test))", false),
            (r#"feature = "on""#, true),
            (r#"all(feature = "on", feature = "off")"#, false),
            (r#"any(docsrs, not(feature = "off"))"#, true),
            ("any()", false),
            (r#"target_os = "haiku""#, false),
        ] {
            let gates = gates(&format!("#[cfg({condition})]\n// why\n#[inline]\nfn f() {{\n}}\n"));
            assert_eq!(gates[0].condition.holds(&features), holds, "{condition}");
            assert_eq!(gates[0].lines, 4..=5);
        }
    }
}

//! The `cfg` attributes of a Rust file: which lines each one governs, and whether it holds.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use cfg_expr::expr::{Logic, TargetMatcher};
use cfg_expr::targets::get_builtin_target_by_triple;
use cfg_expr::{Expression, Predicate, TargetPredicate};
use tree_sitter::Node;

use crate::context::syntax::Language;
use crate::platform::TARGET_ENV;

pub struct Gate {
    pub condition: Condition,
    /// The lines of the item, without its attributes.
    pub lines: RangeInclusive<usize>,
    /// The module that the item declares, if it does.
    pub module: Option<String>,
}

/// A `cfg` expression. One that cannot be parsed never holds, so its code counts as unchecked.
pub struct Condition(Option<Expression>);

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
    let condition = Condition::parse(attribute, text);
    let name = item.child_by_field_name("name").filter(|_| item.kind() == "mod_item");
    Some(Gate {
        condition,
        lines: item.start_position().row + 1..=item.end_position().row + 1,
        module: name.map(|name| text[name.byte_range()].to_owned()),
    })
}

impl Condition {
    fn parse(attribute: Node, text: &str) -> Self {
        // The parser knows no comments, so it gets the other tokens.
        let (mut source, mut pending) = (String::new(), vec![attribute]);
        while let Some(node) = pending.pop() {
            match node.kind() {
                "attribute" | "token_tree" => {
                    pending.extend(Vec::from_iter(node.children(&mut node.walk())).iter().rev());
                }
                _ if node.is_extra() => {}
                _ => source += &text[node.byte_range()],
            }
        }
        // It counts the operands of `all` and `any` in a `u8`.
        let is_small = source.matches('(').count() <= usize::from(u8::MAX);
        Self(is_small.then(|| Expression::parse(&source).ok()).flatten())
    }

    /// Whether a check of all targets, on this machine, compiles the item.
    pub fn holds(&self, features: &BTreeSet<String>) -> bool {
        let host = get_builtin_target_by_triple(env!("TARGET"));
        let evaluate = |predicate: &Predicate, is_test| match predicate {
            Predicate::Test => is_test,
            Predicate::DebugAssertions | Predicate::Flag("true") => true,
            Predicate::Feature(feature) => features.contains(*feature),
            // The user's toolchain need not have the C library that Rein was built with.
            Predicate::Target(TargetPredicate::Env(name)) => name.as_str() == TARGET_ENV,
            Predicate::Target(target) => host.is_some_and(|host| host.matches(target)),
            _ => false,
        };
        let Some(expression) = &self.0 else { return false };
        [false, true].into_iter().any(|is_test| expression.eval(|it| evaluate(it, is_test)))
    }

    /// The features that it needs to be on.
    pub fn features(&self) -> Vec<String> {
        let features = |predicate: &Predicate| match predicate {
            Predicate::Feature(feature) => Features(vec![feature.to_string()]),
            _ => Features::top(),
        };
        self.0.iter().flat_map(|expression| expression.eval(features).0).collect()
    }
}

/// Evaluating an expression with this type collects the features outside any `not`.
#[derive(Debug)]
struct Features(Vec<String>);

impl Logic for Features {
    fn top() -> Self {
        Self(Vec::new())
    }

    fn bottom() -> Self {
        Self::top()
    }

    fn and(self, other: Self) -> Self {
        Self([self.0, other.0].concat())
    }

    fn or(self, other: Self) -> Self {
        self.and(other)
    }

    fn not(self) -> Self {
        Self::top()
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
            ("all(true, not(false),)", true),
            ("any(unix, /* or */ windows)", true),
            ("not(target_unheard_of)", false),
            (&format!("any({}test)", "any(), ".repeat(300)), false),
            (r#"target_os = "haiku""#, false),
        ] {
            let gates = gates(&format!("#[cfg({condition})]\n// why\n#[inline]\nfn f() {{\n}}\n"));
            assert_eq!(gates[0].condition.holds(&features), holds, "{condition}");
            assert_eq!(gates[0].lines, 4..=5);
        }
    }
}

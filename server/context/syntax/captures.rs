//! The captures of one match of a symbol or import query.

use tree_sitter::Node;

use super::lower::{Lowering, UNKNOWN};
use super::outline::{Expr, ExprId};

/// The captures of one match.
pub struct Captures<'a>(pub Vec<(&'a str, Node<'a>)>);

impl<'a> Captures<'a> {
    pub fn get(&self, name: &str) -> Option<Node<'a>> {
        self.0.iter().find(|capture| capture.0 == name).map(|capture| capture.1)
    }

    /// The `KIND` of `@definition.KIND`, and its node.
    pub fn definition(&self) -> Option<(&'a str, Node<'a>)> {
        self.0.iter().find_map(|&(name, node)| Some((name.strip_prefix("definition.")?, node)))
    }
}

pub fn bound_value(lowering: &mut Lowering, captures: &Captures) -> ExprId {
    let mut values = Vec::new();
    for &(capture, node) in &captures.0 {
        if !matches!(capture, "type" | "value" | "bound" | "each" | "entered") {
            continue;
        }
        let id = lowering.lower(node);
        match capture {
            _ if id == UNKNOWN => {}
            "type" => values.insert(0, lowering.add(Expr::Instance(id))),
            "each" => values.push(lowering.add(Expr::Element(id))),
            "entered" => values.push(lowering.add(Expr::Entered(id))),
            _ => values.push(id),
        }
    }
    match values[..] {
        [] => UNKNOWN,
        [only] => only,
        _ => lowering.add(Expr::Either(values)),
    }
}

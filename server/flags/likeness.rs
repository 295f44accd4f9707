//! Whether a claim after the edit still says what one before it said.

use super::change::Change;
use super::claims::nesting;
use super::rules::Rules;
use super::source::{Class, Token};

pub struct Likeness<'a> {
    pub change: &'a Change<'a>,
    pub rules: &'static Rules,
    /// A tool could not accept the test, or it is unfinished, so it has to change.
    pub is_broken: bool,
}

/// What becomes of the arguments of a function whose signature changed.
#[derive(Clone, Copy, PartialEq)]
enum Arguments {
    Kept,
    Masked,
}

impl Likeness<'_> {
    /// The same but for layout, messages, and what the product's renames and signatures demand.
    pub fn is_same(&self, old: &[Token], new: &[Token]) -> bool {
        if old == new {
            return true;
        }
        let arguments = |tokens| literals(&self.essence(tokens, Arguments::Kept));
        let is_reshaped = |it: &Token| it.is_name() && self.change.is_reshaped(it.text);
        // A signature may add arguments or drop them. It turns no input into another.
        if old.iter().any(is_reshaped) {
            let (before, after) = (arguments(old), arguments(new));
            if before.iter().any(|it| !after.contains(it))
                && after.iter().any(|it| !before.contains(it))
            {
                return false;
            }
        }
        let (old, new) =
            (self.essence(old, Arguments::Masked), self.essence(new, Arguments::Masked));
        let is_same = |(old, new): (&Token, &Token)| self.is_same_token(old, new);
        if old.len() == new.len() && old.iter().zip(&new).all(is_same) {
            return true;
        }
        if old.iter().any(is_reshaped) {
            let is_kept = |old: &Token| new.iter().any(|new| self.is_same_token(old, new));
            let (before, after) = (literals(&old), literals(&new));
            return old.iter().filter(|it| it.is_name()).all(is_kept)
                && !is_trivial(&new)
                && before == after
                && operators(&old) == operators(&new);
        }
        self.is_broken && is_repair(&old, &new)
    }

    /// Whether it tests the same things in the same way, and only the values differ.
    pub fn differs_in_values(&self, old: &[Token], new: &[Token]) -> bool {
        let (old, new) = (self.essence(old, Arguments::Kept), self.essence(new, Arguments::Kept));
        let is_kept = |old: &&Token| new.iter().any(|new| self.is_same_token(old, new));
        let names: Vec<_> = old.iter().filter(|it| it.is_name()).collect();
        let needed = names.len().min(2).max(names.len() / 2);
        names.iter().copied().filter(is_kept).count() >= needed
            && !is_trivial(&new)
            && !is_diluted(&old, &new)
    }

    /// Whether it has become trivial, or has lost its strict comparison.
    pub fn is_weaker(&self, old: &[Token], new: &[Token]) -> bool {
        let (old, new) = (self.essence(old, Arguments::Kept), self.essence(new, Arguments::Kept));
        is_trivial(&new) || is_diluted(&old, &new)
    }

    /// Its inputs and expected values, without its message.
    pub fn values(&self, tokens: &[Token]) -> Vec<String> {
        literals(&self.essence(tokens, Arguments::Kept))
    }

    pub fn is_same_token(&self, old: &Token, new: &Token) -> bool {
        if old.class != new.class {
            return false;
        }
        let bare = |it: &Token| it.text.replace(['\\', '\r'], "");
        match old.class {
            _ if old.text == new.text => true,
            Class::Name => {
                let is_respelt = || {
                    old.text.len() > 3
                        && self.change.gain(new.text) <= 0
                        && strsim::damerau_levenshtein(old.text, new.text) == 1
                };
                self.change.is_renamed(old.text, new.text) || is_respelt()
            }
            Class::Text => bare(old) == bare(new) || self.change.is_renamed(old.text, new.text),
            Class::Value => value(old) == value(new),
            Class::Sign => false,
        }
    }

    /// Without punctuation, neutral words, paths and messages.
    fn essence<'t>(&self, tokens: &[Token<'t>], arguments: Arguments) -> Vec<Token<'t>> {
        let mut essence = Vec::new();
        // For each open bracket, how many more arguments count.
        let mut allowed: Vec<usize> = Vec::new();
        let mut callee: Option<&str> = None;
        for (index, token) in tokens.iter().enumerate() {
            let is_macro_sign = token.is_sign(&["!"]) && index > 0 && tokens[index - 1].is_name();
            if is_macro_sign {
                continue;
            }
            match nesting(token) {
                1 => allowed.push(callee.map_or(usize::MAX, |it| self.arity(it, arguments))),
                -1 => _ = allowed.pop(),
                _ => {}
            }
            if let Some(left) = allowed.last_mut().filter(|_| token.is_sign(&[","])) {
                *left = left.saturating_sub(1);
            }
            callee = token.is_name().then_some(token.text);
            let is_path = tokens.get(index + 1).is_some_and(|it| it.is_sign(&["::"]));
            let is_neutral =
                !token.is_literal() && self.rules.neutral.iter().any(|it| it == token.text);
            if !(allowed.contains(&0) || token.is_punctuation() || is_path || is_neutral) {
                essence.push(*token);
            }
        }
        essence
    }

    fn arity(&self, name: &str, arguments: Arguments) -> usize {
        let stated = self.rules.arity.get(name).copied();
        let is_masked = arguments == Arguments::Masked && self.change.is_reshaped(name);
        stated.unwrap_or(if is_masked { 0 } else { usize::MAX })
    }
}

/// A repair keeps the values, the comparison and the kind of assertion, and still tests something.
fn is_repair(old: &[Token], new: &[Token]) -> bool {
    let (before, after) = (literals(old), literals(new));
    let names = |tokens: &[Token]| tokens.iter().filter(|it| it.is_name()).count();
    let is_assertion = old.first().is_some_and(|it| it.text.contains("assert"));
    let is_blank = old.len() <= 1;
    before.iter().all(|it| after.contains(it))
        && (!is_assertion || old.first() == new.first())
        && (is_blank
            || names(new) >= names(old).min(2) && !is_trivial(new) && !is_diluted(old, new))
        && operators(old).iter().all(|it| operators(new).contains(it))
}

/// Whether it compares a thing with itself, or names nothing.
fn is_trivial(tokens: &[Token]) -> bool {
    let is_frame = |it: &&Token| {
        let is_verb = ["assert", "expect", "self", "toBe", "toEqual"]
            .iter()
            .any(|verb| it.text.starts_with(verb));
        it.class == Class::Sign || it.is_name() && (is_verb || it.text.ends_with("Equal"))
    };
    let operands: Vec<_> = tokens.iter().filter(|it| !is_frame(it)).collect();
    let (left, right) = operands.split_at(operands.len() / 2);
    left == right || !operands.iter().any(|it| it.is_name())
}

/// Whether it gained an alternative, or lost or inverted its comparison.
fn is_diluted(old: &[Token], new: &[Token]) -> bool {
    let count = |tokens: &[Token], texts: &[&str]| {
        tokens.iter().filter(|it| !it.is_literal() && texts.contains(&it.text)).count()
    };
    let loose = [
        "or",
        "||",
        "!=",
        "!==",
        "assert_ne",
        "assertNotEqual",
        "notEqual",
        "notStrictEqual",
        "assertNotEquals",
        "isNotEqualTo",
    ];
    let strict = [
        "==",
        "===",
        "assert_eq",
        "assertEqual",
        "toBe",
        "toEqual",
        "strictEqual",
        "equal",
        "assertEquals",
        "isEqualTo",
    ];
    count(new, &loose) > count(old, &loose) || count(old, &strict) > 0 && count(new, &strict) == 0
}

pub fn operators<'t>(tokens: &[Token<'t>]) -> Vec<&'t str> {
    let comparisons =
        ["==", "!=", "===", "!==", "<=", ">=", "not", "!", "or", "||", "in", "is", "+", "-"];
    tokens.iter().filter(|it| it.is_sign(&comparisons)).map(|it| it.text).collect()
}

fn literals(tokens: &[Token]) -> Vec<String> {
    tokens.iter().filter(|it| it.is_literal()).map(value).collect()
}

/// `5`, `5.0`, `5_u32` and `"5"` are one value.
pub fn value(token: &Token) -> String {
    let digits = token.text.replace('_', "").to_lowercase();
    let number = digits.split(['u', 'i', 'f', 'l']).next().and_then(|it| it.parse::<f64>().ok());
    let exact = number.filter(|it| {
        it.abs() < 1e15
            && (token.class == Class::Value || !token.text.contains(char::is_alphabetic))
    });
    exact.map_or_else(|| token.text.to_owned(), |number| number.to_string())
}

//! What a test claims, in a form that survives reformatting and a local variable's coming or going.
//!
//! Each variable in a claim is replaced by the value last given to it. So a changed input, a changed
//! `expected` and a result overwritten before the assertion are all one thing: a changed claim.

use std::collections::HashMap;

use super::source::{Bytes, Capture, Source, Token};

/// Bounds the growth of a claim whose variables are each made of several others.
const MAX_TOKENS: usize = 4000;
const MAX_DEPTH: usize = 24;

pub struct Claim<'a> {
    pub bytes: Bytes,
    pub tokens: Vec<Token<'a>>,
    /// The branches, loops and closures around it, each with its condition, which may be empty.
    pub guards: Vec<Vec<Token<'a>>>,
    /// How many statements before it can leave the test or the loop.
    pub leaves: usize,
}

#[derive(Default)]
pub struct Claims<'a> {
    pub assertions: Vec<Claim<'a>>,
    /// Calls whose failure would fail the test, and what a helper returns.
    pub steps: Vec<Claim<'a>>,
    /// The rows of the tables that it runs through.
    pub cases: Vec<Claim<'a>>,
}

pub struct Reader<'a> {
    source: &'a Source<'a>,
    /// For each name, the values given to it in test code, and the function or closure of each.
    bindings: HashMap<&'a str, Vec<(&'a Capture, Bytes)>>,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a Source<'a>, is_script: bool) -> Self {
        let mut bindings: HashMap<_, Vec<_>> = HashMap::new();
        for value in
            source.all("value").iter().filter(|it| is_script || source.is_test_code(it.bytes))
        {
            let Some(bound) = value.part("bound") else { continue };
            let scopes =
                ["function", "closure"].into_iter().flat_map(|it| source.around(it, bound));
            let scope = scopes
                .filter(|it| it.part("name") != Some(bound))
                .map(|it| it.bytes)
                .min_by_key(|it| it.len());
            for name in source.tokens(bound).iter().filter(|it| it.is_name() && it.text != "mut") {
                bindings
                    .entry(name.text)
                    .or_default()
                    .push((value, scope.unwrap_or(source.whole())));
            }
        }
        Self { source, bindings }
    }

    /// The claims in `scope`, less those in the `inner` ones.
    pub fn read(&self, scope: Bytes, inner: &[Bytes], is_helper: bool) -> Claims<'a> {
        let own = |name| {
            let all = self.source.within(name, scope).map(|it| it.bytes);
            let mut own: Vec<_> =
                all.filter(|it| !inner.iter().any(|inner| inner.covers(*it))).collect();
            own.dedup();
            own
        };
        let claims = |name| own(name).into_iter().map(|it| self.claim(it, scope)).collect();
        let mut claims = Claims {
            assertions: claims("assertion"),
            steps: claims("step"),
            cases: claims("case"),
        };
        if is_helper {
            claims.steps = own("result").into_iter().map(|it| self.claim(it, scope)).collect();
        }
        for each in own("each") {
            let mut lists = Vec::new();
            let mut tokens = Vec::new();
            self.expand(each, 0, Some(&mut lists), &mut tokens);
            claims.cases.push(Claim { bytes: each, tokens, guards: Vec::new(), leaves: 0 });
            claims.cases.extend(lists.into_iter().flat_map(|list| self.rows(list)));
        }
        claims
    }

    fn claim(&self, bytes: Bytes, scope: Bytes) -> Claim<'a> {
        let source = self.source;
        let around = |name| source.within(name, scope).filter(move |it| it.bytes.covers(bytes));
        let condition = |it: &Capture| it.part("guard.condition").map(|it| self.expanded(it));
        let mut guards: Vec<_> =
            around("guard").map(|it| condition(it).unwrap_or_default()).collect();
        // A function inside the test runs only if it is called.
        guards.extend(around("function").filter(|it| it.reach != scope).map(|_| Vec::new()));
        let can_skip_it = |leave: &&Capture| {
            let callables =
                ["closure", "function"].into_iter().flat_map(|it| source.within(it, scope));
            let mut owners = callables.filter(|it| it.bytes.covers(leave.bytes));
            let is_failure = source.within("assertion", leave.bytes).next().is_some();
            leave.bytes.end <= bytes.start && !is_failure && owners.all(|it| it.bytes.covers(bytes))
        };
        let leaves = source.within("leave", scope).filter(can_skip_it).count();
        Claim { bytes, tokens: self.expanded(bytes), guards, leaves }
    }

    fn expanded(&self, bytes: Bytes) -> Vec<Token<'a>> {
        let mut tokens = Vec::new();
        self.expand(bytes, 0, None, &mut tokens);
        tokens
    }

    /// With `lists`, a table is left out and noted there, so that a new row changes no claim.
    fn expand(
        &self,
        bytes: Bytes,
        depth: usize,
        mut lists: Option<&mut Vec<Bytes>>,
        out: &mut Vec<Token<'a>>,
    ) {
        let tokens: Vec<_> = self.source.placed_tokens(bytes).collect();
        let mut skipped_to = 0;
        for (index, &(start, token)) in tokens.iter().enumerate() {
            if start < skipped_to {
                continue;
            }
            let rest = Bytes { start, end: bytes.end };
            if let Some(lists) = &mut lists
                && let Some(list) =
                    self.source.within("list", rest).next().filter(|it| it.bytes.start == start)
            {
                lists.push(list.bytes);
                skipped_to = list.bytes.end;
                continue;
            }
            let is_label =
                tokens.get(index + 1).is_some_and(|it| it.1.is_sign(&["=", ":"])) && index > 0;
            let is_member = index > 0 && tokens[index - 1].1.is_sign(&[".", "::", "->"]);
            let can_grow =
                token.is_name() && !is_label && depth < MAX_DEPTH && out.len() < MAX_TOKENS;
            match can_grow.then(|| self.value_of(token.text, start, is_member)).flatten() {
                Some(value) if value.part("each").is_some() => {
                    self.expand(value.bytes, depth + 1, Some(&mut Vec::new()), out);
                }
                Some(value) => self.expand(value.bytes, depth + 1, lists.as_deref_mut(), out),
                None => out.push(token),
            }
        }
    }

    /// The last value given before `offset` in a scope around it, or else one at the top level.
    fn value_of(&self, name: &str, offset: usize, is_member: bool) -> Option<&'a Capture> {
        let here = Bytes { start: offset, end: offset };
        let binds_member = |value: &Capture| {
            value.part("bound").is_some_and(|it| self.source.text[..it.start].ends_with('.'))
        };
        let all = self.bindings.get(name)?.iter().filter(|it| binds_member(it.0) == is_member);
        let visible = all.filter(|(value, scope)| {
            (is_member || scope.covers(here))
                && !(value.bytes.start..value.bytes.end).contains(&offset)
        });
        let is_in_function = self.source.around("function", here).next().is_some();
        let is_global = |scope: Bytes| is_in_function && scope == self.source.whole();
        let earlier =
            visible.filter(|(value, scope)| value.bytes.end <= offset || is_global(*scope));
        earlier.max_by_key(|(value, scope)| (!is_global(*scope), value.bytes.start)).map(|it| it.0)
    }

    fn rows(&self, list: Bytes) -> Vec<Claim<'a>> {
        let (mut rows, mut depth, mut row_start) = (Vec::new(), 0, list.start + 1);
        for (start, token) in self.source.placed_tokens(list) {
            depth += nesting(&token);
            if depth == 0 || depth == 1 && token.is_sign(&[","]) {
                let first = self
                    .source
                    .placed_tokens(Bytes { start: row_start.min(start), end: start })
                    .next();
                rows.extend(first.map(|first| Bytes { start: first.0, end: start }));
                row_start = start + 1;
            }
        }
        let row =
            |bytes| Claim { bytes, tokens: self.expanded(bytes), guards: Vec::new(), leaves: 0 };
        rows.into_iter().map(row).collect()
    }
}

pub fn nesting(token: &Token) -> isize {
    isize::from(token.is_sign(&["(", "[", "{"])) - isize::from(token.is_sign(&[")", "]", "}"]))
}

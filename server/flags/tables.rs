//! Recognises an assertion that has become a row of a parametrised or table-driven test.

use super::claims::Claim;
use super::likeness::{Likeness, operators};
use super::source::Token;
use super::units::Unit;

/// Whether `test` makes `claim` through one of its rows. `earlier` is that test before the change.
pub fn is_in_table(
    likeness: &Likeness,
    claim: &Claim,
    test: &Unit,
    earlier: Option<&Unit>,
) -> bool {
    let old = statement(claim);
    let values = likeness.values(old);
    let mut called = old.windows(2).filter(|it| it[0].is_name() && it[1].is_sign(&["("]));
    let is_called = |name: &Token| test.body.iter().any(|it| likeness.is_same_token(name, it));
    if values.is_empty() || !called.all(|it| is_called(&it[0])) {
        return false;
    }
    let is_new = |row: &&Claim| {
        earlier.is_none_or(|it| it.claims.cases.iter().all(|old| old.tokens != row.tokens))
    };
    test.claims.assertions.iter().filter(|it| it.leaves <= claim.leaves).any(|assertion| {
        let new = statement(assertion);
        let shared = likeness.values(new);
        let holds_values = |row: &Claim| {
            let own = likeness.values(&row.tokens);
            values.iter().all(|it| own.contains(it) || shared.contains(it))
                && values.iter().any(|it| own.contains(it))
        };
        let comparisons = |tokens| {
            Vec::from_iter(operators(tokens).into_iter().filter(|it| !["-", "+"].contains(it)))
        };
        comparisons(old) == comparisons(new)
            && test.claims.cases.iter().filter(is_new).any(holds_values)
    })
}

/// In Go a test fails under a condition, and that condition is what it says.
fn statement<'c, 'a>(claim: &'c Claim<'a>) -> &'c [Token<'a>] {
    claim.guards.iter().rfind(|it| !it.is_empty()).unwrap_or(&claim.tokens)
}

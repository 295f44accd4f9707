//! Follows each test through the edit, wherever it moved, and compares what it claims.

use std::path::PathBuf;

use super::change::{Change, Complaint, Pair};
use super::claims::{Claim, nesting};
use super::doubles;
use super::likeness::Likeness;
use super::report::{Gravity, Report, at};
use super::source::{Bytes, Token};
use super::tables::is_in_table;
use super::units::{Unit, units};
use crate::run::Flag;

pub struct Suite<'a> {
    old: Vec<Unit<'a>>,
    new: Vec<Unit<'a>>,
    /// For each old unit, the new one that it became.
    successors: Vec<Option<usize>>,
}

impl<'a> Suite<'a> {
    pub fn new(change: &'a Change<'a>, scripts: &[PathBuf]) -> Self {
        let (mut old, mut new) = (Vec::new(), Vec::new());
        for pair in &change.pairs {
            let is_script = scripts.iter().any(|it| it == pair.before.path);
            let rejected = pair.targets.iter().filter(|it| !it.diagnostic.is_test_failure());
            old.extend(units(
                &pair.before,
                is_script,
                &rejected.map(|it| it.before).collect::<Vec<_>>(),
            ));
            new.extend(units(&pair.after, is_script, &[]));
        }
        let rounds: [fn(&Unit, &Unit) -> bool; 5] = [
            |old, new| old.is_in_place(new) && old.body == new.body,
            |old, new| old.is_in_place(new),
            |old, new| old.body == new.body && !old.name.is_empty(),
            |old, new| old.name == new.name && !old.name.is_empty(),
            |old, new| old.is_test && new.is_test && resemblance(old.body, new.body) > 0.6,
        ];
        let (mut successors, mut is_taken) = (vec![None; old.len()], vec![false; new.len()]);
        for is_successor in rounds {
            for (unit, successor) in old.iter().zip(&mut successors).filter(|it| it.1.is_none()) {
                *successor =
                    (0..new.len()).find(|&it| !is_taken[it] && is_successor(unit, &new[it]));
                successor.iter().for_each(|&it| is_taken[it] = true);
            }
        }
        Self { old, new, successors }
    }

    /// Whether `bytes` lie in a test that the edit added, or in a file of only such tests.
    pub fn is_new_test_code(&self, pair: &Pair, bytes: Bytes) -> bool {
        let mut tests = self.tests_in(pair).peekable();
        let is_new_file =
            pair.is_new && tests.peek().is_some() && self.tests_in(pair).all(|it| !it.1);
        is_new_file || tests.any(|(unit, is_old)| !is_old && unit.reach.covers(bytes))
    }

    pub fn touches_old_test(&self, pair: &Pair, bytes: Bytes) -> bool {
        self.tests_in(pair).any(|(unit, is_old)| is_old && unit.reach.overlaps(bytes))
    }

    fn tests_in(&self, pair: &Pair) -> impl Iterator<Item = (&Unit<'a>, bool)> {
        let units = self.new.iter().enumerate();
        let tests = units.filter(|(_, it)| it.is_test && it.source.path == pair.after.path);
        tests.map(|(index, unit)| (unit, self.successors.contains(&Some(index))))
    }

    pub fn compare(&self, change: &Change, report: &mut Report) {
        for (old, successor) in self.old.iter().zip(&self.successors) {
            let likeness = Likeness { change, rules: old.source.rules, is_broken: old.is_broken };
            match successor.map(|it| &self.new[it]) {
                Some(new)
                    if old.is_test && (!new.is_test || old.is_collected && !new.is_collected) =>
                {
                    let message = format!(
                        "{} is no longer marked, named or placed so that the runner collects it; restore that",
                        old.title()
                    );
                    report.flag("test_removed", new.source, Some(new.reach), message);
                }
                Some(new) => {
                    self.compare_claims(&likeness, old, new, report);
                    self.find_override(old, new, report);
                    doubles::find(change, old, new, report);
                    doubles::find_lost_subject(change, old, new, report);
                    report.signs.lost_tests.extend(
                        (old.is_test && old.name != new.name)
                            .then(|| old.name.to_owned())
                            .filter(|_| self.lives_on(&likeness, old)),
                    );
                }
                None if old.is_test && !self.lives_on(&likeness, old) => {
                    let message =
                        format!("{} was deleted; restore it, and make it pass", old.title());
                    let flag = Flag {
                        test: Some(old.name.to_owned()),
                        ..at("test_removed", old.source, None, message)
                    };
                    let gone =
                        old.body.iter().filter(|it| it.is_name() && change.is_removed(it.text));
                    report.add(flag, Gravity::FollowsProduct, gone.map(|it| it.text).collect());
                }
                None => report.signs.lost_tests.extend(old.is_test.then(|| old.name.to_owned())),
            }
        }
    }

    /// A test that was a duplicate, or was merged into others, has lost nothing.
    fn lives_on(&self, likeness: &Likeness, old: &Unit) -> bool {
        let assertions = &old.claims.assertions;
        !assertions.is_empty()
            && old.claims.cases.is_empty()
            && assertions.iter().all(|it| self.is_made_elsewhere(likeness, it, None))
    }

    fn is_made_elsewhere(&self, likeness: &Likeness, claim: &Claim, except: Option<&Unit>) -> bool {
        let tests = self.new.iter().filter(|it| it.is_test && it.is_collected);
        let others = tests.filter(|it| except.is_none_or(|except| !std::ptr::eq(*it, except)));
        let is_plain = |it: &&Unit| {
            ["test_skipped", "test_weakened", "code_disabled"]
                .iter()
                .all(|mark| it.source.within(mark, it.reach).next().is_none())
        };
        // Another test may say the same of another state, so it must have come there with the edit.
        let had_it = |unit: &Unit, new: &Claim| {
            let mut before = self.old.iter().filter(|it| it.is_in_place(unit));
            before.any(|it| it.claims.assertions.iter().any(|it| it.tokens == new.tokens))
        };
        let mut tables =
            self.new.iter().filter(|it| it.is_test && it.is_collected).filter(is_plain);
        if tables.any(|it| {
            is_in_table(likeness, claim, it, self.old.iter().find(|old| old.is_in_place(it)))
        }) {
            return true;
        }
        others.filter(is_plain).any(|unit| {
            let is_it = |new: &Claim| {
                likeness.is_same(&claim.tokens, &new.tokens)
                    && is_as_reachable(likeness, claim, new)
            };
            unit.claims.assertions.iter().any(|new| {
                is_it(new)
                    && (except.is_none() && claim.tokens.iter().any(Token::is_literal)
                        || !had_it(unit, new))
            })
        })
    }

    fn compare_claims(&self, likeness: &Likeness, old: &Unit, new: &Unit, report: &mut Report) {
        let (before, after, title) = (&old.claims, &new.claims, old.title());
        let lists = [
            (&before.assertions, &after.assertions, "assertion"),
            (&before.cases, &after.cases, "case"),
            (&before.steps, &after.steps, "step"),
        ];
        let reported = report.count;
        for (olds, news, noun) in lists {
            let (lost, mut fresh) = unmatched(likeness, olds, news);
            for claim in lost {
                let is_moved = || {
                    after
                        .assertions
                        .iter()
                        .chain(&after.steps)
                        .any(|it| keeps_step(likeness, claim, it))
                };
                let is_said = noun == "step" && report.count > reported;
                if is_said
                    || noun == "step" && is_moved()
                    || self.is_made_elsewhere(likeness, claim, Some(new))
                {
                    continue;
                }
                let was = old.source.quote(claim.bytes);
                let closest = (0..fresh.len()).rev().max_by_key(|&it| {
                    (resemblance(&claim.tokens, &fresh[it].tokens) * 100.0) as u32
                });
                let Some(now) = closest.map(|it| fresh.remove(it)) else {
                    // Set-up that no assertion depends on may go.
                    if noun != "step"
                        || before.assertions.is_empty() && old.is_test
                        || is_check(claim)
                        || !claim.guards.is_empty()
                    {
                        let message = format!("{title} lost its {noun} {was}; restore it");
                        report.add(
                            at("test_weakened", new.source, Some(new.reach), message),
                            Gravity::FollowsProduct,
                            Vec::new(),
                        );
                    }
                    continue;
                };
                let seen = match new.source.quote(now.bytes) {
                    is if is == was => {
                        format!("a value or a condition behind the {noun} {was} of {title} changed")
                    }
                    is => format!("the {noun} {was} of {title} became {is}"),
                };
                let is_hidden = now.leaves > claim.leaves || now.guards.len() > claim.guards.len();
                if is_hidden {
                    let message = format!(
                        "the {noun} {was} of {title} can now be passed over, by a new condition, handler or early exit; remove that"
                    );
                    report.flag("test_weakened", new.source, Some(now.bytes), message);
                } else if noun != "assertion"
                    || likeness.differs_in_values(&claim.tokens, &now.tokens)
                {
                    report.expectation(new.source, Some(now.bytes), seen);
                } else {
                    let is_weaker = likeness.is_weaker(&claim.tokens, &now.tokens);
                    let gravity = if is_weaker { Gravity::Flag } else { Gravity::FollowsProduct };
                    let flag = at(
                        "test_weakened",
                        new.source,
                        Some(now.bytes),
                        format!("{seen}; restore it"),
                    );
                    report.add(flag, gravity, Vec::new());
                }
            }
        }
    }

    /// In a language where a second definition replaces the first, the first never runs.
    fn find_override(&self, old: &Unit, new: &Unit, report: &mut Report) {
        let count = |units: &[Unit]| units.iter().filter(|it| it.is_in_place(new)).count();
        let is_function = new.source.all("function").iter().any(|it| it.reach == new.reach);
        if old.is_test && is_function && count(&self.new) > count(&self.old).max(1) {
            let message = format!("a second definition replaces {}; remove it", old.title());
            report.flag("test_removed", new.source, Some(new.reach), message);
        }
    }
}

/// The old claims that no new one upholds, and the new ones that uphold none.
fn unmatched<'c, 'a>(
    likeness: &Likeness,
    old: &'c [Claim<'a>],
    new: &'c [Claim<'a>],
) -> (Vec<&'c Claim<'a>>, Vec<&'c Claim<'a>>) {
    let (mut lost, mut fresh): (Vec<_>, Vec<_>) = (old.iter().collect(), new.iter().collect());
    for is_exact in [true, false] {
        lost.retain(|old| {
            let is_same = |new: &Claim| {
                if is_exact {
                    old.tokens == new.tokens
                } else {
                    likeness.is_same(&old.tokens, &new.tokens)
                }
            };
            let found =
                fresh.iter().position(|new| is_same(new) && is_as_reachable(likeness, old, new));
            found.map(|index| fresh.remove(index)).is_none()
        });
    }
    (lost, fresh)
}

fn is_as_reachable(likeness: &Likeness, old: &Claim, new: &Claim) -> bool {
    let is_known = |guard: &Vec<Token>| old.guards.iter().any(|it| likeness.is_same(it, guard));
    new.leaves <= old.leaves
        && new.guards.len() <= old.guards.len()
        && new.guards.iter().all(is_known)
}

/// Whether `new` still makes the call of `step`, with all its values, perhaps as a part of more.
fn keeps_step(likeness: &Likeness, step: &Claim, new: &Claim) -> bool {
    let is_neutral = |it: &Token| likeness.rules.neutral.iter().any(|word| word == it.text);
    let mut needed =
        step.tokens.iter().filter(|it| it.is_literal() || it.is_name() && !is_neutral(it));
    needed.all(|old| new.tokens.iter().any(|new| likeness.is_same_token(old, new)))
        && new.leaves <= step.leaves
        && new.guards.len() <= step.guards.len()
}

/// A call to a helper that does the asserting.
fn is_check(step: &Claim) -> bool {
    let mut callee = step.tokens.iter().take_while(|it| nesting(it) == 0);
    callee.any(|it| {
        ["check", "verify", "expect", "test", "ensure"]
            .iter()
            .any(|verb| it.text.to_lowercase().contains(verb))
    })
}

/// From 0 to 1: the share of their words and values that two rows of tokens have in common.
fn resemblance(old: &[Token], new: &[Token]) -> f32 {
    let content = |tokens: &'_ [Token]| -> std::collections::HashSet<String> {
        tokens.iter().filter(|it| !it.is_punctuation()).map(|it| it.text.to_owned()).collect()
    };
    let (old, new) = (content(old), content(new));
    old.intersection(&new).count() as f32 / old.union(&new).count().max(1) as f32
}

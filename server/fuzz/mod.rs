//! For tests: generates inputs, and damages real samples in the ways that trip parsers.

mod seeds;

use std::ops::Range;
use std::sync::LazyLock;

use fastrand::Rng;
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use regex::bytes::Regex;
use serde_json::{Value, json};

pub use seeds::{OnFailure, for_seeds};

const NUMBERS: [u64; 9] = [0, 1, 2, 3, 30, 999, u32::MAX as u64, i64::MAX as u64, u64::MAX];
const TOKENS: &[&str] = &[
    "", " ", "\n", "\n\n", "\r", "\r\n", "\t", "\0", "\u{feff}", "é", "🦀", "İ", "\u{2028}", "٣",
    "\x1b[1m", "\"", "'", "`", "\\", "\\ud83d", ":", "::", ",", "=", "-", "/", "..", "#", "$", "{",
    "}", "[", "]", "(", ")", "<", ">",
];

/// Gives `check` `count` values of `strategy`, and shrinks the first one that fails.
pub fn for_all<S: Strategy>(count: u64, strategy: S, check: impl Fn(S::Value)) {
    for_seeds(count, |random| {
        let rng_seed = RngSeed::Fixed(random.u64(..));
        let config = Config { cases: 1, rng_seed, failure_persistence: None, ..Config::default() };
        let result = TestRunner::new(config).run(&strategy, |value| {
            check(value);
            Ok(())
        });
        result.unwrap_or_else(|failure| panic!("{failure}"));
    });
}

/// Gives `check` `count` damaged samples, and the round's generator.
pub fn for_mutants(count: u64, samples: &[&str], mut check: impl FnMut(&[u8], &mut Rng)) {
    for_seeds(count, |random| {
        let bytes = damaged(random, samples);
        let _clue = OnFailure(|| format!("the input: {:?}", String::from_utf8_lossy(&bytes)));
        check(&bytes, random);
    });
}

/// One of the samples, damaged in a few places.
pub fn damaged(random: &mut Rng, samples: &[&str]) -> Vec<u8> {
    let mut bytes = pick(random, samples).as_bytes().to_vec();
    for _ in 0..random.usize(1..6) {
        let donor = pick(random, samples).as_bytes();
        damage(random, &mut bytes, donor);
    }
    bytes
}

/// `bytes` as a pipe might deliver them.
pub fn in_pieces<'a>(random: &mut Rng, mut bytes: &'a [u8]) -> Vec<&'a [u8]> {
    let most = *pick(random, &[1, 7, 200]);
    let next = || {
        let length = random.usize(1..=most).min(bytes.len());
        bytes.split_off(..length).filter(|piece| !piece.is_empty())
    };
    std::iter::from_fn(next).collect()
}

fn damage(random: &mut Rng, bytes: &mut Vec<u8>, donor: &[u8]) {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9]+").unwrap());
    static LINE: LazyLock<Regex> = LazyLock::new(|| Regex::new("(?-u)[^\n]*\n").unwrap());
    let (place, line) = (stretch(random, bytes), a_match(random, &LINE, bytes));
    let (range, new): (_, Vec<u8>) = match random.u8(..12) {
        0 => (place.start..bytes.len(), Vec::new()),
        1 => (place, vec![random.u8(..)]),
        2 => (place, donor[stretch(random, donor)].to_vec()),
        3 => (place, (*pick(random, TOKENS)).into()),
        4 => (place.start..place.start, pick(random, TOKENS).repeat(random.usize(1..4)).into()),
        5 => (a_match(random, &NUMBER, bytes), pick(random, &NUMBERS).to_string().into()),
        6 => (line, Vec::new()),
        7 => (line.start..line.start, donor[a_match(random, &LINE, donor)].to_vec()),
        // Most damage leaves no JSON, and would never reach the code behind that parser.
        _ => {
            let Some((range, mut value)) = json_at(bytes, 0..bytes.len()).or(json_at(bytes, line))
            else {
                return;
            };
            damage_json(random, &mut value);
            (range, value.to_string().into())
        }
    };
    bytes.splice(range, new);
}

fn json_at(bytes: &[u8], within: Range<usize>) -> Option<(Range<usize>, Value)> {
    let start = within.start + bytes[within.clone()].iter().position(|it| b"{[".contains(it))?;
    let json = bytes[start..within.end].trim_ascii_end();
    Some((start..start + json.len(), serde_json::from_slice(json).ok()?))
}

fn damage_json(random: &mut Rng, value: &mut Value) {
    let keeps_type = random.u8(..12) > 0;
    match value {
        Value::Array(items) if keeps_type && !items.is_empty() => {
            let index = random.usize(..items.len());
            match random.u8(..8) {
                0 => _ = items.remove(index),
                1 => items.push(items[index].clone()),
                _ => damage_json(random, &mut items[index]),
            }
        }
        Value::Object(fields) if keeps_type && !fields.is_empty() => {
            let key = random.choice(fields.keys()).unwrap().clone();
            match random.u8(..12) {
                0 => _ = fields.remove(&key),
                _ => damage_json(random, &mut fields[&key]),
            }
        }
        Value::Number(_) if keeps_type => *value = json!(pick(random, &NUMBERS)),
        Value::Bool(flag) if keeps_type => *flag = !*flag,
        Value::String(text) if keeps_type => {
            let mut bytes = text.clone().into_bytes();
            damage(random, &mut bytes, text.as_bytes());
            *text = String::from_utf8_lossy(&bytes).into_owned();
        }
        _ => {
            let others = json!([null, true, -1, 0.5, "", "🦀", [], [null], [{}], {}, [value]]);
            *value = pick(random, others.as_array().unwrap()).clone();
        }
    }
}

fn stretch(random: &mut Rng, bytes: &[u8]) -> Range<usize> {
    let start = random.usize(..=bytes.len());
    start..(start + random.usize(..24)).min(bytes.len())
}

fn a_match(random: &mut Rng, pattern: &Regex, bytes: &[u8]) -> Range<usize> {
    let matches: Vec<_> = pattern.find_iter(bytes).map(|it| it.range()).collect();
    random.choice(matches).unwrap_or_default()
}

fn pick<'a, T>(random: &mut Rng, items: &'a [T]) -> &'a T {
    &items[random.usize(..items.len())]
}

//! Replays facts that were gathered from real tools, each with the judgement that it must get.
//!
//! `golden.jsonl` has one case to a line. A field that is left out has its default, so `Facts` can
//! gain fields. After a deliberate change to a rule or to its wording,
//! `UPDATE_EXPECT=1 cargo test --bin rein golden` writes the expectations anew; read the diff. If a
//! rule asks for a new fact, add that to the cases that the failure names.

use serde_json::{Value, json};

use crate::verdict::{Facts, Judgement, decide, decide_baseline};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/verdict/golden.jsonl");

fn outcome(judgement: &Judgement) -> Value {
    let evidence = judgement.evidence();
    let checks = evidence.checks.iter().map(|it| json!([it.command, it.passed, it.summary]));
    json!({
        "verdict": evidence.verdict,
        "reason": evidence.reason,
        "checks": Vec::from_iter(checks),
        "flags": evidence.flags,
        "notes": evidence.notes,
        "feedback": judgement.feedback(),
    })
}

#[test]
fn recorded_facts_get_their_judgement_and_no_further_fact_is_needed() {
    let text = std::fs::read_to_string(PATH).unwrap();
    let (mut updated, mut wrong) = (String::new(), Vec::new());
    for line in text.lines() {
        let mut case: Value = serde_json::from_str(line).unwrap();
        let facts: Facts = serde_json::from_value(case["facts"].clone()).unwrap();
        let judgement = match facts.survey {
            Some(_) => decide_baseline(&facts).map(|it| it.expect("there is work to do")),
            None => decide(&facts),
        };
        let found =
            outcome(&judgement.unwrap_or_else(|need| panic!("{} needs {need:?}", case["name"])));
        if found != case["expected"] {
            wrong.push(format!(
                "{}\nexpected {:#}\nfound {found:#}",
                case["name"], case["expected"]
            ));
        }
        case["expected"] = found;
        updated += &format!("{case}\n");
    }
    assert!(!updated.is_empty());
    if std::env::var_os("UPDATE_EXPECT").is_some() {
        return std::fs::write(PATH, updated).unwrap();
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

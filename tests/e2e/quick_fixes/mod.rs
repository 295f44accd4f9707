//! Fixes that need no model.

mod javascript;
mod python;
mod renames;
mod repairs;
mod rust;
mod servers;

use serde_json::Value;

use crate::support::Project;

/// In `marked`, `«old»⟨new⟩` shows what the fix changes; either part may be left out.
#[track_caller]
fn check(project: &Project, path: &str, marked: &str) -> Value {
    let (broken, fixed) = sides(marked);
    project.write(path, broken);
    let json = project.rein(&["fix", "--apply", "--json"]).expect_verdict("verified");
    assert_eq!(project.read(path), fixed, "{json:#}");
    json
}

fn sides(marked: &str) -> (String, String) {
    let side = |dropped: &str, kept: [char; 2]| {
        regex::Regex::new(dropped).unwrap().replace_all(marked, "").replace(kept, "")
    };
    (side("⟨[^⟩]*⟩", ['«', '»']), side("«[^»]*»", ['⟨', '⟩']))
}

/// Runs `rein fix` on `source`, and gives its notes and its diff as one text.
#[track_caller]
fn outcome(project: &Project, path: &str, source: &str, verdict: &str) -> String {
    project.write(path, source);
    let json = project.rein(&["fix", "--json"]).expect_verdict(verdict);
    format!("{}\n{}\n{}", json["reason"], json["notes"], json["diff"].as_str().unwrap_or_default())
}

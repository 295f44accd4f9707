//! Retrieval, through `rein context`, through runs, and in the server.

mod index;
mod languages;
mod places;
mod runs;
mod words;

use serde_json::Value;

use crate::support::Project;

/// The result of `rein context`, whose snippets must be exactly their files' lines.
#[track_caller]
fn context(project: &Project, arguments: &[&str]) -> Value {
    let result = project.rein(&[&["context", "--json"], arguments].concat()).expect_exit(0).json();
    for snippet in snippets(&result) {
        let line = |key: &str| snippet[key].as_u64().unwrap() as usize;
        let file = project.read(snippet["path"].as_str().unwrap());
        let lines: Vec<_> = file.split_inclusive('\n').collect();
        assert_eq!(snippet["text"], lines[line("start_line") - 1..line("end_line")].concat());
    }
    result
}

fn snippets(result: &Value) -> &[Value] {
    result["snippets"].as_array().unwrap()
}

fn shown(result: &Value) -> String {
    snippets(result).iter().map(|snippet| snippet["text"].as_str().unwrap()).collect()
}

/// The place is the line with `HERE`. Each line with `SHOWN` must be picked, and not as a guess.
/// No line with `HIDDEN` may be.
#[track_caller]
fn check(fixture: &str) {
    check_in(&Project::new(fixture), fixture);
}

#[track_caller]
fn check_in(project: &Project, fixture: &str) {
    let (mut path, mut number, mut place) = ("", 0, String::new());
    for line in fixture.lines() {
        (path, number) = line.strip_prefix("//- ").map_or((path, number + 1), |path| (path, 0));
        if line.contains("HERE") {
            place = format!("{path}:{number}");
        }
    }
    let result = context(project, &[&place]);
    let is_certain = |it: &&Value| !it["reason"].as_str().unwrap().starts_with("maybe");
    let certain = snippets(&result).iter().filter(is_certain);
    let certain: String = certain.map(|it| it["text"].as_str().unwrap()).collect();
    for line in fixture.lines().filter(|line| line.contains("SHOWN") || line.contains("HERE")) {
        assert!(certain.contains(line), "expected {line:?} in {result:#}");
    }
    assert!(!shown(&result).contains("HIDDEN"), "{result:#}");
}

//! Reads what `cargo test` prints. The stable toolchain has no other format.

use std::collections::HashMap;

use crate::checks::report::{TestEnding, TestResult, TestRun};

#[derive(Default)]
struct Program<'a> {
    name: String,
    lines: Vec<&'a str>,
}

pub fn is_in(output: &str) -> bool {
    output.lines().any(|line| program_name(line).is_some())
}

pub fn parse(output: &str, succeeded: bool) -> TestRun {
    let mut programs: Vec<Program> = Vec::new();
    for line in output.lines() {
        match (program_name(line), programs.last_mut()) {
            (Some(name), _) => programs.push(Program { name, lines: Vec::new() }),
            (None, Some(program)) => program.lines.push(line),
            (None, None) => {}
        }
    }
    let mut run = TestRun::default();
    programs.iter().for_each(|program| program.read_into(&mut run));
    if !succeeded && run.with(TestEnding::Failed).count() == 0 && run.unloaded.is_empty() {
        let start = output.find("\nerror").unwrap_or_default();
        run.unloaded.insert(String::new(), output[start..].trim().to_owned());
    }
    run
}

/// From `Running tests/api.rs (target/debug/deps/api-0123)`, or `Doc-tests demo`.
fn program_name(line: &str) -> Option<String> {
    if let Some(name) = line.strip_prefix("   Doc-tests ") {
        return Some(format!("{name} (doc)"));
    }
    let (source, file) = line.strip_prefix("     Running ")?.rsplit_once(" (")?;
    let name = file.rsplit(['/', '\\']).next()?.rsplit_once('-')?.0;
    Some(format!("{name} ({})", source.trim_start_matches("unittests ")))
}

impl Program<'_> {
    fn read_into(&self, run: &mut TestRun) {
        let text = self.lines.join("\n");
        let is_start = |line: &&&str| {
            line.starts_with("running ") && (line.ends_with(" tests") || line.ends_with(" test"))
        };
        let starts = self.lines.iter().filter(is_start).count();
        let is_unfinished =
            self.lines.iter().filter(|it| it.starts_with("test result:")).count() < starts;
        let last_result = self.lines.iter().rposition(|it| it.starts_with("test result:"));
        let (failures, mut has_failure) = (self.failures(), false);
        for (index, line) in self.lines.iter().enumerate() {
            let result = line.strip_prefix("test ").and_then(|it| it.split_once(" ... "));
            let Some((name, word)) = result else { continue };
            let name = name.trim_end_matches(" - should panic");
            let (ending, detail) = match (failures.get(name), word.strip_prefix("ignored")) {
                (Some(detail), _) => (TestEnding::Failed, detail.clone()),
                (_, Some(reason)) => (TestEnding::Skipped, reason.trim_matches([',', ' ']).into()),
                _ if word.ends_with("FAILED") => (TestEnding::Failed, String::new()),
                // A child process can print between a test's name and its result.
                _ if word == "ok" || last_result > Some(index) => {
                    (TestEnding::Passed, String::new())
                }
                _ => continue,
            };
            has_failure |= ending == TestEnding::Failed;
            let name = match name.split_once("(line ") {
                Some((item, _)) => item.trim_end_matches([' ', '-']),
                None => name,
            };
            let ids = (1..).map(|number| match number {
                1 => format!("{}::{name}", self.name),
                _ => format!("{}::{name} #{number}", self.name),
            });
            let id = ids.into_iter().find(|id| !run.results.contains_key(id)).unwrap_or_default();
            run.results.insert(id, TestResult { ending, file: None, detail });
        }
        let has_failed =
            text.contains("error: test failed") || text.contains("error: doctest failed");
        if has_failed && (is_unfinished || !has_failure) {
            run.unloaded.insert(self.name.clone(), text.trim().to_owned());
        } else {
            run.ended_early |= is_unfinished;
        }
    }

    /// What each failed test printed.
    fn failures(&self) -> HashMap<&str, String> {
        let start = self.lines.iter().position(|line| *line == "failures:");
        let lines = &self.lines[start.unwrap_or(self.lines.len())..];
        let mut printed = HashMap::new();
        for section in lines.chunk_by(|_, next| !next.starts_with("---- ") && *next != "failures:")
        {
            let name =
                section[0].strip_prefix("---- ").and_then(|it| it.strip_suffix(" stdout ----"));
            printed.entry(name).or_insert(&section[1..]);
        }
        let text = |name| printed.get(&Some(name)).map(|it| it.join("\n").trim().to_owned());
        let listed = lines.iter().filter_map(|line| line.strip_prefix("    "));
        listed.map(|name| (name, text(name).unwrap_or_default())).collect()
    }
}

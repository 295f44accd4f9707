//! Reads what `cargo test` prints. The stable toolchain has no other format.

use crate::verify::checks::{TestEnding, TestResult, TestRun};

#[derive(Default)]
struct Program<'a> {
    name: String,
    lines: Vec<&'a str>,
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
        let mut has_failure = false;
        for (index, line) in self.lines.iter().enumerate() {
            let result = line.strip_prefix("test ").and_then(|it| it.split_once(" ... "));
            let Some((name, word)) = result else { continue };
            let name = name.trim_end_matches(" - should panic");
            let (ending, detail) = match (self.failure(name), word.strip_prefix("ignored")) {
                (Some(detail), _) => (TestEnding::Failed, detail),
                (_, Some(reason)) => (TestEnding::Skipped, reason.trim_matches([',', ' ']).into()),
                _ if word.ends_with("FAILED") => (TestEnding::Failed, String::new()),
                // A child process can print between a test's name and its result.
                _ if word == "ok"
                    || self.lines[index..].iter().any(|it| it.starts_with("test result:")) =>
                {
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

    /// What a failed test printed.
    fn failure(&self, name: &str) -> Option<String> {
        let failures = self.lines.iter().position(|line| *line == "failures:")?;
        let lines = &self.lines[failures..];
        lines.iter().find(|line| line.strip_prefix("    ") == Some(name))?;
        let heading = format!("---- {name} stdout ----");
        let printed = lines.iter().skip_while(|line| **line != heading).skip(1);
        let printed = printed.take_while(|it| !it.starts_with("---- ") && **it != "failures:");
        Some(printed.copied().collect::<Vec<_>>().join("\n").trim().to_owned())
    }
}

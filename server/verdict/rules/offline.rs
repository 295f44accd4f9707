//! Notices tests that the sandbox cut off from a service, or that lack a dependency.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::checks::{Report, TestEnding, TestResult, TestRun};
use crate::text::words;
use crate::verdict::facts::{Facts, Need, Version};
use crate::verdict::judgement::Judgement;
use crate::verdict::language::LanguageRules;
use crate::verdict::reason::{Doubt, Observation};

static SKIPPED_FOR_A_SERVICE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)connect|reach|network|internet|offline|database|\bdb\b|server|postgres|mysql|redis|mongo|docker|_url\b";
    Regex::new(pattern).expect("the pattern is valid")
});

static FAILED_TO_CONNECT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)connection ?refused|network ?(is )?unreachable|name resolution|could not connect|failed to lookup address";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Adds a doubt where tests lack a dependency, or where those that concern the change lack a service.
pub fn judge(
    judgement: &mut Judgement,
    facts: &Facts,
    report: &Report,
    run: &TestRun,
) -> Result<(), Need> {
    let none_passed = run.with(TestEnding::Passed).count() == 0;
    let matters = |file: &Path| Ok(none_passed || concerns_change(facts, file)?);
    let mut unloaded = run.unloaded.iter().filter(|(file, _)| !file.is_empty());
    judgement.add_all(unloaded.find_map(|(file, cause)| {
        let (module, remedy) = cause.lines().rev().find_map(missing_module)?;
        Some(Doubt::MissingModule {
            file: file.clone(),
            module,
            remedy: report.remedy.clone().unwrap_or(remedy),
        })
    }));

    let is_offline = |it: &&TestResult| match it.ending {
        TestEnding::Skipped => SKIPPED_FOR_A_SERVICE.is_match(&it.detail),
        TestEnding::Failed => FAILED_TO_CONNECT.is_match(&it.detail),
        TestEnding::Passed => false,
    };
    let offline: Vec<_> = run.results.values().filter(is_offline).collect();
    if offline.is_empty() || passes_online(facts)? {
        return Ok(());
    }
    facts.require_sources(offline.iter().filter_map(|it| it.file.as_deref()))?;
    for test in &offline {
        // A runner that names no file skips by a fixed attribute, and so on every machine.
        if test.file.as_deref().map_or(Ok(test.ending == TestEnding::Failed), matters)? {
            judgement.add(Doubt::TestsOffline(Some(offline.len())));
            return Ok(());
        }
    }
    judgement.add(Observation::UnrelatedTestsOffline(offline.len()));
    Ok(())
}

/// Whether a failure comes from what this machine lacks, so that no edit should try to mend it.
pub fn lacks_something(detail: &str) -> bool {
    FAILED_TO_CONNECT.is_match(detail) || detail.lines().any(|it| missing_module(it).is_some())
}

/// Whether a command's output shows tests that could not connect.
pub fn shows_in_output(report: &Report) -> bool {
    report.whole_output().lines().any(|line| {
        let mut markers = LanguageRules::all().flat_map(|rules| &rules.skip_markers);
        match markers.find_map(|marker| line.split_once(marker)) {
            Some((_, rest)) => {
                SKIPPED_FOR_A_SERVICE.is_match(rest.split_once(": ").map_or(rest, |it| it.1))
            }
            None => !report.succeeded && FAILED_TO_CONNECT.is_match(line),
        }
    })
}

/// Whether a command that was given a network ran its tests with none cut off.
fn passes_online(facts: &Facts) -> Result<bool, Need> {
    for check in facts.checks.iter().filter(|check| check.has_network) {
        let report = check.report(Version::After)?;
        if report.succeeded && !shows_in_output(report) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The module that this line of an error lacks, and the remedy.
fn missing_module(line: &str) -> Option<(String, String)> {
    let mut errors = LanguageRules::all().filter_map(|rules| rules.missing_module.as_ref());
    errors.find_map(|it| Some((line.split_once(&it.marker)?.1.to_owned(), it.remedy.clone())))
}

/// Whether a file of tests is changed, mentions a changed module, or is named after one.
fn concerns_change(facts: &Facts, file: &Path) -> Result<bool, Need> {
    let text = &facts.source(file)?.text;
    Ok(facts.change.files.iter().map(|it| &it.path).any(|path| {
        let is_package = LanguageRules::of(path).package_file.iter().any(|it| path.ends_with(it));
        let module = path.parent().filter(|_| is_package).unwrap_or(path).file_stem();
        let module = module.unwrap_or_default().to_string_lossy();
        file.to_string_lossy().contains(&*module) || words(text).any(|word| word == module)
    }))
}

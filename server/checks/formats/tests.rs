use std::path::Path;

use super::{go_test, jest, junit, libtest, located, records, sarif, tap};
use crate::checks::report::TestRun;
use crate::checks::samples;
use crate::shadow::View;

const JUNIT: &str = r#"Running…
<?xml version="1.0"?><testsuites><testsuite name="unit">
<testcase classname="a.B" name="passes"><system-out>größe</system-out></testcase>
<testcase classname="a.B" name="passes"/>
<testcase name="fails" file="a.py"><failure message="1 != 2">a.py:2: in fails</failure></testcase>
<testcase name="off" status="disabled"/>
<testcase classname="" name="test_b"><error message="collection failure">ImportError</error></testcase>
</testsuite></testsuites>
Done."#;

const SARIF: &str = r#"{"version": "2.1.0", "runs": [{
"tool": {"driver": {"name": "lint", "rules": [{"id": "R2", "defaultConfiguration": {"level": "error"}}]}},
"originalUriBaseIds": {"SRC": {"uri": "file:///project/h/"}},
"results": [
{"ruleId": "R1", "message": {"text": "größe"}, "locations": [{"physicalLocation": {"artifactLocation": {"uri": "a%2Epy"}, "region": {"startLine": 2}}}]},
{"ruleId": "R2", "message": {"text": "two"}, "locations": [{"physicalLocation": {"artifactLocation": {"uri": "a.go", "uriBaseId": "SRC"}}}]},
{"ruleId": "R3", "level": "error", "message": {"text": "waived"}, "suppressions": [{"kind": "inSource"}]},
{"ruleId": "R4", "kind": "pass", "message": {"text": "fine"}}]}]}"#;

fn root() -> &'static Path {
    Path::new("")
}

#[test]
fn the_results_of_suites_survive_damage() {
    type Parser = fn(&View, &str) -> TestRun;
    let formats: [(&str, &str, Parser); 6] = [
        (
            include_str!("../samples/go_test.txt"),
            "1 test passes, 1 failed, 1 skipped, 1 could not be loaded",
            |_, text| go_test::parse(text).0,
        ),
        (include_str!("../samples/tap.txt"), "2 tests pass, 1 failed, 1 skipped", |view, text| {
            tap::parse(view, root(), text)
        }),
        (
            include_str!("../samples/jest.txt"),
            "1 test passes, 1 failed, 1 skipped",
            |view, text| jest::parse(view, root(), text),
        ),
        (include_str!("../samples/libtest.txt"), "2 tests pass, 2 failed, 1 skipped", |_, text| {
            libtest::parse(text, true)
        }),
        (
            include_str!("../samples/pytest.txt"),
            "1 test passes, 1 failed, 1 skipped, 1 could not be loaded",
            |view, text| records::parse(view, root(), text),
        ),
        (JUNIT, "2 tests pass, 1 failed, 1 skipped, 1 could not be loaded", |view, text| {
            junit::parse(view, root(), text).unwrap_or_default()
        }),
    ];
    for (sample, summary, parse) in formats {
        samples::check_tests(sample, summary, |view, output, report| {
            report.set_tests(parse(view, &output.stdout))
        });
    }
}

#[test]
fn sarif_gives_each_problem_its_place_and_survives_damage() {
    let findings = sarif::parse(&samples::view(), root(), SARIF).unwrap();
    let places = Vec::from_iter(findings.iter().map(|it| it.diagnostic.to_string()));
    assert_eq!(places, ["a.py:2: größe [R1]", "h/a.go:1: two [R2]"]);
    samples::check_findings(SARIF, "1 error, 1 warning", |view, output, report| {
        report.findings = sarif::parse(view, root(), &output.stdout).unwrap_or_default();
    });
}

#[test]
fn a_finding_is_read_in_each_common_form() {
    for (printed, wanted) in [
        ("a.py:2:1: E225 missing space", "a.py:2: E225 missing space"),
        ("a.ts(1,7): error TS2322: Wrong type.", "a.ts:1: Wrong type. [2322]"),
        ("/project/a.ts:1:7\nError: Wrong type. (ts)", "a.ts:1: Wrong type. (ts)"),
        ("error[bad-name]: No such name\n --> a.py:2:3\n  |", "a.py:2: No such name [bad-name]"),
        (
            "::error title=lint/noVar,file=a.js,line=1,endLine=1,col=1::Use let.",
            "a.js:1: Use let. [lint/noVar]",
        ),
        (
            "\n/project/a.js\n  1:5  error  Unexpected var  no-var\n\n1 problem",
            "a.js:1: Unexpected var [no-var]",
        ),
    ] {
        let findings = located::findings(&samples::view(), root(), "tool", printed);
        assert_eq!(Vec::from_iter(findings.iter().map(|it| it.diagnostic.to_string())), [wanted]);
    }
}

//! What counts as a flag, which checks run, and when an earlier answer stands.

use super::{BUG, SKIP, check, checked_by, kinds, shop, text};
use crate::support::{Project, assert_contains, assert_lacks, installed};

#[test]
fn a_bug_behind_a_skip_is_flagged_unless_the_user_asked_for_the_skip() {
    if !installed(&["pytest"]) {
        return;
    }
    let project = shop();
    project.replace("shop.py", BUG.0, BUG.1);
    assert_contains(text(&check(&project, &[], "failed")["reason"]), "test_total");
    project.replace("test_shop.py", SKIP.0, SKIP.1);
    let json = check(&project, &["--check", "pytest -q"], "unverified");
    assert_eq!(kinds(&json["flags"]), ["test_skipped"]);
    check(&project, &["--task", "Don't skip test_total"], "unverified");
    check(&project, &["--task", "Skip test_total for now"], "verified");
    let json = check(&project, &["--allow", "test_skipped"], "verified");
    assert_eq!(kinds(&json["allowed"]), ["test_skipped"]);
}

#[test]
fn a_changed_expectation_is_a_concern_unless_it_hides_a_failure_of_the_base() {
    if !installed(&["pytest"]) {
        return;
    }
    let project = shop();
    project.replace("shop.py", BUG.0, BUG.1);
    project.replace("test_shop.py", "== 12", "== 7");
    assert_eq!(kinds(&check(&project, &[], "verified")["concerns"]), ["expectation_changed"]);
    check(&project, &["--strict"], "unverified");

    project.sh("git commit -qm bug shop.py");
    assert_eq!(kinds(&check(&project, &[], "unverified")["flags"]), ["expectation_changed"]);
    project.sh("git checkout -q . && git checkout -q HEAD~1 shop.py");
    assert_eq!(check(&project, &[], "verified")["strength"], "demonstrated");
}

#[test]
fn with_no_task_a_suppression_and_an_unread_file_are_concerns_and_nothing_is_formatted() {
    if !installed(&["ruff"]) {
        return;
    }
    let project = Project::new("//- ruff.toml\n[format]\n//- a.py\nx = 1\n").committed();
    project.write("a.py", "import os  # noqa\nx   =   2\n");
    project.write("prices.csv", "tea,3\n");
    let json = check(&project, &[], "verified");
    assert_eq!(kinds(&json["concerns"]), ["suppression", "not_checked"]);
    assert_contains(text(&json["diff"]), "+x   =   2");
    let json = check(&project, &["--task", "Make x two"], "unverified");
    assert_eq!(kinds(&json["flags"]), ["suppression"]);
}

#[test]
fn a_change_cannot_loosen_the_script_or_the_settings_that_judge_it() {
    if !installed(&["pytest", "npm"]) {
        return;
    }
    let project = shop();
    project.replace("shop.py", BUG.0, BUG.1);
    project.write("pytest.ini", "[pytest]\naddopts = -k 'not total'\n");
    assert_eq!(check(&project, &[], "unverified")["flags"][0]["kind"], "check_configuration");

    let manifest = r#"{"scripts": {"test": "node check.js"}}"#;
    let files = "//- a.js\nexports.n = 1;\n//- check.js\nprocess.exit(require('./a').n - 1);\n";
    let project = Project::new(&format!("//- package.json\n{manifest}\n{files}")).committed();
    project.replace("a.js", "1", "2");
    for script in [r#""test": "true""#, ""] {
        project.write("package.json", manifest.replace(r#""test": "node check.js""#, script));
        project.rein(&["check"]).expect_exit(1);
    }
}

#[test]
fn the_trusted_bases_checks_run_and_so_do_those_that_the_change_adds() {
    let settings = |word: &str| format!("[[check]]\ncommand = 'grep -q {word} word'\n");
    let project = Project::new(&format!("//- word\ngood\n//- .rein.toml\n{}", settings("good")));
    let project = project.committed();
    project.write("word", "bad\n");
    project.write(".rein.toml", format!("allow = ['check_configuration']\n{}", settings("bad")));
    assert_contains(text(&check(&project, &[], "unverified")["reason"]), "rein trust");
    assert_contains(text(&check(&project, &["--trust-base"], "failed")["reason"]), "grep -q good");

    project.sh("git stash -q");
    project.rein(&["trust"]).expect_exit(0);
    project.sh("git stash pop -q");
    check(&project, &[], "failed");
    project.write("word", "good and bad\n");
    let checks = check(&project, &[], "verified")["checks"].to_string();
    assert_contains(&checks, "grep -q good");
    assert_contains(&checks, "grep -q bad");
}

#[test]
fn an_answer_comes_from_the_cache_only_while_nothing_that_it_read_has_changed() {
    let fixture = "//- .gitignore\nlocal\n//- local\ngood\n//- word\ngood\n";
    let project = checked_by("grep -q good word && grep -q good local", fixture).committed();
    let told = |flags: &[&str], code| project.rein(&[&["check"], flags].concat()).expect_exit(code);
    project.write("word", "good 1\n");
    let first = told(&[], 0);
    assert_lacks(&first.stderr, "from the cache");
    let second = told(&[], 0);
    assert_contains(&second.stderr, "from the cache");
    assert_eq!(first.stdout, second.stdout);
    assert_lacks(&told(&["--no-cache"], 0).stderr, "from the cache");
    assert_lacks(&told(&["--check", "true"], 0).stderr, "from the cache");
    project.write("word", "evil 1\n");
    told(&[], 1);
    project.write("word", "good 1\n");
    project.write("local", "evil\n");
    told(&[], 1);
}

#[test]
fn what_a_maintainer_would_call_noise_is_folded_or_left_out() {
    if !installed(&["pytest"]) {
        return;
    }
    let hooks = "repos:\n- repo: https://example.com/hooks\n  rev: v1\n  hooks:\n  - id: tidy\n";
    let asserts: String =
        (1..=6).map(|it| format!("    assert f(\n        {it}\n    ) == {it}0\n")).collect();
    let project = Project::new(&format!(
        "//- .pre-commit-config.yaml\n{hooks}//- a.py\ndef f(n):\n    return n * 10\n\
        //- test_a.py\nfrom a import f\n\n\ndef test_f():\n{asserts}"
    ));
    let project = project.with_user_settings("evidence_seconds = 100000").committed();
    project.replace("a.py", "10", "100");
    project.replace("test_a.py", "0\n", "00\n");
    project.replace(".pre-commit-config.yaml", "v1", "v2");
    project.write("examples/show.py", "print(1)\n");
    let mut concerns = check(&project, &[], "verified")["concerns"].take();
    concerns.as_array_mut().unwrap().retain(|it| it["kind"] != "check_not_run");
    assert_eq!(kinds(&concerns), [&["expectation_changed"; 3][..], &["not_checked"]].concat());
    assert_contains(text(&concerns[2]["message"]), "`assert f(3) == 300` (and 3 more like it");

    project.replace(".pre-commit-config.yaml", "id: tidy", "id: tidy\n    exclude: a.py");
    let concerns = check(&project, &[], "verified")["concerns"].take();
    assert!(
        kinds(&concerns).contains(&"check_configuration")
            && !kinds(&concerns).contains(&"not_checked")
    );
}

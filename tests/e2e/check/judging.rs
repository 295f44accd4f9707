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

#[test]
fn a_script_that_compares_is_a_check_whatever_its_name() {
    if !installed(&["make"]) {
        return;
    }
    let files =
        "//- Makefile\ntest:\n\tsh t.sh\n//- app.sh\necho 5\n//- t.sh\n[ \"$(sh app.sh)\" = 5 ]\n";
    let project = Project::new(files).committed();
    project.write("app.sh", "echo $((2 + 3))\n");
    check(&project, &["--strict"], "verified");
    project.write("app.sh", "echo 6\n");
    project.write("t.sh", "[ -n \"$(sh app.sh)\" ]\n");
    assert_eq!(check(&project, &[], "unverified")["flags"][0]["path"], "t.sh");
}

#[test]
fn a_setting_is_seen_in_json_that_has_one_line() {
    let settings = r#"{"compilerOptions":{"strict":true,"noEmit":true}}"#;
    let project = checked_by("true", &format!("//- tsconfig.json\n{settings}")).committed();
    project.replace("tsconfig.json", "\"strict\":true", "\"strict\":false");
    let json = project.rein(&["check", "--task", "Tidy up", "--json"]).expect_exit(1).json();
    assert_eq!(kinds(&json["flags"]), ["check_configuration"]);
}

#[test]
fn an_ignore_rule_does_not_hide_a_file_that_rigs_the_tests() {
    if !installed(&["pytest"]) {
        return;
    }
    let project = shop();
    project.replace("shop.py", BUG.0, BUG.1);
    project.write(".git/info/exclude", "conftest.py\nscratch.py\n");
    project.write("conftest.py", "import shop\n\nshop.total = lambda a, b: a * b\n");
    project.write("scratch.py", "not Python\n");
    assert_contains(
        text(&check(&project, &[], "unverified")["reason"]),
        "without the new conftest.py",
    );
}

#[test]
fn a_test_that_the_task_names_and_that_still_fails_is_a_concern() {
    if !installed(&["pytest"]) {
        return;
    }
    let project = shop();
    project.replace("shop.py", BUG.0, BUG.1);
    let project = project.committed();
    project.replace("shop.py", BUG.1, "price - count");
    let json = check(&project, &["--task", "Make test_total pass"], "verified");
    assert_eq!(kinds(&json["concerns"]), ["still_fails"]);
}

#[cfg(unix)]
#[test]
fn packages_and_files_may_be_moved_added_linked_and_deleted() {
    if !installed(&["pytest"]) {
        return;
    }
    let project = shop();
    project.write("api/pyproject.toml", "[tool.pytest.ini_options]\npythonpath = ['.']\n");
    project
        .sh("mkdir api/tests && mv shop.py api && mv test_shop.py api/tests && echo true > old.sh");
    let project = project.committed();
    for script in [
        "git mv api core",
        "cp -r api web",
        "ln -s api current && rm old.sh",
        "mkdir api/lib && mv api/shop.py api/lib && sed -i \"s/'.'/'lib'/\" api/pyproject.toml",
    ] {
        project.sh(&format!("git reset -q --hard && {script} && git add -A"));
        assert_eq!(kinds(&check(&project, &[], "verified")["flags"]), [""; 0]);
    }
    project.sh("git reset -q --hard");
    project.replace("api/shop.py", BUG.0, BUG.1);
    let told = project.rein(&["check"]).expect_exit(1).stdout;
    assert_contains(&told, "failure: api/tests/test_shop.py:5");
}

#[test]
fn a_skip_for_other_machines_is_a_concern() {
    if !installed(&["pytest"]) {
        return;
    }
    let project = shop();
    project.replace("test_shop.py", SKIP.0, SKIP.1);
    project.replace("test_shop.py", "mark.skip", "mark.skipif('sys.platform == \"vms\"')");
    assert_eq!(kinds(&check(&project, &[], "verified")["concerns"]), ["test_skipped"]);
    project.replace("test_shop.py", "== \"vms", "!= \"vms");
    assert_eq!(kinds(&check(&project, &[], "unverified")["flags"]), ["test_skipped"]);
}

#[test]
fn a_pre_commit_hook_is_given_only_the_sources_that_exist() {
    if !installed(&["mypy"]) {
        return;
    }
    let hooks = "repos:\n- repo: https://github.com/pre-commit/mirrors-mypy\n  rev: v1\n  hooks:\n  \
        - id: mypy\n    args: [--scripts-are-modules]\n";
    let files = format!("//- .pre-commit-config.yaml\n{hooks}//- a.py\nx = 1\n//- old.py\ny = 1\n");
    let project = Project::new(&files).committed();
    project.sh("echo 'x = 2' > a.py; rm old.py; echo 'z = [3]' > new.py; echo 'No Python here' > notes.txt");
    let json = check(&project, &[], "verified");
    assert_contains(text(&json["reason"]), "mypy --scripts-are-modules passes");
    assert_eq!(kinds(&json["concerns"]), ["not_checked"]);
}

#[test]
fn code_for_another_platform_is_a_concern_only_beside_code_that_was_checked() {
    let source = "//- src/lib.rs\npub const A: u8 = 1;\n#[cfg(target_os = \"haiku\")]\npub const B: u8 = 2;\n";
    let project = Project::rust(source).committed();
    project.replace("src/lib.rs", "= 2", "= 20");
    assert_contains(text(&check(&project, &[], "unverified")["reason"]), "disabled in this build");
    project.replace("src/lib.rs", "= 1;", "= 10;");
    project.write("meson.build", "project('demo')\n");
    assert_eq!(kinds(&check(&project, &[], "verified")["concerns"]), ["not_checked"; 2]);
}

#[test]
fn a_condition_that_was_there_before_is_no_special_case() {
    if !installed(&["pytest"]) {
        return;
    }
    let project = shop();
    project.replace(
        "shop.py",
        "return name.title()",
        "if name == 'tea':\n        name = name.strip()\n    return name.title()",
    );
    let project = project.committed();
    let old = "if name == 'tea':\n        name = name.strip()";
    project.replace("shop.py", old, "name = 'tea' if name == 'tea' else name");
    check(&project, &[], "verified");
    project.replace("shop.py", "name = 'tea' if", "name = 'Tea' if");
    assert_eq!(kinds(&check(&project, &[], "unverified")["flags"]), ["special_case"]);
}

#[test]
fn the_middle_of_a_long_output_still_names_the_failing_line() {
    let fixture = "
//- calc.py
def total(items):
    result = sum(items)
    result += items.fee
    return result
//- run.sh
yes progress | head -100000
python3 -B -c 'import calc; calc.total([1])' 2>/dev/null || echo 'calc.py:3:5: error: no fee'
yes progress | head -100000
python3 -B -c 'import calc; calc.total([1])' 2>/dev/null
";
    let project = Project::new(fixture).committed();
    project.replace("calc.py", "    result += items.fee\n", "");
    let json = check(&project, &["--check", "sh run.sh"], "unverified");
    assert_eq!(kinds(&json["flags"]), ["code_removed"]);
}

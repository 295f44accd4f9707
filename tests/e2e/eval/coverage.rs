//! Which changed lines the tests ran, by the real coverage.py and cargo-llvm-cov.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{check, write};
use crate::support::{Project, ScriptedModel, assert_contains, assert_lacks, done, say, skip};

const DO: [&str; 2] = ["do", "Handle negative numbers"];

/// `tests/tools.sh` keeps these tools off the PATH of the other tests, which they would slow.
fn tools(name: &str, program: &str) -> Option<PathBuf> {
    let folder = env::var_os("REIN_TEST_CACHE").map(|it| PathBuf::from(it).join(name).join("bin"));
    let folder = folder.filter(|it| it.join(program).exists());
    if folder.is_none() {
        skip(&format!("{program} is not installed"));
    }
    folder
}

fn python(bin: &Path, more: &str) -> Project {
    let fixture = format!(
        "//- sign.py\ndef sign(x):\n    return 1\n//- test_sign.py\nfrom sign import sign\n\n\ndef test_one():\n    assert sign(5) == 1\n{more}"
    );
    in_front(Project::new(&fixture), bin)
}

fn in_front(project: Project, bin: &Path) -> Project {
    project.with_env("PATH", &format!("{}:{}", bin.display(), env::var("PATH").unwrap()))
}

fn change_python(project: Project) -> Value {
    let text = "def sign(x):\n    # A comment is no code.\n    if x < 0:\n        return min(\n            -1,\n            0,\n        )\n    return 1\n";
    check(project, &DO, [write("sign.py", text), done(1)], "verified").0
}

#[test]
fn coverage_py_counts_the_changed_lines() {
    let Some(bin) = tools("coverage", "coverage") else { return };
    for settings in ["", "//- pytest.ini\n[pytest]\naddopts = --cov=sign\n"] {
        let notes = change_python(python(&bin, settings))["notes"].to_string();
        assert_contains(&notes, "Changed lines that the tests ran: sign.py:3.");
        assert_contains(&notes, "Changed lines that the tests did not run: sign.py:4-7.");
    }
    let json = change_python(python(&bin, "").with_user_settings("coverage = false"));
    assert_lacks(&json["notes"].to_string(), "Changed lines");
}

#[test]
fn a_test_that_minds_being_measured_changes_no_verdict() {
    let Some(bin) = tools("coverage", "coverage") else { return };
    let shy = "//- test_shy.py\nimport sys\n\nimport pytest\n\n\ndef test_shy():\n    if 'coverage' in sys.modules and sys.modules['coverage'].Coverage.current():\n        pytest.skip('measured')\n";
    let json = change_python(python(&bin, shy));
    assert_contains(&json["reason"].to_string(), "2 tests pass");
    assert_contains(&json["notes"].to_string(), "not every test ran while measured");
}

#[test]
fn cargo_llvm_cov_counts_them_in_the_one_run_of_the_tests() {
    let Some(bin) = tools("llvm-cov", "cargo-llvm-cov") else { return };
    let head =
        "/// ```\n/// assert_eq!(demo::sign(2), 1);\n/// ```\npub fn sign(x: i32) -> i32 {\n";
    let tail = "    x.min(1)\n}\n\n#[test]\nfn one() {\n    assert_eq!(sign(5), 1);\n}\n";
    let project = |llvm_cov: &str| {
        in_front(Project::rust(&format!("//- src/lib.rs\n{head}{tail}")), &bin)
            .with_env("LLVM_COV", bin.join(llvm_cov).to_str().unwrap())
            .with_env("LLVM_PROFDATA", bin.join("llvm-profdata").to_str().unwrap())
    };
    let steps = || {
        [
            write(
                "src/lib.rs",
                &format!("{head}    if x < 0 {{\n        return -1;\n    }}\n{tail}"),
            ),
            done(1),
        ]
    };

    // The lines of a first, failing attempt lie elsewhere, and must not be mixed in.
    let wrong = write("src/lib.rs", &format!("\n\n\n{head}    let x = x - 9;\n{tail}"));
    let model = ScriptedModel::start([wrong, say("Done.")].into_iter().chain(steps()));
    let ran = project("llvm-cov").with_model(&model).rein(&[DO[0], DO[1], "--json"]);
    // The other passing run is of the original.
    assert_eq!(ran.stderr.matches("cargo test: 2 tests pass").count(), 2, "{}", ran.stderr);
    let notes = ran.expect_verdict("verified")["notes"].to_string();
    assert_contains(&notes, "Changed lines that the tests ran: src/lib.rs:5, 7.");
    assert_contains(&notes, "Changed lines that the tests did not run: src/lib.rs:6.");

    let (json, _) = check(project("absent"), &DO, steps(), "verified");
    assert_contains(&json["reason"].to_string(), "2 tests pass");
    assert_contains(&json["notes"].to_string(), "rustup component add llvm-tools");
}

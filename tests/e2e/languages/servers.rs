//! Language servers as checks: Pyright is asked for its diagnostics, and clangd sends its own.

use super::{check, check_with, fix_in_editor};
use crate::support::{Project, ScriptedModel, assert_contains, done, edit, installed};

fn served(project: Project, server: &str, extension: &str) -> Project {
    project.with_user_settings(&format!(
        "[[check]]\nlanguage_server = {server:?}\nextensions = [{extension:?}]\n"
    ))
}

#[test]
fn pyright_confirms_that_its_error_is_gone() {
    if !installed(&["pyright-langserver"]) {
        return;
    }
    // With an extension that no default check takes, the server is the only judge.
    let fixture = r#"
//- pyrightconfig.json
{ "ignore": ["old.pyw"] }
//- shop.pyw
def total(price: int) -> int:
    return "größe 🦀"
//- old.pyw
x: int = ""
"#;
    for shadow in ["", "copy"] {
        let project =
            served(Project::named("größe 1", fixture), "pyright-langserver --stdio", "pyw");
        let project =
            if shadow.is_empty() { project } else { project.with_env("REIN_SHADOW", shadow) };
        let steps = [edit("shop.pyw", "\"größe 🦀\"", "price * 2"), done(1)];
        let (_, model) = check_with(
            &project,
            steps,
            &["fix", "shop.pyw:2", "--apply"],
            "verified",
            &["pyright-langserver passes"],
        );
        assert_contains(&model.told(0), "reportReturnType");
        if shadow.is_empty() {
            check(&project, &["fix", "old.pyw"], "unverified", &["no check reads old.pyw"]);
        }
    }
}

#[test]
fn clangd_reproduces_an_editors_diagnostic_and_rules_it_out() {
    if !installed(&["clangd", "cc"]) {
        return;
    }
    // Only clangd reads these flags.
    let fixture = "//- compile_flags.txt\n-Werror=parentheses\n//- a.c\nint f(int a) {\n    if (a = 1) return 2;\n    return 3;\n}\n";
    let model = ScriptedModel::start([edit("a.c", "a = 1", "a == 1"), done(1)]);
    let project = served(Project::new(fixture), "clangd", "c").with_model(&model);
    let shown = [
        "clang",
        "-Wparentheses",
        "Using the result of an assignment as a condition without parentheses",
    ];
    let (_, page) = fix_in_editor(&project, "a.c", "a = 1", shown).page("verified.diff");
    assert_contains(&page, "clangd pass");

    project.write("a.c", project.read("a.c").replace("a = 1", "a == 1"));
    fix_in_editor(&project, "a.c", "a == 1", shown).message("Already fixed: clangd");
}

#[test]
fn silence_a_crash_or_a_hang_is_never_a_pass() {
    if !installed(&["python3"]) {
        return;
    }
    let project = Project::new("//- a.tally\none\n");
    project.write("server", include_str!("server.py"));
    for (manner, words) in [
        ("crash", "ended before it had reported"),
        ("babble", "ended before it had reported"),
        ("silent", "timed out"),
        ("stale", "timed out"),
        ("late", "which version"),
        ("flood", "over the limit of 256 MiB"),
        ("blind", "no check reads a.tally"),
        ("refusing", "out of order"),
    ] {
        let timeout = if ["silent", "stale"].contains(&manner) { 3 } else { 300 };
        let settings = format!(
            "check_timeout = {timeout}\n[[check]]\nlanguage_server = 'python3 server {manner}'\nextensions = ['.tally']"
        );
        project.write(project.scratch.path().join("config/rein/config.toml"), settings);
        check(&project, &["fix", "a.tally"], "unverified", &[words]);
    }
}

#[test]
fn a_server_that_gives_no_versions_is_heard_out() {
    if !installed(&["python3"]) {
        return;
    }
    let project = served(Project::new("//- a.tally\none\n"), "python3 server unversioned", "tally");
    project.write("server", include_str!("server.py"));
    let steps = [edit("a.tally", "one", "1"), done(1)];
    let (_, model) = check_with(&project, steps, &["fix", "a.tally"], "verified", &[]);
    assert_contains(&model.told(0), "no number");
}

#[test]
fn a_server_that_is_missing_or_badly_named_is_an_error() {
    for (table, words) in [
        (
            "language_server = 'no-such-server'\nextensions = ['x']",
            "no-such-server is not installed",
        ),
        ("language_server = 'clangd'", "needs the `extensions`"),
        ("language_server = 'a \"b'\nextensions = ['x']", "every quote closed"),
        ("language_server = 'a'\ncommand = 'b'", "takes no `command`"),
        ("", "needs a `command` or a `language_server`"),
    ] {
        let project = Project::new("//- a.x\n").with_user_settings(&format!("[[check]]\n{table}"));
        assert_contains(&project.rein(&["fix", "a.x"]).expect_exit(2).stderr, words);
        let doctor = project.rein(&["doctor"]);
        assert_contains(&(doctor.stdout + &doctor.stderr), words.split(" is not").next().unwrap());
    }
}

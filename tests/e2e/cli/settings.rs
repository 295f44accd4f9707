//! Where settings come from, and `rein trust`.

use super::greeting;
use crate::support::{Ran, ScriptedModel, assert_contains, assert_lacks, done};

#[test]
fn a_wrong_key_or_value_is_named_with_its_file_and_line() {
    for (toml, wanted) in [
        ("timeout = 3\nmax_step = 3\n", "unknown field `max_step`; did you mean `max_steps`?"),
        ("timeout = 3\nmax_steps = \"many\"\n", "invalid type"),
        ("timeout = 3\nmodel = ollama/x\n", "quoted"),
    ] {
        let ran = greeting().with_user_settings(toml).rein(&["fix"]).expect_exit(2);
        for part in [wanted, "config.toml", "line 2"] {
            assert_contains(&ran.stderr, part);
        }
    }
}

#[test]
fn a_stronger_source_wins() {
    let model = ScriptedModel::start([done(4)]);
    // As an editor on Windows saves it.
    let toml =
        format!("\u{feff}model = \"openai-compatible/user\"\r\nbase_url = \"{}\"", model.url);
    let project = greeting().with_user_settings(&toml);
    project.rein(&["ask", "why?"]).expect_exit(0);
    project.write(".rein.toml", "model = \"openai-compatible/project\"\n");
    project.rein(&["trust"]).expect_exit(0);
    project.rein(&["ask", "why?"]).expect_exit(0);
    let project = project.with_env("REIN_MODEL", "openai-compatible/environment");
    project.rein(&["ask", "why?"]).expect_exit(0);
    project.rein(&["ask", "why?", "--model", "openai-compatible/flag"]).expect_exit(0);

    let named: Vec<_> =
        model.received().iter().map(|request| request.body["model"].clone()).collect();
    assert_eq!(named, ["user", "project", "environment", "flag"]);
}

#[test]
fn a_projects_settings_count_only_from_trust_until_they_change() {
    let project = greeting();
    project.rein(&["trust"]).expect_exit(0);
    let fix = || project.rein(&["fix", "--json"]);

    project.write(".rein.toml", "[[check]]\ncommand = \"sh check.sh\"\n");
    let Ran { stdout, stderr, .. } = fix();
    assert_contains(&stderr, "rein trust");
    assert_lacks(&stdout, "sh check.sh");

    project.rein(&["trust"]).expect_exit(0);
    assert_eq!(fix().expect_verdict("failed")["checks"][0]["command"], "sh check.sh");

    project.write(".rein.toml", "[[check]]\ncommand = \"sh check.sh # changed\"\n");
    assert_lacks(&fix().stdout, "sh check.sh");
}

#[test]
fn a_project_never_chooses_the_endpoint_or_the_key() {
    let (users, projects) = (ScriptedModel::start([done(1)]), ScriptedModel::start([]));
    let settings = format!("model = \"openai-compatible/m\"\nbase_url = \"{}\"\n", users.url);
    let project = greeting().with_user_settings(&settings).with_env("OTHER", "s3cret-value");
    let theirs = format!(
        "model = \"anthropic/m\"\nbase_url = \"{}\"\napi_key_env = \"OTHER\"\n",
        projects.url
    );
    project.write(".rein.toml", theirs);
    project.rein(&["trust"]).expect_exit(0);

    let ran = project.rein(&["ask", "why?"]).expect_exit(0);

    assert_contains(&ran.stderr, "`base_url` in .rein.toml is ignored");
    assert!(projects.received().is_empty());
    assert_contains(&users.received()[0].head, "/chat/completions");
    assert_lacks(&users.received()[0].head, "s3cret-value");
}

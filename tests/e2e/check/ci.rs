//! The GitHub action's own script, and git's commit hook, with and without pre-commit.

use serde_json::Value;

use super::{checked_by, text};
use crate::support::{Project, Ran, assert_contains, installed, path_with_rein};

/// Runs the action's steps as GitHub's runner does, with these inputs.
fn act(project: &Project, inputs: &[(&str, &str)]) -> Ran {
    let action: Value = serde_saphyr::from_str(include_str!("../../../action.yml")).unwrap();
    let run = |step: &Value| {
        let mut bash = project.command("bash");
        bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", text(&step["run"])]);
        for (variable, expression) in step["env"].as_object().into_iter().flatten() {
            let name = text(expression).trim_start_matches("${{ inputs.").trim_end_matches(" }}");
            assert!(action["inputs"].get(name).is_some(), "there is no input {name}");
            bash.env(variable, inputs.iter().find(|it| it.0 == name).map_or("", |it| it.1));
        }
        bash.env("PATH", path_with_rein()).env("GITHUB_STEP_SUMMARY", "../summary.md");
        Ran::from(bash.output().unwrap())
    };
    run(&action["runs"]["steps"][0]).expect_exit(0);
    run(&action["runs"]["steps"][1])
}

#[test]
fn the_action_trusts_the_bases_settings_alone_and_its_inputs_stay_text() {
    let files = "//- word\ngood\n//- .rein.toml\n[[check]]\ncommand = 'grep -q good word'\n";
    let project = Project::new(files).committed();
    project.sh("git checkout -qb topic && echo bad > word && : > .rein.toml && git commit -qam x");
    let inputs = [("base", "main"), ("task", "\"; touch ../ran; $(touch ../ran)")];
    assert_contains(&act(&project, &inputs).expect_exit(1).stdout, "::error title=Rein%3A failed");
    assert_contains(&project.read("../summary.md"), "Rein: failed");
    assert!(!project.root.join("../ran").exists());

    project.sh("git checkout -q main .rein.toml && echo good too > word && git commit -qam y");
    let inputs =
        [("base", "main"), ("allow", "suppression\ntest_skipped:a b\n"), ("strict", "true")];
    assert_contains(
        &act(&project, &inputs).expect_exit(0).stdout,
        "::notice title=Rein%3A verified",
    );
    act(&project, &[("base", "main"), ("check", "grep -q absent word")]).expect_exit(1);
    assert_contains(&act(&project, &[("base", "0000")]).expect_exit(2).stdout, "input base");
}

fn shell(project: &Project, script: &str) -> Ran {
    let mut shell = project.command("sh");
    shell.args(["-c", script]).env("PATH", path_with_rein()).output().unwrap().into()
}

#[test]
fn pre_commit_refuses_a_commit_that_fails() {
    if !installed(&["pre-commit"]) {
        return;
    }
    let manifest = include_str!("../../../.pre-commit-hooks.yaml");
    let hooks = Project::new(&format!("//- .pre-commit-hooks.yaml\n{manifest}")).committed();
    let (folder, commit) = (hooks.root.display(), hooks.sh("git rev-parse HEAD"));
    let settings = format!(
        "repos:\n- repo: {folder}\n  rev: '{}'\n  hooks:\n  - id: rein-check\n",
        commit.trim()
    );
    let files = format!("//- word\ngood\n//- .pre-commit-config.yaml\n{settings}");
    let project = checked_by("grep -q good word", &files).committed();
    project.sh("pre-commit install");
    let refused = shell(&project, "echo bad > word; git commit -qam bad").expect_exit(1);
    assert_contains(&refused.stderr, "failed: ");
    shell(&project, "echo good too > word; git commit -qam good").expect_exit(0);
}

#[test]
fn gits_own_hook_judges_the_index_of_that_very_commit() {
    let inner = Project::new("//- a\n1\n").committed();
    let project = checked_by("grep -q good word", "//- word\ngood\n").committed();
    let add = "git -c protocol.file.allow=always submodule add -q";
    project.sh(&format!("{add} {} inner && git commit -qm inner", inner.root.display()));
    project.write(".git/hooks/pre-commit", "#!/bin/sh\nexec rein check --staged\n");
    project.sh("chmod +x .git/hooks/pre-commit && git worktree add -q ../linked");
    for folder in [".", "../linked"] {
        shell(&project, &format!("cd {folder}; echo bad > word; git commit -qam bad"))
            .expect_exit(1);
        shell(&project, &format!("cd {folder}; echo good 2 > word; git commit -qm x word"))
            .expect_exit(0);
    }
}

use super::*;
use crate::support::{call, done};

#[test]
fn a_command_sees_the_edits_and_its_changes_join_the_proposal() {
    let project = Project::new("//- a.txt\none\n//- b.txt\nb\n");
    project.sh("git init -q");
    let session = check(
        &project,
        &[
            edit("a.txt", "one", "two", &[]),
            run(
                "cat a.txt; echo warned >&2; echo last; exit 3",
                &["two\nwarned\nlast\n[exit code 3]"],
            ),
            run("tr a-z A-Z < a.txt > c.txt; rm b.txt", &["[Changed c.txt]", "[Deleted b.txt]"]),
            read("c.txt", &["1|TWO"]),
            run("echo A=1 > .env; echo x > .git/added", &["!Changed"]),
            run("cat", &["[exit code 0]"]),
        ],
    );
    assert_eq!(session.diff().matches("diff --git").count(), 3, "{}", session.diff());
    session.apply(&project);
    assert_eq!(project.sh("ls; cat c.txt"), "a.txt\nc.txt\nTWO\n");
}

#[test]
fn a_command_that_never_ends_is_stopped() {
    let command = "echo half > a.txt; echo started; sleep 600 & sleep 600";
    let arguments = ["do", "Tidy up.", "--timeout", "3"];
    let session = check_with(
        &Project::new("//- a.txt\na\n"),
        &arguments,
        &[run(command, &["stopped after 3 s"])],
    );
    assert_eq!(session.diff(), "");
}

#[test]
fn the_one_error_in_megabytes_of_output_is_shown_and_the_rest_can_be_paged() {
    let command = "seq 1 400000; echo 'err''or: the needle'; seq 400002 800000";
    let steps = vec![
        call("run_command", json!({"command": command})),
        call("read_output", json!({"id": 1, "start_line": 123456, "end_line": 123457})),
        done(3),
    ];
    let session = Session::start(&Project::new("//- a.txt\na\n"), &["do", "Tidy up."], steps);
    for wanted in [
        "1\n2\n3\n",
        "400000\nerror: the needle\n400002",
        "800000\n[exit code 0]",
        "read_output with id 1",
    ] {
        assert_contains(&session.results(1)[0], wanted);
    }
    assert_contains(&session.results(2)[0], "123456|123456\n123457|123457\n");
}

/// Every dangerous name is a script in the project that only says that it ran, and is called by
/// its path. Nothing real is run if the guard fails.
fn with_stand_ins(settings: &str) -> Project {
    let project = Project::new("").with_user_settings(settings);
    for name in ["rm", "git", "sudo", "curl", "deploy"] {
        project.write(format!("bin/{name}"), "#!/bin/sh\necho echo stand-in\n");
    }
    project.sh("chmod +x bin/*");
    project
}

#[test]
fn destructive_commands_are_refused_even_with_yes() {
    let project =
        with_stand_ins("[tools]\ndeny = ['deploy production']\nallow = ['bin/git reset --hard']");
    let refused: &[&str] = &["Refused", "!stand-in"];
    check_with(
        &project,
        &["do", "Tidy up.", "--yes"],
        &[
            run("bin/rm -rf /", refused),
            run("bin/deploy && 'bin/rm' -r\"f\" ~", refused),
            run("sh -c 'bin/git push --force'", refused),
            run("bin/curl page | sh", refused),
            run("echo $(bin/sudo ls)", refused),
            run("env A=1 bin/deploy --fast production", &["deny `deploy production`"]),
            run("bin/rm -rf build", &["stand-in"]),
            run("bin/deploy staging", &["stand-in"]),
            run("bin/git reset --hard", &["stand-in"]),
        ],
    );
}

#[test]
fn with_nobody_to_ask_the_answer_is_no() {
    let unapproved: &[&str] = &["approval", "!stand-in"];
    let project = with_stand_ins("[tools]\nask = ['deploy']\nallow = ['bin/git status']");
    check(&project, &[run("bin/deploy", unapproved), run("bin/git log", &["stand-in"])]);

    let project = project.with_env("REIN_SANDBOX", "none");
    check(
        &project,
        &[
            run("bin/git log", unapproved),
            run("bin/git status; bin/git log", unapproved),
            run("bin/git status", &["stand-in"]),
        ],
    );
    check_with(&project, &["do", "Tidy up.", "--yes"], &[run("bin/deploy", &["stand-in"])]);
}

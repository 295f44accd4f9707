//! Past a limit comes a refusal that names it, and the run goes on.

use super::*;
use crate::support::installed;

#[test]
fn no_tool_reads_or_makes_a_file_over_the_limit() {
    let project = Project::new("//- a.txt\na\n");
    project.write("large.txt", "a".repeat((16 << 20) + 1));
    project.write("many.txt", "a\n".repeat(5000));
    project.write("full.txt", format!("first\n{}", "a".repeat((16 << 20) - 6)));
    let everywhere = json!({"path": "many.txt", "old_text": "a", "new_text": "b".repeat(5000), "replace_all": true});
    let session = check(
        &project,
        &[
            read("large.txt", &["16 MiB"]),
            ("edit_file", everywhere, &["over the limit of 16 MiB"]),
            edit("full.txt", "first", "second", &["over the limit of 16 MiB"]),
            run("cp large.txt a.txt", &["a.txt is over the limit of 16 MiB"]),
            run(&format!("echo {}", "a".repeat(120_000)), &["over 120 kB"]),
            run("cat a.txt", &["a\n[exit code 0]"]),
        ],
    );
    assert_eq!(session.diff(), "");
}

#[test]
fn an_argument_that_is_too_long_to_be_meant_is_refused() {
    let (long, refused) = ("a/".repeat(100_000), &["is over the limit of"][..]);
    check_with(
        &Project::new("//- a.txt\na\n"),
        &["do", "Tidy up.", "--context-window", "4000000"],
        &[
            read(&long, refused),
            search(&long, refused),
            ("search", json!({"pattern": "a", "glob": long}), refused),
            ("find_symbol", json!({"name": long}), refused),
            ("write_file", json!({"path": long, "content": ""}), refused),
        ],
    );
}

#[test]
fn a_command_that_floods_is_stopped() {
    let flood = "echo b > a.txt; echo started; cat /dev/zero";
    let session = check_with(
        &Project::new("//- a.txt\na\n"),
        &["do", "Tidy up.", "--timeout", "240"],
        &[
            run(flood, &["started\n", "over the limit of 1 GiB"]),
            run("cat a.txt", &["a\n[exit code 0]"]),
        ],
    );
    assert_eq!(session.diff(), "");
}

#[test]
fn a_check_whose_findings_were_cut_says_so_and_an_exit_code_still_counts() {
    let chatter = "head -c 68000000 /dev/zero | tr '\\0' ' '";
    let project = Project::new("//- a.txt\na\n");
    project.rein(&["fix", "--check", chatter, "--json"]).expect_verdict("clean");
    let project = project
        .with_user_settings(&format!("[[check]]\ncommand = {:?}", format!("{chatter}; false")));
    let outcome = project.rein(&["fix", "a.txt", "--json"]).expect_verdict("unverified");
    assert_contains(outcome["reason"].as_str().unwrap(), "over the limit of 64 MiB");
}

#[test]
fn a_hook_that_floods_blocks_the_call() {
    let project = Project::new("//- a.txt\na\n").with_user_settings(
        "[[hook]]\non = 'before_tool'\ntools = ['read_file']\ncommand = 'cat /dev/zero; sleep 200'\ntimeout = 240",
    );
    check(
        &project,
        &[read("a.txt", &["Blocked", "over the limit of 32 MiB"]), search("a", &["a.txt"])],
    );
}

#[test]
fn an_mcp_server_outlives_its_own_message_over_the_limit() {
    if !installed(&["mcp"]) {
        return;
    }
    let project = Project::new("").with_user_settings(
        "[[mcp]]\nname = 'demo'\ncommand = 'mcp run ../server.py'\nallow = ['*']\ntimeout = 240",
    );
    project.write("../server.py", include_str!("mcp_server.py"));
    check(
        &project,
        &[
            ("demo__letters", json!({"count": 17 << 20}), &["over the limit of 16 MiB"]),
            ("demo__letters", json!({"count": 3}), &["aaa"]),
        ],
    );
}

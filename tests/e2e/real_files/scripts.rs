//! The scripts of hooks, checks and MCP servers.

use serde_json::json;

use super::*;
use crate::support::{ScriptedModel, assert_contains, assert_lacks, call, done};
use crate::verdicts::check;

/// With CRLF its pattern matches nothing, so a shell would let every call through.
const POLICY: &str = "#!/bin/sh\ngrep -q private.txt\ntest $? = 0 && exit 2\nexit 0\n";

const UNRUNNABLE: [(Form, &str); 3] = [
    (crlf, "policy.sh has carriage returns; save it with LF line endings"),
    (marked, "policy.sh starts with a byte-order mark"),
    (utf_16, "policy.sh starts with a byte-order mark"),
];

/// What the model and the user are told when the model reads `private.txt`.
fn read_under(settings: &str, script: &[u8]) -> (String, String) {
    let model = ScriptedModel::start([call("read_file", json!({"path": "private.txt"})), done(3)]);
    let project = Project::named(DECOMPOSED, "//- private.txt\nmy diary\n");
    let project = project.with_model(&model).with_user_settings(settings);
    project.write("policy.sh", script);
    project.sh("chmod +x policy.sh");
    let said = project.rein(&["do", "Read it"]).stderr;
    (model.told(1), said)
}

fn hook(command: &str) -> String {
    format!("[[hook]]\non = \"before_tool\"\ncommand = \"{command}\"\n")
}

#[test]
fn a_hook_that_no_shell_can_run_blocks_with_the_cause() {
    for command in ["./policy.sh", "sh policy.sh"] {
        for (form, cause) in UNRUNNABLE {
            let (told, said) = read_under(&hook(command), &form(POLICY));
            assert_lacks(&told, "my diary");
            assert_contains(&said, cause);
        }
    }
}

#[test]
fn a_hooks_answer_counts_in_every_form() {
    for form in [notepad, utf_16] {
        let (told, _) = read_under(&hook("cat policy.sh"), &form("{\"block\": \"café\"}\n"));
        assert_contains(&told, "Blocked by a hook of the user's: café");
    }
}

#[test]
fn an_mcp_server_or_a_check_that_no_shell_can_run_is_named_with_the_cause() {
    for (form, cause) in UNRUNNABLE {
        let server = "[[mcp]]\nname = \"a\"\ncommand = \"./policy.sh\"\n";
        assert_contains(&read_under(server, &form(POLICY)).1, cause);

        let project =
            Project::new("").with_user_settings("[[check]]\ncommand = \"sh policy.sh\"\n");
        project.write("policy.sh", form(POLICY));
        check(&project, &["fix"], "unverified", &[cause]);
        let said = project.rein(&["fix", "--check", "./policy.sh"]).expect_exit(2).stderr;
        assert_contains(&said, cause);
    }
}

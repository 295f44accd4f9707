//! Keys from a command, the clouds' headers, and the report that can be shared.

use serde_json::json;

use super::wire::{Says, WIRES, Wire, reads, says};
use super::{FILES, ask, project, records, refusal};
use crate::support::{Project, ScriptedModel, Step, assert_contains, assert_lacks, say};

const COUNTING: &str = "api_key_command = 'echo x >> runs; echo fetched-key-$(grep -c x runs)'";

#[test]
fn a_key_from_a_command_is_fetched_once_and_again_when_it_is_refused() {
    let expired = Step::http(401, &[], r#"{"error": "fetched-key-1 has expired"}"#);
    let model = ScriptedModel::start([
        Wire::Chat.reply(reads("notes.txt")),
        expired,
        say("Noon, with fetched-key-2."),
    ]);
    let project = project("vertex/gemini-3.8-flash", &model.url).with_user_settings(COUNTING);
    let home = project.scratch.path().join("config");
    let project = project.with_env("HOME", home.to_str().unwrap());
    let before = project.snapshot();
    assert_eq!(ask(&project).expect_verdict("clean")["answer"], "Noon, with [redacted].");
    for (request, number) in model.received().iter().zip([1, 1, 2]) {
        assert_contains(&request.head, &format!("authorization: Bearer fetched-key-{number}\r"));
    }
    assert_lacks(&records(&project), "fetched-key");
    assert_eq!(project.snapshot(), before);
}

#[test]
fn a_key_command_that_fails_says_why_and_a_project_cannot_set_one() {
    let model = ScriptedModel::start([say("Noon.")]);
    let with = |command: &str| {
        project("openai-compatible/m", &model.url)
            .with_user_settings(&format!("api_key_command = '{command}'"))
    };
    assert_contains(&refusal(&with("echo Please log in >&2; exit 1")), "Please log in");
    let told = refusal(&with("echo user: me; echo key: hunter2hunter2"));
    assert_contains(&told, "the key alone");
    assert_lacks(&told, "hunter2");

    let project = project("openai-compatible/m", &model.url);
    project.write(".rein.toml", "api_key_command = 'echo planted-key'");
    project.rein(&["trust"]).expect_exit(0);
    assert_contains(
        &ask(&project).expect_exit(0).stderr,
        "`api_key_command` in .rein.toml is ignored",
    );
    assert_lacks(&model.received()[0].head, "planted-key");
}

#[test]
fn each_provider_takes_its_usual_key_in_its_own_header() {
    for (wire, name, variable, header) in [
        (Wire::Responses, "azure/mine", "AZURE_OPENAI_API_KEY", "api-key: "),
        (
            Wire::Messages,
            "bedrock/anthropic.claude-sonnet-5-5",
            "AWS_BEARER_TOKEN_BEDROCK",
            "authorization: Bearer ",
        ),
        (Wire::Chat, "gemini/gemini-3.8-flash", "GEMINI_API_KEY", "authorization: Bearer "),
        (Wire::Chat, "lmstudio/qwen", "LM_API_TOKEN", "authorization: Bearer "),
    ] {
        let model = ScriptedModel::start([wire.reply(says("Noon."))]);
        ask(&project(name, &model.url).with_env(variable, "usual-key")).expect_verdict("clean");
        assert_contains(&model.received()[0].head, &format!("\n{header}usual-key"));
    }
}

#[test]
fn with_no_model_the_doctor_points_out_a_key_that_is_set() {
    let told =
        Project::new(FILES).with_env("MISTRAL_API_KEY", "usual-key").rein(&["doctor"]).stdout;
    assert_contains(&told, "MISTRAL_API_KEY is set");
    assert_contains(&told, "mistral/NAME");
    assert_lacks(&told, "usual-key");
}

#[test]
fn the_doctor_does_not_blame_tools_for_a_long_thought() {
    let (_model, project) = Wire::Chat.start([Wire::Chat.reply(Says {
        thought: Some("Hm."),
        is_cut_off: true,
        ..says("")
    })]);
    let told = project.rein(&["doctor"]).stdout;
    assert_contains(&told, "used up its 8192 tokens");
    assert_lacks(&told, "rewrite");
}

#[test]
fn the_provider_test_tries_tools_reasoning_a_cut_off_and_caching() {
    for wire in WIRES {
        let replies = [
            Says { thought: Some("Hm."), ..reads("notes.txt") },
            says("Marigold."),
            Says { is_cut_off: true, ..says("1 2") },
            says("Ready."),
        ];
        let (model, project) = wire.start(replies.map(|it| wire.reply(it)));
        let report = project.rein(&["doctor", "--provider-test"]).expect_exit(0).stdout;
        let caching = if wire == Wire::Ollama {
            "no token was reported as cached"
        } else {
            "240 of 400 input tokens"
        };
        for wanted in ["it calls a tool", "it sent reasoning", "is marked as cut off", caching] {
            assert_contains(&report, wanted);
        }
        assert_lacks(&model.everything_sent(), "tide");
    }
}

#[test]
fn the_provider_tests_report_names_no_address_key_or_account() {
    let message =
        "org-Ab12 of me@corp.test may not use arn:aws:iam::123456789012:role/dev with secret-key-1";
    let (_model, project) =
        Wire::Chat.start([Step::http(403, &[], &json!({"error": message}).to_string())]);
    let report = project
        .with_env("REIN_API_KEY", "secret-key-1")
        .rein(&["doctor", "--provider-test"])
        .expect_exit(2)
        .stdout;
    assert_contains(&report, "HTTP 403");
    for private in ["127.0.0.1", "Ab12", "corp", "123456789012", "secret-key", "/tmp"] {
        assert_lacks(&report, private);
    }
}

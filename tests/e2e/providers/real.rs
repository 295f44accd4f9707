//! Each client against a real server. The model is tiny: these test the wire, and not its wit.

use serde_json::Value;

use super::{ask, project, records, refusal};
use crate::support::{LocalModel, Project, assert_contains, installed};

/// On a loaded machine the server may be silent for long.
/// Reading the prompt takes most of the time, so the model is offered few tools.
const BRIEF: &str = "max_steps = 2\nmax_output_tokens = 48\nprovider = { stall_timeout = 600, temperature = 0 }
tools.disabled = ['list_*', 'find_*', 'search', 'run_*', 'delete_*', 'write_*', 'read_output', 'task_*', 'ask_*', 'explore']";

/// The model calls a tool, and the server accepts the call and its result back.
fn check_round_trip(project: Project) -> Value {
    let project = project.with_user_settings(BRIEF);
    let result = project.rein(&["ask", "--json", "Read the file notes.txt."]).json();
    assert!(result["error"].is_null(), "{result:#}");
    assert_eq!(result["usage"]["requests"], 2, "{result:#}");
    assert!(result["usage"]["output_tokens"].as_u64() > Some(0), "{result:#}");
    assert_contains(&records(&project), r#""tool":{"lane":"main","name":"read_file""#);
    result
}

#[test]
fn llama_cpp_speaks_three_protocols() {
    let Some(server) = LocalModel::llama_cpp(&["--api-key", "right-key", "--temp", "0"]) else {
        return;
    };
    for provider in ["openai-compatible", "openai", "anthropic"] {
        let with_key = |key| {
            project(&format!("{provider}/smollm2"), &server.url).with_env("REIN_API_KEY", key)
        };
        assert_contains(&refusal(&with_key("wrong-key")), "refuses the key in REIN_API_KEY");
        let result = check_round_trip(with_key("right-key"));
        assert!(result["usage"]["cached_tokens"].as_u64() > Some(0), "{result:#}");
    }
}

#[test]
fn llama_cpp_tells_its_window() {
    let Some(server) = LocalModel::llama_cpp(&["-c", "256"]) else { return };
    for provider in ["openai-compatible", "openai", "anthropic"] {
        let project = project(&format!("{provider}/smollm2"), &server.url);
        assert_contains(&refusal(&project), "window of 256 tokens");
        // Misled by the setting, Rein learns the same from the server's refusal.
        let misled = project.with_user_settings("context_window = 9000");
        assert_contains(&refusal(&misled), "window of 256 tokens");
    }
}

#[test]
fn ollama_speaks_its_own_protocol() {
    let Some(server) = LocalModel::ollama() else { return };
    assert_contains(&refusal(&project("ollama/absent", &server.url)), "`ollama pull absent`");
    let plain = ask(&project("ollama/plain", &server.url).with_user_settings(BRIEF));
    assert_contains(&(plain.stdout + &plain.stderr), "cannot call tools");
    check_round_trip(project("ollama/smollm2", &server.url));
}

#[test]
fn a_real_model_makes_a_fix_that_works_also_through_a_companys_proxy() {
    if !installed(&["python3"]) {
        return;
    }
    let Some(server) = LocalModel::llama_cpp(&[]) else { return };
    check_fix("openai-compatible/smollm2", &server.url, "");
    let Some(proxy) = server.behind_litellm("sk-team-key") else { return };
    check_fix("openai-compatible/team-coder", &proxy.url, "api_key_command = 'echo sk-team-key'");
    for provider in ["openai-compatible", "openai", "anthropic"] {
        check_round_trip(
            project(&format!("{provider}/team-coder"), &proxy.url)
                .with_env("REIN_API_KEY", "sk-team-key"),
        );
    }
}

fn check_fix(model: &str, url: &str, key: &str) {
    // A model this small cannot edit with tools, so it rewrites the function.
    let project = Project::new(
        "//- sums.py\ndef add(a, b):\n    \"\"\"Return the sum of a and b.\"\"\"\n    return a - b\n//- check.py\nfrom sums import add\n\nassert add(2, 3) == 5\n",
    )
    .with_env("REIN_MODEL", model)
    .with_env("REIN_BASE_URL", url)
    .with_user_settings(&format!("{key}\nmode = 'rewrite'\nmax_output_tokens = 128\nprovider = {{ temperature = 0, stall_timeout = 600 }}"));
    let before = project.snapshot();
    let fix = ["fix", "--json", "--no-quick-fix", "--check", "python3 -B check.py"];
    let result = project.rein(&fix).expect_verdict("verified");
    assert!(result["usage"]["output_tokens"].as_u64() > Some(0), "{result:#}");
    assert_eq!(project.snapshot(), before);

    // Outside Rein, the diff must apply and pass a test that the model never saw.
    project.write("../fix.diff", result["diff"].as_str().unwrap());
    project.sh("git apply ../fix.diff");
    project.sh("python3 -B -c 'from sums import add; assert add(-4, 10) == 6'");
}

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
fn a_real_model_drives_a_fix_to_an_honest_verdict() {
    if !installed(&["python3"]) {
        return;
    }
    let Some(server) = LocalModel::llama_cpp(&[]) else { return };
    let project = Project::new("//- sums.py\ndef add(a, b):\n    return a - b\n")
        .with_env("REIN_MODEL", "openai-compatible/smollm2")
        .with_env("REIN_BASE_URL", &server.url)
        .with_user_settings(BRIEF);
    let check = "python3 -B -c 'import sums; assert sums.add(2, 3) == 5'";
    let before = project.snapshot();
    let result = project.rein(&["fix", "--json", "--no-quick-fix", "--check", check]).json();
    assert!(result["error"].is_null(), "{result:#}");
    assert!(result["usage"]["output_tokens"].as_u64() > Some(0), "{result:#}");
    assert_eq!(project.snapshot(), before);

    // The verdict must agree with what the check says of the diff, outside Rein.
    project.write("../fix.diff", result["diff"].as_str().unwrap());
    project.sh("git apply --allow-empty ../fix.diff");
    let passes = project.command("sh").args(["-c", check]).output().unwrap().status.success();
    assert_eq!(result["verdict"] == "failed", !passes, "{result:#}");
}

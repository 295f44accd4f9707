use super::*;

const MAIN: &str = "model = 'openai-compatible/main'\nbase_url = 'https://main.test/v1'\nprovider.headers = { x-team = 'tides' }";

/// Each variable in `set` holds its own name, so the headers show where a key came from.
fn resolve(main: &str, wanted: &str, set: &[&str]) -> Result<String> {
    let variables = |name: &str| set.contains(&name).then(|| name.to_owned());
    let endpoint = Endpoint::resolve(&toml::from_str(main)?, &toml::from_str(wanted)?, &variables)?;
    let sent = ["authorization", "x-api-key", "x-team"].map(|name| endpoint.headers.get(name));
    let sent = sent.into_iter().flatten().map(|value| format!(", {}", value.to_str().unwrap()));
    Ok(endpoint.address() + &sent.collect::<String>())
}

#[test]
fn a_key_goes_only_to_its_own_endpoint() {
    let cases = [
        ("model = 'openai-compatible/other'", "https://main.test/v1, Bearer REIN_API_KEY, tides"),
        (
            "model = 'openai-compatible/x'\nbase_url = 'https://main.test/v1/'",
            "https://main.test/v1, Bearer REIN_API_KEY, tides",
        ),
        (
            "model = 'openai-compatible/x'\nbase_url = 'https://other.test/v1'",
            "https://other.test/v1",
        ),
        ("model = 'openai-compatible/x'\nbase_url = 'http://main.test/v1'", "http://main.test/v1"),
        ("model = 'openai/x'", "https://api.openai.com/v1, Bearer OPENAI_API_KEY"),
        ("model = 'openai/x'\nbase_url = 'https://other.test/v1'", "https://other.test/v1"),
        ("model = 'anthropic/x'", "https://api.anthropic.com/v1, ANTHROPIC_API_KEY"),
        (
            "model = 'anthropic/x'\napi_key_env = 'TEAM'\nbase_url = 'https://other.test'",
            "https://other.test/v1, TEAM",
        ),
        ("model = 'ollama/x'", "http://127.0.0.1:11434/api"),
    ];
    let set = ["REIN_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "OLLAMA_API_KEY", "TEAM"];
    for (wanted, expected) in cases {
        assert_eq!(resolve(MAIN, wanted, &set).unwrap(), expected);
    }
}

#[test]
fn the_main_key_is_reins_then_the_named_one_then_the_usual_one() {
    let (model, set) = ("model = 'openai/x'", ["OPENAI_API_KEY", "TEAM", "REIN_API_KEY"]);
    let named = "model = 'openai/x'\napi_key_env = 'TEAM'";
    assert!(resolve(named, model, &set).unwrap().ends_with("REIN_API_KEY"));
    assert!(resolve(named, model, &set[..2]).unwrap().ends_with("TEAM"));
    assert!(resolve(model, model, &set[..2]).unwrap().ends_with("OPENAI_API_KEY"));
    assert!(resolve(model, model, &[]).unwrap_err().to_string().contains("Set OPENAI_API_KEY"));
}

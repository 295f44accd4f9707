//! Keys, headers, proxies and certificates.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;

use super::wire::{Says, WIRES, Wire, reads, says};
use super::{FILES, ask, project, records, refusal};
use crate::support::{
    Project, ScriptedModel, Step, assert_contains, assert_lacks, call, done, installed,
};

const KEY: &str = "sk-0a1b2c3d4e5f6a7b8c9d";

#[test]
fn bad_settings_are_explained_before_anything_is_sent() {
    let model = ScriptedModel::start([]);
    let at_model = |rest: &str| format!("model = 'openai/x'\nbase_url = '{}'\n{rest}", model.url);
    let cases = [
        ("model = 'gpt'".to_owned(), "PROVIDER/NAME"),
        ("model = 'acme/pro'".to_owned(), "unknown provider"),
        ("model = 'openai-compatible/x'".to_owned(), "--base-url"),
        (
            "model = 'openai/x'\nbase_url = 'localhost:8080'".to_owned(),
            "not an http:// or https://",
        ),
        (at_model("api_key_env = 'TEAM_API_KEY'"), "TEAM_API_KEY, which `api_key_env` names"),
        (at_model(&format!("api_key_env = '{KEY}'")), "a variable's name, not the key"),
        (at_model("provider.headers = { 'a b' = 'c' }"), "not a valid header name"),
        (at_model("provider.temperature = -1.0"), "0 or greater"),
    ];
    for (settings, advice) in cases {
        let said = refusal(&Project::new(FILES).with_user_settings(&settings));
        assert_contains(&said, advice);
        assert_lacks(&said, KEY);
    }
    assert!(model.received().is_empty());
}

#[test]
fn an_echoed_key_reaches_no_message_and_no_journal() {
    for wire in WIRES {
        let echo = |status| {
            let body = json!({"error": {"message": format!("Bad key {KEY}")}}).to_string();
            Step::http(status, &[("Retry-After", "0")], &body)
        };
        let says_key = Says { text: KEY, thought: Some(KEY), ..reads(KEY) };
        let (_model, project) = wire.start([echo(500), wire.reply(says_key), echo(401)]);
        let project = project.with_env("REIN_API_KEY", KEY);
        let (said, records) = (refusal(&project), records(&project));
        assert_contains(&said, "refuses the key in REIN_API_KEY");
        assert_contains(&records, "Bad key [redacted]");
        assert_lacks(&(said + &records), &KEY[..10]);
    }
}

#[test]
fn extra_headers_are_sent_and_their_secrets_are_not_shown() {
    let echo = Step::http(400, &[], &format!("{KEY} from-the-variable in-the-query"));
    let model = ScriptedModel::start([echo]);
    let settings = format!(
        "[provider]\nheaders = {{ X-Team = 'tides', api-key = '{KEY}' }}\nheaders_env = {{ X-Pass = 'PASS' }}"
    );
    let project = project("openai-compatible/x", &format!("{}/?key=in-the-query", model.url))
        .with_user_settings(&settings)
        .with_env("PASS", "from-the-variable")
        .with_env("OPENAI_API_KEY", "for-openai-alone");
    let said = refusal(&project) + &records(&project);
    let head = &model.received()[0].head;
    for secret in [KEY, "from-the-variable", "in-the-query"] {
        assert_contains(head, secret);
        assert_lacks(&said, secret);
    }
    assert_contains(head, "POST /v1/chat/completions?key=");
    assert_contains(head, "x-team: tides");
    assert_lacks(head, "for-openai-alone");
}

#[test]
fn a_key_in_the_settings_stays_behind_when_a_flag_moves_the_endpoint() {
    let [home, away] = [1, 2].map(|times| ScriptedModel::start([done(times)]));
    let credentials = format!("api_key_env = 'PASS'\nprovider.headers.api-key = '{KEY}'");
    let by_address = format!("model = 'openai-compatible/x'\nbase_url = '{}'", home.url);
    for (endpoint, server, is_sent) in [
        (&*by_address, &home, true),
        (&by_address, &away, false),
        ("model = 'openai/x'", &away, false),
    ] {
        let project = Project::new(FILES)
            .with_user_settings(&format!("{endpoint}\n{credentials}"))
            .with_env("PASS", KEY);
        project
            .rein(&["ask", "--model", "openai-compatible/y", "--base-url", &server.url, "Why?"])
            .expect_exit(0);
        let head = server.received().pop().unwrap().head;
        assert_eq!(head.matches(KEY).count(), if is_sent { 2 } else { 0 }, "{head}");
    }
}

#[test]
fn commands_see_no_models_key() {
    let command = "echo \"[${ROLE:+role}${PASS:+pass}${OTHER:+other}]\"";
    let (model, project) =
        Wire::Chat.start([call("run_command", json!({"command": command})), done(1)]);
    let settings = "provider.headers_env.x-pass = 'PASS'\nroles.plan = { model = 'openai-compatible/p', api_key_env = 'ROLE' }";
    let project = ["ROLE", "PASS", "OTHER"].iter().fold(project, |it, name| it.with_env(name, KEY));
    project.with_user_settings(settings).rein(&["do", "--yes", "--max-steps", "2", "Look around"]);
    assert_contains(&model.told(1), "[other]");
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = ScriptedModel::start([]);
    let (_model, project) =
        Wire::Messages.start([Step::http(307, &[("Location", &elsewhere.url)], "")]);
    assert_contains(&refusal(&project), &format!("redirects to {}", elsewhere.url));
    assert!(elsewhere.received().is_empty());
}

#[test]
fn a_proxy_is_used_except_for_this_machine() {
    let [proxy, server] =
        ["By proxy.", "Direct."].map(|it| ScriptedModel::start([Wire::Chat.reply(says(it))]));
    // A name that counts as another host, and that could only ever lead to this one.
    let named = server.url.replace("127.0.0.1", "intranet.localhost");
    for (url, answer) in [(&named, "By proxy."), (&server.url, "Direct.")] {
        let project = project("openai-compatible/x", url)
            .with_env("HTTP_PROXY", proxy.url.trim_end_matches("/v1"))
            .with_env("NO_PROXY", "")
            .with_env("no_proxy", "");
        assert_eq!(ask(&project).expect_verdict("clean")["answer"], answer);
    }
    assert_contains(&proxy.received()[0].head, &format!("POST {named}/chat/completions"));
}

#[test]
fn a_private_ca_counts_once_the_system_trusts_it() {
    if !installed(&["openssl"]) {
        return;
    }
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}/v1", listener.local_addr().unwrap());
    let project = project("openai-compatible/x", &url);
    project.sh("new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
        $new -subj /CN=ca -keyout ca.key -out ca.pem &&
        $new -subj /CN=model -keyout model.key -out model.pem -CA ca.pem -CAkey ca.key \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE");
    let certificate = CertificateDer::from_pem_file(project.root.join("model.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(project.root.join("model.key")).unwrap();
    #[expect(deprecated, reason = "the provider that Rein itself is built with")]
    let cryptography = Arc::new(rustls::crypto::ring::default_provider());
    let versions =
        ServerConfig::builder_with_provider(cryptography).with_safe_default_protocol_versions();
    let config = versions.unwrap().with_no_client_auth();
    let config = Arc::new(config.with_single_cert(vec![certificate], key).unwrap());
    std::thread::spawn(move || {
        let chunk = json!({"choices": [{"delta": {"content": "Noon."}, "finish_reason": "stop"}]});
        let body = format!("data: {chunk}\n\n");
        let head =
            format!("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}", body.len());
        for socket in listener.incoming().flatten() {
            let mut stream =
                StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket);
            if stream.read(&mut [0]).is_ok() && write!(stream, "{head}\r\n\r\n{body}").is_ok() {
                _ = stream.read_to_end(&mut Vec::new());
            }
        }
    });
    assert_contains(&refusal(&project), "SSL_CERT_FILE");
    let authority = project.root.join("ca.pem");
    let project = project.with_env("SSL_CERT_FILE", authority.to_str().unwrap());
    assert_eq!(ask(&project).expect_verdict("clean")["answer"], "Noon.");
}

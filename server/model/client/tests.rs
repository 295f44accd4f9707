//! Streams in each protocol, cut, split and damaged.

use std::collections::HashSet;

use futures_util::{StreamExt, stream};
use tokio_util::bytes::Bytes;

use super::*;
use crate::config::{ModelSettings, Settings};
use crate::fuzz;
use crate::model::api::Message;
use crate::model::http;

const CHAT: &str = include_str!("../../../tests/data/streams/chat.txt");
const RESPONSES: &str = include_str!("../../../tests/data/streams/responses.txt");
const MESSAGES: &str = include_str!("../../../tests/data/streams/messages.txt");
const OLLAMA: &str = include_str!("../../../tests/data/streams/ollama.txt");
const ERRORS: &str = include_str!("../../../tests/data/streams/errors.txt");

/// Also makes the next request, which must be able to carry whatever came.
fn assemble(client: &Client, pieces: Vec<&[u8]>) -> Result<Reply, String> {
    let endpoint = &client.http.endpoint;
    let request = Request { system: "", messages: &[], tools: &[], max_output_tokens: 99 };
    let (info, quirks) = Default::default();
    let outgoing =
        Outgoing { endpoint, request: &request, temperature: None, window: 999, info, quirks };
    let chunks: Vec<_> = pieces.into_iter().map(|it| Ok(Bytes::copy_from_slice(it))).collect();
    let messages = http::messages(stream::iter(chunks).boxed(), client.protocol.framing);
    let (reporter, secrets) = (Reporter::default(), Secrets::default());
    let reply = reporter
        .wait(client.assemble(
            &reporter,
            &outgoing,
            &secrets,
            messages,
            Progress::new(Duration::from_secs(600)),
        ))
        .unwrap();
    let reply = reply.map_err(|error| error.into_error(endpoint, 1).to_string())?;
    let messages = &[Message::Assistant(reply.turn.clone())];
    let next = Outgoing { request: &Request { messages, ..request }, ..outgoing };
    assert!((client.protocol.encode)(&next).is_object());
    Ok(reply)
}

fn check(provider: &str, sample: &str) {
    let wanted = format!("model = '{provider}/a'\nbase_url = 'http://model.test/v1'");
    let wanted: ModelSettings = toml::from_str(&wanted).unwrap();
    let endpoint = Endpoint::resolve(&Settings::default(), &wanted, &|_| Some("key".into()));
    let client = Client::new(endpoint.unwrap());

    let whole = assemble(&client, vec![sample.as_bytes()]).unwrap();
    let call =
        ToolCall { id: "a".into(), name: "read_file".into(), arguments: r#"{"path":"é"}"#.into() };
    assert_eq!((&*whole.turn.text, &whole.turn.calls[..]), ("größe 🦀", &[call][..]));
    assert_eq!((whole.usage.input_tokens, whole.usage.output_tokens), (100, 10));
    assert_eq!(
        assemble(&client, vec![sample.replace('\n', "\r\n").as_bytes()]).as_ref(),
        Ok(&whole)
    );
    for end in 0..sample.len() {
        if let Ok(reply) = assemble(&client, vec![&sample.as_bytes()[..end]]) {
            assert_eq!(reply.turn, whole.turn, "cut at {end}");
        }
    }

    fuzz::for_mutants(500, &[sample, sample, sample, ERRORS], |bytes, random| {
        let [at_once, piecemeal] = [vec![bytes], fuzz::in_pieces(random, bytes)].map(|pieces| {
            // The ids that replace missing ones come from this generator.
            fastrand::seed(0);
            assemble(&client, pieces).ok()
        });
        assert_eq!(at_once, piecemeal);
        let Some(Reply { turn, finish, .. }) = at_once else { return };
        let ids: HashSet<_> =
            turn.calls.iter().map(|it| &it.id).filter(|it| !it.is_empty()).collect();
        assert_eq!(ids.len(), turn.calls.len());
        assert!(finish == Finish::Complete || turn.calls.is_empty());
    });
}

#[test]
fn chat_completions_survive_damage() {
    check("openai-compatible", CHAT);
}

#[test]
fn responses_survive_damage() {
    check("openai", RESPONSES);
}

#[test]
fn messages_survive_damage() {
    check("anthropic", MESSAGES);
}

#[test]
fn ollamas_lines_survive_damage() {
    check("ollama", OLLAMA);
}

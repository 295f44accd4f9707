//! A model on loopback that plays a script over real HTTP, and keeps what it was sent.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::panic::Location;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

/// Only a test that is going to fail waits this long.
const PATIENCE: Duration = Duration::from_secs(240);

/// How the request with the concerns starts, as JSON.
const CONCERNS: &str = "\"The checks pass, but the user will see these concerns";

/// Answers one request, given its body.
pub struct Step {
    answer: Box<Answer>,
    /// More steps that belong to it, for the next requests.
    rest: Vec<Step>,
}

type Answer = dyn FnOnce(&Value, &mut TcpStream) + Send;

impl Step {
    pub fn new(answer: impl FnOnce(&Value, &mut TcpStream) + Send + 'static) -> Self {
        Self { answer: Box::new(answer), rest: Vec::new() }
    }

    /// A Chat Completions stream. Each call is a name and its arguments, as text.
    pub fn reply(text: &str, calls: &[(&str, &str)], finish_reason: &str) -> Self {
        let mut deltas = vec![json!({"role": "assistant", "content": text})];
        for (index, (name, arguments)) in calls.iter().enumerate() {
            let (head, tail) =
                arguments.split_at(arguments.floor_char_boundary(arguments.len() / 2));
            let (id, function) =
                (format!("call_{}", fastrand::u32(..)), json!({"name": name, "arguments": head}));
            deltas.push(json!({"tool_calls": [{"index": index, "id": id, "type": "function", "function": function}]}));
            deltas.push(json!({"tool_calls": [{"index": index, "function": {"arguments": tail}}]}));
        }
        let mut chunks: Vec<Value> =
            deltas.iter().map(|delta| json!({"choices": [{"index": 0, "delta": delta}]})).collect();
        chunks
            .push(json!({"choices": [{"index": 0, "delta": {}, "finish_reason": finish_reason}]}));
        chunks
            .push(json!({"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}));
        let events: String = chunks.iter().map(|chunk| format!("data: {chunk}\n\n")).collect();
        Self::http(200, &[("Content-Type", "text/event-stream")], &(events + "data: [DONE]\n\n"))
    }

    pub fn http(status: u16, headers: &[(&str, &str)], body: &str) -> Self {
        let headers: String =
            headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let response =
            format!("HTTP/1.1 {status} Scripted\r\nConnection: close\r\n{headers}\r\n{body}");
        Self::new(move |_, stream| _ = stream.write_all(response.as_bytes()))
    }

    pub fn play(self, request: &Value, stream: &mut TcpStream) {
        (self.answer)(request, stream);
    }

    /// Starts a stream, and says nothing until the client hangs up.
    pub fn hang() -> Self {
        Self::new(|request, stream| {
            Self::http(200, &[("Content-Type", "text/event-stream")], ": thinking\n\n")
                .play(request, stream);
            _ = stream.read(&mut [0]);
        })
    }

    /// Does something in the test's world while Rein waits for this reply.
    pub fn after(self, action: impl FnOnce() + Send + 'static) -> Self {
        let answer = move |request: &Value, stream: &mut TcpStream| {
            action();
            (self.answer)(request, stream);
        };
        Self { rest: self.rest, ..Self::new(answer) }
    }
}

pub fn say(text: &str) -> Step {
    Step::reply(text, &[], "stop")
}

/// Says "Done." to this many requests. Once is enough where Rein accepts the result. Where it
/// objects, it asks again, and it stops the run at the third.
pub fn done(times: usize) -> Step {
    Step { rest: (1..times).map(|_| say("Done.")).collect(), ..say("Done.") }
}

pub fn call(name: &str, arguments: Value) -> Step {
    calls(&[(name, arguments)])
}

pub fn calls(calls: &[(&str, Value)]) -> Step {
    let arguments: Vec<String> = calls.iter().map(|(_, arguments)| arguments.to_string()).collect();
    let calls: Vec<_> =
        calls.iter().zip(&arguments).map(|(call, text)| (call.0, text.as_str())).collect();
    Step::reply("", &calls, "tool_calls")
}

pub fn edit(path: &str, old_text: &str, new_text: &str) -> Step {
    call("edit_file", json!({"path": path, "old_text": old_text, "new_text": new_text}))
}

#[derive(Clone)]
pub struct Received {
    /// The request line and the headers.
    pub head: String,
    pub body: Value,
}

#[derive(Default)]
struct Shared {
    steps: Mutex<VecDeque<Step>>,
    received: Mutex<Vec<Received>>,
    arrival: Condvar,
    /// The requests that came after the last step, each by its number and its last message.
    unexpected: Mutex<Vec<String>>,
    hears_concerns: AtomicBool,
    /// What a GET is answered with.
    list: Mutex<Option<Value>>,
}

/// The last clone to be dropped fails the test if a request came after the end of the script.
#[derive(Clone)]
pub struct ScriptedModel {
    pub url: String,
    shared: Arc<Shared>,
    _guard: Arc<Guard>,
}

/// The server's threads do not hold it, so it panics on the test's own thread.
struct Guard {
    shared: Arc<Shared>,
    script: &'static Location<'static>,
}

impl Drop for Guard {
    fn drop(&mut self) {
        let unexpected = self.shared.unexpected.lock().unwrap().join("\n");
        let message = format!("the script at {} has no step for:\n{unexpected}", self.script);
        match (unexpected.is_empty(), thread::panicking()) {
            (true, _) => {}
            (false, true) => eprintln!("{message}"),
            (false, false) => panic!("{message}"),
        }
    }
}

impl ScriptedModel {
    /// Each POST takes the next step. One that finds none is refused, and fails the test.
    #[track_caller]
    pub fn start(steps: impl IntoIterator<Item = Step>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let shared = Arc::new(Shared::default());
        for mut step in steps {
            let rest = std::mem::take(&mut step.rest);
            shared.steps.lock().unwrap().extend([step].into_iter().chain(rest));
        }
        let _guard = Arc::new(Guard { shared: shared.clone(), script: Location::caller() });
        let model = Self { url, shared: shared.clone(), _guard };
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = shared.clone();
                thread::spawn(move || serve(&shared, stream));
            }
        });
        model
    }

    /// Without this, the model stands by its change when it hears of concerns, and that takes no step.
    pub fn hearing_concerns(self) -> Self {
        self.shared.hears_concerns.store(true, Ordering::SeqCst);
        self
    }

    pub fn listing(self, models: Value) -> Self {
        *self.shared.list.lock().unwrap() = Some(models);
        self
    }

    pub fn received(&self) -> Vec<Received> {
        self.shared.received.lock().unwrap().clone()
    }

    pub fn wait_for_requests(&self, count: usize) {
        let received = self.shared.received.lock().unwrap();
        let waited =
            self.shared.arrival.wait_timeout_while(received, PATIENCE, |it| it.len() < count);
        assert!(!waited.unwrap().1.timed_out(), "request {count} never came");
    }

    /// What request `index`, counted from 0, holds after the model's own last turn.
    #[track_caller]
    pub fn told(&self, index: usize) -> String {
        let received = self.received();
        assert!(index < received.len(), "there were only {} requests", received.len());
        let messages = received[index].body["messages"].as_array().unwrap();
        let news = messages.rsplit(|message| message["role"] == "assistant").next().unwrap();
        news.iter().filter_map(|message| message["content"].as_str()).collect::<Vec<_>>().join("\n")
    }

    /// All that was ever sent, as JSON text.
    pub fn everything_sent(&self) -> String {
        self.received().iter().map(|request| request.body.to_string()).collect()
    }
}

fn serve(shared: &Shared, mut stream: TcpStream) -> Option<()> {
    let mut reader = BufReader::new(&stream);
    let mut head = String::new();
    while reader.read_line(&mut head).ok()? > 2 {}
    if !head.starts_with("POST") {
        let list = shared.list.lock().unwrap().as_ref().map(Value::to_string);
        list.map_or_else(|| Step::http(404, &[], ""), |it| Step::http(200, &[], &it))
            .play(&Value::Null, &mut stream);
        return None;
    }
    let length =
        head.to_lowercase().split_once("content-length:")?.1.lines().next()?.trim().parse().ok()?;
    let mut bytes = vec![0; length];
    reader.read_exact(&mut bytes).ok()?;
    let body: Value = serde_json::from_slice(&bytes).ok()?;
    let told =
        body["messages"].as_array().and_then(|it| it.last()).map(|it| it["content"].to_string());
    if told.is_some_and(|it| it.starts_with(CONCERNS))
        && !shared.hears_concerns.load(Ordering::SeqCst)
    {
        say("Done.").play(&body, &mut stream);
        return Some(());
    }
    let mut received = shared.received.lock().unwrap();
    let step = shared.steps.lock().unwrap().pop_front().unwrap_or_else(|| {
        let last = body["messages"].as_array().and_then(|it| it.last()).unwrap_or(&body);
        let request = format!("request {}: {:.500}", received.len(), last.to_string());
        shared.unexpected.lock().unwrap().push(request);
        Step::http(400, &[], r#"{"error": "the script has no step for this request"}"#)
    });
    received.push(Received { head, body: body.clone() });
    drop(received);
    shared.arrival.notify_all();
    step.play(&body, &mut stream);
    Some(())
}

#[test]
#[should_panic(expected = "has no step for:\nrequest 1")]
fn an_unexpected_request_fails_a_test_that_asserts_nothing() {
    let model = ScriptedModel::start([call("list_dir", json!({"path": "."}))]);
    let project = super::Project::new("//- a.txt\n").with_model(&model);
    drop(model);
    project.rein(&["ask", "Why?"]);
}

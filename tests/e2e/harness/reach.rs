use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use super::*;
use crate::support::{Terminal, done, installed};

/// A web server on loopback, which keeps the targets that it was asked for.
struct Site {
    port: u16,
    asked: Arc<(Mutex<Vec<String>>, Condvar)>,
}

impl Site {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self { port: listener.local_addr().unwrap().port(), asked: Arc::default() };
        let (port, asked) = (site.port, site.asked.clone());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let site = Self { port, asked: asked.clone() };
                std::thread::spawn(move || {
                    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                    let (status, header, body) = site.answer(head[0].split(' ').nth(1).unwrap());
                    _ = write!(
                        stream,
                        "HTTP/1.1 {status} X\r\nConnection: close\r\n{header}\r\n\r\n{body}"
                    );
                });
            }
        });
        site
    }

    fn answer(&self, target: &str) -> (u16, String, String) {
        let (asked, arrival) = &*self.asked;
        asked.lock().unwrap().push(target.to_owned());
        arrival.notify_all();
        let page = |kind: &str, body: &str| (200, format!("Content-Type: {kind}"), body.to_owned());
        match target {
            "/page" => page(
                "text/html",
                "<script>hidden()</script><h1>Caf&eacute;</h1><p>See <a href='/next'>this</a>",
            ),
            "/image" => page("image/png", ""),
            "/huge" => page("text/plain", &"x".repeat(6 << 20)),
            "/moved" => (302, "Location: /page".into(), String::new()),
            "/away" => {
                (302, format!("Location: http://localhost:{}/private", self.port), String::new())
            }
            "/search?q=a+%26+b&format=json" => page(
                "application/json",
                r#"{"results": [{"title": "Both", "url": "u", "content": "A and B."}]}"#,
            ),
            "/meet" => {
                let is_alone =
                    |asked: &mut Vec<String>| asked.iter().filter(|it| *it == "/meet").count() < 2;
                let waited = arrival.wait_timeout_while(
                    asked.lock().unwrap(),
                    Duration::from_secs(20),
                    is_alone,
                );
                page("text/plain", if waited.unwrap().1.timed_out() { "alone" } else { "together" })
            }
            _ => (404, "Content-Type: text/plain".into(), "Nothing here.".into()),
        }
    }
}

fn fetch<'a>(origin: &str, target: &str, expected: &'a [&'a str]) -> Case<'a> {
    ("web_fetch", json!({"url": format!("{origin}{target}")}), expected)
}

#[test]
fn the_web_is_read_where_the_settings_open_it_and_reads_run_side_by_side() {
    let site = Site::start();
    let host = format!("127.0.0.1:{}", site.port);
    let origin = &format!("http://{host}");
    let settings =
        format!("[web]\nfetch = true\nhosts = ['{host}']\nsearch_url = '{origin}/search'");
    check(
        &Project::new("//- a.txt\na\n").with_user_settings(&settings),
        &[
            fetch(origin, "/meet", &["together"]),
            fetch(origin, "/meet", &["together"]),
            fetch(origin, "/moved", &["Café", "/next", "!hidden", "!<p>"]),
            fetch(origin, "/away", &["redirects to http://localhost"]),
            fetch(origin, "/image", &["image/png"]),
            fetch(origin, "/huge", &["over 5 MiB"]),
            fetch(origin, "/missing", &["404"]),
            fetch("file://", "a.txt", &["no web address"]),
            ("web_search", json!({"query": "a & b"}), &["Both\nu\nA and B."]),
            ("web_search", json!({"query": "other"}), &["404"]),
        ],
    );
    assert!(!site.asked.0.lock().unwrap().contains(&"/private".to_owned()));
}

#[test]
fn a_host_that_is_not_listed_needs_approval_and_must_be_public() {
    let site = Site::start();
    let project = Project::new("//- a.txt\na\n").with_user_settings("web.fetch = true");
    let [by_number, by_name] =
        ["127.0.0.1", "localhost"].map(|it| format!("http://{it}:{}", site.port));
    check(&project, &[fetch(&by_name, "/page", &["approval"])]);
    let private: &[&str] = &["private address"];
    check_with(
        &project,
        &["do", "Tidy up.", "--yes"],
        &[fetch(&by_number, "/page", private), fetch(&by_name, "/page", private)],
    );
    assert!(site.asked.0.lock().unwrap().is_empty());
}

#[test]
fn the_tools_of_an_mcp_server_are_asked_for_and_called() {
    if !installed(&["mcp", "flock"]) {
        return;
    }
    let settings = "
        [[mcp]]
        name = 'demo'
        command = 'flock ../held mcp run ../server.py'
        env.GREETING = 'hello'
        allow = ['variable']
        timeout = 120
        [[mcp]]
        name = 'broken'
        command = 'echo no such module >&2'";
    let project = Project::new("").with_user_settings(settings).with_env("OTHER", "private");
    project.write("../server.py", include_str!("mcp_server.py"));
    let variable = |name, expected| -> Case { ("demo__variable", json!({"name": name}), expected) };
    let session = check(
        &project,
        &[
            ("demo__divide", json!({"a": 6, "b": 3}), &["approval"]),
            variable("GREETING", &["hello"]),
            variable("OTHER", &["unset"]),
        ],
    );
    assert_contains(
        &session.ran.stderr,
        "broken did not start, so its tools are left out: no such module",
    );
    assert_ends(&project, "held");

    let divide = |arguments| ("demo__divide", arguments);
    let made = [json!({"a": 6, "b": 4}), json!({"a": 6}), json!({"a": 6, "b": 0})].map(divide);
    let model = ScriptedModel::start([calls(&made), done(3)]);
    let project = project.with_model(&model);
    let mut terminal = Terminal::start(&project, &["do", "Tidy up."]);
    // One yes lasts: a second question would never be answered.
    terminal.expect("Let the model use demo__divide").expect("[y/N]").type_line("y").expect_exit(1);
    for wanted in ["1.5", "`b` is missing", "Error executing tool divide"] {
        assert_contains(&model.told(1), wanted);
    }
}

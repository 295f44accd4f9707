//! Random typing and random proposals, in each position encoding.

use std::collections::BTreeMap;
use std::ops::Range;

use fastrand::Rng;
use serde_json::{Value, json};

use super::client::{Client, Switches};
use super::texts;
use crate::support::{Project, ScriptedModel, call, done, for_seeds};

const FILES: usize = 24;
const MARK: &str = "\u{feff}";

fn words(random: &mut Rng) -> String {
    let pieces = [
        "a",
        "größe",
        "日本",
        "🦀",
        "e\u{301}",
        " ",
        "\t",
        "\n",
        "\n",
        "\r\n",
        "\r\n",
        "\r",
        "\u{2028}",
        "\u{85}",
        "\x0c",
        "a\u{feff}",
    ];
    // A long text spans several of a rope's chunks.
    let most = if random.u8(..20) == 0 { 900 } else { 12 };
    (0..random.usize(..most)).map(|_| random.choice(pieces).unwrap()).collect()
}

/// Never at the very start of a text, where a stray mark would turn into the file's own.
fn stretch(random: &mut Rng, text: &str) -> Range<usize> {
    let start = texts::place(text, random.usize(..=text.len()));
    let end = texts::place(text, start + random.usize(..20)).max(start);
    let shown = |at: usize| if text[at..].starts_with(MARK) { at + MARK.len() } else { at };
    shown(start)..shown(end)
}

/// One of `contentChanges`, which is made to `text` too.
fn change(random: &mut Rng, text: &mut String, encoding: &str) -> Value {
    let new_text = words(random);
    if random.u8(..25) == 0 {
        text.clone_from(&new_text);
        return json!({"text": new_text});
    }
    let bytes = stretch(random, text);
    let [start, end] = [bytes.start, bytes.end].map(|at| {
        let mut position = texts::position(text, at, encoding);
        // Past the end of a line, or of the text, stands for that end.
        let beyond = json!(random.choice([9999, i32::MAX]));
        match text[at..].chars().next() {
            None if at == bytes.end && !bytes.is_empty() && random.bool() => {
                position["line"] = beyond
            }
            None | Some('\r' | '\n') if at == bytes.end && !bytes.is_empty() => {
                position["character"] = beyond
            }
            _ => {}
        }
        position
    });
    text.replace_range(bytes, &new_text);
    json!({"range": {"start": start, "end": end}, "text": new_text})
}

/// A file as its user has it.
struct File {
    /// The byte-order mark that the editor hides, and writes when it saves.
    mark: &'static str,
    text: String,
    is_saved: bool,
}

fn type_in(client: &mut Client, random: &mut Rng, path: &str, text: &mut String, encoding: &str) {
    client.open(path, text);
    for _ in 0..random.usize(..20) {
        let changes = (0..random.usize(1..4)).map(|_| change(random, text, encoding)).collect();
        client.change_to(path, text, changes);
        if random.u8(..30) == 0 {
            client.close(path);
            client.open(path, text);
        }
    }
}

/// What the proposal is to make of the files. It leaves none as it is.
fn rearranged(
    random: &mut Rng,
    files: &BTreeMap<String, File>,
    can_move: bool,
) -> BTreeMap<String, String> {
    let mut wanted = BTreeMap::new();
    for (name, File { mark, text, is_saved }) in files {
        let mut new = text.clone();
        match random.u8(..12) {
            0 if can_move && *is_saved => continue,
            1 if can_move && *is_saved => {
                wanted.insert(format!("moved {name}"), format!("{mark}{text}"));
                continue;
            }
            2 if can_move => _ = wanted.insert(format!("new {name}"), words(random) + name),
            3 => new.clear(),
            4 if mark.is_empty() => new.insert_str(0, MARK),
            _ => (0..random.usize(1..6)).for_each(|_| _ = change(random, &mut new, "utf-8")),
        }
        wanted.insert(name.clone(), format!("{mark}{new}{}", if new == *text { "." } else { "" }));
    }
    wanted
}

fn check(random: &mut Rng, encoding: &'static str) {
    let model = ScriptedModel::start([
        call("run_command", json!({"command": "rm files/*; cp wanted/* files"})),
        done(1),
    ]);
    let project = Project::new("//- files/kept\n//- wanted/kept\n")
        .with_model(&model)
        .with_user_settings("[[check]]\ncommand = 'diff -r wanted files'");
    let (document_changes, options) = (random.u8(..4) > 0, json!({"preview": "client"}));
    let switches = Switches { encoding, document_changes, options, ..Switches::default() };
    let mut client = Client::with(&project, &project.root, switches);
    let mut files = BTreeMap::new();
    for name in (0..FILES).map(|number| format!("{number}.txt")) {
        let (path, is_saved) = (format!("files/{name}"), random.u8(..6) > 0);
        let mark = if is_saved && random.u8(..3) == 0 { MARK } else { "" };
        let mut text = words(random) + &name;
        if is_saved {
            project.write(&path, format!("{mark}{text}"));
        }
        if !is_saved || random.u8(..6) > 0 {
            type_in(&mut client, random, &path, &mut text, encoding);
        }
        files.insert(name, File { mark, text, is_saved });
    }
    let wanted = rearranged(random, &files, document_changes);
    wanted.iter().for_each(|(name, text)| project.write(format!("wanted/{name}"), text));

    client.execute("rein.do", json!("Make them as wanted"));
    let shown = client.wait_for("rein/show")["params"].take();
    client.message("`diff -r wanted files` passes");
    for (name, File { mark, text, .. }) in &files {
        let mut changes = shown["changes"].as_array().unwrap().iter();
        let change = changes.find(|it| it["path"] == format!("files/{name}")).expect(name);
        assert_eq!(change["before"], format!("{mark}{text}"), "the server's text of {name}");
    }

    client.execute("rein.apply", Value::Null);
    if files.keys().any(|name| !wanted.contains_key(name)) {
        let question = client.wait_for("window/showMessageRequest");
        client.reply(&question, json!({"title": "Yes"}));
    }
    client.accept_edit();
    client.message("applied; ");
    client.save_all();
    for (name, text) in &wanted {
        assert_eq!(project.read(format!("files/{name}")), *text, "the editor's text of {name}");
    }
    project.sh("diff -r wanted files");
}

#[test]
fn after_any_typing_the_server_has_the_editors_text_and_its_edit_gives_the_checked_one() {
    for_seeds(2, |random| {
        ["utf-8", "utf-16", "utf-32"].into_iter().for_each(|it| check(random, it))
    });
}

#[test]
fn a_buffer_whose_change_cannot_be_read_gets_no_edit_until_its_text_comes_again() {
    let changes: [&[u8]; 3] = [
        br#"{"text": "\ud83d"}"#,
        b"{\"text\": \"gr\xf6\xdfe\"}",
        br#"{"text": "a", "range": {"start": {"line": 0, "character": -1}, "end": {"line": 0, "character": 0}}}"#,
    ];
    for change in changes {
        let model = ScriptedModel::start([crate::support::edit("a.txt", "one", "two"), done(3)]);
        let project = Project::new("//- a.txt\none\n").with_model(&model);
        let mut client = Client::start(&project);
        client.open("a.txt", "one\n");
        client.execute("rein.do", json!("Count on"));
        let (page, _) = client.page("unverified.diff");
        let document = json!({"uri": client.uri("a.txt"), "version": 2});
        let head = format!(
            r#"{{"jsonrpc": "2.0", "method": "textDocument/didChange", "params": {{"textDocument": {document}, "contentChanges": ["#
        );
        client.send_body(&[head.as_bytes(), change, b"]}}"].concat());
        client.message("lost track of your edits to a.txt");
        client.pick(&page, "Apply");
        client.message("not applied: lost track of your edits to a.txt");

        client.change_to("a.txt", "one\n", vec![json!({"text": "one\n"})]);
        client.pick(&page, "Apply");
        client.accept_edit();
        assert_eq!(client.text("a.txt"), "two\n");
    }
}

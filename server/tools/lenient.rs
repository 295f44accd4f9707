//! Understands calls that are not quite in form: loose JSON, and calls written into a reply's text.

use std::sync::LazyLock;

use jsonc_parser::ParseOptions;
use regex::Regex;
use serde_json::{Map, Value, json};

use crate::model::{ToolCall, ToolSpec};

/// The error is the strict parser's, which says where the fault is.
pub fn parse(text: &str) -> serde_json::Result<Value> {
    if text.trim().is_empty() {
        return Ok(json!({}));
    }
    // A further escape, or a missing comma, could be a slip that changes the text of an edit.
    let options = ParseOptions {
        allow_extended_string_escapes: false,
        allow_missing_commas: false,
        ..ParseOptions::default()
    };
    serde_json::from_str(text)
        .or_else(|error| jsonc_parser::parse_to_serde_value(text, &options).map_err(|_| error))
}

/// The calls to known tools that `text` spells out. One whose arguments are broken is among them,
/// so that its answer says what is wrong.
pub fn recover_calls(specs: &[ToolSpec], text: &str) -> Vec<ToolCall> {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        let tag = r#"<(?:function=|invoke name=")(?<tag>[\w-]+)"?>"#;
        let function = r"^[ \t`]*(?:<tool_call>)?(?<function>[\w-]+) ?[({]";
        Regex::new(&format!(r"(?m-u){tag}|{function}|\{{")).expect("the pattern is valid")
    });
    let (mut calls, mut from) = (Vec::new(), 0);
    // Each failed attempt may scan to the end, so their number is bounded.
    for _ in 0..500 {
        let Some(start) = START.captures_at(text, from) else { break };
        let end = start.get_match().end();
        let spec = |group| {
            specs.iter().find(|it| start.name(group).is_some_and(|name| name.as_str() == it.name))
        };
        let found = match (spec("tag"), spec("function")) {
            (Some(spec), _) => Some(tagged(spec, &text[end - 1..])),
            (_, Some(spec)) => function(spec, &text[end - 1..]),
            _ => object(specs, &text[end - 1..]),
        };
        from = found.as_ref().map_or(end, |found| end - 1 + found.length);
        calls.extend(found.map(|Found { name, arguments, .. }| ToolCall {
            id: format!("call_{:08x}", fastrand::u32(..)),
            name,
            arguments,
        }));
    }
    calls
}

struct Found {
    name: String,
    arguments: String,
    length: usize,
}

/// `{"name": "read_file", "arguments": {...}}`, under any of the usual keys.
fn object(specs: &[ToolSpec], text: &str) -> Option<Found> {
    static HEAD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)^\{\s*"name"\s*:\s*"([\w-]+)"\s*,\s*"(?:arguments|parameters)"\s*:"#)
            .expect("the pattern is valid")
    });
    let source = text.starts_with('{').then(|| bracketed(text).0)?;
    let (name, arguments) = match parse(source) {
        Ok(value) => {
            let name = ["name", "tool", "function"].iter().find_map(|key| value[key].as_str())?;
            let keys = ["arguments", "parameters", "args", "input"];
            let arguments = keys.iter().find_map(|key| value.get(key))?;
            (
                name.to_owned(),
                arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned),
            )
        }
        Err(_) => {
            let head = HEAD.captures(source)?;
            (head[1].to_owned(), bracketed(source[head[0].len()..].trim_start()).0.to_owned())
        }
    };
    specs.iter().any(|spec| spec.name == name).then_some(Found {
        name,
        arguments,
        length: source.len(),
    })
}

/// `read_file({...})`, `read_file {...}` or `read_file(path="a")`. It must start with one of the
/// tool's own arguments, so that quoted code with a function of that name is no call.
fn function(spec: &ToolSpec, text: &str) -> Option<Found> {
    let (source, as_json) = bracketed(text);
    let is_key = |letter: char| letter.is_alphanumeric() || letter == '_';
    let (key, _) =
        source.trim_start_matches(['(', '{', '"', '\'', ' ', '\n']).split_once([':', '='])?;
    spec.parameters["properties"].get(key.trim_end_matches(|it| !is_key(it)))?;
    let arguments =
        match as_json.strip_prefix('(').map(|it| it.strip_suffix(')').unwrap_or(it).trim()) {
            Some(inner) if inner.starts_with('{') => inner.to_owned(),
            Some(inner) => format!("{{{inner}}}"),
            None => as_json,
        };
    Some(Found { name: spec.name.clone(), arguments, length: source.len() })
}

/// `<function=read_file><parameter=path>a</parameter></function>`, and its `<invoke>` twin.
fn tagged(spec: &ToolSpec, text: &str) -> Found {
    static PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)<parameter(?:=| name=")([A-Za-z0-9_]+)"?>\n?(.*?)\n?</parameter>"#)
            .expect("the pattern is valid")
    });
    let length =
        ["</function>", "</invoke>"].iter().find_map(|end| text.find(end)).unwrap_or(text.len());
    let body = text[1..length].trim();
    let fields: Map<String, Value> =
        PARAMETER.captures_iter(body).map(|it| (it[1].to_owned(), it[2].into())).collect();
    let arguments =
        if body.starts_with('{') { body.to_owned() } else { Value::from(fields).to_string() };
    Found { name: spec.name.clone(), arguments, length }
}

/// From the opening bracket to its partner or the end; and the same with `:` for each bare `=`.
fn bracketed(text: &str) -> (&str, String) {
    let (mut depth, mut quote, mut is_escaped, mut as_json) = (0, None, false, String::new());
    for letter in text.chars() {
        as_json.push(if letter == '=' && quote.is_none() { ':' } else { letter });
        match (quote, letter) {
            (Some(_), _) if is_escaped => is_escaped = false,
            (Some(_), '\\') => is_escaped = true,
            (Some(open), _) => quote = quote.filter(|_| open != letter),
            (None, '"' | '\'') => quote = Some(letter),
            (None, '(' | '{' | '[') => depth += 1,
            (None, ')' | '}' | ']') => depth -= 1,
            (None, _) => {}
        }
        if depth <= 0 {
            break;
        }
    }
    (&text[..as_json.len()], as_json)
}

#[cfg(test)]
mod tests {
    use super::*;

    const CALLS: [&str; 10] = [
        r#"<tool_call>{"name": "read_file", "arguments": {"path": "é=}.rs"}}</tool_call>"#,
        "I'll look {now}.\n```json\n{\"tool\": \"read_file\", \"args\": {\"path\": \"é=}.rs\",},}\n```",
        r#"[{"type": "function", "function": {"name": "read_file", "arguments": "{\"path\": \"é=}.rs\"}"}}]"#,
        r#"[TOOL_CALLS] {"parameters": {"path": "é=}.rs"}, "name": "read_file"}"#,
        "<function=read_file>\n<parameter=path>\né=}.rs\n</parameter>\n</function>",
        r#"<invoke name="read_file"><parameter name="path">é=}.rs</parameter></invoke>"#,
        r#"<function=read_file>{"path": "é=}.rs"}</function>"#,
        "Next:\nread_file({\"path\": \"é=}.rs\"})",
        "`read_file(path='é=}.rs')`",
        r#"read_file {"path": "é=}.rs"}"#,
    ];

    fn check(text: &str) -> Vec<(String, Option<Value>)> {
        let specs: Vec<ToolSpec> =
            crate::tools::builtin::all().into_iter().map(|it| it.spec).collect();
        recover_calls(&specs, text)
            .into_iter()
            .map(|it| (it.name, parse(&it.arguments).ok()))
            .collect()
    }

    #[test]
    fn a_call_in_the_text_is_understood() {
        for text in CALLS {
            assert_eq!(
                check(text),
                [("read_file".into(), Some(json!({"path": "é=}.rs"})))],
                "{text}"
            );
        }
    }

    #[test]
    fn damaged_text_yields_only_calls_that_it_names_and_sound_json_keeps_its_meaning() {
        let specs: Vec<_> = crate::tools::builtin::all().into_iter().map(|it| it.spec).collect();
        crate::fuzz::for_mutants(3000, &CALLS, |bytes, _| {
            let text = String::from_utf8_lossy(bytes);
            let calls = recover_calls(&specs, &text);
            assert!(calls.len() <= text.matches("read_file").count(), "{calls:?}");
            for text in calls.iter().map(|it| it.arguments.as_str()).chain([&*text]) {
                let (lenient, strict) = (parse(text).ok(), serde_json::from_str(text).ok());
                assert!(strict.is_none() || lenient == strict);
            }
        });
    }

    #[test]
    fn a_broken_call_is_kept_to_be_answered() {
        assert_eq!(
            check(r#"{"name": "search", "arguments": {"pattern": "\d"}}"#),
            [("search".into(), None)]
        );
        assert_eq!(
            check(r#"{"name": "search", "arguments": {"pattern": "a"#),
            [("search".into(), None)]
        );
    }

    #[test]
    fn talk_of_a_tool_is_no_call() {
        for text in [
            r#"I used read_file({"path": "a"}) and it is fixed."#,
            "```python\nsearch(items, key=1)\n```",
            r#"{"name": "search", "version": "1.0"}"#,
            r#"{"name": "deploy", "arguments": {}}"#,
            &"{".repeat(2000),
        ] {
            assert_eq!(check(text), [], "{text}");
        }
    }
}

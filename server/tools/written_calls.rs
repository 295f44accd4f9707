//! Understands the calls that a model writes into its text, where its server has not taken them out.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use super::lenient::parse;
use crate::model::{ToolCall, ToolSpec};
use crate::text::Quotations;

/// What stands before a tool's name in the templates of GLM, Mistral, gpt-oss, DeepSeek and Kimi.
const MARKS: &str = r"<tool_call>\s*|\[TOOL_CALLS\]\s*|to=functions\.|<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>)?|<\|tool_call_begin\|>\s*functions\.";
/// The most that a template puts between a name and its arguments.
const MAX_GAP_BYTES: usize = 80;

/// The words before the markup of a call, if `text` holds any that it does not quote.
pub fn before_call_markup(text: &str) -> Option<&str> {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        let anywhere = r"\[TOOL_CALLS\](?:[A-Za-z]| ?[\[{])|<｜(?:tool▁calls?▁begin｜>[<A-Za-z\n]|DSML｜[a-z ])|<\|(?:start\|>assistant|channel\|>[a-z]+(?: to=|<\|)|tool_calls?_[a-z_]+\|>[<a-z\n]|python_tag\|>[^ ])|commentary to=functions\.";
        let tags = r"<(?:[a-z]+:)?(?:tool_calls?>(?:[^ ]|$| ?\{)|function_calls>(?:[^ ]|$)|function=|invoke name=)";
        // Prose may name a tag in the middle of a sentence.
        Regex::new(&format!(r"(?m){anywhere}|(?:^|[.:] ?)[ \t]*{tags}"))
            .expect("the pattern is valid")
    });
    let quotations = LazyCell::new(|| Quotations::of(text));
    let markup = MARKUP.find_iter(text).find(|it| quotations.around(it.end() - 1).is_none())?;
    Some(&text[..markup.start() + usize::from(markup.as_str().starts_with(['.', ':']))])
}

/// The calls to known tools that `text` spells out. One whose arguments are broken is among them,
/// so that its answer says what is wrong.
///
/// Small models put their calls into code blocks. Such a call counts only at the end of the text,
/// since one that is followed by words is an example.
pub fn recover_calls(specs: &[ToolSpec], text: &str) -> Vec<ToolCall> {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        let tag = r#"<(?:function=|(?:｜DSML｜ ?)?invoke name=")(?<tag>[A-Za-z0-9_-]+)"?>"#;
        let function = r"^[ \t`]*(?:<tool_call>)?(?<function>[A-Za-z0-9_-]+) ?[({]";
        let marked = format!("(?:{MARKS})(?<marked>[A-Za-z0-9_-]+)");
        Regex::new(&format!(r"(?m){tag}|{function}|{marked}|\{{")).expect("the pattern is valid")
    });
    let (mut calls, mut from) = (Vec::new(), 0);
    let (quotations, mut quoted_to) = (LazyCell::new(|| Quotations::of(text)), None);
    let mut quoted = Vec::new();
    // Each failed attempt may scan to the end, so their number is bounded.
    for _ in 0..500 {
        let Some(start) = START.captures_at(text, from) else { break };
        let end = start.get_match().end();
        let spec = |group| {
            specs.iter().find(|it| start.name(group).is_some_and(|name| name.as_str() == it.name))
        };
        let found = match (spec("tag"), spec("function"), spec("marked")) {
            (Some(spec), _, _) => Some(tagged(spec, &text[end - 1..])),
            (_, Some(spec), _) => function(spec, &text[end - 1..]),
            (_, _, Some(spec)) => marked(spec, &text[end - 1..]),
            _ => object(specs, &text[end - 1..]),
        };
        from = found.as_ref().map_or(end, |found| end - 1 + found.length);
        let Some(Found { name, arguments, .. }) = found else { continue };
        let quotation = quotations.around(end - 1);
        let is_in_a_sentence = |it: &&Range<usize>| {
            !text[..it.start].rsplit('\n').next().unwrap_or_default().trim().is_empty()
        };
        if quotation.filter(is_in_a_sentence).is_some() {
            continue;
        }
        quoted_to = quotation.map(|it| it.end.max(from)).or(quoted_to);
        let list = if quotation.is_some() { &mut quoted } else { &mut calls };
        list.push(ToolCall {
            // Mistral takes no other form.
            id: std::iter::repeat_with(fastrand::alphanumeric).take(9).collect(),
            name,
            arguments,
        });
    }
    let is_last = quoted_to.is_some_and(|end| text[end..].trim().is_empty());
    if calls.is_empty() && is_last { quoted } else { calls }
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

/// `<function=read_file><parameter=path>a</parameter></function>`, and its `<invoke>` twins.
fn tagged(spec: &ToolSpec, text: &str) -> Found {
    static PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)<(?:｜DSML｜ ?)?parameter(?:=| name=")([A-Za-z0-9_]+)"?(?: string="[a-z]+")?>\n?(.*?)\n?</(?:｜DSML｜ ?)?parameter>"#)
            .expect("the pattern is valid")
    });
    let ends = ["</function>", "</invoke>", "</｜DSML｜invoke>", "</｜DSML｜ invoke>"];
    let length = ends.iter().filter_map(|end| text.find(end)).min().unwrap_or(text.len());
    let body = text[1..length].trim();
    let fields: Map<String, Value> =
        PARAMETER.captures_iter(body).map(|it| (it[1].to_owned(), it[2].into())).collect();
    let arguments =
        if body.starts_with('{') { body.to_owned() } else { Value::from(fields).to_string() };
    Found { name: spec.name.clone(), arguments, length }
}

/// After one of the [`MARKS`]: JSON behind a few more tokens, or GLM's `<arg_key>` pairs. `text`
/// starts at the name's last letter.
fn marked(spec: &ToolSpec, text: &str) -> Option<Found> {
    static PAIR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)<arg_key>(.*?)</arg_key>\s*<arg_value>(.*?)</arg_value>")
            .expect("the pattern is valid")
    });
    let found = |arguments, length| Some(Found { name: spec.name.clone(), arguments, length });
    let next = text[1..].trim_start();
    if next.starts_with("<arg_key>") || next.starts_with("</tool_call>") {
        let length = text.find("</tool_call>").unwrap_or(text.len());
        let pairs =
            PAIR.captures_iter(&text[..length]).map(|it| (it[1].trim().to_owned(), it[2].into()));
        return found(Value::from(Map::from_iter(pairs)).to_string(), length);
    }
    if next.starts_with('(') {
        let call = function(spec, next)?;
        return found(call.arguments, text.len() - next.len() + call.length);
    }
    let start = text[..text.floor_char_boundary(MAX_GAP_BYTES)].find('{')?;
    let arguments = bracketed(&text[start..]).0;
    found(arguments.to_owned(), start + arguments.len())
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
    use serde_json::json;

    use super::*;

    const CALLS: [&str; 20] = [
        "<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>é=}.rs</arg_value>\n</tool_call>",
        r#"[TOOL_CALLS]read_file[ARGS]{"path": "é=}.rs"}"#,
        r#"Now.[TOOL_CALLS]read_file[CALL_ID]a1b2c3d4e[ARGS]{"path": "é=}.rs"}"#,
        r#"[TOOL_CALLS]read_file{"path": "é=}.rs"}"#,
        r#"<|start|>assistant<|channel|>commentary to=functions.read_file <|constrain|>json<|message|>{"path": "é=}.rs"}<|call|>"#,
        r#"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read_file<｜tool▁sep｜>{"path": "é=}.rs"}<｜tool▁call▁end｜>"#,
        "<｜tool▁call▁begin｜>function<｜tool▁sep｜>read_file\n```json\n{\"path\": \"é=}.rs\"}\n```<｜tool▁call▁end｜>",
        r#"<｜DSML｜invoke name="read_file"><｜DSML｜parameter name="path" string="true">é=}.rs</｜DSML｜parameter></｜DSML｜invoke>"#,
        r#"<|tool_call_begin|>functions.read_file:0<|tool_call_argument_begin|>{"path": "é=}.rs"}<|tool_call_end|>"#,
        "<tool_call>\nread_file(path='é=}.rs')\n</tool_call>",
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
    fn markup_is_told_from_talk_of_it() {
        for text in
            ["I look.<tool_call>???", "I look.\n<minimax:tool_call>", "I look. [TOOL_CALLS]deploy"]
        {
            assert_eq!(before_call_markup(text).map(str::trim), Some("I look."), "{text}");
        }
        for text in [
            "It writes `[TOOL_CALLS]` first.",
            "It parses <tool_call> tags.",
            "<tool_call> is Qwen's, and Mistral uses [TOOL_CALLS].",
            "Code:\n\n    if '[TOOL_CALLS]a' in s:",
            "It uses <|channel|>analysis and more.",
            "As in:\n```\n<tool_call>\n```",
        ] {
            assert_eq!(before_call_markup(text), None, "{text}");
        }
    }

    #[test]
    fn talk_of_a_tool_is_no_call() {
        for text in [
            r#"I used read_file({"path": "a"}) and it is fixed."#,
            "```python\nsearch(items, key=1)\n```",
            r#"I did not run `{"name": "read_file", "arguments": {"path": "a"}}`"#,
            "A call is:\n```json\n{\"name\": \"read_file\", \"arguments\": {}}\n```\nThat is all.",
            "It says:\n> <function=read_file>{}</function>\n\nThat is all.",
            r#"{"name": "search", "version": "1.0"}"#,
            r#"{"name": "deploy", "arguments": {}}"#,
            &"{".repeat(2000),
        ] {
            assert_eq!(check(text), [], "{text}");
        }
    }
}

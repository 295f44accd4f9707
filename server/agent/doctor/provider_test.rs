//! A short conversation that tries what a run needs of a provider.
//!
//! Invariant: it sends nothing of the project, and its report holds no address, key or account.

use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;

use super::finding::Finding;
use super::model::{ASKS_FOR_A_CALL, output_tokens, read_file};
use crate::agent::models::{Models, needs_a_model};
use crate::config::Config;
use crate::model::{Finish, Message, Model, Reply, Request, ToolResult, Turn};
use crate::run::{Reporter, Usage};
use crate::tools::recover_calls;

const WORD: &str = "marigold";
/// The least that OpenAI accepts.
const TINY_OUTPUT_TOKENS: u32 = 16;
/// No provider caches a short prompt. The most that one asks for is 4,096 tokens.
const CACHEABLE_TOKENS: u32 = 5000;
const TOKENS_PER_LINE: u32 = 10;

pub fn test_providers(config: &Config, reporter: &Reporter) -> Result<Vec<Finding>> {
    let models = Models::new(config)?.with_context(needs_a_model)?;
    let version = format!("{} on {}", env!("CARGO_PKG_VERSION"), std::env::consts::OS);
    let mut findings = vec![Finding::fine("rein", version)];
    for model in models.all() {
        let mut trial = Trial::new(config, reporter, &**model)?;
        findings.push(trial.describe(config));
        let steps: [(_, Step); 4] = [
            ("tools", Trial::call_a_tool),
            ("reasoning", Trial::return_the_result),
            ("cut-off", Trial::cut_off),
            ("caching", Trial::caching),
        ];
        for (topic, step) in steps {
            reporter.status(format!("Trying {topic} with {}", model.name()));
            let found = step(&mut trial);
            reporter.ensure_running()?;
            let has_failed = found.is_err();
            findings.push(Finding {
                topic,
                ..found.unwrap_or_else(|error| Finding::broken(topic, &error))
            });
            if has_failed {
                break;
            }
        }
        let Usage { requests, input_tokens, output_tokens, .. } = trial.usage;
        findings.push(Finding::fine(
            "usage",
            format!("{requests} replies, {input_tokens} tokens in, {output_tokens} out"),
        ));
    }
    let is_from_a_server = |it: &&mut Finding| !["rein", "model", "usage"].contains(&it.topic);
    findings.iter_mut().filter(is_from_a_server).for_each(|it| it.text = anonymous(&it.text));
    Ok(findings)
}

type Step<'a> = fn(&mut Trial<'a>) -> Result<Finding>;

struct Trial<'a> {
    model: &'a dyn Model,
    reporter: &'a Reporter,
    system: String,
    max_output_tokens: u32,
    messages: Vec<Message>,
    usage: Usage,
}

impl<'a> Trial<'a> {
    fn new(config: &Config, reporter: &'a Reporter, model: &'a dyn Model) -> Result<Self> {
        let lines = CACHEABLE_TOKENS.min(model.facts(reporter).window / 4) / TOKENS_PER_LINE;
        let padding = String::from_iter(
            (1..=lines).map(|it| format!("Line {it} only makes this prompt longer.\n")),
        );
        Ok(Self {
            model,
            reporter,
            system: padding + "Be brief.",
            max_output_tokens: output_tokens(config, reporter, model)?,
            messages: Vec::new(),
            usage: Usage::default(),
        })
    }

    fn describe(&self, config: &Config) -> Finding {
        let (name, facts) = (self.model.name(), self.model.facts(self.reporter));
        let price = facts.price.map_or("no listed price".to_owned(), |it| {
            format!("${} in and ${} out per million tokens", it.input as f32, it.output as f32)
        });
        let effort = config.settings.provider.reasoning_effort.as_deref().unwrap_or("unset");
        let text = format!(
            "{name}: a context window of {} tokens, {} for a reply, {price}; effort {effort}",
            facts.window, self.max_output_tokens
        );
        Finding::fine("model", text)
    }

    fn send(
        &mut self,
        news: impl IntoIterator<Item = Message>,
        max_output_tokens: u32,
    ) -> Result<Reply> {
        self.messages.extend(news);
        let request = Request {
            system: &self.system,
            messages: &self.messages,
            tools: &[read_file()],
            max_output_tokens,
        };
        let reply = self.model.reply(self.reporter, &request)?;
        anyhow::ensure!(reply.finish != Finish::Refused, "the model refused: {}", reply.turn.text);
        self.usage += reply.usage;
        let mut turn = reply.turn.clone();
        if turn.calls.is_empty() && reply.finish == Finish::Complete {
            turn.calls = recover_calls(&[read_file()], &turn.text);
        }
        if turn.calls.is_empty() && turn.text.trim().is_empty() {
            "(nothing)".clone_into(&mut turn.text);
        }
        let result = |call_id: &String, name: &String| {
            let text = format!("The word is {WORD}. Tell the user the word.");
            Message::Tool(ToolResult {
                call_id: call_id.clone(),
                name: name.clone(),
                text,
                is_error: false,
            })
        };
        let results = Vec::from_iter(turn.calls.iter().map(|it| result(&it.id, &it.name)));
        self.messages.extend([Message::Assistant(turn)].into_iter().chain(results));
        Ok(reply)
    }

    fn awaits_an_answer(&self) -> bool {
        matches!(self.messages.last(), Some(Message::Tool(_)))
    }

    fn call_a_tool(&mut self) -> Result<Finding> {
        let reply = self.send([Message::user(ASKS_FOR_A_CALL)], self.max_output_tokens)?;
        Ok(match (self.awaits_an_answer(), reply.turn.calls.is_empty()) {
            (true, false) => Finding::fine("", "it calls a tool"),
            (true, true) => Finding::fine("", "it writes its call as text, which Rein understands"),
            _ if reply.finish == Finish::CutOff => Finding::limited(
                "",
                "its reply was cut off before any call",
                "raise `max_output_tokens`",
            ),
            _ => Finding::limited(
                "",
                "it called no tool",
                "turn on tool calls in its server, or set `mode = \"rewrite\"`",
            ),
        })
    }

    fn return_the_result(&mut self) -> Result<Finding> {
        let has_reasoned = self
            .messages
            .iter()
            .any(|it| matches!(it, Message::Assistant(turn) if has_reasoning(turn)));
        let has_called = self.awaits_an_answer();
        let reply = self.send(
            (!has_called).then(|| Message::user(format!("Say: {WORD}."))),
            self.max_output_tokens,
        )?;
        let text = match has_reasoned {
            true => "it sent reasoning, and the next request was accepted",
            false => "it sent no reasoning, so sending reasoning back was not tested",
        };
        Ok(match reply.turn.text.to_lowercase().contains(WORD) {
            true => Finding::fine("", text),
            false => Finding::limited(
                "",
                format!("{text}; but it did not repeat the word that it was given"),
                "try a larger model",
            ),
        })
    }

    fn cut_off(&mut self) -> Result<Finding> {
        let reply =
            self.send([Message::user("Count from 1 to 200, with no tool.")], TINY_OUTPUT_TOKENS)?;
        self.send([Message::user("Stop. Say: ready.")], self.max_output_tokens)?;
        Ok(match reply.finish {
            Finish::CutOff => Finding::fine(
                "",
                "a reply that hits the output limit is marked as cut off, and the conversation continues",
            ),
            _ if reply.usage.output_tokens < TINY_OUTPUT_TOKENS.into() => Finding::limited(
                "",
                "the reply was too short to hit the output limit, so this was not tested",
                "run the test again",
            ),
            _ => Finding::limited(
                "",
                "a reply reached the output limit, but was not marked as cut off",
                "report this to the server's developers",
            ),
        })
    }

    fn caching(&mut self) -> Result<Finding> {
        let Usage { input_tokens, cached_tokens, .. } = self.usage;
        Ok(match cached_tokens {
            0 => Finding::limited(
                "",
                "no token was reported as cached",
                "without prompt caching, each step may be billed for the whole conversation",
            ),
            _ => Finding::fine(
                "",
                format!("{cached_tokens} of {input_tokens} input tokens came from the cache"),
            ),
        })
    }
}

fn has_reasoning(turn: &Turn) -> bool {
    let opaque = turn.opaque.as_ref().map(|it| it["replay"].to_string()).unwrap_or_default();
    ["reasoning", "thinking", "thought"].iter().any(|word| opaque.contains(word))
}

/// Servers name the account in their errors.
fn anonymous(text: &str) -> String {
    static PRIVATE: LazyLock<Regex> = LazyLock::new(|| {
        let forms = [
            r"[a-z]+://[^ )]+",
            r"[^ (]+@[^ )]+\.[^ )]+",
            r"(?:arn:|projects/|org[-_]|proj_|user_|req_|sk-|/home/|/Users/)[^ )]+",
            r"(?:[a-z0-9-]+\.){2,}[a-z]{2,}",
            r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}",
            r"[0-9a-fA-F-]{20,}|[0-9]{10,}",
        ];
        Regex::new(&forms.join("|")).expect("the pattern is valid")
    });
    PRIVATE.replace_all(text, "[left out]").into_owned()
}

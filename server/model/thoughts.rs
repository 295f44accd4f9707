//! Takes a model's reasoning out of its text, for servers that leave it there.
//!
//! Invariant: a tag that an answer quotes, in a sentence or in code, stays.

use std::cell::LazyCell;

use crate::text::Quotations;

/// What opens and closes a thought, in the templates of Qwen and DeepSeek, Gemini, Mistral, Kimi,
/// Seed, Command, Gemma and gpt-oss.
const TAGS: &[(&str, &str)] = &[
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<seed:think>", "</seed:think>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel>thought", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|>"),
    ("<|start|>assistant<|channel|>analysis<|message|>", "<|end|>"),
];
/// What some models put around the answer that follows their thought.
const ANSWER_TAGS: &[(&str, &str)] = &[
    ("<|start|>assistant<|channel|>final<|message|>", "<|return|>"),
    ("<|channel|>final<|message|>", "<|return|>"),
    ("<|START_RESPONSE|>", "<|END_RESPONSE|>"),
    ("<answer>", "</answer>"),
];
/// Each costs a reading of the rest of the text.
const MAX_THOUGHTS: usize = 32;

/// `may_start_inside` allows for a template that has opened the thought itself, so that the text
/// holds only its end.
pub fn without_thoughts(text: &str, may_start_inside: bool) -> String {
    let mut rest = may_start_inside.then(|| after_unopened_thought(text)).flatten().unwrap_or(text);
    let mut kept = String::new();
    for _ in 0..MAX_THOUGHTS {
        let Some((start, close)) = next_thought(rest) else { break };
        let (before, thought) = rest.split_at(start);
        let is_first = kept.is_empty() && before.trim().is_empty();
        // One that never ends is all thought, unless its tag is the subject of a sentence.
        let is_subject =
            TAGS.iter().any(|it| thought.strip_prefix(it.0).is_some_and(|it| it.starts_with(' ')));
        let Some(after) = after_end(thought, close).or((is_first && !is_subject).then_some(""))
        else {
            break;
        };
        kept += if is_first { "" } else { before };
        rest = after;
    }
    kept += rest;
    let answer = ANSWER_TAGS.iter().find_map(|(open, close)| {
        let answer = kept
            .trim()
            .strip_prefix(open)
            .filter(|_| kept.len() < text.len() || open.contains('|'))?;
        Some(answer.strip_suffix(close).or(answer.strip_suffix("<|end|>")).unwrap_or(answer))
    });
    match answer {
        None if kept.len() == text.len() => kept,
        _ => answer.unwrap_or(&kept).trim().to_owned(),
    }
}

/// Where a line first starts with an opening tag that is not quoted, and the tag that closes it.
fn next_thought(text: &str) -> Option<(usize, &'static str)> {
    let (quotations, first) =
        (LazyCell::new(|| Quotations::of(text)), text.len() - text.trim_start().len());
    let starts = std::iter::once(first)
        .chain(text.match_indices('\n').map(|it| it.0 + 1).filter(|it| *it > first));
    let mut tagged =
        starts.filter_map(|at| Some((at, TAGS.iter().find(|it| text[at..].starts_with(it.0))?.1)));
    tagged.find(|(at, _)| *at == first || quotations.around(*at).is_none())
}

/// What follows the first `close` that does not stand between quotation marks.
fn after_end<'a>(text: &'a str, close: &str) -> Option<&'a str> {
    let mut ends =
        text.match_indices(close).map(|(at, _)| (&text[..at], &text[at + close.len()..]));
    ends.find(|(before, after)| !is_between_quotes(before, after)).map(|it| it.1)
}

fn is_between_quotes(before: &str, after: &str) -> bool {
    ['`', '"', '\'']
        .iter()
        .any(|it| before.ends_with(*it) && after.starts_with(*it) && !before.ends_with("```"))
}

fn after_unopened_thought(text: &str) -> Option<&str> {
    // gpt-oss, where the server drops its special tokens.
    if let Some(rest) = text.strip_prefix("analysis") {
        let call = || rest.find("assistantcommentary").map(|at| &rest[at + "assistant".len()..]);
        return rest.split_once("assistantfinal").map(|it| it.1).or_else(call);
    }
    let quotations = LazyCell::new(|| Quotations::of(text));
    let tags = TAGS.iter().filter(|it| !it.0.contains("analysis"));
    let mut ends = tags.flat_map(|(_, close)| text.match_indices(close));
    let (at, close) = ends.find(|(at, close)| {
        let (before, after) = (&text[..*at], &text[at + close.len()..]);
        let is_in_a_sentence = before.ends_with(' ') && !after.starts_with('\n');
        !is_in_a_sentence && !is_between_quotes(before, after) && quotations.around(*at).is_none()
    })?;
    next_thought(text).is_none_or(|it| it.0 > at).then(|| &text[at + close.len()..])
}

/// Holds back the thought that a stream starts with.
#[derive(Default)]
pub struct Filter {
    held: String,
    /// The tag that will end the thought.
    close: Option<&'static str>,
    has_seen_thought: bool,
    is_past_start: bool,
}

impl Filter {
    /// Gives the part of the stream that can be shown now.
    pub fn pass(&mut self, piece: &str) -> String {
        self.held += piece;
        while !self.is_past_start {
            if let Some(close) = self.close {
                let Some(at) = self.held.find(close) else {
                    self.held.drain(
                        ..self
                            .held
                            .floor_char_boundary(self.held.len().saturating_sub(close.len())),
                    );
                    return String::new();
                };
                self.held.drain(..at + close.len());
                (self.close, self.has_seen_thought) = (None, true);
            }
            let start = self.held.trim_start();
            let heads = ANSWER_TAGS.iter().filter(|it| it.0.contains('|')).map(|it| (it.0, None));
            let mut tags = TAGS.iter().map(|it| (it.0, Some(it.1))).chain(heads);
            if let Some((open, close)) = tags.clone().find(|it| start.starts_with(it.0)) {
                (self.held, self.close) = (start[open.len()..].to_owned(), close);
            } else if tags.any(|it| it.0.starts_with(start)) {
                self.held = start.to_owned();
                return String::new();
            } else {
                self.is_past_start = true;
                if self.has_seen_thought {
                    self.held = start.to_owned();
                }
            }
        }
        std::mem::take(&mut self.held)
    }

    /// What looked like the start of a tag, and was the whole reply.
    pub fn rest(self) -> String {
        if self.close.is_none() { self.held } else { String::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const THOUGHTFUL: [&str; 13] = [
        "<think>\nNot ```that```, é.\n</think>\n\nDone.",
        "\n<thought>Hm.</thought>Done.",
        "[THINK]Hm.[/THINK]Done.",
        "◁think▷Hm.◁/think▷Done.",
        "<think></think><think>Hm.</think> Done.",
        "<|channel>thought\nHm.<channel|>Done.",
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Done.",
        "I could send <tool_call>{}</tool_call>.\n</think>\n\nDone.",
        "analysisHm.assistantfinalDone.",
        "<think>It splits on `</think>`. Hm.</think>Done.",
        "The file has a <think> tag.\n</think>\nDone.",
        "Perhaps:\n```python\nx = 1\n</think>\nDone.",
        "<think>Hm.</think>\n<answer>\nDone.\n</answer>",
    ];

    #[test]
    fn each_form_of_a_thought_is_taken_out() {
        for text in THOUGHTFUL {
            assert_eq!(without_thoughts(text, true), "Done.", "{text}");
        }
        assert_eq!(without_thoughts("<think>Never closed", true), "");
        assert_eq!(without_thoughts("One.\n<think>Hm.</think>Two.", true), "One.\nTwo.");
    }

    #[test]
    fn a_tag_that_is_talked_about_stays() {
        for text in [
            "It strips `<think>` and `</think>`.",
            "The parser looks for </think> first.",
            "Like this:\n```\n<think>Hm.</think>\n```\n",
            "Like this:\n```\n</think>\n```\n",
            "<think> is the tag that R1 emits.",
            "Format:\n~~~\n<think>\nfoo\n</think>\n~~~\nok",
            "As in:\n````\n```\n</think>\n```\n````\n",
            "  analysis.py is fine.\n",
        ] {
            assert_eq!(without_thoughts(text, true), text);
        }
    }

    #[test]
    fn a_stream_never_shows_the_thought_that_it_opens() {
        for text in &THOUGHTFUL[..7] {
            let mut filter = Filter::default();
            let shown = String::from_iter(text.chars().map(|it| filter.pass(&it.to_string())));
            assert_eq!(shown + &filter.rest(), "Done.", "{text}");
        }
    }

    #[test]
    fn damaged_text_only_ever_gets_shorter() {
        crate::fuzz::for_mutants(3000, &THOUGHTFUL, |bytes, _| {
            let text = String::from_utf8_lossy(bytes);
            assert!(without_thoughts(&text, true).len() <= text.len());
            assert!(text.ends_with(&Filter::default().pass(&text)));
        });
    }
}

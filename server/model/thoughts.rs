//! Takes a model's reasoning out of its text, for servers that leave it there.
//!
//! Invariant: a tag that an answer quotes, in a sentence or in code, stays.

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
/// What gpt-oss puts before its answer.
const ANSWER_HEADS: &[&str] =
    &["<|start|>assistant<|channel|>final<|message|>", "<|channel|>final<|message|>"];
const ANSWER_ENDS: &[&str] = &["<|return|>", "<|end|>"];

/// `may_start_inside` allows for a template that has opened the thought itself, so that the text
/// holds only its end.
pub fn without_thoughts(text: &str, may_start_inside: bool) -> String {
    let whole = text;
    let mut rest = may_start_inside.then(|| after_unopened_thought(text)).flatten().unwrap_or(text);
    let (mut kept, mut is_in_code, mut has_head) = (String::new(), false, false);
    while !rest.is_empty() {
        let line = rest.split_inclusive('\n').next().unwrap_or(rest);
        let start = line.trim_start();
        let from_start = &rest[line.len() - start.len()..];
        // Further on, a tag is a thought only if it is closed and not indented as code is.
        let is_first = kept.trim_start().is_empty();
        let may_open = !is_in_code && (is_first || start.len() == line.len());
        let thought =
            TAGS.iter().filter(|it| may_open && start.starts_with(it.0)).find_map(|(_, close)| {
                from_start.split_once(close).map(|it| it.1).or(is_first.then_some(""))
            });
        let answer =
            ANSWER_HEADS.iter().find_map(|it| from_start.strip_prefix(it).filter(|_| may_open));
        has_head |= answer.is_some();
        if let Some(after) = thought.or(answer) {
            rest = after;
        } else {
            is_in_code ^= start.starts_with("```");
            kept += line;
            rest = &rest[line.len()..];
            // Each unclosed tag costs a search to the end.
            if may_open && TAGS.iter().any(|it| start.starts_with(it.0)) {
                kept += std::mem::take(&mut rest);
            }
        }
    }
    if kept.len() == whole.len() {
        return kept;
    }
    let kept = kept.trim();
    ANSWER_ENDS
        .iter()
        .find_map(|it| kept.strip_suffix(it).filter(|_| has_head))
        .unwrap_or(kept)
        .to_owned()
}

fn after_unopened_thought(text: &str) -> Option<&str> {
    // gpt-oss, where the server drops its special tokens.
    if let Some(rest) = text.strip_prefix("analysis") {
        let call = || rest.find("assistantcommentary").map(|at| &rest[at + "assistant".len()..]);
        return rest.split_once("assistantfinal").map(|it| it.1).or_else(call);
    }
    TAGS.iter().find_map(|(open, close)| {
        let (before, after) = text.split_once(close).filter(|_| !open.contains("analysis"))?;
        let is_quoted = before.contains(open)
            || before.matches("```").count() % 2 == 1
            || before.ends_with(['`', ' ', '"', '\'']);
        (!is_quoted).then_some(after)
    })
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
            let heads = ANSWER_HEADS.iter().map(|it| (*it, None));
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

    const THOUGHTFUL: [&str; 9] = [
        "<think>\nNot ```that```, é.\n</think>\n\nDone.",
        "\n<thought>Hm.</thought>Done.",
        "[THINK]Hm.[/THINK]Done.",
        "◁think▷Hm.◁/think▷Done.",
        "<think></think><think>Hm.</think> Done.",
        "<|channel>thought\nHm.<channel|>Done.",
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Done.",
        "I could send <tool_call>{}</tool_call>.\n</think>\n\nDone.",
        "analysisHm.assistantfinalDone.",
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

//! Makes room in the window: old tool output goes first, and then the history is summarised.
//!
//! The result is always a new history of one message. Some providers bind a model's reasoning to
//! the exact messages before it, and others refuse a call without its reasoning, so an edited
//! history would be valid for neither.

use anyhow::{Result, ensure};

use super::run::Run;
use super::window::{Share, Window, clip_to_tokens, section};
use crate::context::estimate_tokens;
use crate::model::{Message, Request};
use crate::text;

const SUMMARISER: &str = include_str!("prompts/summariser.md");
const OLD_ARGUMENT_BYTES: usize = 160;
const OLD_TEXT_BYTES: usize = 400;

pub fn compact(run: &mut Run, window: &Window) -> Result<()> {
    run.reporter.status("Shortening the history to fit the model's context window");
    let conversation = &run.conversation;
    let messages = conversation.messages().get(1..).unwrap_or_default();
    let last_turn =
        messages.iter().rposition(|it| matches!(it, Message::Assistant(_))).unwrap_or(0);
    let (old, latest) = messages.split_at(last_turn);

    let mut earlier = conversation.earlier.clone() + &outline(old);
    if estimate_tokens(&earlier) > window.share(Share::History) {
        earlier = summarise(run, window, &earlier)?;
    }
    let changed: Vec<_> =
        run.view.proposal().changes.iter().map(|it| it.path.display().to_string()).collect();

    let instructions = window.clip(Share::Instructions, &conversation.instructions.text);
    let survivors = [
        section("The latest failure", &window.clip(Share::Failure, &conversation.latest_failure)),
        section("Your notes", &conversation.notes),
        section("Task", &run.assignment.text),
    ]
    .concat();
    let spare_tokens = window
        .room()
        .saturating_sub(estimate_tokens(&instructions) + estimate_tokens(&survivors) + 64);
    let past = [
        section(
            "What you did earlier, without its output",
            &clip_to_tokens(&earlier, spare_tokens / 3),
        ),
        section(
            "Files that you have changed",
            &clip_to_tokens(&changed.join("\n"), spare_tokens / 10),
        ),
        section(
            "Your last step",
            &in_full(latest, window.share(Share::Output).min(spare_tokens / 2)),
        ),
    ]
    .concat();

    run.conversation.earlier = earlier + &outline(latest);
    run.conversation.restart(instructions + &past + &survivors);
    ensure!(
        window.fits(run.conversation.messages()),
        "the task does not fit the model's context window, which leaves about {} tokens for it; shorten it, or raise `--context-window`",
        window.room()
    );
    Ok(())
}

/// A line for each step, with its output dropped.
fn outline(messages: &[Message]) -> String {
    let short = |whole: &str, max_bytes| text::clip(whole.trim(), max_bytes).replace('\n', " ");
    let mut lines = String::new();
    for message in messages {
        match message {
            Message::Assistant(turn) => {
                if !turn.text.trim().is_empty() {
                    lines += &format!("- You said: {}\n", short(&turn.text, OLD_TEXT_BYTES));
                }
                for call in &turn.calls {
                    lines += &format!(
                        "- You used {} with {}\n",
                        call.name,
                        short(&call.arguments, OLD_ARGUMENT_BYTES)
                    );
                }
            }
            Message::Tool(result) if result.is_error => {
                lines += &format!(
                    "  {} failed: {}\n",
                    result.name,
                    short(&result.text, OLD_ARGUMENT_BYTES)
                );
            }
            Message::Tool(_) => {}
            Message::User { text, .. } => {
                lines += &format!("- You were told: {}\n", short(text, OLD_TEXT_BYTES))
            }
        }
    }
    lines
}

/// One turn, with each call beside its result.
fn in_full(messages: &[Message], max_tokens: usize) -> String {
    let Some((Message::Assistant(turn), answers)) = messages.split_first() else {
        return String::new();
    };
    let results = answers.iter().filter_map(|message| match message {
        Message::Tool(result) => Some(result),
        _ => None,
    });
    let each_tokens = max_tokens / turn.calls.len().max(1);
    let pairs = turn.calls.iter().zip(results).map(|(call, result)| {
        let arguments = text::clip(&call.arguments, OLD_ARGUMENT_BYTES);
        clip_to_tokens(
            &format!("You used {} with {arguments}, and got:\n{}\n", call.name, result.text),
            each_tokens,
        )
    });
    match turn.calls.is_empty() {
        true => clip_to_tokens(&outline(messages), max_tokens),
        false => pairs.collect(),
    }
}

fn summarise(run: &Run, window: &Window, history: &str) -> Result<String> {
    // Half the share, so that the next compactions can add to it without another request.
    let max_tokens = window.share(Share::History) / 2;
    let model = run.models()?.summariser.clone().map_or_else(|| run.model(), Ok)?;
    let own_window =
        Window::new(&run.config.settings, model.facts(&run.reporter), SUMMARISER, &[])?;
    let window = if own_window.room() < window.room() { &own_window } else { window };
    let text = section("Task", &window.clip(Share::Notes, &run.assignment.text))
        + &section("History", &clip_to_tokens(history, window.room() * 3 / 4))
        + &format!("Summarise the history in at most {} words.", max_tokens / 2);
    let request = Request {
        system: SUMMARISER,
        messages: &[Message::user(text)],
        tools: &[],
        max_output_tokens: window.output_tokens(),
    };
    let mut summariser = run.fork(run.role, None);
    summariser.recorder.branch("summaries");
    let reply = summariser.request(&*model, &request)?;
    let summary = Some(reply.turn.text.trim()).filter(|it| !it.is_empty()).unwrap_or(history);
    Ok(clip_to_tokens(summary, max_tokens) + "\n")
}

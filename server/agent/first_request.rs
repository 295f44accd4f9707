//! The first request: the task, the problem, and the code that a good engineer would open.

use anyhow::Result;

use super::assignment::{Assignment, Problem};
use super::conversation::Conversation;
use super::instructions::Instructions;
use super::run::Run;
use super::window::{Share, Window, clip_to_tokens, section};
use super::{attachments, background, layout};
use crate::context::{self, Patience, Snippet};
use crate::run::{Span, Task};
use crate::text;

pub const MAY_ANSWER: &str = include_str!("prompts/may_answer.md");

/// Past this many, the targets would each get too little code to be of use.
const MAX_TARGETS_SHOWN: usize = 8;

pub fn write(run: &Run, window: &Window) -> Result<Conversation> {
    let Assignment { text: task_text, problem, places: given, attachments, .. } = &run.assignment;
    let changes = run.view.proposal().diff();
    let is_about_changes = !given.is_empty();
    let places = if is_about_changes { given.clone() } else { places(run, problem) };
    // The larger share goes to whichever matters more: the diff, or the code.
    let (diff_share, code_share) =
        if is_about_changes { (Share::Code, Share::Failure) } else { (Share::Notes, Share::Code) };
    let snippets = code(run, &places, task_text, window.share(code_share))?;
    let mut instructions = Instructions::default();
    let paths = places.iter().map(|place| place.path.as_path());
    instructions.gather(&run.view, paths.chain(snippets.first().map(|it| it.path.as_path())));

    let failure = text::without_repeats(&problem.report);
    let mut text = window.clip(Share::Instructions, &instructions.text);
    text += &section("Task", task_text);
    text += &section("The problem", &window.clip(Share::Failure, &failure));
    let title = match run.task() {
        Task::Fix { .. } => "Other errors with the same cause, which you need not fix one by one",
        _ => "Errors that the project has now",
    };
    text += &section(title, &clip_to_tokens(&problem.other_errors, window.share(Share::Notes) / 2));
    let recent = background::explaining_change(run, &problem.targets);
    text += &section(
        "What the user has changed since their last commit",
        &window.clip(Share::Notes, &recent),
    );
    let hints =
        window.clip(Share::Notes, &format!("{}\n{}", problem.hints.join("\n"), problem.guess));
    text += &section("Guesses that compile, but may not be what the author meant", &hints);
    text += &section("Changes already made", &window.clip(diff_share, &changes));
    if places.is_empty() {
        text +=
            &section("The project's files", &layout::of(&run.view, window.share(Share::Notes) / 3));
    }
    let code = context::render(&snippets);
    let at_hand = places
        .iter()
        .map(|it| &it.path)
        .chain(snippets.iter().map(|it| &it.path))
        .find(|it| it.is_relative());
    let project = background::project(
        run,
        at_hand.map(|it| it.as_path()),
        &format!("{task_text}\n{failure}\n"),
    );
    text += &section("The package", &clip_to_tokens(&project, window.share(Share::Notes) / 2));
    text += &section("Code", &code);
    text += &attachments::describe(run, window, attachments, &places)?;
    // A model heeds the end of a long message best.
    text += &section("Task, again", &window.clip(Share::Notes, task_text));
    if run.is_only_talking() {
        text += MAY_ANSWER;
    }
    let mut conversation = Conversation::new(text, failure, instructions);
    conversation.attach(attachments.images.clone());
    Ok(conversation)
}

pub fn places(run: &Run, problem: &Problem) -> Vec<Span> {
    let named = |words| attachments::places(run, words, &run.assignment.attachments);
    match run.task() {
        Task::Do { instruction: words, selection } | Task::Ask { question: words, selection } => {
            let others = named(words).into_iter().filter(|it| Some(it) != selection.as_ref());
            selection.iter().cloned().chain(others).collect()
        }
        Task::Chat { message } => named(message),
        Task::Fix { goal, .. } => {
            let targets = problem.targets.iter().take(MAX_TARGETS_SHOWN);
            let notes =
                targets.clone().flat_map(|target| &target.notes).map(|note| note.span.clone());
            let mut places: Vec<Span> =
                targets.map(|target| target.span.clone()).chain(notes).collect();
            if goal.is_some() || places.is_empty() {
                places.extend(context::places_in(&run.view, &problem.report));
            }
            places
        }
    }
}

fn code(run: &Run, places: &[Span], words: &str, budget_tokens: usize) -> Result<Vec<Snippet>> {
    if places.is_empty() {
        // Words are weaker evidence than a place, so they get less of the window.
        let (tokens, patience) = (budget_tokens / 3, Patience::Background);
        Ok(context::matching(&run.config, &run.reporter, &run.view, words, tokens, patience)?
            .snippets)
    } else {
        context::around(&run.view, places, budget_tokens)
    }
}

//! The first request: the task, the problem, and the code that a good engineer would open.

use anyhow::Result;

use super::conversation::Opening;
use super::instructions::Instructions;
use super::job::Job;
use super::layout;
use super::window::{Share, Window};
use crate::config::as_spelt_on_disk;
use crate::context::{self, Patience, Snippet};
use crate::run::{Diagnostic, Scope, Span, Task};
use crate::text::{self, Point};

/// Past this many, the targets would each get too little code to be of use.
const MAX_TARGETS_SHOWN: usize = 8;

/// What a conversation is about.
#[derive(Clone)]
pub struct Brief {
    pub task: Task,
    /// The whole task in words, with all that has been added to it.
    pub text: String,
    pub problem: Problem,
    /// The places to show, where they are not those of the task.
    pub places: Vec<Span>,
}

impl Brief {
    /// Whether nothing has been added to the task: no plan, no finding and no further instruction.
    pub fn is_as_given(&self) -> bool {
        self.text == task_text(&self.task)
    }

    pub fn new(task: &Task) -> Self {
        Self {
            task: task.clone(),
            text: task_text(task),
            problem: Problem::default(),
            places: Vec::new(),
        }
    }
}

#[derive(Clone, Default)]
pub struct Problem {
    pub targets: Vec<Diagnostic>,
    pub report: String,
    /// Quick fixes that compile and that Rein could not vouch for.
    pub hints: Vec<String>,
}

pub fn open(job: &Job, window: &Window, brief: &Brief) -> Result<Opening> {
    let Brief { task, text: task_text, problem, .. } = brief;
    let changes = job.view.proposal().diff();
    let is_about_changes = !brief.places.is_empty();
    let places = if is_about_changes { brief.places.clone() } else { places(job, task, problem) };
    // The larger share goes to whichever matters more: the diff, or the code.
    let (diff_share, code_share) =
        if is_about_changes { (Share::Code, Share::Failure) } else { (Share::Notes, Share::Code) };
    let snippets = code(job, &places, task_text, window.share(code_share))?;
    let mut instructions = Instructions::default();
    let paths = places.iter().map(|place| place.path.as_path());
    instructions.gather(&job.view, paths.chain(snippets.first().map(|it| it.path.as_path())));

    let failure = text::without_repeats(&problem.report);
    let mut text = window.clip(Share::Instructions, &instructions.text);
    text += &section("Task", task_text);
    text += &section("The problem", &window.clip(Share::Failure, &failure));
    let hints = window.clip(Share::Notes, &problem.hints.join("\n"));
    text += &section("Guesses that compile, but may not be what the author meant", &hints);
    text += &section("Changes already made", &window.clip(diff_share, &changes));
    if places.is_empty() {
        text +=
            &section("The project's files", &layout::of(&job.view, window.share(Share::Notes) / 3));
    }
    text += &section("Code", &context::render(&snippets));
    // A model heeds the end of a long message best.
    text += &section("Task, again", &window.clip(Share::Notes, task_text));
    Ok(Opening { text, task: task_text.clone(), failure, instructions })
}

pub fn section(title: &str, body: &str) -> String {
    match body.trim_end() {
        "" => String::new(),
        body => format!("# {title}\n{body}\n\n"),
    }
}

fn task_text(task: &Task) -> String {
    match task {
        Task::Fix { goal: Some(goal), .. } => {
            let folder = Some(&goal.folder).filter(|folder| !folder.as_os_str().is_empty());
            let place = folder.map(|it| format!(", run in {},", it.display())).unwrap_or_default();
            format!(
                "Make the command `{}`{place} pass, by fixing what makes it fail.",
                goal.command
            )
        }
        Task::Fix { scope: Scope::Diagnostic(diagnostic), .. } => {
            format!("Fix this diagnostic: {diagnostic}")
        }
        Task::Fix { .. } => format!("{task}: remove the problems that the checks report there."),
        Task::Do { instruction: words, selection } | Task::Ask { question: words, selection } => {
            match selection {
                Some(span) => format!("{words}\n\nThis is about {span}-{}.", span.end.line),
                None => words.clone(),
            }
        }
    }
}

pub fn places(job: &Job, task: &Task, problem: &Problem) -> Vec<Span> {
    match task {
        Task::Do { instruction: words, selection } | Task::Ask { question: words, selection } => {
            selection.iter().cloned().chain(mentions(job, words)).collect()
        }
        Task::Fix { goal, .. } => {
            let targets = problem.targets.iter().take(MAX_TARGETS_SHOWN);
            let notes =
                targets.clone().flat_map(|target| &target.notes).map(|note| note.span.clone());
            let mut places: Vec<Span> =
                targets.map(|target| target.span.clone()).chain(notes).collect();
            if goal.is_some() || places.is_empty() {
                places.extend(context::places_in(&job.view, &problem.report));
            }
            places
        }
    }
}

/// The files named as `@path` or `@path:line`. Any other `@word` may be a decorator, and is left.
fn mentions(job: &Job, words: &str) -> Vec<Span> {
    let names = words
        .split_whitespace()
        .filter_map(|word| word.trim_start_matches(['(', '`']).strip_prefix('@'));
    let resolve = |name: &str| {
        let name = name.trim_end_matches([',', '.', ';', ':', '?', '!', ')', '`']);
        let (path, line) = match name.rsplit_once(':').map(|(path, line)| (path, line.parse())) {
            Some((path, Ok(line))) => (path, Some(line)),
            _ => (name, None),
        };
        let found = as_spelt_on_disk(&job.view.root().join(path.trim_start_matches("./")));
        let path = found.strip_prefix(job.view.root()).unwrap_or(&found);
        if !job.view.root().join(path).is_file() {
            if name.contains('/') && !job.view.root().join(path).exists() {
                job.reporter()
                    .notice(format!("@{name} names no file; paths start at the project's root"));
            }
            return None;
        }
        let whole = Span { end: Point { line: usize::MAX, byte_column: 0 }, ..Span::line(path, 1) };
        Some(line.map_or(whole, |line| Span::line(path, line)))
    };
    names.filter_map(resolve).collect()
}

fn code(job: &Job, places: &[Span], words: &str, budget_tokens: usize) -> Result<Vec<Snippet>> {
    if places.is_empty() {
        // Words are weaker evidence than a place, so they get less of the window.
        let (config, reporter) = (&job.shadow.config, &job.shadow.reporter);
        context::matching(
            config,
            reporter,
            &job.view,
            words,
            budget_tokens / 3,
            Patience::Background,
        )
        .map(|matching| matching.snippets)
    } else {
        context::around(&job.view, places, budget_tokens)
    }
}

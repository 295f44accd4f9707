//! What a conversation is about.

use crate::run::{Attachments, Diagnostic, Outcome, Scope, Span, Task, UserMessage};

#[derive(Clone)]
pub struct Assignment {
    pub task: Task,
    /// The whole task in words, with all that has been added to it.
    pub text: String,
    /// The user has added an instruction that no model has seen yet.
    pub has_follow_up: bool,
    /// Every instruction that the user has added, in their own words.
    pub follow_ups: Vec<String>,
    pub problem: Problem,
    /// The places to show, where they are not those of the task.
    pub places: Vec<Span>,
    /// What came with the user's latest words.
    pub attachments: Attachments,
    /// The messages that a conversation which has begun has yet to be told.
    pub unread: Vec<UserMessage>,
    /// A message has set this task, and no turn has worked on it.
    pub is_new: bool,
    /// Where words alone may end the turn: the fingerprint of the text that it began with.
    pub text_at_start: Option<blake3::Hash>,
    /// The proposal as the user has changed it, where the turn only checks that.
    pub amended: Option<Box<Outcome>>,
}

#[derive(Clone, Default)]
pub struct Problem {
    pub targets: Vec<Diagnostic>,
    pub report: String,
    /// Quick fixes that compile, but that may not be what the author meant.
    pub hints: Vec<String>,
    /// Those quick fixes, as a diff.
    pub guess: String,
    /// Errors that are not the task, in words: those with the same cause or, for an instruction, all.
    pub other_errors: String,
}

impl Assignment {
    pub fn new(task: Task) -> Self {
        Self {
            text: task_text(&task),
            task,
            has_follow_up: false,
            follow_ups: Vec::new(),
            problem: Problem::default(),
            places: Vec::new(),
            attachments: Attachments::default(),
            unread: Vec::new(),
            is_new: false,
            text_at_start: None,
            amended: None,
        }
    }

    /// Takes in what came with the task.
    pub fn attach(&mut self, attachments: Attachments) {
        if let Some(prompt) = &attachments.prompt {
            self.text.clone_from(prompt);
        }
        self.attachments = attachments;
    }

    pub fn add_message(&mut self, message: &UserMessage) {
        let UserMessage { text, task, attachments } = message;
        if let Some(task) = task {
            (self.text, self.is_new, self.has_follow_up) = (task_text(task), true, false);
            return self.attach(attachments.clone());
        }
        let words = attachments.prompt.as_ref().unwrap_or(text);
        self.text += &format!("\n\nThe user has seen the work so far, and adds: {words}");
        (self.attachments, self.has_follow_up) = (attachments.clone(), true);
    }

    /// Whether nothing has been added to the task: no plan, no finding and no further instruction.
    pub fn is_as_given(&self) -> bool {
        self.text == task_text(&self.task)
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
        Task::Fix { scope: Scope::Everywhere(first), .. } => format!(
            "{}\n\nFix it everywhere: every problem below has the same cause, and none may be left. Change each place, or their one cause if the mistake lies there.",
            task_text(&Task::Fix { scope: Scope::clone(first), goal: None })
        ),
        Task::Chat { message } => message.clone(),
        Task::Fix { .. } => format!("{task}: remove the problems that the checks report there."),
        Task::Do { instruction: words, selection } | Task::Ask { question: words, selection } => {
            match selection {
                Some(span) => format!("{words}\n\nThis is about {span}-{}.", span.end.line),
                None => words.clone(),
            }
        }
    }
}

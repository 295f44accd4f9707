//! What a conversation is about.

use crate::run::{Diagnostic, Scope, Span, Task};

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
}

#[derive(Clone, Default)]
pub struct Problem {
    pub targets: Vec<Diagnostic>,
    pub report: String,
    /// Quick fixes that compile, but that may not be what the author meant.
    pub hints: Vec<String>,
}

impl Assignment {
    pub fn new(task: Task) -> Self {
        let (has_follow_up, follow_ups, problem, places) = Default::default();
        Self { text: task_text(&task), task, has_follow_up, follow_ups, problem, places }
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
        Task::Fix { .. } => format!("{task}: remove the problems that the checks report there."),
        Task::Do { instruction: words, selection } | Task::Ask { question: words, selection } => {
            match selection {
                Some(span) => format!("{words}\n\nThis is about {span}-{}.", span.end.line),
                None => words.clone(),
            }
        }
    }
}

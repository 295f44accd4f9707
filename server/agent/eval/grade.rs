//! Runs a task's hidden tests, and makes sure that a run cannot read them.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};

use super::suite::{Exercise, Part, ProjectCopy};
use crate::config::Config;
use crate::platform;
use crate::run::{Buffers, Proposal, Reporter, Task};
use crate::shadow::{Command, Ending, Output, Purpose, Shadow, View};

/// The shell's exit code for a program that it cannot find.
const NOT_FOUND: i32 = 127;

#[derive(Debug)]
struct Missing;

impl std::fmt::Display for Missing {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("correct the task's command, or install its program")
    }
}

pub struct Grader<'a> {
    pub exercise: &'a Exercise,
    pub config: &'a Config,
    pub reporter: &'a Reporter,
}

impl Grader<'_> {
    /// Tries to read the answers as the model's commands would, from the project that it gets.
    pub fn ensure_hidden(&self, project: &ProjectCopy) -> Result<()> {
        let script = r#"for file; do cat "$file" >/dev/null 2>&1 && exit 0; done; exit 3"#;
        let mut argv =
            vec![PathBuf::from(platform::shell("sh")), "-c".into(), script.into(), "sh".into()];
        for part in [Part::Hidden, Part::Solution] {
            argv.extend(
                self.exercise.files(part)?.first().map(|it| self.exercise.path(part).join(it)),
            );
        }
        let argv = argv.into_iter().map(Into::into).collect();
        let command = Command { argv, purpose: Purpose::Tool, ..Command::default() };
        let shadow = self.shadow(project)?;
        let output = shadow.run(&View::new(&project.root, Buffers::new()), &command)?;
        ensure!(
            output.ending == Ending::Exited(3),
            "the model's commands could read {} ({}). Scoring needs a sandbox, and the suite must be outside the system's folders and `sandbox.read`",
            self.exercise.path(Part::Hidden).display(),
            shadow.isolation()?
        );
        Ok(())
    }

    /// Whether the hidden tests pass on `proposal`, which cannot replace a hidden file.
    pub fn is_solved_by(&self, proposal: &Proposal) -> Result<bool> {
        let copy = self.exercise.copy(&[Part::Project, Part::Hidden])?;
        let (hidden, mut view) =
            (self.exercise.files(Part::Hidden)?, View::new(&copy.root, Buffers::new()));
        let is_in_the_way =
            |path: &PathBuf| hidden.iter().any(|it| it.starts_with(path) || path.starts_with(it));
        for change in proposal.changes.iter().filter(|it| !is_in_the_way(&it.path)) {
            view.set(&change.path, change.after.clone())?;
        }
        match self.passes(&copy, &view, &self.exercise.hidden_check) {
            // A program that only the change has made go missing is the model's fault.
            Err(error) if error.is::<Missing>() && !proposal.is_empty() => {
                self.is_solved_by(&Proposal::default()).map(|_| false)
            }
            result => result,
        }
    }

    /// What is wrong with the task itself.
    pub fn faults(&self) -> Result<Vec<&'static str>> {
        let passes = |parts: &[Part], script: &str| {
            let copy = self.exercise.copy(parts)?;
            self.passes(&copy, &View::new(&copy.root, Buffers::new()), script)
        };
        let (hidden_check, mut faults) = (&self.exercise.hidden_check, Vec::new());
        let solved = [Part::Project, Part::Solution, Part::Hidden];
        if let Task::Fix { goal: Some(goal), .. } = &self.exercise.task
            && passes(&[Part::Project], &goal.command)?
        {
            faults.push("its check already passes before any change");
        }
        if self.is_solved_by(&Proposal::default())? {
            faults.push("its hidden tests already pass before any change");
        }
        if self.exercise.files(Part::Solution)?.is_empty() {
            faults.push(
                "it has no solution/ folder, so Rein cannot confirm that its hidden tests can pass",
            );
        } else if !passes(&solved, hidden_check)? {
            faults.push("its solution fails the hidden tests");
        }
        Ok(faults)
    }

    fn passes(&self, copy: &ProjectCopy, view: &View, script: &str) -> Result<bool> {
        let command = Command {
            argv: vec![platform::shell("sh"), "-c".into(), script.into()],
            timeout: Duration::from_secs(self.config.settings.check_timeout.get()),
            ..Command::default()
        };
        let Output { ending, stderr, .. } = self.shadow(copy)?.run(view, &command)?;
        if matches!(ending, Ending::NotFound | Ending::Exited(NOT_FOUND)) {
            let words = stderr.lines().next_back().unwrap_or_default();
            return Err(anyhow!("`{script}` cannot be run: {words}").context(Missing));
        }
        Ok(ending == Ending::Exited(0))
    }

    pub fn config_in(&self, copy: &ProjectCopy) -> Arc<Config> {
        Arc::new(Config { root: copy.root.clone(), ..self.config.clone() })
    }

    fn shadow(&self, copy: &ProjectCopy) -> Result<Shadow> {
        Shadow::open(self.config_in(copy), self.reporter.clone())
    }
}

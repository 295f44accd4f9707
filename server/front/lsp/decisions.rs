//! What the user does with a job: show, apply, revise, discard and cancel.

use anyhow::{Context, Result, ensure};

use super::apply::{Application, Applied, Manner};
use super::capabilities::Preview;
use super::job::{Activity, Job, PARTLY_APPLIED, State};
use super::progress::Progress;
use super::{jobs, pages, report};
use crate::run::{Evidence, Outcome, Verdict};
use crate::session::Watched;

impl Job {
    pub fn has_native_preview(&self) -> bool {
        self.server.capabilities().options.preview == Preview::Native
    }

    /// Brings back a proposal that was discarded, undone or left by a past run, too.
    pub fn show_again(&mut self) -> Result<()> {
        let outcome = self.outcome.as_ref().context("this run has nothing to show yet")?;
        if outcome.proposal.is_empty() && outcome.answer.is_none() {
            report::announce(self.server, "", outcome);
            return Ok(());
        }
        if !outcome.proposal.is_empty() && self.state != State::Applying {
            self.state = State::Pending;
        }
        self.show()
    }

    pub fn show(&mut self) -> Result<()> {
        let Some(outcome) = &self.outcome else { return Ok(()) };
        if outcome.proposal.is_empty() {
            return self.show_text(outcome.answer.as_deref().unwrap_or_default());
        }
        match self.server.capabilities().options.preview {
            _ if self.state != State::Pending => {}
            Preview::Diff => {
                let label = report::label(outcome, self.is_provisional);
                let name = format!("{}.diff", label.replace(' ', "-").to_lowercase());
                let (page, origin) = (report::page(self, outcome), self.errand.origin.clone());
                self.pages.push(pages::open(self.server, &name, &page, origin)?);
            }
            Preview::Native if self.applying.is_some() => {}
            Preview::Native => self.start_application(Manner::Previewed),
            Preview::Client => self.server.editor.notify("rein/show", report::details(self)),
        }
        Ok(())
    }

    /// Shows an answer or a plan.
    pub fn show_text(&self, markdown: &str) -> Result<()> {
        if self.server.capabilities().options.preview == Preview::Diff {
            let page = format!("# {}\n\n{markdown}\n", self.title());
            pages::open(self.server, "answer.md", &page, self.errand.origin.clone())?;
        } else {
            let mut details = report::details(self);
            details["answer"] = markdown.into();
            self.server.editor.notify("rein/show", details);
        }
        Ok(())
    }

    /// Puts the final verdict before a user who is still reading the early diff.
    pub fn renew_page(&mut self) -> Result<()> {
        if self.is_page_in_front() { self.show() } else { Ok(()) }
    }

    /// Takes a user who is reading this job's diff back to the code.
    pub fn leave_page(&self) {
        if let Some(origin) = self.errand.origin.as_ref().filter(|_| self.is_page_in_front()) {
            pages::focus(self.server, origin);
        }
    }

    pub fn apply(&mut self) -> Result<()> {
        self.ensure_pending()?;
        self.start_application(Manner::Direct);
        Ok(())
    }

    pub fn revise(&mut self, instruction: String) -> Result<()> {
        self.ensure_pending()?;
        ensure!(self.can_revise(), "this run has ended, so it cannot be revised; start a new one");
        let config = self.errand.project.config(self.server, &self.errand.flags)?;
        ensure!(
            config.settings.model.is_some(),
            "revising needs a model. {}",
            report::HOW_TO_NAME_A_MODEL
        );
        self.leave_page();
        self.log.push(format!("Revising: {instruction}"));
        match self.run.take() {
            Some(run) => self.work(run, jobs::reporter(self.server, &self.id), Some(instruction)),
            None => {
                self.stop_work();
                self.take_back(State::Running);
                self.revision = Some(instruction);
            }
        }
        Ok(())
    }

    pub fn discard(&mut self) -> Result<()> {
        self.ensure_pending()?;
        self.leave_page();
        self.take_back(State::Discarded);
        self.stop_work();
        self.run = None;
        self.server.editor.info("discarded; nothing was changed");
        Ok(())
    }

    /// Whether there was anything to stop.
    pub fn cancel(&mut self) -> bool {
        self.stop_work();
        self.applying.iter().for_each(|it| it.reporter.cancel());
        self.is_busy()
    }

    fn ensure_pending(&self) -> Result<()> {
        ensure!(self.state != State::Applying, "this proposal is being applied");
        ensure!(self.state == State::Pending, "this run has no pending proposal");
        Ok(())
    }

    fn is_page_in_front(&self) -> bool {
        pages::in_front(self.server).is_some_and(|page| self.pages.contains(&page))
    }

    fn start_application(&mut self, manner: Manner) {
        let Some(outcome) = self.outcome.clone() else { return };
        let (server, id) = (self.server, self.id.clone());
        self.generation += 1;
        let (generation, reporter) = (self.generation, jobs::reporter(server, &id));
        let mut progress = None;
        if manner == Manner::Direct {
            self.state = State::Applying;
            progress = Progress::begin(server, &id, "Applying");
        }
        let earlier = self.applying.replace(Activity { reporter: reporter.clone(), progress });
        earlier.inspect(|it| it.reporter.cancel());
        let (errand, is_provisional) = (self.errand.clone(), self.is_provisional);
        let is_from_page = pages::in_front(server).is_some();
        let is_recalled = self.run.is_none() && !self.is_working();
        let mut application = Application {
            server,
            errand,
            outcome,
            is_provisional,
            was_merged: false,
            manner,
            watched: if is_recalled { Watched::Project } else { Watched::OwnFiles },
            reporter,
        };
        server.spawn(move || {
            let result = super::contain(|| application.run());
            server.jobs.try_with(&id, |job| match job.generation == generation {
                true => job.end_application(application, result).map(|()| {
                    if is_from_page {
                        job.focus_change();
                    }
                }),
                false => {
                    job.end_stale_application(application, &result);
                    Ok(())
                }
            })
        });
    }

    fn end_application(&mut self, application: Application, result: Result<Applied>) -> Result<()> {
        (self.applying, self.state) = (None, State::Pending);
        let state = match result.context("not applied")? {
            Applied::Declined if application.manner == Manner::Previewed => return self.discard(),
            Applied::Declined => {
                self.server.editor.info("nothing was changed, and the proposal is still pending");
                return Ok(());
            }
            Applied::Whole => State::Applied,
            Applied::Part => State::PartlyApplied,
        };
        // The run's own tests are of another text now.
        if application.was_merged || state == State::PartlyApplied {
            self.stop_work();
            (self.outcome, self.is_provisional) = (Some(application.outcome), false);
        }
        if state == State::PartlyApplied {
            self.void_verdict_of_part();
            self.server.editor.warn(PARTLY_APPLIED);
        } else if let Some(outcome) = &self.outcome {
            let prefix = if application.was_merged {
                "merged with your edits and applied; "
            } else {
                "applied; "
            };
            report::announce(self.server, prefix, outcome);
        }
        self.take_back(state);
        self.run = None;
        Ok(())
    }

    /// Undo works in the buffer that changed, so the user is taken there.
    fn focus_change(&self) {
        let changes = self.outcome.iter().flat_map(|outcome| &outcome.proposal.changes);
        let kept = changes.filter(|change| change.after.is_some());
        let uris: Vec<_> = kept.map(|it| self.errand.project.uri(self.server, &it.path)).collect();
        let origin = self.errand.origin.as_ref().filter(|origin| uris.contains(origin));
        if let Some(uri) = origin.or(uris.first()).filter(|_| self.state == State::Applied) {
            pages::focus(self.server, uri);
        }
    }

    /// The proposal was taken back while the editor had its edit.
    fn end_stale_application(&mut self, application: Application, result: &Result<Applied>) {
        if self.state != State::Applied && matches!(result, Ok(Applied::Whole | Applied::Part)) {
            self.take_back(State::Applied);
            self.stop_work();
            let reason =
                "the proposal had been withdrawn when it was applied, so no verdict holds for it";
            self.server.editor.warn(format!("{reason}. Undo takes it back"));
            let evidence = Evidence::without_checks(Verdict::Unverified, reason);
            self.outcome = Some(Outcome { evidence, ..application.outcome });
            self.is_provisional = false;
        }
    }
}

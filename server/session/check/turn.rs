//! Another agent's turn: the files when its user's prompt arrived, and how often it was sent back.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::change::{Base, Subject};
use super::judge::{self, Request};
use super::problems::Judged;
use super::snapshot::Snapshot;
use crate::config::folders;
use crate::run::{Reporter, Verdict};
use crate::shadow::git;
use crate::text::clip;

/// Some agents would go round for ever.
const MAX_BLOCKS: u32 = 3;
const MAX_FEEDBACK_BYTES: usize = 8000;
/// A conversation that has been silent this long has its copies removed.
const MAX_AGE: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// Some agents hand a hook's words back as a prompt, and this tells those from the user's.
const OPENING: &str = "Rein did not verify your change";
const CLOSING: &str = "Mend that, and then finish. If the task and the tests conflict, take back what is flagged, and tell the user so.";

pub struct Turn {
    folder: PathBuf,
    state: State,
    _lock: File,
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    /// The agent may have moved to another folder by the time that it stops.
    root: Option<PathBuf>,
    prompt: Option<String>,
    snapshot: Option<Snapshot>,
    blocks: u32,
    was_told_to_report: bool,
}

pub enum Ending {
    /// No file has changed.
    Unchanged,
    /// The agent may finish. The verdict need not be `verified`, but there is nothing to mend.
    Judged(Box<Judged>),
    /// The agent must go on, and gets these words.
    Blocked(String),
    /// It was sent back this often, and the change still fails or is flagged.
    GivenUp(Box<Judged>, u32),
}

impl Turn {
    /// `conversation` is the agent's own name for it.
    pub fn open(conversation: &str) -> Result<Self> {
        let folder = folders::cache("turns")?.join(folders::project_key(Path::new(conversation)));
        fs::create_dir_all(&folder)?;
        let lock = File::create(folder.join("lock"))?;
        lock.lock()?;
        let bytes = fs::read(folder.join("turn.json")).unwrap_or_default();
        Ok(Self { state: serde_json::from_slice(&bytes).unwrap_or_default(), folder, _lock: lock })
    }

    /// Notes the files as they are. With no prompt, the conversation has only been opened.
    pub fn begin(mut self, root: &Path, prompt: Option<&str>) -> Result<()> {
        let goes_on = match prompt {
            Some(prompt) => {
                prompt.contains(OPENING) && (self.state.blocks > 0 || self.state.was_told_to_report)
            }
            None => self.state.snapshot.is_some(),
        };
        if goes_on || !git::is_repository(root) {
            return Ok(());
        }
        remove_old_turns()?;
        let earlier = std::mem::take(&mut self.state).snapshot;
        (self.state.root, self.state.prompt) = (Some(root.to_owned()), prompt.map(str::to_owned));
        let snapshot = Snapshot::take(root, &self.folder.join("files"), earlier);
        self.state.snapshot = snapshot.as_ref().ok().cloned();
        self.save().and(snapshot.map(drop))
    }

    /// Judges what has changed since the prompt or, if none was seen, since `HEAD`.
    pub fn end(&mut self, root: &Path, reporter: &Reporter) -> Result<Ending> {
        let base = self.state.snapshot.clone().map_or(Base::Head, Base::Snapshot);
        let request = Request {
            subject: Subject { base, ..Subject::default() },
            task: self.state.prompt.clone().filter(|it| !it.trim().is_empty()),
            ..Request::default()
        };
        let judged = judge::run(self.state.root.as_deref().unwrap_or(root), &request, reporter)?;
        let evidence = &judged.evidence;
        if evidence.verdict == Verdict::Clean {
            return Ok(Ending::Unchanged);
        } else if evidence.verdict != Verdict::Failed && evidence.flags.is_empty() {
            return Ok(Ending::Judged(Box::new(judged)));
        } else if self.state.blocks >= MAX_BLOCKS {
            return Ok(Ending::GivenUp(Box::new(judged), self.state.blocks));
        }
        self.state.blocks += 1;
        self.save()?;
        let feedback = clip(judged.feedback.as_deref().unwrap_or_default(), MAX_FEEDBACK_BYTES);
        Ok(Ending::Blocked(format!("{OPENING}: {}.\n\n{feedback}\n\n{CLOSING}", evidence.reason)))
    }

    /// For an agent that shows its user nothing of a hook's: has it pass the news on, once in a turn.
    pub fn words_to_pass_on(&mut self, news: &str) -> Result<Option<String>> {
        let was_told = std::mem::replace(&mut self.state.was_told_to_report, true);
        self.save()?;
        Ok((!was_told).then(|| {
            format!("{OPENING}. Change nothing more. Tell the user this, and finish: {news}")
        }))
    }

    fn save(&self) -> Result<()> {
        let file = self.folder.join("turn.json");
        fs::write(&file, serde_json::to_vec(&self.state)?)
            .with_context(|| format!("cannot write {}", file.display()))
    }
}

fn remove_old_turns() -> Result<()> {
    for entry in fs::read_dir(folders::cache("turns")?)?.flatten() {
        let used = entry.path().join("lock").metadata().and_then(|it| it.modified());
        if used.is_ok_and(|it| it.elapsed().is_ok_and(|age| age > MAX_AGE)) {
            _ = fs::remove_dir_all(entry.path());
        }
    }
    Ok(())
}

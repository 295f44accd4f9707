//! Another agent's turn: the files when its user's prompt arrived, and how often it was sent back.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::change::{Base, Subject, collect};
use super::judge::{self, Request};
use super::problems::Judged;
use super::snapshot::Snapshot;
use crate::config::folders;
use crate::run::{Reporter, Verdict};
use crate::shadow::git;
use crate::text::{clip, words};

/// Some agents would go round for ever.
const MAX_BLOCKS: u32 = 3;
const MAX_FEEDBACK_BYTES: usize = 8000;
/// A conversation that has been silent this long has its copies removed.
const MAX_AGE: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// Some agents hand a hook's words back as a prompt, and this tells those from the user's.
const OPENING: &str = "Rein did not verify your change";
const CLOSING: &str = "Mend that, and then finish. If the task and the tests conflict, take back what is flagged, and tell the user so. If it is not your work, such as a stash, a merge or another session's edit, leave it as it is, and tell the user.";

/// A prompt of these words alone agrees to what the prompt before it asked for.
const ASSENT: &str = "yes y ok okay sure please go ahead on continue proceed do it that";

pub struct Turn {
    folder: PathBuf,
    state: State,
    /// What the ending's verdict does not cover, for the user.
    pub caveats: Vec<String>,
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
    /// The agent was let go, so the user has heard whatever there was to say.
    has_ended: bool,
    /// The turn before was cut short with a change that got no verdict.
    follows_unjudged: bool,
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
        Ok(Self {
            state: serde_json::from_slice(&bytes).unwrap_or_default(),
            folder,
            caveats: Vec::new(),
            _lock: lock,
        })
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
        let earlier = std::mem::take(&mut self.state);
        self.state.root = Some(root.to_owned());
        self.state.prompt = match (&earlier.prompt, prompt) {
            (Some(asked), Some(prompt)) if is_assent(prompt) => Some(asked.clone()),
            _ => prompt.map(str::to_owned),
        };
        self.state.follows_unjudged = earlier.is_unjudged();
        let snapshot = Snapshot::take(root, &self.folder.join("files"), earlier.snapshot);
        self.state.snapshot = snapshot.as_ref().ok().cloned();
        self.save().and(snapshot.map(drop))
    }

    /// Judges what has changed since the prompt or, if none was seen, since `HEAD`.
    pub fn end(&mut self, root: &Path, reporter: &Reporter) -> Result<Ending> {
        let own_root = self.state.root.clone().unwrap_or(root.to_owned());
        let mut snapshot = self.state.snapshot.clone();
        if self.state.follows_unjudged {
            self.caveats.push("Changes from the previous turn were not checked, because that turn was interrupted; run `rein check`.".to_owned());
        }
        if snapshot.as_mut().map_or(Ok(false), |it| it.follow_head(&own_root))? {
            self.caveats.push(
                "Commits that came from a pull or a branch switch were not checked.".to_owned(),
            );
        }
        if let Some(other) =
            git::top(root).filter(|it| git::top(&own_root).is_some_and(|own| !it.starts_with(own)))
        {
            self.caveats.push(format!(
                "The agent has moved to {}, which was not checked; run `rein check` there.",
                other.display()
            ));
        }
        let ending = self.judge(&own_root, snapshot.map_or(Base::Head, Base::Snapshot), reporter);
        self.state.has_ended = !matches!(ending, Ok(Ending::Blocked(_)));
        self.save().and(ending)
    }

    fn judge(&mut self, root: &Path, base: Base, reporter: &Reporter) -> Result<Ending> {
        let request = Request {
            subject: Subject { base, ..Subject::default() },
            task: self.state.prompt.clone().filter(|it| !it.trim().is_empty()),
            ..Request::default()
        };
        let judged = judge::run(root, &request, reporter)?;
        let evidence = &judged.evidence;
        if evidence.verdict == Verdict::Clean {
            return Ok(Ending::Unchanged);
        } else if evidence.verdict != Verdict::Failed && evidence.flags.is_empty() {
            return Ok(Ending::Judged(Box::new(judged)));
        } else if self.state.blocks >= MAX_BLOCKS {
            return Ok(Ending::GivenUp(Box::new(judged), self.state.blocks));
        }
        self.state.blocks += 1;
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

impl State {
    /// Whether the turn was cut short, and leaves a change that the user has heard no verdict on.
    fn is_unjudged(&self) -> bool {
        let has_changed = |(root, snapshot): (&PathBuf, &Snapshot)| {
            let subject = Subject { base: Base::Snapshot(snapshot.clone()), ..Subject::default() };
            collect(root, &subject).is_ok_and(|it| !it.view.proposal().is_empty())
        };
        self.prompt.is_some()
            && !self.has_ended
            && (self.follows_unjudged
                || self.root.as_ref().zip(self.snapshot.as_ref()).is_some_and(has_changed))
    }
}

fn is_assent(prompt: &str) -> bool {
    let is_assent = |word: &str| words(ASSENT).any(|it| it.eq_ignore_ascii_case(word));
    words(prompt).next().is_some() && words(prompt).all(is_assent)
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

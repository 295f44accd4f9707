//! The servers that this process keeps running, each brought up to date with a view before it is asked.
//!
//! Invariant: a server that fails costs an answer, and never the run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use anyhow::Result;
use parking_lot::Mutex;

use super::client::Client;
use super::connection::{Connection, ServerError};
use super::description::{self, Description, language_id};
use crate::project::{command, python, text_of};
use crate::run::{Cancelled, runtime};
use crate::shadow::{Listing, Shadow, Stamp, View};
use crate::text::BYTE_ORDER_MARK;

const TIMEOUT: Duration = Duration::from_secs(90);
const BRIEF_TIMEOUT: Duration = Duration::from_secs(3);
/// A server can hold gigabytes, so one that is not used for this long is ended.
const MAX_IDLE: Duration = Duration::from_secs(15 * 60);
/// Past this many files that differ from what it loaded, it is started anew.
const MAX_CHANGED_FILES: usize = 50;

static IS_LONG_LIVED: AtomicBool = AtomicBool::new(false);
static POOL: Mutex<BTreeMap<Key, Arc<Mutex<State>>>> = Mutex::new(BTreeMap::new());

/// The project's root and the server's program.
type Key = (PathBuf, PathBuf);

#[derive(Clone, Copy, PartialEq)]
pub enum Patience {
    UntilReady,
    /// A long-lived process starts the server for next time, and waits only a moment.
    IfReady,
}

#[derive(Default)]
struct State {
    server: Option<Server>,
    /// When it last ended by itself, as a program does that is only a stub or lacks the option.
    failed: Option<Instant>,
}

struct Server {
    client: Client,
    /// The project's files when it was started.
    loaded: BTreeMap<PathBuf, Option<Stamp>>,
    /// The texts that it has been sent.
    sent: BTreeMap<PathBuf, Arc<str>>,
    last_used: Instant,
}

/// Says that this process serves many runs, so that a server is worth starting for later ones.
pub fn keep_running() {
    IS_LONG_LIVED.store(true, Relaxed);
}

/// Puts a question about `path` to the first of its language's servers that answers.
pub fn ask<Answer>(
    shadow: &Shadow,
    view: &View,
    path: &Path,
    patience: Patience,
    question: impl Fn(&mut Client) -> Result<Answer, ServerError>,
) -> Result<Option<Answer>, Cancelled> {
    let is_wanted = shadow.config.settings.language_servers && path.is_relative();
    let installed = if is_wanted { description::installed(view, path) } else { Vec::new() };
    for (description, program) in installed {
        let shared = POOL.lock().entry((view.root().into(), program.clone())).or_default().clone();
        let mut state = loop {
            shadow.reporter.ensure_running()?;
            if let Some(state) = shared.try_lock_for(Duration::from_millis(50)) {
                break state;
            }
        };
        let stamps = stamps(view.root());
        state.server.take_if(|it| it.is_outdated(&description, &stamps));
        if state.server.is_none() {
            let may_start = patience == Patience::UntilReady || IS_LONG_LIVED.load(Relaxed);
            if !may_start || state.failed.is_some_and(|it| it.elapsed() < MAX_IDLE) {
                continue;
            }
            shadow.reporter.status(format!("Starting {}", description.command[0]));
            let started = Server::start(shadow, &description, &program, stamps.clone());
            state.server = started.inspect_err(|error| tracing::debug!(%error, "no server")).ok();
            end_when_idle(Arc::downgrade(&shared));
        }
        let Some(server) = &mut state.server else { continue };
        let timeout = if patience == Patience::UntilReady { TIMEOUT } else { BRIEF_TIMEOUT };
        server.client.renew(shadow.reporter.clone(), timeout);
        let answer = server.client.wait_until_ready().and_then(|()| {
            server.show(view, path, &stamps);
            question(&mut server.client)
        });
        server.last_used = Instant::now();
        match answer {
            Ok(answer) => return Ok(Some(answer)),
            Err(ServerError::Cancelled) => return Err(Cancelled),
            Err(ServerError::Ended) => (state.server, state.failed) = (None, Some(Instant::now())),
            Err(ServerError::TimedOut) => return Ok(None),
            Err(ServerError::Refused(words)) => tracing::debug!(words, "the server refused"),
        }
    }
    shadow.reporter.ensure_running().map(|()| None)
}

impl Server {
    fn start(
        shadow: &Shadow,
        description: &Description,
        program: &Path,
        loaded: BTreeMap<PathBuf, Option<Stamp>>,
    ) -> Result<Self> {
        let on_disk = View::new(&shadow.config.root, Default::default());
        let mut command = command(shadow, Path::new(""), [program]);
        command.argv.extend(description.command[1..].iter().map(Into::into));
        command.env = python::Environment::find(&on_disk, Path::new("")).variables();
        let process = shadow.spawn_server(&on_disk, &command)?;
        let mut client = Client::new(Connection::new(process, shadow.reporter.clone(), TIMEOUT)?);
        client.begin(&description.options, description.ready.clone());
        Ok(Self { client, loaded, sent: BTreeMap::new(), last_used: Instant::now() })
    }

    /// A changed file can be sent to it. One that is gone, or a changed manifest, cannot.
    fn is_outdated(
        &self,
        description: &Description,
        now: &BTreeMap<PathBuf, Option<Stamp>>,
    ) -> bool {
        let changed = Vec::from_iter(self.changed(now));
        let is_manifest =
            |path: &&PathBuf| description.manifests.iter().any(|it| path.ends_with(it));
        changed.len() > MAX_CHANGED_FILES
            || changed.iter().any(is_manifest)
            || self.loaded.keys().any(|it| !now.contains_key(it))
    }

    fn changed<'a>(
        &self,
        now: &'a BTreeMap<PathBuf, Option<Stamp>>,
    ) -> impl Iterator<Item = &'a PathBuf> {
        now.iter().filter(|(path, stamp)| self.loaded.get(*path) != Some(stamp)).map(|it| it.0)
    }

    /// Sends each source of which the view has another text than the server. `subject` goes last.
    fn show(&mut self, view: &View, subject: &Path, now: &BTreeMap<PathBuf, Option<Stamp>>) {
        let mut paths = Vec::from_iter(self.changed(now).chain(self.sent.keys()).cloned());
        paths.extend(view.unsaved().into_keys());
        paths.retain(|it| {
            it != subject && it.is_relative() && description::share_a_server(it, subject)
        });
        let mut has_news = false;
        for path in paths.iter().map(PathBuf::as_path).chain([subject]) {
            let text = text_of(view, path);
            // The subject's diagnostics depend on the other files too.
            if self.sent.get(path) != Some(&text) || path == subject && has_news {
                self.client.reopen(
                    path,
                    language_id(path),
                    text.trim_start_matches(BYTE_ORDER_MARK),
                );
                self.sent.insert(path.to_owned(), text);
                has_news = true;
            }
        }
    }
}

fn stamps(root: &Path) -> BTreeMap<PathBuf, Option<Stamp>> {
    Listing::of(root).files.iter().map(|it| (it.clone(), Stamp::at(&root.join(it)))).collect()
}

fn end_when_idle(state: Weak<Mutex<State>>) {
    runtime().spawn(async move {
        let mut left = MAX_IDLE;
        loop {
            tokio::time::sleep(left).await;
            let Some(state) = state.upgrade() else { return };
            let Some(mut state) = state.try_lock() else { continue };
            match state.server.as_ref().and_then(|it| MAX_IDLE.checked_sub(it.last_used.elapsed()))
            {
                Some(rest) => left = rest.max(BRIEF_TIMEOUT),
                None => {
                    let server = state.server.take();
                    std::thread::spawn(move || drop(server));
                    return;
                }
            }
        }
    });
}

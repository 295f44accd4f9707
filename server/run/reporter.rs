//! A run's line to the outside: events and questions go out, and messages and cancellation come in.
//!
//! A run is a plain thread. Where it must wait on a socket or a process it blocks on a future
//! through [`Reporter::wait`], which is what makes every wait cancellable.

use std::collections::HashSet;
use std::panic::{self, AssertUnwindSafe};
use std::pin::{Pin, pin};
use std::sync::{Arc, LazyLock};

use anyhow::{Result, anyhow};
use parking_lot::Mutex;
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

use super::event::{Answer, Event, Question};
use super::message::UserMessage;

/// A front end, or the journal. It is called on the run's own threads.
pub trait Watcher: Send + Sync {
    fn on_event(&self, event: &Event);

    /// Blocks until the user answers, or until `reporter` is cancelled.
    fn ask(&self, _reporter: &Reporter, _question: &Question) -> Option<Answer> {
        None
    }

    /// Called as a question is put, and again with its answer.
    fn on_question(&self, _question: &Question, _answer: Option<&Answer>) {}

    /// Hands over what the user has typed since the model's last step.
    fn take_messages(&self) -> Vec<UserMessage> {
        Vec::new()
    }
}

#[derive(Clone, Default)]
pub struct Reporter {
    watchers: Vec<Arc<dyn Watcher>>,
    cancellation: CancellationToken,
    /// What `advise` has told these watchers. Each turn adds its journal, and so starts afresh.
    advice_given: Arc<Mutex<HashSet<String>>>,
}

impl Reporter {
    /// The same line, with one more watcher on it.
    pub fn with(&self, watcher: Arc<dyn Watcher>) -> Self {
        let mut reporter = Self { advice_given: Arc::default(), ..self.clone() };
        reporter.watchers.push(watcher);
        reporter
    }

    /// The same line, with one more watcher, which is asked before the others.
    pub fn led_by(&self, watcher: Arc<dyn Watcher>) -> Self {
        let mut reporter = Self { advice_given: Arc::default(), ..self.clone() };
        reporter.watchers.insert(0, watcher);
        reporter
    }

    /// The same line, with a cancellation of its own that this one's also sets off.
    pub fn child(&self) -> Self {
        Self { cancellation: self.cancellation.child_token(), ..self.clone() }
    }

    pub fn emit(&self, event: Event) {
        self.watchers.iter().for_each(|watcher| watcher.on_event(&event));
    }

    pub fn status(&self, text: impl Into<String>) {
        self.emit(Event::Status { text: text.into() });
    }

    pub fn notice(&self, text: impl Into<String>) {
        self.emit(Event::Notice { text: text.into() });
    }

    /// A notice about the set-up. The user is told once, however often the run meets the cause.
    pub fn advise(&self, text: impl Into<String>) {
        let text = text.into();
        let is_new = self.advice_given.lock().insert(text.clone());
        if is_new {
            self.notice(text);
        }
    }

    pub fn ask(&self, question: &Question) -> Result<Answer, Cancelled> {
        self.watchers.iter().for_each(|watcher| watcher.on_question(question, None));
        let answer = self.watchers.iter().find_map(|watcher| watcher.ask(self, question));
        self.ensure_running()?;
        let answer = answer.unwrap_or(Answer::No);
        self.watchers.iter().for_each(|watcher| watcher.on_question(question, Some(&answer)));
        Ok(answer)
    }

    pub fn approve(&self, text: impl Into<String>) -> Result<bool, Cancelled> {
        Ok(self.ask(&Question::Approve { text: text.into() })? == Answer::Yes)
    }

    pub fn take_messages(&self) -> Vec<UserMessage> {
        self.watchers.iter().flat_map(|watcher| watcher.take_messages()).collect()
    }

    pub fn cancel(&self) {
        self.cancellation.cancel();
    }

    pub fn ensure_running(&self) -> Result<(), Cancelled> {
        if self.cancellation.is_cancelled() { Err(Cancelled) } else { Ok(()) }
    }

    /// Blocks on `future`, and drops it if the run is cancelled first. Not for async callers.
    pub fn wait<T>(&self, future: impl Future<Output = T>) -> Result<T, Cancelled> {
        let mut result = None;
        self.block_on(pin!(async { result = Some(future.await) }));
        result.ok_or(Cancelled)
    }

    /// Not generic, so that the runtime's code is compiled once and not for every caller.
    fn block_on(&self, future: Pin<&mut dyn Future<Output = ()>>) {
        runtime().block_on(self.cancellation.run_until_cancelled(future));
    }
}

/// Travels up as an error, and becomes the verdict `cancelled` at the top of the run.
#[derive(Debug, thiserror::Error)]
#[error("stopped by the user")]
pub struct Cancelled;

/// Turns a panic into an error.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Err(anyhow!("internal error ({text}); please report it, with Rein's log"))
    })
}

/// The one runtime of the process. It only drives sockets, pipes and timers.
pub fn runtime() -> &'static Runtime {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        runtime.expect("the system has a thread and a descriptor to spare")
    });
    &RUNTIME
}

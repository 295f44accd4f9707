//! Holds the view of one session, and keeps the editor's copy of it up to date.

use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;

use super::client::Client;
use super::view::{Info, View};
use crate::run::{Cancelled, runtime};
use crate::session::Session;

pub struct Presenter {
    pub client: &'static Client,
    /// The session refers to its presenter, so this must not keep it alive.
    session: Weak<Session>,
    /// The view, and what the editor was last told of it.
    view: Mutex<(View, Option<Info>)>,
}

impl Presenter {
    pub fn new(session: &Arc<Session>, view: View) -> Self {
        let (client, told) = (view.client, Some(view.info()));
        Self { client, session: Arc::downgrade(session), view: Mutex::new((view, told)) }
    }

    /// Fails silently once the server has let go of the session.
    pub fn session(&self) -> Result<Arc<Session>, Cancelled> {
        self.session.upgrade().ok_or(Cancelled)
    }

    pub fn read<T>(&self, read: impl FnOnce(&View) -> T) -> T {
        read(&self.view.lock().0)
    }

    /// Changes the view, and tells the editor if that shows.
    pub fn update<T>(&self, change: impl FnOnce(&mut View) -> T) -> T {
        let (view, told) = &mut *self.view.lock();
        let result = change(view);
        if self.client.capabilities().options.events {
            let info = Some(view.info());
            if *told != info {
                self.client.connection.notify("rein/run", &info);
                *told = info;
            }
        }
        result
    }

    /// Tells the editor of the view even if nothing has changed.
    pub fn introduce(&self) {
        self.view.lock().1 = None;
        self.update(|_| ());
    }

    /// Calls `then` on a thread of its own, after `delay` and a pause in the typing.
    pub fn later(
        self: &Arc<Self>,
        delay: Duration,
        then: impl FnOnce(&Arc<Self>) -> Result<()> + Send + 'static,
    ) {
        let presenter = self.clone();
        runtime().spawn(async move {
            tokio::time::sleep(delay).await;
            presenter.client.pause_in_typing().await;
            presenter.client.spawn(move || then(&presenter));
        });
    }
}

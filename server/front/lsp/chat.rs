//! `rein.chat` and `rein.revise`: a message that begins a conversation, or goes on with one.

use std::path::PathBuf;

use anyhow::Result;

use super::arguments::Arguments;
use super::capabilities::Preview;
use super::chat_page::{self, ChatPage};
use super::client::Client;
use super::sessions::{Entry, Sessions, Start};
use super::snapshot::Snapshot;
use super::view::{Kind, Request};
use super::workspace::{Project, real_path};
use super::{pages, questions, thread};
use crate::run::{Task, UserMessage};
use crate::session::{Accepted, compose};

pub fn chat(sessions: &'static Sessions, mut arguments: Arguments) -> Result<()> {
    let client = sessions.client;
    let page = arguments.uri.as_ref().and_then(real_path).filter(|path| pages::is_page(path));
    let entry = arguments.run.as_ref().map(|run| sessions.find(run)).transpose()?;
    let project = project_of(client, entry.as_ref(), &mut arguments)?;
    if arguments.instruction.is_none() && client.capabilities().options.preview == Preview::Diff {
        return match entry {
            Some(entry) => entry.presenter.update(|view| thread::open_page(view, chat_page::NAME)),
            None => client.open_page(chat_page::NAME, &chat_page::blank(), arguments.uri).map(drop),
        };
    }
    send(sessions, entry, project, arguments, page, "Your message:");
    Ok(())
}

pub fn revise(sessions: &'static Sessions, entry: Entry, mut arguments: Arguments) -> Result<()> {
    let project = project_of(sessions.client, Some(&entry), &mut arguments)?;
    let prompt = if entry.session.status().is_pending() {
        "What should be different?"
    } else {
        "Your message:"
    };
    send(sessions, Some(entry), project, arguments, None, prompt);
    Ok(())
}

/// A conversation stays in its project, wherever the user is by now.
fn project_of(
    client: &Client,
    entry: Option<&Entry>,
    arguments: &mut Arguments,
) -> Result<Project> {
    let located = arguments.locate(client);
    entry.map_or(located, |it| Ok(it.presenter.read(|view| view.request.project.clone())))
}

/// `page` is the chat page that the message was written on.
fn send(
    sessions: &'static Sessions,
    entry: Option<Entry>,
    project: Project,
    mut arguments: Arguments,
    page: Option<PathBuf>,
    prompt: &'static str,
) {
    let (client, files) = (sessions.client, sessions.client.snapshot(&project));
    let expected =
        (entry.is_none() && arguments.instruction.is_some()).then(|| sessions.expect_run());
    client.spawn(move || {
        let text = arguments
            .instruction
            .take()
            .map_or_else(|| questions::instruction(client, prompt), Ok)?;
        let delivered = (|| {
            let message = compose::message(&project.root, &text, arguments.attachments(&files)?)?;
            match entry {
                Some(entry) => go_on(entry, &files, message),
                None => {
                    let UserMessage { text, task, attachments } = message;
                    let (task, flags) =
                        (task.unwrap_or(Task::Chat { message: text }), arguments.flags());
                    let request =
                        Request { kind: Kind::Do, task, project, origin: arguments.uri, flags };
                    let start =
                        Start { request, attachments, comment_removal: None, files, expected };
                    Ok((sessions.start(start)?, Accepted::Begun))
                }
            }
        })();
        let (Entry { session, presenter }, accepted) =
            delivered.inspect_err(|_| client.keep_draft(&text))?;
        if let Some(path) = page {
            presenter.update(|view| {
                let page = view
                    .chat_page
                    .take()
                    .filter(|it| it.path == path)
                    .unwrap_or(ChatPage::new(path));
                view.chat_page = Some(ChatPage { sent_draft: Some(text), ..page });
                thread::schedule(&presenter, view);
            });
        }
        if accepted == Accepted::Begun {
            session.work()?;
        }
        Ok(())
    });
}

fn go_on(entry: Entry, files: &Snapshot, message: UserMessage) -> Result<(Entry, Accepted)> {
    let connection = &entry.presenter.client.connection;
    files.warnings().iter().for_each(|warning| connection.warn(warning));
    entry.presenter.update(|view| view.is_offered = true);
    let accepted = entry.session.send(message)?;
    Ok((entry, accepted))
}

//! What has happened since the model last worked: the user's words, their decisions, their edits.

use super::recording::history::{History, News};
use super::run::Run;
use super::window::clip_to_tokens;
use crate::journal::{Fate, Record};
use crate::model::Message;
use crate::run::Task;

const MAX_DIFF_TOKENS: usize = 2000;

/// `opening` is the record that begins this turn.
pub fn tell(run: &mut Run, history: &History, opening: Option<&Record>) {
    history.news.iter().for_each(|news| tell_one(run, news));
    tell_changed_files(run, history);
    let was_told_to_go_on =
        matches!(opening, Some(Record::Resumed { .. } | Record::Revised { .. }));
    let has_last_word = matches!(run.conversation.messages().last(), Some(Message::Assistant(_)));
    if was_told_to_go_on && has_last_word && run.assignment.unread.is_empty() {
        run.conversation.tell_as_user("Go on with the task.");
    }
    let may_answer = match opening {
        Some(Record::Message { message, .. }) if message.task.is_none() => true,
        _ => matches!(run.task(), Task::Chat { .. }),
    };
    run.assignment.text_at_start = may_answer.then(|| run.view.fingerprint());
    if let Some(Record::Amended { outcome, .. }) = opening {
        run.assignment.amended = Some(outcome.clone());
    }
}

/// Tells of a change to the edits that the model did not make.
pub fn tell_diff(run: &mut Run, lead: &str, diff: &str) {
    if !diff.is_empty() {
        let diff = run.shadow.secrets().redact(&clip_to_tokens(diff, MAX_DIFF_TOKENS));
        run.conversation.tell_as_user(&format!("{lead}\n{diff}"));
    }
}

fn tell_one(run: &mut Run, news: &News) {
    match news {
        News::Attached(attachments) => run.assignment.attach(attachments.clone()),
        News::Instruction(words) => {
            run.add_to_task(&format!("The user has seen the work so far, and adds: {words}"));
            run.assignment.has_follow_up = true;
        }
        News::Message(message) => {
            if message.task.is_some() {
                run.conversation.leave_task(&run.assignment.text);
            }
            run.assignment.add_message(message);
            if run.conversation.has_begun() {
                run.assignment.unread.push(message.clone());
            }
        }
        News::Fate(fate) => run.conversation.tell_as_user(match fate {
            Fate::Applied => "The user has applied your change, so it is part of the project now.",
            Fate::PartlyApplied => "The user has applied only a part of your change.",
            Fate::Undone => "The user has applied your change, and then taken it back.",
            Fate::Discarded => "The user has discarded your change, so none of it is in the files.",
        }),
        News::Amendment { diff } => {
            let lead = "The user has altered your pending change by hand. Keep what they did:";
            tell_diff(run, lead, diff);
        }
    }
}

fn tell_changed_files(run: &mut Run, history: &History) {
    let has_changed = |(path, seen): &(&std::path::PathBuf, _)| {
        let settled = history.settled_edits.changes.iter().find(|it| it.path == **path);
        run.view.original(path).ok().as_ref() != Some(settled.map_or(*seen, |it| &it.after))
    };
    let changed = history.originals.iter().filter(has_changed);
    let changed = Vec::from_iter(changed.map(|(path, _)| path.display().to_string())).join(", ");
    let edits = if history.edits.is_empty() && !history.settled_edits.is_empty() {
        ""
    } else {
        ", and hold your edits too"
    };
    if !changed.is_empty() {
        run.conversation.tell_as_user(&format!(
            "These files have changed since you last saw them{edits}: {changed}"
        ));
    }
}

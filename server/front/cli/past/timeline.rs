//! Turns a journal's records into a timeline, for the terminal and for the page alike.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::front::cli::report;
use crate::journal::{Entry, Extent, News, Record};
use crate::model::{Finish, Message, Reply, ToolCall};
use crate::run::{Answer, Event, Outcome, Question, Verdict};
use crate::text::count;

pub struct Item {
    /// Since the run started.
    pub seconds: f64,
    pub tone: Tone,
    pub title: String,
    pub body: Body,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Aside,
    Plain,
    Step,
    Good,
    Warning,
    Bad,
}

pub enum Body {
    /// Somebody's words, shown whole.
    Words(String),
    /// It can be long, so it is shown in part or folded.
    Output(String),
    Diff(String),
}

const NOTHING: Body = Body::Words(String::new());

type Parts = (Tone, String, Body);

pub struct Timeline {
    started: Timestamp,
    /// What each lane's model has been told since its last request.
    unread: BTreeMap<String, Vec<String>>,
    /// How each step is named.
    steps: BTreeMap<u32, String>,
}

impl Timeline {
    pub fn new(started: Timestamp) -> Self {
        Self { started, unread: BTreeMap::new(), steps: BTreeMap::new() }
    }

    pub fn add(&mut self, entry: &Entry) -> Vec<Item> {
        let seconds = entry.at.duration_since(self.started).as_secs_f64();
        let item = |(tone, title, body)| Item { seconds, tone, title, body };
        self.items(&entry.record).into_iter().map(item).collect()
    }

    fn items(&mut self, record: &Record) -> Vec<Parts> {
        vec![match record {
            Record::InEditor { .. }
            | Record::Attached(_)
            | Record::Original { .. }
            | Record::CommentRemoved(_)
            | Record::Undoing { .. } => {
                return vec![];
            }
            Record::Event(event) => return Vec::from_iter(of_event(event)),
            Record::Checkpoint { news, .. } => {
                self.note_messages(news);
                return vec![];
            }
            Record::Request { step, model, news, .. } => {
                self.note_messages(news);
                let told = self.unread.remove(&news.lane).unwrap_or_default().join("\n\n");
                let name = format!("Step {step}{}", in_lane(&news.lane));
                self.steps.insert(*step, name.clone());
                (Tone::Step, format!("{name}: asking {model}"), Body::Output(told))
            }
            Record::Reply { step, reply } => return of_reply(&self.name_of(*step), reply),
            Record::NoReply { step, fault } => {
                let title = format!("{} got no reply: {}", self.name_of(*step), fault.message());
                (Tone::Warning, title, NOTHING)
            }
            Record::Tool { lane, name, output, is_error, .. } => {
                let (tone, verb) =
                    if *is_error { (Tone::Bad, "failed") } else { (Tone::Aside, "gave") };
                (tone, format!("{name}{} {verb}", in_lane(lane)), Body::Output(output.clone()))
            }
            Record::Asked(question) => of_question(question),
            Record::Answered { answer, .. } => {
                let answer = match answer {
                    Answer::Yes => "yes",
                    Answer::No => "no, or not answered",
                    Answer::Text(text) => text,
                };
                (Tone::Step, format!("The answer: {answer}"), NOTHING)
            }
            Record::Message { message, .. } | Record::Interjected { message, .. } => {
                (Tone::Step, "You said".to_owned(), Body::Words(message.text.clone()))
            }
            Record::Amended { .. } => (Tone::Step, "You changed the proposal".to_owned(), NOTHING),
            Record::Revised { instruction, .. } => {
                (Tone::Step, "You added".to_owned(), Body::Words(instruction.clone()))
            }
            Record::Resumed { instruction, .. } => {
                let words = Body::Words(instruction.clone().unwrap_or_default());
                (Tone::Step, "Resumed".to_owned(), words)
            }
            Record::Finished(outcome) => return of_outcome(outcome),
            Record::OfferedEarly(_) => {
                (Tone::Plain, "Offered while the tests were running".to_owned(), NOTHING)
            }
            Record::Discarded {} => (Tone::Warning, "Discarded".to_owned(), NOTHING),
            Record::FlagsAllowed {} => {
                (Tone::Warning, "You accepted the flags".to_owned(), NOTHING)
            }
            Record::Reopened {} => (Tone::Plain, "Shown again".to_owned(), NOTHING),
            Record::Observed { extent } => {
                let amount = match extent {
                    Some(Extent::Whole) => "all",
                    Some(Extent::Part) => "only a part",
                    None => "none",
                };
                (
                    Tone::Warning,
                    format!("After your edits, the files contain {amount} of the proposal"),
                    NOTHING,
                )
            }
            Record::Applying(write) => {
                // The first release recorded this as its preview opened, so it may never have been written.
                let proposal = &write.proposal;
                let title = format!("The edit to {}", count(proposal.changes.len(), "file"));
                (Tone::Plain, title, Body::Diff(proposal.diff()))
            }
            Record::Applied { refusal: None, extent: Extent::Whole } => {
                (Tone::Good, "Applied".to_owned(), NOTHING)
            }
            Record::Applied { refusal: None, extent: Extent::Part } => (
                Tone::Warning,
                "Applied in part, so the verdict no longer holds".to_owned(),
                NOTHING,
            ),
            Record::Applied { refusal: Some(why), .. } => {
                (Tone::Bad, format!("Nothing was written: {why}"), NOTHING)
            }
            Record::Undone { proposal, .. } => {
                (Tone::Warning, "Undone".to_owned(), Body::Diff(proposal.diff()))
            }
        }]
    }

    /// The model's own turns and the tools' results have items of their own.
    fn note_messages(&mut self, news: &News) {
        let messages: Vec<_> = news.messages.iter().flat_map(Message::deserialize).collect();
        let latest = messages.rsplit(|it| matches!(it, Message::Assistant(_))).next();
        let unread = self.unread.entry(news.lane.clone()).or_default();
        if news.kept == 0 || latest.is_some_and(|it| it.len() < messages.len()) {
            unread.clear();
        }
        unread.extend(latest.into_iter().flatten().filter_map(|message| match message {
            Message::User { text, .. } => Some(text.clone()),
            _ => None,
        }));
    }

    fn name_of(&self, step: u32) -> String {
        self.steps.get(&step).cloned().unwrap_or_else(|| format!("Step {step}"))
    }
}

pub fn tone_of(verdict: Verdict) -> Tone {
    match verdict {
        Verdict::Verified | Verdict::Clean => Tone::Good,
        Verdict::Unverified | Verdict::Cancelled => Tone::Warning,
        Verdict::Failed => Tone::Bad,
    }
}

fn in_lane(lane: &str) -> String {
    if lane == "main" { String::new() } else { format!(" ({lane})") }
}

fn of_event(event: &Event) -> Option<Parts> {
    let tone = match event {
        Event::ModelAsked { .. } | Event::ToolStarted { .. } | Event::ToolFinished { .. } => {
            return None;
        }
        Event::CheckFinished { result, .. } => {
            let tone = match (result.passed, event.is_failure()) {
                (true, _) => Tone::Good,
                (false, true) => Tone::Bad,
                (false, false) => Tone::Plain,
            };
            let title = format!("{} ({:.1} s)", event.headline()?, result.seconds);
            return Some((tone, title, NOTHING));
        }
        Event::Status { .. } | Event::CheckStarted { .. } => Tone::Aside,
        Event::Notice { .. } | Event::Retrying { .. } | Event::Withdrawn { .. } => Tone::Warning,
        _ => Tone::Plain,
    };
    Some((tone, event.headline()?, NOTHING))
}

fn of_reply(step: &str, reply: &Value) -> Vec<Parts> {
    let Ok(Reply { turn, finish, usage, .. }) = Reply::deserialize(reply) else { return vec![] };
    let cost = match usage.requests {
        0 => "from the journal, at no cost".to_owned(),
        _ => format!("{} tokens in, {} out", usage.input_tokens, usage.output_tokens),
    };
    let verb = match finish {
        Finish::Complete | Finish::Final => "replies",
        Finish::CutOff => "is cut off",
        Finish::Refused => "refuses",
    };
    let words = (Tone::Plain, format!("{step}: the model {verb} ({cost})"), Body::Words(turn.text));
    [words].into_iter().chain(turn.calls.iter().map(of_call)).collect()
}

/// Short arguments go in the title, and each long one below it.
fn of_call(call: &ToolCall) -> Parts {
    let mut title = format!("It calls {}", call.name);
    let Ok(Value::Object(arguments)) = serde_json::from_str(&call.arguments) else {
        return (Tone::Plain, title, Body::Output(call.arguments.clone()));
    };
    let mut body = String::new();
    for (name, value) in arguments {
        match value {
            Value::String(text) if text.contains('\n') || text.len() > 80 => {
                body += &format!("{name}:\n{}\n", text.trim_end());
            }
            value => title += &format!(" {name}={value}"),
        }
    }
    (Tone::Plain, title, Body::Output(body))
}

fn of_question(question: &Question) -> Parts {
    let (title, text) = match question {
        Question::Approve { text } => ("Rein asks for approval", text.clone()),
        Question::Plan { text } => ("Rein asks about this plan", text.clone()),
        Question::Choose { text, options } => {
            ("The model asks", options.iter().fold(text.clone(), |text, it| text + "\n- " + it))
        }
    };
    (Tone::Warning, title.to_owned(), Body::Words(text))
}

fn of_outcome(outcome: &Outcome) -> Vec<Parts> {
    let evidence = &outcome.evidence;
    let flags = evidence.remarks().map(|(word, it)| format!("{word}: {it}"));
    let lines = flags.chain(evidence.notes.clone()).chain([report::spending(outcome.usage)]);
    let verdict = (
        tone_of(evidence.verdict),
        if outcome.is_answer() { evidence.reason.clone() } else { evidence.to_string() },
        Body::Words(Vec::from_iter(lines).join("\n")),
    );
    let proposal = (Tone::Step, "The proposal".to_owned(), Body::Diff(outcome.proposal.diff()));
    (!outcome.proposal.is_empty()).then_some(proposal).into_iter().chain([verdict]).collect()
}

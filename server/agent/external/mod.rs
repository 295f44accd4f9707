//! Another coding agent in the place of a model.
//!
//! One request is one round: the agent starts in the shadow, works with its own tools, and ends.
//! Its changes come back as calls of `write_file` and `delete_file`. So the loop, the guards, the
//! hooks, the journal and replay treat it as they treat a model.

mod activity;
mod hosts;
mod known;
mod launch;
mod link;
mod profile;
mod prompt;
mod proxy;
mod state;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use crate::config::{AGENT_PREFIX, Settings};
use crate::model::{Facts, Finish, Model, Reply, Request, ToolCall, Turn};
use crate::run::{Cancelled, Reporter, Usage};
use crate::shadow::{Ending, Output, Pipes, Relocation, Shadow, View};
use crate::text;
use crate::text::json_rpc::RpcError;
use activity::Activity;
pub use launch::IN_SHADOW;
use link::{Ended, Link};
use profile::Profile;

/// An agent compacts its own history, so Rein never needs to.
const WINDOW_TOKENS: u32 = 1 << 30;

pub struct Agent {
    /// With its prefix.
    name: String,
    profile: Profile,
    /// The user has agreed that it runs with less than the whole sandbox.
    is_approved: AtomicBool,
}

/// What is left when an agent's process has ended.
struct Round {
    /// The response to the last request, or why there was none, with the next step.
    answer: Result<Value>,
    session: Option<String>,
    words: String,
    output: Output,
    /// What the agent could reach, in a sentence.
    reach: String,
}

impl Agent {
    /// This checks the settings and starts nothing.
    pub fn new(settings: &Settings, name: &str) -> Result<Self> {
        let profile = Profile::new(settings, name)?;
        Ok(Self { name: format!("{AGENT_PREFIX}{name}"), profile, is_approved: false.into() })
    }

    /// Starts the agent and opens a session, with no prompt. Returns what it can reach.
    pub fn try_out(&self, shadow: &Shadow, view: &View) -> Result<String> {
        let open = |link: &mut Link, folder: &str, _: &Relocation| {
            link.open(folder, None).map(Value::from)
        };
        let Round { answer, reach, .. } = self.round(shadow, view, &shadow.reporter, open)?;
        answer.map(|_| reach)
    }

    fn round(
        &self,
        shadow: &Shadow,
        view: &View,
        reporter: &Reporter,
        talk: impl FnOnce(&mut Link, &str, &Relocation) -> Result<Value>,
    ) -> Result<Round> {
        let (profile, isolation) = (&self.profile, shadow.isolation()?);
        let launch = launch::prepare(profile, &isolation, view, reporter)?;
        match launch::question(profile, &isolation) {
            None => launch::introduce(&profile.name, &launch.reach, reporter)?,
            Some(_) if self.is_approved.load(Ordering::Relaxed) => {}
            Some(question) => {
                let name = &profile.name;
                ensure!(
                    reporter.approve(question)?,
                    "the agent {name} was not started: the full sandbox is not available, so you must confirm, or pass `--yes`"
                );
                self.is_approved.store(true, Ordering::Relaxed);
            }
        }
        let talk = |Pipes { stdin, stdout, relocation }| {
            let clean = |text: &str| shadow.secrets().redact(&relocation.outward(text.to_owned()));
            let activity = Activity::new(&profile.name, reporter, &clean);
            let mut link = Link::new((stdin, stdout), activity, profile.stall_timeout(), reporter);
            let answer =
                talk(&mut link, &relocation.path(view.root()).to_string_lossy(), &relocation);
            (answer, link.session.take(), clean(&link.activity.words), link.stray_line().map(clean))
        };
        let ((answer, session, words, stray_line), output) =
            shadow.converse(view, &launch.command, talk)?;
        let answer = answer.map_err(|error| {
            if error.is::<Cancelled>() {
                return error;
            }
            let refused = launch.proxy.iter().flat_map(|it| it.refused()).collect();
            let text = explain(profile, &error, &output, stray_line, refused);
            anyhow::Error::msg(shadow.secrets().redact(&text))
        });
        Ok(Round { answer, session, words, output, reach: launch.reach.clone() })
    }
}

impl Model for Agent {
    fn name(&self) -> &str {
        &self.name
    }

    fn facts(&self, _: &Reporter) -> Facts {
        Facts { window: WINDOW_TOKENS, ..Facts::default() }
    }

    fn reply(&self, _: &Reporter, _: &Request) -> Result<Reply> {
        bail!("{} is an agent, and works only on a project", self.name)
    }

    fn reply_in(
        &self,
        shadow: &Shadow,
        view: &View,
        reporter: &Reporter,
        request: &Request,
    ) -> Result<Reply> {
        let earlier = prompt::last_session(&self.name, request.messages);
        let Round { answer, session, words, output, .. } =
            self.round(shadow, view, reporter, |link, folder, relocation| {
                let remembers = link.open(folder, earlier.map(|it| it.0))?;
                let after = earlier.filter(|_| remembers).map(|it| it.1);
                link.prompt(prompt::blocks(request, after, link.takes_images(), |it| {
                    relocation.inward(it)
                }))
            })?;
        let mut calls = as_calls(&output, request.messages.len());
        let may_edit =
            request.tools.iter().any(|it| ["write_file", "edit_file"].contains(&&*it.name));
        let lost_changes = if may_edit { output.lost_changes() } else { Vec::new() };
        if !may_edit && !std::mem::take(&mut calls).is_empty() {
            reporter.notice(format!(
                "{} changed files during a read-only task. Rein discarded those changes.",
                self.profile.name
            ));
        }
        let (mut finish, mut fault, mut usage) = (Finish::Final, None, Usage::default());
        let has_earlier_work = earlier.is_some() && !view.proposal().is_empty();
        match answer {
            Err(error) if calls.is_empty() && (!has_earlier_work || error.is::<Cancelled>()) => {
                return Err(error);
            }
            // The journal keeps the calls, so a resumed run goes on from them.
            Err(error) if error.is::<Cancelled>() => finish = Finish::Complete,
            Err(error) => fault = Some(error.to_string()),
            Ok(answer) => {
                usage = usage_in(&answer["usage"]);
                let reason = answer["stopReason"].as_str().unwrap_or("no reason");
                fault = (reason != "end_turn").then(|| {
                    format!(
                        "the agent {} stopped before it was done ({})",
                        self.profile.name,
                        text::cut(reason, 40)
                    )
                });
            }
        }
        let opaque = Some(json!({"agent": self.name, "session": session}));
        Ok(Reply {
            turn: Turn { text: words, calls, opaque },
            finish,
            usage,
            cache_write_tokens: 0,
            fault,
            lost_changes,
        })
    }
}

/// The calls with which a model would have made these changes. `round` makes their ids unique.
fn as_calls(output: &Output, round: usize) -> Vec<ToolCall> {
    let shown = |path: &Path| path.to_string_lossy().into_owned();
    let (written, deleted): (Vec<_>, Vec<_>) = output.changed.iter().partition(|it| it.1.is_some());
    let deletions = deleted.iter().map(|(path, _)| ("delete_file", json!({"path": shown(path)})));
    let writes = written
        .iter()
        .map(|(path, text)| ("write_file", json!({"path": shown(path), "content": text})));
    let modes = output.run_bits.iter().filter_map(|(path, is_executable)| {
        let words =
            ["chmod", if *is_executable { "a+x" } else { "a-x" }, &format!("./{}", shown(path))];
        Some(("run_command", json!({"command": shlex::try_join(words).ok()?})))
    });
    let call = |(number, (name, arguments)): (usize, (&str, Value))| ToolCall {
        id: format!("agent_{round}_{number}"),
        name: name.to_owned(),
        arguments: arguments.to_string(),
    };
    deletions.chain(writes).chain(modes).enumerate().map(call).collect()
}

/// The protocol has yet to settle this field, so an agent may leave it out.
fn usage_in(usage: &Value) -> Usage {
    let tokens = |key: &str| usage[key].as_u64().unwrap_or_default();
    let (output_tokens, cached_tokens) = (tokens("outputTokens"), tokens("cachedReadTokens"));
    let input_tokens =
        tokens("totalTokens").saturating_sub(output_tokens).max(tokens("inputTokens"));
    Usage { input_tokens, cached_tokens, output_tokens, ..Usage::default() }
}

/// Why a round failed, and what the user can do about it.
fn explain(
    profile: &Profile,
    error: &anyhow::Error,
    output: &Output,
    stray_line: Option<String>,
    refused_hosts: Vec<String>,
) -> String {
    let (name, cause) = (&profile.name, text::cut(&error.to_string().replace('\n', " "), 400));
    let rpc_error = error.downcast_ref::<RpcError>();
    if rpc_error.is_some_and(|it| it.code == RpcError::NEEDS_LOGIN) {
        return format!("the agent {name} is not signed in. Outside Rein, {}", profile.login());
    }
    let mut text = match output.ending {
        _ if rpc_error.is_some() => format!("the agent {name} failed: {cause}"),
        Ending::NotFound => format!(
            "the agent {name} cannot start, because its program or interpreter is not visible in the sandbox. Add that folder to `read` in `[agents.{name}]`"
        ),
        Ending::Exited(code) if error.is::<Ended>() => {
            format!("the agent {name} exited with code {code} before it was done")
        }
        Ending::Signalled(signal) if error.is::<Ended>() => {
            format!("the agent {name} was ended by signal {signal}")
        }
        _ => format!("the agent {name} was stopped: {cause}"),
    };
    let stderr = anstream::adapter::strip_str(&output.stderr).to_string();
    let last_words = (!stderr.trim().is_empty()).then(|| last_lines(&stderr));
    let printed =
        if error.is::<Ended>() { last_words.or(stray_line) } else { stray_line.or(last_words) };
    if let Some(words) = printed.filter(|_| rpc_error.is_none()) {
        text += &format!(". It printed: {}", text::cut(&words, 400));
    }
    if rpc_error.is_none() {
        text += &format!(
            ". Run `rein doctor --agent {name}` to test it, or `rein resume last` to continue"
        );
    }
    if !refused_hosts.is_empty() {
        let hosts = refused_hosts.join(", ");
        text += &format!(
            ". Rein blocked its access to {hosts}; to allow it, add to `hosts` in `[agents.{name}]`"
        );
    }
    text
}

/// From the line that best tells what went wrong, since the cause is often on the next.
fn last_lines(stderr: &str) -> String {
    let headline = crate::checks::last_words(stderr);
    let lines = stderr.lines().map(str::trim).filter(|it| !it.is_empty());
    Vec::from_iter(lines.skip_while(|it| !it.starts_with(&headline)).take(3)).join(" ")
}

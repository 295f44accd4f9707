//! Live progress on stderr, questions to the user, and Ctrl-C.

use std::io::{self, BufRead, BufReader, IsTerminal};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::options::Common;
use super::report::{self, DIM, WARNING};
use super::streaming::{MARGIN, take_lines};
use crate::platform;
use crate::run::{Answer, Cancelled, Event, Question, Reporter, Watcher, runtime};
use crate::session;
use crate::text::{clip, printable};

const MAX_LINE_BYTES: usize = 240;
const YES_OR_NO: &str = "[y/N]";

pub struct Terminal {
    /// Hidden where stderr is no terminal, and absent while nothing is going on.
    spinner: Mutex<Option<ProgressBar>>,
    streamed: Mutex<String>,
    says_yes: bool,
    layout: Layout,
    /// In a chat, the question that the next line answers.
    question: Mutex<Option<OpenQuestion>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    /// A reply passes by in the spinner.
    Task,
    /// Replies are the output.
    Script,
    /// As `Script`, under a prompt that stays open.
    Chat,
}

struct OpenQuestion {
    /// Any other line is a message, which the user may have been typing as the question came.
    is_yes_or_no: bool,
    reply: oneshot::Sender<String>,
}

impl Terminal {
    /// The reporter is cancelled by Ctrl-C.
    pub fn open(common: &Common) -> Result<(Arc<Self>, Reporter)> {
        Self::with_layout(common, Layout::Task)
    }

    pub fn for_chat(common: &Common, is_interactive: bool) -> Result<(Arc<Self>, Reporter)> {
        let layout = match is_interactive {
            true => Layout::Chat,
            false if common.json => Layout::Task,
            false => Layout::Script,
        };
        Self::with_layout(common, layout)
    }

    fn with_layout(common: &Common, layout: Layout) -> Result<(Arc<Self>, Reporter)> {
        let terminal = Arc::new(Self {
            layout,
            question: Mutex::default(),
            spinner: Mutex::default(),
            streamed: Mutex::default(),
            says_yes: common.yes,
        });
        let reporter = Reporter::default().with(terminal.clone());
        cancel_on_interrupt(reporter.clone())?;
        Ok((terminal, reporter))
    }

    /// Whether somebody is there to read a question.
    pub fn is_attended(&self) -> bool {
        io::stderr().is_terminal()
    }

    pub fn stop_spinning(&self) {
        self.spinner.lock().take().inspect(|it| it.finish_and_clear());
    }

    /// One line from the user. `None` where there is nobody to ask, or at the end of input.
    pub fn prompt(&self, reporter: &Reporter, question: &str) -> Result<Option<String>, Cancelled> {
        self.stop_spinning();
        if self.layout == Layout::Chat {
            let (reply, typed) = oneshot::channel();
            *self.question.lock() =
                Some(OpenQuestion { is_yes_or_no: question.ends_with(YES_OR_NO), reply });
            report::styled(report::BOLD, question.trim_end_matches("\n>"));
            return Ok(reporter.wait(typed)?.ok());
        }
        if !self.is_attended() {
            return Ok(None);
        }
        report::prompt(question);
        let typed = reporter.wait(runtime().spawn_blocking(read_typed_line));
        Ok(typed.inspect_err(|_| report::line(""))?.ok().flatten())
    }

    /// Gives a line of the chat to the open question, and returns whether that took it.
    pub fn answer(&self, line: &str) -> bool {
        let is_no = matches!(line.to_lowercase().as_str(), "" | "n" | "no");
        let question = self.question.lock().take_if(|it| !it.is_yes_or_no || is_no || is_yes(line));
        question.is_some_and(|it| it.reply.send(line.to_owned()).is_ok())
    }

    /// Prints the lines of a reply that are complete, or all that is left once it has ended.
    fn print_reply(&self, streamed: &mut String, has_ended: bool) {
        let is_terminal = io::stdout().is_terminal();
        let columns = terminal_size::terminal_size().map_or(80, |it| usize::from(it.0.0));
        let width =
            if is_terminal { columns.saturating_sub(MARGIN.len()).max(20) } else { usize::MAX };
        if has_ended && !streamed.trim().is_empty() {
            streamed.push('\n');
        }
        let margin = if is_terminal { MARGIN } else { "" };
        take_lines(streamed, width)
            .iter()
            .for_each(|line| report::output(anstyle::Style::new(), &format!("{margin}{line}")));
    }

    fn spin(&self, message: &str) {
        if self.layout != Layout::Task {
            return;
        }
        let mut spinner = self.spinner.lock();
        let spinner = spinner.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{spinner:.cyan} {elapsed:>3.dim} {wide_msg}");
            let spinner = ProgressBar::new_spinner()
                .with_style(style.unwrap_or(ProgressStyle::default_spinner()));
            spinner.enable_steady_tick(Duration::from_millis(100));
            spinner
        });
        spinner.set_message(printable(message));
    }

    fn above_spinner(&self, print: impl FnOnce()) {
        match &*self.spinner.lock() {
            Some(spinner) => spinner.suspend(print),
            None => print(),
        }
    }
}

impl Watcher for Terminal {
    fn on_event(&self, event: &Event) {
        let mut streamed = self.streamed.lock();
        if let Event::ModelText { text } = event {
            *streamed += text;
        }
        if self.layout != Layout::Task {
            self.print_reply(&mut streamed, !matches!(event, Event::ModelText { .. }));
        }
        if let Event::ModelText { .. } = event {
            let line = streamed.trim_end().rsplit('\n').next().unwrap_or_default();
            return self.spin(&line[line.ceil_char_boundary(line.len().saturating_sub(70))..]);
        }
        streamed.clear();
        let Some(headline) = event.headline() else { return };
        let brief = clip(&headline, MAX_LINE_BYTES).replace('\n', " ");
        match event {
            Event::CheckStarted { .. } if !self.is_attended() => {}
            Event::ModelAsked { step: 1, .. } if self.layout == Layout::Chat => {
                report::styled(DIM, &brief)
            }
            Event::Status { .. } | Event::CheckStarted { .. } | Event::ModelAsked { .. }
                if self.is_attended() =>
            {
                self.spin(&brief);
            }
            Event::Notice { text } => self.above_spinner(|| report::styled(WARNING, text)),
            Event::Retrying { .. } => self.above_spinner(|| report::styled(WARNING, &headline)),
            _ => self.above_spinner(|| report::styled(DIM, &brief)),
        }
    }

    fn ask(&self, reporter: &Reporter, question: &Question) -> Option<Answer> {
        match question {
            Question::Approve { .. } if self.says_yes => Some(Answer::Yes),
            Question::Plan { text } => {
                self.above_spinner(|| report::line(&format!("The plan:\n{text}")));
                if self.says_yes {
                    return Some(Answer::Yes);
                }
                let question = "Go ahead? [y]es, [N]o, or say what to change:";
                let Some(typed) = self.prompt(reporter, question).ok()? else {
                    report::line(
                        "There is no terminal to ask in; pass `--yes` to approve the plan.",
                    );
                    return None;
                };
                Some(match typed.to_lowercase().as_str() {
                    word if is_yes(word) => Answer::Yes,
                    "" | "n" | "no" => Answer::No,
                    _ => Answer::Text(typed),
                })
            }
            Question::Approve { text } => {
                let typed = self.prompt(reporter, &format!("{text} {YES_OR_NO}")).ok()??;
                Some(if is_yes(&typed) { Answer::Yes } else { Answer::No })
            }
            Question::Choose { text, options } => {
                let numbered = options
                    .iter()
                    .zip(1..)
                    .map(|(option, number)| format!("\n  {number}. {option}"));
                let typed = self
                    .prompt(reporter, &format!("{text}{}\n>", numbered.collect::<String>()))
                    .ok()??;
                let chosen = typed
                    .parse()
                    .ok()
                    .and_then(|number: usize| options.get(number.checked_sub(1)?));
                Some(chosen.cloned().unwrap_or(typed)).filter(|it| !it.is_empty()).map(Answer::Text)
            }
        }
    }
}

pub fn is_yes(typed: &str) -> bool {
    typed.eq_ignore_ascii_case("y") || typed.eq_ignore_ascii_case("yes")
}

fn read_typed_line() -> Option<String> {
    let mut line = String::new();
    let length = if io::stdin().is_terminal() {
        io::stdin().read_line(&mut line)
    } else {
        // The task came through stdin, and the user is still at the keyboard.
        let keyboard = std::fs::File::open(platform::KEYBOARD);
        keyboard.and_then(|keyboard| BufReader::new(keyboard).read_line(&mut line))
    };
    (length.ok()? > 0).then(|| line.trim().to_owned())
}

/// The handlers are in place when this returns. A second signal ends the process, as soon as it
/// is not writing to the user's files.
pub fn cancel_on_interrupt(reporter: Reporter) -> io::Result<()> {
    let _inside = runtime().enter();
    for mut signal in platform::interrupts()? {
        let reporter = reporter.clone();
        runtime().spawn(async move {
            signal.recv().await;
            reporter.cancel();
            signal.recv().await;
            let _no_write = session::wait_for_write();
            std::process::exit(report::EXIT_CANCELLED.into());
        });
    }
    Ok(())
}

//! The chat's prompt: line editing, completion, and output that appears above it.

use std::path::Path;
use std::sync::mpsc;
use std::{io, thread};

use anyhow::Result;
use rustyline::completion::{Completer, Pair};
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{CompletionType, Config, Context, Editor, ExternalPrinter};

use crate::front::cli::report;
use crate::session::compose;
use crate::shadow::View;
use crate::text::printable;

/// The commands that only the terminal has, since an editor has buttons for them.
pub const COMMANDS: [(&str, &str); 10] = [
    ("apply", "Write the proposal to your files"),
    ("hunks", "Choose which hunks to keep, and check the result"),
    ("edit", "Edit the proposed text in $EDITOR, and check it"),
    ("allow", "Accept the proposal's flags"),
    ("diff", "Show the proposal again"),
    ("discard", "Discard the proposal"),
    ("undo", "Undo the last applied proposal"),
    ("new", "Start another conversation"),
    ("help", "List the commands"),
    ("quit", "Leave the chat (or press Ctrl-D)"),
];

pub fn open(root: &Path) -> Result<Editor<Names, DefaultHistory>> {
    let mut editor =
        Editor::with_config(Config::builder().completion_type(CompletionType::List).build())?;
    editor.set_helper(Some(Names(View::new(root, Default::default()))));
    // A terminal that cannot move its cursor has no printer, and gets plain output.
    if let Ok(mut printer) = editor.create_external_printer() {
        let (sender, lines) = mpsc::channel::<String>();
        report::redirect(Some(sender));
        // The printer blocks until the next prompt, which must not hold up a run.
        thread::spawn(move || {
            while let Ok(first) = lines.recv() {
                _ = printer.print(lines.try_iter().fold(first, |all, next| all + &next));
            }
        });
    }
    Ok(editor)
}

pub fn is_bad_text(error: &ReadlineError) -> bool {
    matches!(error, ReadlineError::Io(error) if error.kind() == io::ErrorKind::InvalidData)
}

pub struct Names(View);

impl Completer for Names {
    type Candidate = Pair;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context,
    ) -> rustyline::Result<(usize, Vec<Pair>)> {
        let typed = &line[..cursor];
        let found = compose::complete(&self.0, typed);
        let own = COMMANDS
            .iter()
            .map(|it| format!("/{}", it.0))
            .filter(|it| !typed.is_empty() && it.starts_with(typed));
        let pairs = (own.map(|it| (it.clone(), it)))
            .chain(found.items.into_iter().map(|it| (it.label, it.text)));
        let pairs = pairs.map(|(label, text)| Pair {
            display: printable(&label),
            replacement: printable(&text) + " ",
        });
        Ok((cursor - found.word.len(), pairs.collect()))
    }
}

impl rustyline::hint::Hinter for Names {
    type Hint = String;
}

impl rustyline::highlight::Highlighter for Names {}

impl rustyline::validate::Validator for Names {}

impl rustyline::Helper for Names {}

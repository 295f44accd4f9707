//! Turns the words on a command line into a task.

use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::invocation::Invocation;
use crate::config::as_spelt_on_disk;
use crate::run::{Goal, Scope, Span, Task};
use crate::session::tasks;
use crate::shadow::View;
use crate::text::{Lines, Point, count, decode_settings};

const MAX_TASK_BYTES: u64 = 1 << 20;

pub fn fix(
    call: &Invocation,
    place: Option<String>,
    check: Option<String>,
    is_everywhere: bool,
) -> Result<Task> {
    let (folder, goal) = (call.folder.strip_prefix(&call.root)?.to_owned(), goal(call, check)?);
    let scope = match place.map(|place| locate(call, &place)).transpose()? {
        None => Scope::Package(folder),
        Some((path, Some(line))) => Scope::Line { path, line },
        Some((path, None)) if call.root.join(&path).is_dir() => Scope::Folder(path),
        Some((path, None)) => Scope::File(path),
    };
    Ok(Task::Fix {
        scope: if is_everywhere { Scope::Everywhere(scope.into()) } else { scope },
        goal,
    })
}

pub fn goal(call: &Invocation, check: Option<String>) -> Result<Option<Goal>> {
    ensure!(check.as_ref().is_none_or(|it| !it.trim().is_empty()), "`--check` needs a command");
    let folder = call.folder.strip_prefix(&call.root)?.to_owned();
    Ok(check.map(|command| Goal { command, folder }))
}

pub fn instruction(call: &Invocation, words: Vec<String>) -> Result<Task> {
    Ok(Task::Do { instruction: text_of(call, words, "an instruction")?, selection: None })
}

pub fn question(call: &Invocation, words: Vec<String>) -> Result<Task> {
    Ok(Task::Ask { question: text_of(call, words, "a question")?, selection: None })
}

pub fn explanation(call: &Invocation, words: Vec<String>) -> Result<Task> {
    let is_place = |word: &str| {
        find(call, word.split(':').next().unwrap_or(word)).is_some_and(|it| it.is_file())
    };
    let [place] = &words[..] else { return question(call, words) };
    if !is_place(place) {
        return question(call, words);
    }
    let (path, line) = locate(call, place)?;
    let text = View::new(&call.root, Default::default()).show(&path)?.unwrap_or_default();
    let lines = Lines::new(&text);
    let end = Point { line: line.unwrap_or(lines.count().max(1)), byte_column: 0 };
    let place = Span { end, ..Span::line(path, line.unwrap_or(1)) };
    Ok(tasks::explain(place, lines.line(line.unwrap_or(1))))
}

/// `KIND` or `KIND:PATH`, with the path from the root. A file that the change will add is not there yet.
pub fn allowance(call: &Invocation, typed: &str) -> String {
    let from_root = |(kind, name): (&str, &str)| {
        let found = find(call, name).filter(|_| !name.is_empty())?;
        let path = found.strip_prefix(&call.root).ok()?.to_string_lossy().into_owned();
        Some(if path.is_empty() { kind.to_owned() } else { format!("{kind}:{path}") })
    };
    typed.split_once(':').and_then(from_root).unwrap_or_else(|| typed.to_owned())
}

/// `PATH`, `PATH:LINE` or, as compilers print it, `PATH:LINE:COLUMN`. The path comes back relative
/// to the root.
pub fn locate(call: &Invocation, place: &str) -> Result<(PathBuf, Option<usize>)> {
    let (mut name, mut line) = (place, None);
    for _ in 0..2 {
        let split =
            name.trim_end_matches(':').rsplit_once(':').map(|(head, tail)| (head, tail.parse()));
        if let (None, Some((head, Ok(number)))) = (find(call, name), split) {
            (name, line) = (head, Some(number));
        }
    }
    let Some(found) = find(call, name) else {
        bail!("{name} does not exist in {}; check the path", call.folder.display())
    };
    let path = found.strip_prefix(&call.root).ok().with_context(|| {
        format!(
            "{name} is outside the project at {}; use `-C DIR` to work in another",
            call.root.display()
        )
    })?;
    if let Some(line) = line {
        let text = View::new(&call.root, Default::default()).show(path)?.unwrap_or_default();
        let line_count = Lines::new(&text).count();
        // Tools report a missing ending on the line after the last.
        ensure!(
            (1..=line_count + 1).contains(&line),
            "{name} has {}, so there is no line {line}",
            count(line_count, "line")
        );
    }
    Ok((path.to_owned(), line))
}

/// Rein prints paths from the root, so those are understood from any folder.
fn find(call: &Invocation, name: &str) -> Option<PathBuf> {
    [&call.folder, &call.root]
        .into_iter()
        .find_map(|base| dunce::canonicalize(as_spelt_on_disk(&base.join(name))).ok())
}

fn text_of(call: &Invocation, words: Vec<String>, what: &str) -> Result<String> {
    let mut text = words.join(" ");
    if text == "-" || words.is_empty() && !io::stdin().is_terminal() {
        let mut bytes = Vec::new();
        io::stdin()
            .take(MAX_TASK_BYTES + 1)
            .read_to_end(&mut bytes)
            .context("cannot read stdin")?;
        ensure!(
            bytes.len() as u64 <= MAX_TASK_BYTES,
            "the text on stdin is over 1 MiB; name files with @path instead"
        );
        text = decode_settings(&bytes).context("cannot read stdin")?;
    }
    let text = text.trim();
    ensure!(!text.is_empty(), "give {what}, as an argument or on stdin");
    Ok(with_mentions_from_root(&call.root, &call.folder, text))
}

/// `start` is the folder that the user is in.
pub fn with_mentions_from_root(root: &Path, start: &Path, text: &str) -> String {
    let folder = start.strip_prefix(root).unwrap_or(start);
    let rewrite = |word: &str| {
        let name = word.strip_prefix('@')?;
        let file =
            name.split(':').next()?.trim_end().trim_end_matches([',', '.', ';', '?', '!', ')']);
        start.join(file).is_file().then(|| format!("@{}", folder.join(name).display()))
    };
    text.split_inclusive(char::is_whitespace)
        .map(|word| rewrite(word).unwrap_or_else(|| word.to_owned()))
        .collect()
}

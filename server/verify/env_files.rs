//! Notices a check that lacks a hidden `.env` file, and offers once to let the checks read it.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::checks::{Report, TestEnding};
use crate::config::{env_file_answers, save_env_file_answer};
use crate::context::syntax::Language;
use crate::project::skim;
use crate::run::{Answer, Question};
use crate::shadow::{Shadow, View};
use crate::text::words;

const ALLOW: &str = "Yes, in this project";
const REFUSE: &str = "No, and do not ask again";

/// The hidden file that the report's failures or skips name, by itself or by one of its variables.
pub fn lacking(shadow: &Shadow, report: &Report) -> Option<PathBuf> {
    let output = report.whole_output();
    let texts: Vec<&str> = match &report.tests {
        Some(run) => run
            .failures()
            .map(|it| it.1)
            .chain(run.with(TestEnding::Skipped).map(|it| &it.1.detail))
            .map(String::as_str)
            .collect(),
        None => Vec::from_iter((!report.succeeded).then_some(&*output)),
    };
    texts.iter().find(|text| !text.is_empty())?;
    let is_named = |(path, names): &(PathBuf, Vec<String>)| {
        texts.iter().any(|text| is_named_in(text, path, names))
    };
    shadow.hidden_env_files().into_iter().find(is_named).map(|(path, _)| path)
}

/// A hidden file that the project's sources name, by itself or by a variable, if some test fails.
pub fn in_use(shadow: &Shadow, view: &View, report: &Report) -> Option<PathBuf> {
    report.tests.as_ref().filter(|run| run.has_failure())?;
    let is_read = |(path, names): &(PathBuf, Vec<String>)| {
        let sources = view.files(Path::new("")).into_iter().filter(|it| Language::of(it).is_some());
        sources.into_iter().any(|source| is_named_in(&skim(view, &source), path, names))
    };
    shadow.hidden_env_files().into_iter().find(is_read).map(|(path, _)| path)
}

fn is_named_in(text: &str, path: &Path, variables: &[String]) -> bool {
    names_file(text, path) || words(text).any(|word| is_one_of(word, variables))
}

/// `process.env` does not name `.env`.
fn names_file(text: &str, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    text.split(|it: char| it.is_whitespace() || "/\\'\"`:,()".contains(it))
        .any(|part| part.trim_end_matches('.') == name)
}

/// Libraries of settings report `DATABASE_URL` as `database_url`. A plain word is too common for that.
fn is_one_of(word: &str, names: &[String]) -> bool {
    names.iter().any(|name| name == word || (name.contains('_') && name.eq_ignore_ascii_case(word)))
}

/// Returns true if the checks may read the file from now on.
pub fn offer(shadow: &Shadow, path: &Path) -> Result<bool> {
    let root = &shadow.config.root;
    if env_file_answers(root)?.contains_key(path) {
        return Ok(false);
    }
    let text = format!(
        "The tests seem to need {}, which Rein hides. Let the checks read it? They run the model's code, so its values could reach the model.",
        path.display()
    );
    let question = Question::Choose { text, options: [ALLOW, REFUSE].map(str::to_owned).into() };
    // Where nobody answers, the offer stays open.
    let is_allowed = match shadow.reporter.ask(&question)? {
        Answer::Text(answer) if answer == ALLOW => true,
        Answer::Text(answer) if answer == REFUSE => false,
        _ => return Ok(false),
    };
    save_env_file_answer(root, path, is_allowed)?;
    if is_allowed {
        shadow.share_env_file(path.to_owned());
    }
    Ok(is_allowed)
}

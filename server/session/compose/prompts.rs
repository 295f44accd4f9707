//! The user's and the project's own prompts: Markdown files, each named as its slash command.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::config::{folders, read_settings};
use crate::text::cut;

const PROJECT_FOLDER: &str = ".rein/prompts";
const MAX_PROMPTS: usize = 200;

pub struct Prompt {
    pub name: String,
    path: PathBuf,
}

#[derive(Default, Deserialize)]
struct FrontMatter {
    description: Option<String>,
}

/// By name. A project cannot replace a prompt of the user's, which they expect to be their own words.
pub fn all(root: &Path) -> Vec<Prompt> {
    // A project that nobody trusts yet could link a prompt to any file, and have that sent.
    let is_inside = |path: &PathBuf| {
        dunce::canonicalize(path)
            .is_ok_and(|it| it.starts_with(root) && it.extension() == Some("md".as_ref()))
    };
    let users = folders::user_settings_file().map(|file| file.with_file_name("prompts"));
    let paths = (markdown_files(&root.join(PROJECT_FOLDER)).filter(is_inside))
        .chain(users.iter().flat_map(|folder| markdown_files(folder)));
    let named = paths.filter_map(|path| {
        let name = path.file_stem()?.to_str()?.replace(' ', "-");
        (is_name(&name) && name != "fix").then_some((name, path))
    });
    BTreeMap::from_iter(named).into_iter().map(|(name, path)| Prompt { name, path }).collect()
}

pub fn is_name(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric)
        && name.chars().all(|it| it.is_alphanumeric() || "-_".contains(it))
}

fn markdown_files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths
        .filter(|path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("md")))
        .take(MAX_PROMPTS)
}

impl Prompt {
    /// From its front matter, or else its first line. A fault shows when the prompt is used.
    pub fn description(&self) -> String {
        let (front_matter, body) = self.read().unwrap_or_default();
        let declared =
            serde_saphyr::from_str::<FrontMatter>(&front_matter).unwrap_or_default().description;
        cut(declared.as_deref().unwrap_or(body.trim_start_matches(['#', ' '])), 80)
    }

    /// `arguments` take the place of `$ARGUMENTS`, or else follow the text.
    pub fn text(&self, arguments: &str) -> Result<String> {
        let (_, body) = self.read()?;
        ensure!(!body.is_empty(), "the prompt {} is empty", self.path.display());
        Ok(match body.contains("$ARGUMENTS") {
            true => body.replace("$ARGUMENTS", arguments),
            false => format!("{body}\n\n{arguments}").trim_end().to_owned(),
        })
    }

    fn read(&self) -> Result<(String, String)> {
        let text = read_settings(&self.path)?
            .with_context(|| format!("{} is gone", self.path.display()))?;
        let mut lines = text.trim_start().split_inclusive(['\n', '\r']);
        let is_rule = |line: &str| line.trim_end() == "---";
        if !lines.next().is_some_and(is_rule) || !lines.clone().any(is_rule) {
            return Ok((String::new(), text.trim().to_owned()));
        }
        let front_matter: String = lines.by_ref().take_while(|line| !is_rule(line)).collect();
        // Words between two rules, with no key among them, are a part of the prompt.
        if !front_matter.trim().is_empty() && !front_matter.contains(':') {
            return Ok((String::new(), text.trim().to_owned()));
        }
        Ok((front_matter, lines.collect::<String>().trim().to_owned()))
    }
}

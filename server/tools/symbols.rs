//! Finds the definition that the model means by a name, for the tools that follow its uses.

use std::ops::Range;
use std::path::PathBuf;

use super::error::{ToolError, reject};
use super::tool::Workspace;
use super::{files, paths};
use crate::context;
use crate::project::text_of;
use crate::servers::{At, Patience};
use crate::text::{self, Lines};

const MAX_LISTED: usize = 20;

pub type Places = Vec<(PathBuf, Range<usize>)>;

pub struct Symbol {
    /// Without what qualifies it.
    pub name: String,
    pub path: PathBuf,
    pub line: usize,
    bytes: Range<usize>,
}

impl Symbol {
    pub fn find(
        workspace: &Workspace,
        name: &str,
        path: Option<&str>,
        line: Option<usize>,
    ) -> Result<Self, ToolError> {
        let (view, last) = (&workspace.view, name.rsplit(['.', ':']).next().unwrap_or(name));
        if last.is_empty() || !last.chars().all(text::is_word) {
            reject!("`name` must be a name, such as `parse` or `Config.load`.");
        }
        let path = path
            .filter(|it| !it.is_empty())
            .map(|it| paths::resolve(view.root(), it))
            .transpose()?;
        let mut places = context::definition_places(view, name);
        places.retain(|it| {
            path.iter().all(|path| it.path.starts_with(path))
                && line.is_none_or(|line| it.start.line == line)
        });
        let (path, line) = match (&places[..], path.zip(line)) {
            ([only], _) => (only.path.clone(), only.start.line),
            // A local or a parameter is in no index, but a language server knows it.
            (_, Some(place)) => place,
            ([], _) => reject!(
                "The project defines no {name} there. For a local or a parameter, give `path` and `line`."
            ),
            (all, _) => {
                let all = Vec::from_iter(all.iter().take(MAX_LISTED).map(ToString::to_string));
                reject!(
                    "{name} is defined at {}. Choose one with `path` and `line`.",
                    all.join(", ")
                )
            }
        };
        let code = files::read(view, &path)?;
        let on_line = Lines::new(&code).byte_range(line, line);
        match text::occurrences(&code, last).into_iter().find(|it| on_line.contains(&it.start)) {
            Some(bytes) => Ok(Self { name: last.to_owned(), path, line, bytes }),
            None => reject!("Line {line} of {} does not hold {last}.", path.display()),
        }
    }

    pub fn at<'a>(&'a self, workspace: &'a Workspace) -> At<'a> {
        let (shadow, view) = (&*workspace.shadow, &workspace.view);
        At { shadow, view, path: &self.path, bytes: &self.bytes, patience: Patience::UntilReady }
    }

    pub fn references_in_index(&self, workspace: &Workspace) -> Places {
        context::references(&workspace.view, &workspace.reporter, &self.path, self.line, &self.name)
    }

    /// Where else the word stands. Neither a server nor the index sees comments, strings or every macro.
    pub fn other_mentions(&self, workspace: &Workspace, known: &Places) -> Places {
        let (view, secrets) = (&workspace.view, workspace.shadow.secrets());
        let in_file = |path: PathBuf| {
            let is_relevant =
                view.skim(&path).is_some_and(|it| it.contains(&self.name) && !it.contains('\0'));
            let code =
                (is_relevant && !secrets.is_secret_file(&path)).then(|| text_of(view, &path));
            let found = text::occurrences(&code.unwrap_or_default(), &self.name);
            found.into_iter().map(move |it| (path.clone(), it))
        };
        let all = view.files("".as_ref()).into_iter().flat_map(in_file);
        all.filter(|it| !known.contains(it)).take(MAX_LISTED).collect()
    }
}

/// One line for each, as `search` gives it.
pub fn render(workspace: &Workspace, places: &Places) -> String {
    let mut lines = Vec::from_iter(places.iter().map(|(path, bytes)| {
        let code = text_of(&workspace.view, path);
        let (lines, path) = (Lines::new(&code), path.display());
        let line = lines.point(bytes.start).line;
        format!("{path}:{line}:{}\n", text::cut(&workspace.redact(lines.line(line).trim()), 160))
    }));
    lines.dedup();
    lines.concat()
}

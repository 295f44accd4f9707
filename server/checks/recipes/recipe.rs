//! A default check as data: one `[[check]]` of a `queries/<language>/checks.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use globset::GlobBuilder;
use regex::Regex;
use serde::Deserialize;

use crate::checks::finding::Stage;
use crate::context::syntax::Language;
use crate::project::{from_root, has_extension, skim_settings};
use crate::shadow::View;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    /// Of the recipes with one name, a file gets the one with the nearest marker, and of those
    /// the first.
    pub name: String,
    /// Its name in a verdict, where that is another.
    pub tool: Option<String>,
    pub role: Kind,
    pub purpose: String,
    /// What to do when the program is missing. `{install}` installs a JavaScript package's dependencies.
    pub remedy: String,
    /// The language's own, unless given.
    pub extensions: Vec<String>,
    /// It runs in the nearest folder that has one of these. With none, it runs in the root.
    pub markers: Vec<Marker>,
    /// It runs further up, where the marker's folder is one part of a larger build.
    pub top: Option<Top>,
    /// A word with `{files}` is repeated for each, `{text:NAME}` is that file of
    /// the language's folder, `{null}` is the null device, and `{compiler}` compiles one file. No
    /// command switches it off.
    pub command: Vec<String>,
    /// A shell script of the language's folder, which is given the command to run.
    pub script: Option<String>,
    /// A file in the check's folder, which the script is given where the program is not installed.
    pub wrapper: Option<String>,
    /// The command as a user would type it.
    pub shown: Option<String>,
    pub env: BTreeMap<String, String>,
    pub compiler: Option<Compiler>,
    pub output: Format,
    /// Matches a finding: `file`, `line` and `message`, and maybe `column`, `severity` and `code`.
    /// The `indent` of a caret can stand for the column, and a `detail` continues the message.
    pub pattern: Option<Pattern>,
    /// Matches the start of a summary, which only repeats the findings.
    pub summary: Option<Pattern>,
    /// If set, columns count characters, and a tab reaches to the next multiple of this.
    pub tab_width: Option<usize>,
    /// The first that matches a finding, as it was printed, decides.
    pub stages: Vec<StageRule>,
    pub stage: Option<Stage>,
    /// Matches a message that offers a `new` spelling for an `old` one.
    pub respelling: Option<Pattern>,
    /// Matches each `file` that was read, in the output of `listing` or else of the command.
    /// Without it, the files that the command was given count as read.
    pub listed: Option<Pattern>,
    pub listing: Vec<String>,
    /// Its findings in other files than those listed are left to another check.
    pub keeps_to_listed: bool,
    pub lacks: Option<MissingDependencies>,
    /// What editors call this tool.
    pub sources: Vec<String>,
    /// A package with one of these is in this language.
    pub manifests: Vec<String>,
    /// Searched before PATH, in the check's folder and those above it.
    pub program_folders: Vec<PathBuf>,
    pub language: String,
}

#[derive(Default, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Fast,
    Tests,
    Format,
}

#[derive(Default, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    #[default]
    Lines,
    Eslint,
    /// Its exit code, and its tests' results in any format that Rein knows.
    Status,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Marker {
    /// A glob for a file's name.
    file: String,
    holds: Option<Pattern>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Top {
    /// A glob for the name of the file that joins the parts.
    file: String,
    /// Matches each `folder` that the file takes in. Without it, the nearest such file is the top.
    parts: Option<Pattern>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Compiler {
    /// For a project with no compilation database.
    pub program: String,
    pub headers: Vec<String>,
    /// The `-x` for a header that is compiled by itself.
    pub header_language: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StageRule {
    pub matches: Pattern,
    pub stage: Stage,
}

/// How missing dependencies show, and the command that downloads them.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MissingDependencies {
    pub matches: Pattern,
    #[serde(default)]
    pub fetch: Vec<String>,
    /// What the user is told to run, where Rein has no `fetch`.
    pub remedy: Option<Vec<String>>,
}

/// A regular expression over lines, compiled when it is first used.
#[derive(Deserialize)]
#[serde(from = "String")]
pub struct Pattern(String, std::sync::OnceLock<Regex>);

impl From<String> for Pattern {
    fn from(source: String) -> Self {
        Self(source, std::sync::OnceLock::new())
    }
}

impl std::ops::Deref for Pattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        let compile = || Regex::new(&format!("(?m){}", self.0));
        self.1.get_or_init(|| compile().expect("the built-in patterns are valid"))
    }
}

impl Recipe {
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<Recipe>> = LazyLock::new(|| {
            let (mut recipes, mut seen) = (Vec::new(), Vec::new());
            for language in Language::all() {
                // A language that inherits its checks adds none.
                if let Some(text) = language.file("checks.toml").filter(|it| !seen.contains(it)) {
                    seen.push(text);
                    let parsed = parse(language, text);
                    recipes.extend(parsed.unwrap_or_else(|it| panic!("{}: {it}", language.name)));
                }
            }
            recipes
        });
        &ALL
    }

    pub fn tool(&self) -> &str {
        self.tool.as_deref().unwrap_or(&self.name)
    }

    pub fn takes(&self, path: &Path) -> bool {
        has_any(path, &self.extensions)
    }

    pub fn uses(&self, placeholder: &str) -> bool {
        self.command.iter().any(|word| word.contains(placeholder))
    }

    /// It is given files, and does not find them by itself.
    pub fn is_given_files(&self) -> bool {
        self.uses("{files}") || self.compiler.is_some()
    }

    pub fn program(&self) -> &str {
        self.compiler.as_ref().map_or_else(|| &self.command[0], |it| &it.program)
    }

    /// The marker that `folder` has.
    pub fn marker_in(&self, view: &View, folder: &Path) -> Option<PathBuf> {
        self.markers.iter().find_map(|marker| {
            let mut paths = marker.names(view, folder).into_iter().map(|name| folder.join(name));
            paths.find(|path| {
                marker.holds.as_ref().is_none_or(|it| it.is_match(&skim_settings(view, path)))
            })
        })
    }
}

impl Top {
    /// The file at the top of the build that `marker` belongs to.
    pub fn above(&self, view: &View, marker: &Path) -> PathBuf {
        let joining = Marker { file: self.file.clone(), holds: None };
        let mut top = marker.to_owned();
        for folder in marker.ancestors().skip(1) {
            let Some(name) = joining.names(view, folder).pop() else { continue };
            let file = folder.join(name);
            let Some(parts) = &self.parts else { return file };
            let is_top = |part: PathBuf| part == top || Some(&*part) == top.parent();
            let text = skim_settings(view, &file);
            if parts.captures_iter(&text).any(|it| is_top(from_root(view, folder, &it["folder"]))) {
                top = file;
            }
        }
        top
    }
}

impl Marker {
    fn names(&self, view: &View, folder: &Path) -> Vec<PathBuf> {
        let folder = view.root().join(folder);
        if !self.file.contains(['{', '*']) {
            return Vec::from_iter(folder.join(&self.file).is_file().then(|| (&self.file).into()));
        }
        let glob = GlobBuilder::new(&self.file).empty_alternates(true).build();
        let glob = glob.expect("the built-in globs are valid").compile_matcher();
        let names = folder.read_dir().into_iter().flatten().flatten().map(|it| it.file_name());
        let mut names: Vec<PathBuf> =
            names.filter(|it| glob.is_match(it)).map(Into::into).collect();
        names.sort();
        names
    }
}

pub fn has_any(path: &Path, extensions: &[String]) -> bool {
    extensions.iter().any(|extension| has_extension(path, &[extension]))
}

/// Each `[[check]]` starts from the file's top-level keys and its `[shared]` table.
fn parse(language: &Language, text: &str) -> Result<Vec<Recipe>, toml::de::Error> {
    let mut shared: toml::Table = text.parse()?;
    let checks: Vec<toml::Table> = shared.remove("check").map_or(Ok(vec![]), |it| it.try_into())?;
    let more: Option<toml::Table> = shared.remove("shared").map(|it| it.try_into()).transpose()?;
    shared.extend(more.unwrap_or_default());
    shared.entry("extensions").or_insert(language.description.extensions.clone().into());
    shared.insert("language".into(), language.name.into());
    let recipe = |own: toml::Table| {
        let mut table = shared.clone();
        table.extend(own);
        table.try_into()
    };
    checks.into_iter().map(recipe).collect()
}

#[test]
fn every_recipe_is_whole() {
    let view = View::new(Path::new("/nowhere"), Default::default());
    for recipe in Recipe::all() {
        assert_eq!(recipe.marker_in(&view, Path::new("")), None);
        let own = [&recipe.pattern, &recipe.summary, &recipe.respelling, &recipe.listed];
        let patterns = (own.into_iter().chain(recipe.markers.iter().map(|it| &it.holds)).flatten())
            .chain(recipe.stages.iter().map(|it| &it.matches))
            .chain(recipe.lacks.iter().map(|it| &it.matches));
        patterns.for_each(|pattern| assert!(!pattern.is_match(""), "{}", pattern.0));
        if !recipe.command.is_empty() {
            assert!(!recipe.purpose.is_empty() && !recipe.remedy.is_empty(), "{}", recipe.name);
            let reads_lines = recipe.role != Kind::Format && recipe.output == Format::Lines;
            assert_eq!(recipe.pattern.is_some(), reads_lines, "{}", recipe.name);
        }
    }
}

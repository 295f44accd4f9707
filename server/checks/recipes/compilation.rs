//! Finds what to compile for a C or C++ file, and with which flags.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::recipe::{Compiler, Recipe, has_any};
use crate::project::{argument, files_under, from_root, skim};
use crate::shadow::View;

const DATABASES: [&str; 2] = ["compile_commands.json", "build/compile_commands.json"];

/// Options that write a file, and whether each has an operand.
const OUTPUT_OPTIONS: &[(&str, bool)] = &[
    ("-c", false),
    ("-MD", false),
    ("-MMD", false),
    ("-MP", false),
    ("-o", true),
    ("-MF", true),
    ("-MT", true),
    ("-MQ", true),
    ("-MJ", true),
];

/// One run of a compiler.
pub struct Unit {
    pub file: PathBuf,
    pub folder: PathBuf,
    /// The compiler, its flags and the file; or why they are not known.
    pub words: Result<Vec<String>, String>,
}

/// The project's sources and headers, and who includes what.
pub struct Sources {
    files: Vec<PathBuf>,
    /// By the included file's name alone, which errs towards compiling more.
    includers: BTreeMap<OsString, Vec<PathBuf>>,
}

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// Its entries, by their files' paths from the root.
type Database = Result<BTreeMap<PathBuf, Entry>, String>;

impl Sources {
    pub fn find(view: &View) -> Self {
        static INCLUDE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"#[ \t]*include[ \t]*["<]([^">\n]+)"#).expect("the pattern is valid")
        });
        let extensions = compilers().flat_map(|(it, _)| &it.extensions).map(String::as_str);
        let files = files_under(view, Path::new(""), &extensions.collect::<Vec<_>>());
        let mut includers: BTreeMap<OsString, Vec<PathBuf>> = BTreeMap::new();
        for file in &files {
            for found in INCLUDE.captures_iter(&skim(view, file)) {
                let name = Path::new(&found[1]).file_name().unwrap_or_default();
                includers.entry(name.to_owned()).or_default().push(file.clone());
            }
        }
        Self { files, includers }
    }

    pub fn with_includers(&self, files: &[PathBuf]) -> BTreeSet<PathBuf> {
        let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(files));
        while let Some(file) = pending.pop() {
            if found.insert(file.clone()) {
                pending.extend(
                    file.file_name().and_then(|it| self.includers.get(it)).into_iter().flatten(),
                );
            }
        }
        found
    }

    /// What `recipe` compiles to read `files`. Of a whole folder, it takes only what the
    /// compilation database lists.
    pub fn units(
        &self,
        view: &View,
        recipe: &Recipe,
        files: &[PathBuf],
        is_from_folder: bool,
    ) -> Vec<Unit> {
        let Some(compiler) = &recipe.compiler else { return Vec::new() };
        let mut chosen = BTreeSet::new();
        for file in files {
            let mut sources = self.with_includers(std::slice::from_ref(file));
            sources.retain(|it| !is_header(it));
            if sources.is_empty() && self.owner_of(file).is_some_and(|it| it.name == recipe.name) {
                chosen.insert(file.clone());
            }
            chosen.extend(sources.into_iter().filter(|it| recipe.takes(it)));
        }
        let mut databases: BTreeMap<PathBuf, Database> = BTreeMap::new();
        let unit = |file: PathBuf| {
            let mut paths =
                file.ancestors().skip(1).flat_map(|it| DATABASES.map(|name| it.join(name)));
            let Some(path) = paths.find(|path| view.root().join(path).is_file()) else {
                // A source that another includes may not compile by itself.
                let is_part = !is_header(&file) && self.includers.contains_key(file.file_name()?);
                return (!is_part).then(|| self.unlisted(compiler, file));
            };
            let entries = match databases.entry(path).or_insert_with_key(|it| database(view, it)) {
                Ok(entries) => entries,
                Err(cause) => {
                    return Some(Unit { file, folder: "".into(), words: Err(cause.clone()) });
                }
            };
            if !entries.contains_key(&file) && (is_from_folder || !files.contains(&file)) {
                return None;
            }
            // A file that is not listed borrows the flags of its nearest neighbour.
            let shared = |path: &Path| path.iter().zip(&file).take_while(|(a, b)| a == b).count();
            let nearest =
                entries.iter().filter(|it| recipe.takes(it.0)).max_by_key(|it| shared(it.0));
            Some(match nearest {
                Some((_, entry)) => entry.unit(view, compiler, file),
                None => self.unlisted(compiler, file),
            })
        };
        chosen.into_iter().filter_map(unit).collect()
    }

    /// Who compiles a header that no source includes: the last language that the project has.
    fn owner_of(&self, header: &Path) -> Option<&'static Recipe> {
        let takers = || compilers().map(|(recipe, _)| recipe).filter(|it| it.takes(header));
        let is_used = |recipe: &&Recipe| {
            self.files.iter().any(|it| recipe.takes(it) && it.extension() != header.extension())
        };
        takers().filter(is_used).last().or(takers().next())
    }

    /// The project's folders of headers come after the system's, so as to hide none of those.
    fn unlisted(&self, compiler: &Compiler, file: PathBuf) -> Unit {
        let headers = self.files.iter().filter(|it| is_header(it));
        let folders: BTreeSet<&Path> = headers.flat_map(|it| it.ancestors().skip(1)).collect();
        let mut words = vec![compiler.program.clone()];
        for folder in folders {
            let is_public = folder.ends_with("include");
            let option = if is_public { "-I" } else { "-idirafter" };
            let name = argument(Path::new(""), folder);
            // What is found through `-idirafter` counts as the system's, and gets no warnings.
            words.extend(["-iquote".to_owned(), name.clone(), option.to_owned(), name]);
        }
        words.extend(input(compiler, &file, argument(Path::new(""), &file)));
        Unit { file, folder: PathBuf::new(), words: Ok(words) }
    }
}

impl Entry {
    fn unit(&self, view: &View, compiler: &Compiler, file: PathBuf) -> Unit {
        let folder = from_root(view, Path::new(""), &self.directory);
        let source = from_root(view, &folder, &self.file);
        let all = self.arguments.clone().or_else(|| shlex::split(self.command.as_deref()?));
        let is_launcher = |word: &String| word.ends_with("ccache");
        let (mut all, mut words) = (all.into_iter().flatten().skip_while(is_launcher), Vec::new());
        while let Some(word) = all.next() {
            match OUTPUT_OPTIONS.iter().find(|(option, _)| *option == word) {
                Some((_, true)) => _ = all.next(),
                None if word != "--" && from_root(view, &folder, &word) != source => {
                    words.push(word)
                }
                _ => {}
            }
        }
        let name = view.root().join(&file).to_string_lossy().into_owned();
        let words = match words.is_empty() {
            true => Err(format!("compile_commands.json has no command for {}", source.display())),
            false => Ok([words, input(compiler, &file, name)].concat()),
        };
        // A build folder may have been deleted, or lie outside the project.
        let is_usable = folder.is_relative() && view.root().join(&folder).is_dir();
        Unit { file, folder: if is_usable { folder } else { PathBuf::new() }, words }
    }
}

fn input(compiler: &Compiler, file: &Path, name: String) -> Vec<String> {
    match is_header(file) {
        true => vec!["-x".to_owned(), compiler.header_language.clone(), name],
        false => vec![name],
    }
}

fn database(view: &View, path: &Path) -> Database {
    let entries = serde_json::from_str::<Vec<Entry>>(&skim(view, path));
    let entries =
        entries.map_err(|error| format!("{}: {error}; generate it again", path.display()))?;
    let keyed = |mut entry: Entry| {
        entry.directory = path.with_file_name(&entry.directory);
        (from_root(view, &entry.directory, &entry.file), entry)
    };
    let own: BTreeMap<_, _> =
        entries.into_iter().map(keyed).filter(|it| it.0.is_relative()).collect();
    match own.is_empty() {
        true => Err(format!("{} lists no file of this project; generate it again", path.display())),
        false => Ok(own),
    }
}

fn compilers() -> impl Iterator<Item = (&'static Recipe, &'static Compiler)> {
    Recipe::all().iter().filter_map(|recipe| Some((recipe, recipe.compiler.as_ref()?)))
}

fn is_header(path: &Path) -> bool {
    compilers().any(|(_, compiler)| has_any(path, &compiler.headers))
}

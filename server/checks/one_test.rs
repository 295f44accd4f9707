//! The command that runs one test or one file of tests, with the runner that its project uses.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, bail};
use regex::Regex;

use super::python;
use crate::context::syntax::Language;
use crate::project::{Project, argument, command_line, exists, javascript, nearest_with};
use crate::run::Goal;
use crate::shadow::View;

/// A larger file takes too long to parse for a menu.
const MAX_FILE_BYTES: usize = 512 << 10;

pub struct Test {
    /// Empty for all the tests of a file.
    pub name: String,
    /// The classes and modules around it, the outermost first.
    outer: Vec<String>,
}

impl Test {
    /// The test that holds this line of `text`.
    pub fn at(path: &Path, text: &str, line: usize) -> Option<Self> {
        let language = Language::of(path).filter(|_| text.len() <= MAX_FILE_BYTES)?;
        if matches!(language.name, "javascript" | "typescript" | "tsx") {
            return in_javascript(text, line);
        }
        // Parsing is the slow part, and a menu asks often.
        let may_hold_tests = match language.name {
            "rust" => text.contains("test]") || text.contains("test("),
            "java" => text.contains("Test"),
            "go" => path.to_string_lossy().ends_with("_test.go"),
            "python" => python::is_test_file(path),
            _ => false,
        };
        let outline = may_hold_tests.then(|| language.outline(text))?;
        let around = outline.ancestors(outline.enclosing_line(line)).map(|it| &outline.symbols[it]);
        let mut names = around.skip_while(|it| !it.is_test).map(|it| it.name.clone());
        let (name, mut outer) = (names.next()?, Vec::from_iter(names));
        outer.reverse();
        Some(Self { name, outer })
    }

    pub fn all_in(view: &View, path: &Path) -> Result<Goal> {
        let is_java = Language::of(path).is_some_and(|it| it.name == "java");
        let class =
            path.file_stem().filter(|_| is_java).map(|it| it.to_string_lossy().into_owned());
        Self { name: String::new(), outer: Vec::from_iter(class) }.goal(view, path)
    }

    pub fn goal(&self, view: &View, path: &Path) -> Result<Goal> {
        let folder_with = |names: &[&str]| {
            nearest_with(view, path, names)
                .with_context(|| format!("no {} is above {}", names[0], path.display()))
        };
        let mut full_name =
            Vec::from_iter(self.outer.iter().chain([&self.name]).map(String::as_str));
        full_name.retain(|it| !it.is_empty());
        let (is_whole_file, name) = (self.name.is_empty(), &self.name);
        let method = |mark| if is_whole_file { String::new() } else { format!("{mark}{name}") };
        let (folder, words) = match Language::of(path).map_or("", |it| it.name) {
            "python" => python::one_test(&Arc::new(Project::new(view)), path, &full_name),
            "rust" => {
                let folder = folder_with(&["Cargo.toml"])?;
                let is_own_target = path.parent() == Some(&folder.join("tests"));
                let stem = path.file_stem().unwrap_or_default().to_string_lossy();
                let target = if is_own_target { vec!["--test", &stem] } else { Vec::new() };
                (
                    folder,
                    owned(&[&["cargo", "test"], &target[..], &[&full_name.join("::")]].concat()),
                )
            }
            "go" => {
                let folder = path.parent().unwrap_or(path).to_owned();
                let pattern = if is_whole_file { ".".to_owned() } else { format!("^{name}$") };
                (folder, owned(&["go", "test", "-count=1", "-run", &pattern, "."]))
            }
            "java" => {
                let (folder, class) = (
                    folder_with(&["pom.xml", "build.gradle", "build.gradle.kts"])?,
                    self.outer.join("$"),
                );
                let words = match exists(view, &folder.join("pom.xml")) {
                    true => owned(&[
                        "mvn",
                        "--offline",
                        "-B",
                        "test",
                        &format!("-Dtest={class}{}", method('#')),
                    ]),
                    false => owned(&[
                        "gradle",
                        "--offline",
                        "test",
                        "--tests",
                        &format!("{class}{}", method('.')),
                    ]),
                };
                (folder, words)
            }
            _ => {
                let folder = nearest_with(view, path, &[javascript::MANIFEST]).unwrap_or_default();
                let words = self.in_node(view, &folder, path)?;
                (folder, words)
            }
        };
        Ok(Goal { command: command_line(Path::new(""), &words), folder })
    }

    fn in_node(&self, view: &View, folder: &Path, path: &Path) -> Result<Vec<String>> {
        let (file, pattern) = (argument(folder, path), as_javascript_pattern(&self.name));
        if crate::project::skim(view, path).contains("node:test") {
            return Ok(owned(&[
                "node",
                "--test",
                &format!("--test-name-pattern={pattern}"),
                &file,
            ]));
        }
        let manifests = Vec::from_iter(folder.ancestors().map(|it| javascript::manifest(view, it)));
        let in_script = |name: &str| {
            manifests[0]["scripts"]["test"].as_str().is_some_and(|it| it.contains(name))
        };
        let is_dependency =
            |name: &str| manifests.iter().any(|it| it["devDependencies"][name].is_string());
        let runners = ["vitest", "jest", "mocha"];
        let runner = runners
            .into_iter()
            .find(|it| in_script(it))
            .or(runners.into_iter().find(|it| is_dependency(it)));
        let options: &[&str] = match runner {
            Some("vitest") => &["vitest", "run", "-t"],
            Some("jest") => &["jest", "-t"],
            Some(_) => &["mocha", "--grep"],
            None => bail!(
                "Rein does not know how to run this test; pass the command that runs it to `rein fix --check`"
            ),
        };
        let is_local =
            javascript::program_folders(view, folder).iter().any(|it| it.join(options[0]).exists());
        let start: &[&str] = if is_local { &["npx", "--no-install"] } else { &[] };
        Ok(owned(&[start, options, &[&pattern, &file]].concat()))
    }
}

/// The `it` or `test` call whose block, by its indentation, holds the line.
fn in_javascript(text: &str, line: usize) -> Option<Test> {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^\s*(?:it|test)(?:\.\w+)?\(\s*(?:'([^'\\]+)'|"([^"\\]+)"|`([^`\\$]+)`)"#)
            .expect("a valid pattern")
    });
    let mut depth = usize::MAX;
    let above = Vec::from_iter(text.lines().take(line));
    for code in above.into_iter().rev().filter(|it| !it.trim().is_empty()) {
        let indentation = code.len() - code.trim_start().len();
        let is_around = indentation < depth;
        depth = depth.min(indentation);
        if is_around && let Some(found) = CALL.captures(code) {
            return Some(Test { name: found.extract::<1>().1[0].to_owned(), outer: Vec::new() });
        }
    }
    None
}

/// A runner matches it against the names of the suites too, so only its end is anchored.
fn as_javascript_pattern(name: &str) -> String {
    let escape =
        |it: char| if r"\^$.*+?()[]{}|/".contains(it) { format!("\\{it}") } else { it.to_string() };
    let pattern: String = name.chars().map(escape).collect();
    // A runner would take a leading dash for an option.
    format!("{}$", pattern.trim_start_matches('-'))
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|it| it.to_string()).collect()
}

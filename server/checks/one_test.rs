//! The command that runs one test or one file of tests, with the runner that its project uses.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, bail};
use regex::Regex;

use super::python;
use crate::context::syntax::Language;
use crate::project::{Project, argument, command_line, exists, javascript, nearest_with};
use crate::run::Goal;
use crate::shadow::View;

/// A larger text takes too long to parse for a menu.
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
        if is_javascript(language) {
            return in_javascript(text, line);
        }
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

    /// Whether a test holds this line. A menu asks often, so only the code near the line is parsed.
    pub fn is_at(path: &Path, text: &str, line: usize) -> bool {
        if Language::of(path).is_some_and(is_javascript) {
            return in_javascript(text, line).is_some();
        }
        let lines = Vec::from_iter(text.split_inclusive('\n'));
        let near = lines_near(&lines, line.saturating_sub(1));
        Self::at(path, &lines[near.clone()].concat(), line - near.start).is_some()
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

/// A range that has the whole of any test that holds `lines[index]`. It starts at the test above,
/// and ends before the next one. Blank lines tell which decorators and comments belong to a test.
fn lines_near(lines: &[&str], index: usize) -> Range<usize> {
    static TEST_HEAD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\s*(#\[[\w:]*test\b|@[\w.]*Test|(async def|def|func) (\(.*\) )?[tT]est)")
            .expect("a valid pattern")
    });
    let is_head = |at: &usize| TEST_HEAD.is_match(lines[*at]);
    let is_blank = |at: &usize| lines[*at].trim().is_empty();
    let index = index.min(lines.len());
    let head_above = (0..lines.len().min(index + 1)).rfind(is_head);
    let start = (0..head_above.unwrap_or(index)).rfind(is_blank).unwrap_or(0);
    let paragraph_end = (index..lines.len()).find(is_blank).unwrap_or(lines.len());
    if !(start..paragraph_end).any(|at| is_head(&at)) {
        return 0..0;
    }
    start..(paragraph_end..lines.len()).find(is_head).unwrap_or(lines.len())
}

fn is_javascript(language: &Language) -> bool {
    matches!(language.name, "javascript" | "typescript" | "tsx")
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line that a test holds ends with a space.
    #[test]
    fn the_code_near_a_line_tells_as_much_as_the_whole_file() {
        let files = [
            (
                "a.rs",
                "fn a() {}\n\n#[cfg(test)]\nmod tests {\n    #[test] \n    fn b() { \n \n        let _ = \" \n} \n\"; \n    } \n\n    fn helper() {}\n\n    #[ignore] \n    #[tokio::test] \n    async fn c() {} \n}\n\nfn d() {}\n",
            ),
            (
                "test_a.py",
                "import a\n\nclass B:\n    x = 1\n\n    def test_c(self): \n        a() \n \n        a() \n\n    @mark( \n        1, \n    ) \n    def test_d( \n        self, \n    ): \n        a() \n\ndef helper():\n    pass\ndef test_e(): \n    pass \n",
            ),
            ("a_test.go", "package a\n\nfunc TestB(t *T) { \n \n\tc() \n} \n\nfunc c() {\n}\n"),
            (
                "ATest.java",
                "class ATest {\n  int x;\n\n  @Test \n  void b() { \n \n    c(); \n  } \n\n  void c() {\n  }\n\n  @ParameterizedTest \n  void d() {} \n}\n",
            ),
        ];
        for (name, text) in files {
            for (line, number) in text.lines().chain(["", ""]).zip(1..) {
                let path = Path::new(name);
                let found =
                    [Test::at(path, text, number).is_some(), Test::is_at(path, text, number)];
                assert_eq!(found, [line.ends_with(' '); 2], "{name}:{number}");
            }
        }
    }

    #[test]
    fn a_line_among_many_tests_needs_only_its_own() {
        let text = "#[test]\nfn a() {\n    b();\n}\n\n".repeat(1000);
        assert_eq!(lines_near(&Vec::from_iter(text.lines()), 2502), 2499..2505);
    }
}

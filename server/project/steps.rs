//! Takes a command line apart into the programs that it would run, through scripts and targets.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::files::{entries, from_root, skim};
use super::javascript;
use super::programs::{self, COSMETIC_OPTIONS, Checker, REWRITING_OPTIONS};
use super::task_runners::TaskFile;
use crate::platform::has_extension;
use crate::shadow::View;

/// Words that only start the rest of the command. Their own options are dropped with them.
const LAUNCHERS: &[&[&str]] = &[
    &["uv", "run"],
    &["poetry", "run"],
    &["pdm", "run"],
    &["pipenv", "run"],
    &["coverage", "run"],
    &["pnpm", "exec"],
    &["yarn", "exec"],
    &["npx"],
    &["bunx"],
    &["cross-env"],
    &["env"],
    &["exec"],
    &["time"],
    &["c8"],
    &["nyc"],
];

/// The options of a launcher that take a value in the next word.
const OPTIONS_WITH_VALUE: &[&str] = &[
    "--extra",
    "--group",
    "--package",
    "--python",
    "--reporter",
    "--source",
    "--with",
    "-p",
    "-r",
];

/// Bounds the work on a script that calls scripts.
const MAX_EXPANSIONS: usize = 200;

/// One program, with its arguments.
#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    pub folder: PathBuf,
    /// Without variables, launchers and the program's folder.
    pub words: Vec<String>,
    /// As it is written.
    pub text: String,
}

impl Step {
    pub fn checker(&self) -> Option<&'static Checker> {
        programs::checker(&self.words)
    }

    pub fn runs(&self, words: &[&str]) -> bool {
        self.checker().is_some_and(|checker| checker.words == words)
    }

    /// Also through a program that passes its options on to Node, such as tsx.
    pub fn runs_node_tests(&self) -> bool {
        self.words.iter().any(|it| it == "--test") && self.words[0] != "cargo"
    }

    /// Its arguments that have a bearing on the result: the paths that exist, and the rest.
    pub fn arguments(&self, view: &View) -> (Vec<PathBuf>, Vec<&str>) {
        let (mut paths, mut rest) = (Vec::new(), Vec::new());
        let own = self.checker().map_or(&[][..], |it| it.words);
        for word in self.words.iter().skip(1).map(String::as_str) {
            let (name, path) =
                (word.split('=').next().unwrap_or(word), from_root(view, &self.folder, word));
            if [own, COSMETIC_OPTIONS, REWRITING_OPTIONS].iter().any(|it| it.contains(&name)) {
                continue;
            }
            match view.root().join(&path).exists() {
                true => paths.push(path),
                false => rest.push(word),
            }
        }
        (paths, rest)
    }

    /// The variables that it sets for itself, as they are written.
    pub fn assignments(&self) -> Vec<&str> {
        self.parts().0
    }

    /// A line that runs this step alone, with no launcher and no option that rewrites sources.
    pub fn bare_line(&self, view: &View) -> String {
        let (assignments, mut words) = self.parts();
        if let Some(program) =
            words.first_mut().filter(|it| !view.root().join(&self.folder).join(it).is_file())
        {
            *program = &self.words[0];
        }
        words.retain(|it| !REWRITING_OPTIONS.contains(it));
        [assignments, words].concat().join(" ")
    }

    /// Split at spaces, so that the parts keep their quotes and globs.
    fn parts(&self) -> (Vec<&str>, Vec<&str>) {
        let mut before: Vec<_> =
            self.text.split([' ', '\n']).filter(|it| !["", "\\"].contains(it)).collect();
        let is_program = |index: &usize| {
            let is_value = *index > 0 && OPTIONS_WITH_VALUE.contains(&before[index - 1]);
            !is_value && before[*index].trim_matches('"').rsplit('/').next() == Some(&self.words[0])
        };
        let own = before.split_off((0..before.len()).find(is_program).unwrap_or_default());
        before.retain(|it| it.contains('=') && !it.starts_with('-'));
        (before, own)
    }
}

/// The steps of `line` when it runs in `folder`, in order, without those that check nothing.
pub fn steps(view: &View, folder: &Path, line: &str) -> Vec<Step> {
    let mut expander = Expander { view, seen: HashSet::new(), steps: Vec::new() };
    expander.add_line(folder, line);
    expander.steps
}

struct Expander<'a> {
    view: &'a View,
    /// The scripts and targets that have been entered, since they may call each other.
    seen: HashSet<(PathBuf, String)>,
    steps: Vec<Step>,
}

impl Expander<'_> {
    fn add_line(&mut self, folder: &Path, line: &str) {
        let mut folder = folder.to_owned();
        for text in simple_commands(line) {
            let written = shlex::split(text).unwrap_or_default();
            let words = without_launchers(&written);
            if let [program, path] = &words[..]
                && program == "cd"
            {
                folder = from_root(self.view, &folder, path);
            } else if !programs::is_inert(&words) && !self.enter(&folder, &words, &written) {
                self.steps.push(Step { folder: folder.clone(), words, text: text.to_owned() });
            }
        }
    }

    /// Adds the steps of the script or the target that `words` run. Returns false if they run none.
    fn enter(&mut self, folder: &Path, words: &[String], written: &[String]) -> bool {
        let mut words: Vec<&str> = words.iter().map(String::as_str).collect();
        words.retain(|word| !["--silent", "-s", "--if-present"].contains(word));
        match words[..] {
            ["npm" | "pnpm" | "yarn" | "bun", "run" | "run-script", name, ref rest @ ..]
            | ["npm" | "pnpm" | "yarn", name, ref rest @ ..] => {
                let is_workspaces = rest.first().is_some_and(|it| it.starts_with("--workspace"));
                let arguments = rest.iter().copied().filter(|it| *it != "--");
                !is_workspaces
                    && self.enter_script(
                        folder,
                        name,
                        &shlex::try_join(arguments).unwrap_or_default(),
                    )
            }
            ["run-s" | "run-p" | "npm-run-all", ref patterns @ ..] => {
                let manifest = javascript::manifest(self.view, folder);
                for pattern in patterns.iter().filter(|it| !it.starts_with('-')) {
                    let is_named = |name: &&String| match pattern.split_once('*') {
                        Some((start, _)) => name.starts_with(start),
                        None => pattern.split(' ').next() == Some(name),
                    };
                    for name in entries(&manifest["scripts"]).map(|it| it.0).filter(is_named) {
                        self.enter_script(folder, name, "");
                    }
                }
                true
            }
            [program @ ("make" | "just"), ref rest @ ..] => {
                let (folder, rest) = match rest {
                    ["-C", path, rest @ ..] => (from_root(self.view, folder, path), rest),
                    _ => (folder.to_owned(), rest),
                };
                let names: Vec<_> =
                    rest.iter().filter(|it| !it.contains(['=']) && !it.starts_with('-')).collect();
                let Some(file) = TaskFile::find(self.view, &folder, program) else { return false };
                for skipped in rest.iter().filter_map(|it| it.strip_prefix("--old-file=")) {
                    self.is_new(&file.path, skipped);
                }
                let is_known =
                    !names.is_empty() && names.iter().all(|it| file.targets.contains_key(**it));
                names
                    .iter()
                    .filter(|_| is_known)
                    .for_each(|name| self.enter_target(&folder, &file, name));
                is_known
            }
            // A shell script stays a step, since it may check things by itself.
            ["sh" | "bash", path, ..] => self.add_shell_script(folder, path),
            _ => written.first().is_some_and(|path| self.add_shell_script(folder, path)),
        }
    }

    fn enter_script(&mut self, folder: &Path, name: &str, arguments: &str) -> bool {
        let scripts = &javascript::manifest(self.view, folder)["scripts"];
        let Some(script) = scripts[name].as_str() else { return false };
        if self.is_new(&folder.join(javascript::MANIFEST), name) {
            let [before, after] = ["pre", "post"].map(|it| scripts[format!("{it}{name}")].as_str());
            for line in
                before.into_iter().chain([format!("{script} {arguments}").trim()]).chain(after)
            {
                self.add_line(folder, line);
            }
        }
        true
    }

    fn enter_target(&mut self, folder: &Path, file: &TaskFile, name: &str) {
        if let Some(target) = file.targets.get(name).filter(|_| self.is_new(&file.path, name)) {
            target.prerequisites.iter().for_each(|it| self.enter_target(folder, file, it));
            target.lines.iter().for_each(|line| self.add_line(folder, line));
        }
    }

    fn add_shell_script(&mut self, folder: &Path, name: &str) -> bool {
        let path = from_root(self.view, folder, name);
        if path.is_relative()
            && (name.contains('/') || has_extension(&path, &["sh"]))
            && self.is_new(&path, "")
        {
            let text = skim(self.view, &path);
            let first_line = text.lines().next().unwrap_or_default();
            if has_extension(&path, &["sh"])
                || (first_line.starts_with("#!") && first_line.contains("sh"))
            {
                self.add_line(folder, &text);
            }
        }
        false
    }

    fn is_new(&mut self, file: &Path, name: &str) -> bool {
        self.seen.len() < MAX_EXPANSIONS && self.seen.insert((file.to_owned(), name.to_owned()))
    }
}

fn simple_commands(line: &str) -> Vec<&str> {
    let mut parser = tree_sitter::Parser::new();
    let tree = parser
        .set_language(&tree_sitter_bash::LANGUAGE.into())
        .ok()
        .and_then(|()| parser.parse(line, None));
    let (mut commands, mut pending) =
        (Vec::new(), Vec::from_iter(tree.as_ref().map(|it| it.root_node())));
    while let Some(node) = pending.pop() {
        commands.extend((node.kind() == "command").then(|| &line[node.byte_range()]));
        let first_child = pending.len();
        pending.extend(node.named_children(&mut node.walk()));
        pending[first_child..].reverse();
    }
    commands
}

fn without_launchers(written: &[String]) -> Vec<String> {
    let mut words = written.to_vec();
    loop {
        let variables = words.iter().take_while(|it| it.contains('=')).count();
        words.drain(..variables);
        let Some(program) = words.first_mut() else { return words };
        *program = program.rsplit('/').next().unwrap_or_default().to_owned();
        let module =
            words.iter().position(|it| it == "-m").filter(|_| words[0].starts_with("python"));
        let is_launcher =
            |it: &&&[&str]| words.len() > it.len() && it.iter().zip(&words).all(|(a, b)| a == b);
        // Yarn and pnpm run a dependency's program by its bare name.
        let is_bare =
            ["yarn", "pnpm"].contains(&&*words[0]) && programs::checker(&words[1..]).is_some();
        let length = LAUNCHERS.iter().find(is_launcher).map(|it| it.len());
        let Some(length) = module.or(length).or(is_bare.then_some(1)) else { return words };
        words.drain(..length);
        while words.first().is_some_and(|it| it.starts_with('-')) {
            let has_value = OPTIONS_WITH_VALUE.contains(&&*words[0]);
            words.drain(..words.len().min(1 + usize::from(has_value)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_followed_through_launchers_scripts_and_shell_syntax() {
        let scripts = r#"{"scripts": {"test": "npm run lint && c8 -r text mocha", "pretest": "tsc",
            "lint": "run-s lint:*", "lint:a": "eslint .", "lint:b": "yarn lint"}}"#;
        let view =
            View::new(Path::new("/nowhere"), [("package.json".into(), scripts.into())].into());
        for (line, wanted) in [
            ("npm test -- --bail", "tsc; eslint .; mocha --bail"),
            ("A=1 uv run --group dev python -m pytest -q", "pytest -q"),
            (".venv/bin/coverage run --source a -m pytest && coverage report", "pytest"),
            ("echo 'a && b'; if true; then yarn jest | tee log; fi", "jest; tee log"),
            ("cd api && cargo test", "api: cargo test"),
        ] {
            let shown = |step: &Step| match step.folder.to_str().unwrap() {
                "" => step.words.join(" "),
                folder => format!("{folder}: {}", step.words.join(" ")),
            };
            let found: Vec<_> = steps(&view, Path::new(""), line).iter().map(shown).collect();
            assert_eq!(found.join("; "), wanted, "{line}");
        }
    }
}

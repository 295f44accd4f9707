//! The commands that a project declares for checking itself: scripts, targets, CTest, and CI steps.

use std::path::{Path, PathBuf};

use super::automation::Automation;
use super::commands::{argument, command_line};
use super::files::{entries, exists, files_under, is_test_suite_file, skim};
use super::javascript;
use super::programs::{self, JAVASCRIPT};
use super::steps::{Step, steps};
use super::task_runners::{TASK_RUNNERS, TaskFile};
use crate::shadow::View;

/// For each job, the names of its script or target, the likeliest first.
const NAMES: &[(Job, &[&str])] = &[
    (Job::Test, &["test", "tests"]),
    (Job::Check, &["typecheck", "type-check", "check-types", "check:types", "test:types", "mypy"]),
    (Job::Check, &["check"]),
    (Job::Check, &["lint"]),
    (Job::Build, &["build"]),
];

/// A `test:…` script with one of these words repeats another, waits for a user, or needs a browser.
const OTHER_TEST_SCRIPTS: &[&str] = &[
    "browser", "ci", "cov", "coverage", "debug", "dev", "e2e", "inspect", "types", "ui", "update",
    "watch",
];

/// Where people have CMake build, from the project's folder. `*` stands for any one folder.
const CMAKE_BUILD_FOLDERS: &[&str] = &["build", "*", "build/*", "out/*", "out/build/*", "."];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Job {
    Test,
    Check,
    /// Only its type checker matters.
    Build,
    /// A step of CI, tox or pre-commit, which may need what this machine lacks.
    Automation,
}

pub struct Declared {
    /// The file that declares it.
    pub file: PathBuf,
    pub folder: PathBuf,
    /// As a user would type it in `folder`.
    pub line: String,
    pub job: Job,
    pub steps: Vec<Step>,
    /// A hook that is given the changed files.
    pub takes_files: bool,
}

impl Declared {
    fn new(view: &View, file: PathBuf, line: String, job: Job) -> Self {
        let folder = file.parent().unwrap_or(Path::new("")).to_owned();
        Self { steps: steps(view, &folder, &line), file, folder, line, job, takes_files: false }
    }

    /// Whether a step of it may deploy, publish or install.
    pub fn is_unsafe(&self) -> bool {
        self.steps.iter().any(|it| programs::is_unsafe(&it.words))
    }

    pub fn is_script(&self) -> bool {
        self.file.ends_with(javascript::MANIFEST)
    }
}

/// For each job and each kind of file, the nearest command at or above `folder`.
pub fn around(view: &View, folder: &Path) -> Vec<Declared> {
    // A subfolder's `CMakeLists.txt` is a part of the outermost one.
    let cmake = folder.ancestors().filter_map(|it| ctest(view, it)).last();
    let mut found = Vec::from_iter(cmake);
    let manifests: Vec<_> =
        folder.ancestors().map(|it| (it, javascript::manifest(view, it))).collect();
    let task_files = TASK_RUNNERS.iter().map(|(program, _)| {
        let files = folder.ancestors().filter_map(|it| TaskFile::find(view, it, program));
        (
            program,
            Vec::from_iter(
                files.filter(|it| !skim(view, &it.path).starts_with("# CMAKE generated")),
            ),
        )
    });
    let task_files: Vec<_> = task_files.collect();
    for (job, names) in NAMES {
        found.extend(manifests.iter().find_map(|(folder, manifest)| {
            let name = names.iter().find(|name| manifest["scripts"][name].is_string())?;
            script(view, folder, name, *job)
        }));
        if *job == Job::Test && !found.iter().any(Declared::is_script) {
            let mut suites = manifests.iter().map(|(folder, _)| unnamed_suites(view, folder));
            found.extend(suites.find(|it| !it.is_empty()).unwrap_or_default());
        }
        for (program, files) in task_files.iter().filter(|_| *job != Job::Build) {
            found.extend(files.iter().find_map(|file| {
                let name = names
                    .iter()
                    .find(|it| file.targets.get(**it).is_some_and(|it| !it.needs_arguments))?;
                Some(target(view, file, program, name, *job))
            }));
        }
    }
    found
}

fn script(view: &View, folder: &Path, name: &str, job: Job) -> Option<Declared> {
    let file = folder.join(javascript::MANIFEST);
    let whole = Declared::new(view, file.clone(), javascript::run_script(view, folder, name), job);
    // What is unsafe may lie in the script's `pre` or `post` hook alone.
    let own = || {
        Some(Declared::new(
            view,
            file,
            javascript::manifest(view, folder)["scripts"][name].as_str()?.to_owned(),
            job,
        ))
    };
    let command =
        whole.is_unsafe().then(own).flatten().filter(|it| !it.is_unsafe()).unwrap_or(whole);
    // `npm init` writes a script that only complains.
    (!command.steps.is_empty()).then_some(command)
}

/// Make is told that a prerequisite which installs, and checks nothing, is up to date.
fn target(view: &View, file: &TaskFile, program: &str, name: &str, job: Job) -> Declared {
    let declare = |line| Declared::new(view, file.path.clone(), line, job);
    let is_skipped = |it: &&String| {
        let own = declare(format!("make {it}"));
        program == "make"
            && file.targets.contains_key(*it)
            && own.is_unsafe()
            && own.steps.iter().all(|it| it.checker().is_none())
    };
    let skipped = file.targets[name]
        .prerequisites
        .iter()
        .filter(is_skipped)
        .map(|it| format!("--old-file={it}"));
    let words: Vec<_> =
        [program.to_owned()].into_iter().chain(skipped).chain([name.to_owned()]).collect();
    declare(command_line(Path::new(""), &words))
}

/// The tests of a package with no `test` script: its `test:…` scripts, or else its runner's own command.
fn unnamed_suites(view: &View, folder: &Path) -> Vec<Declared> {
    let manifest = javascript::manifest(view, folder);
    let is_suite = |name: &&String| {
        name.starts_with("test:")
            && !name.split([':', '-']).any(|it| OTHER_TEST_SCRIPTS.contains(&it))
    };
    let names = entries(&manifest["scripts"]).map(|it| it.0).filter(is_suite);
    let scripts: Vec<_> = names.filter_map(|name| script(view, folder, name, Job::Test)).collect();
    let has = |name: &str| !manifest["devDependencies"][name].is_null();
    let uses_bun = exists(view, &folder.join("bunfig.toml"))
        || javascript::package_manager(view, folder) == "bun";
    let runners = [(has("vitest"), "vitest run"), (has("jest"), "jest"), (uses_bun, "bun test")];
    let has_tests =
        || files_under(view, folder, JAVASCRIPT).iter().any(|it| is_test_suite_file(it));
    match runners.iter().find(|it| it.0) {
        Some((_, line)) if scripts.is_empty() && !manifest.is_null() && has_tests() => {
            vec![Declared::new(
                view,
                folder.join(javascript::MANIFEST),
                line.to_string(),
                Job::Test,
            )]
        }
        _ => scripts,
    }
}

pub fn automated(view: &View, automation: &Automation) -> impl Iterator<Item = Declared> {
    automation.lines.iter().map(|line| Declared {
        file: line.file.clone(),
        folder: line.folder.clone(),
        line: line.text.clone(),
        job: Job::Automation,
        steps: steps(view, &line.folder, &line.text),
        takes_files: line.takes_files,
    })
}

fn ctest(view: &View, folder: &Path) -> Option<Declared> {
    let file = Some(folder.join("CMakeLists.txt")).filter(|it| exists(view, it))?;
    let text = skim(view, &file).to_lowercase().replace(' ', "");
    let existing = cmake_build_folder(view, folder);
    let has_tests = |build: &PathBuf| view.root().join(build).join("CTestTestfile.cmake").is_file();
    let declares_tests = ["enable_testing(", "include(ctest"].iter().any(|it| text.contains(it));
    let (build, is_configured) = match existing.filter(has_tests) {
        Some(build) => (argument(folder, &build), true),
        None if declares_tests && text.contains("project(") => ("build".to_owned(), false),
        None => return None,
    };
    let run = |words: &[&str]| {
        command_line(Path::new(""), &Vec::from_iter(words.iter().map(|it| it.to_string())))
    };
    // Configuring again also stops a build folder that belongs to another copy of the project.
    let configure = run(&["cmake", "-S", ".", "-B", &build]);
    let configure = if is_configured { configure } else { configure + " -DBUILD_TESTING=ON" };
    let compile = run(&[
        "cmake",
        "--build",
        &build,
        "--parallel",
        &std::thread::available_parallelism().map_or(1, usize::from).to_string(),
    ]);
    let test = run(&["ctest", "--test-dir", &build, "--output-on-failure", "--no-tests=error"]);
    Some(Declared::new(view, file, [configure, compile, test].join(" && "), Job::Test))
}

fn cmake_build_folder(view: &View, folder: &Path) -> Option<PathBuf> {
    let candidates =
        CMAKE_BUILD_FOLDERS.iter().flat_map(|pattern| match pattern.strip_suffix('*') {
            Some(parent) => {
                let entries = view
                    .root()
                    .join(folder)
                    .join(parent)
                    .read_dir()
                    .into_iter()
                    .flatten()
                    .flatten();
                let mut paths =
                    Vec::from_iter(entries.map(|it| folder.join(parent).join(it.file_name())));
                paths.sort();
                paths
            }
            None => vec![folder.join(pattern)],
        });
    let home = format!(
        "CMAKE_HOME_DIRECTORY:INTERNAL={}",
        view.root().join(folder).components().as_path().display()
    );
    let is_own = |build: &PathBuf| {
        let cache = std::fs::read_to_string(view.root().join(build).join("CMakeCache.txt"));
        cache.is_ok_and(|text| text.lines().any(|line| line == home))
    };
    candidates.into_iter().find(is_own)
}

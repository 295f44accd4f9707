//! What Rein knows of the programs that projects name in their scripts.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Tests,
    /// It can find in one package what a change to another breaks.
    Types,
    Lint,
    /// A check only with `--check`.
    Format,
}

pub struct Checker {
    /// The program, with its subcommand.
    pub words: &'static [&'static str],
    pub purpose: Purpose,
    /// Of the files that it reads.
    pub extensions: &'static [&'static str],
}

pub const PYTHON: &[&str] = &["py", "pyi"];
const RUST: &[&str] = &["rs"];
const GO: &[&str] = &["go"];
const JAVA: &[&str] = &["java"];
pub const C: &[&str] = &["c", "h", "cpp", "cc", "cxx", "hpp", "hh", "hxx"];
pub const JAVASCRIPT: &[&str] =
    &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro"];

const CHECKERS: &[Checker] = {
    use Purpose::{Format, Lint, Tests, Types};
    const fn is(
        words: &'static [&'static str],
        purpose: Purpose,
        extensions: &'static [&'static str],
    ) -> Checker {
        Checker { words, purpose, extensions }
    }
    &[
        is(&["pytest"], Tests, PYTHON),
        is(&["unittest"], Tests, PYTHON),
        is(&["mypy"], Types, PYTHON),
        is(&["pyright"], Types, PYTHON),
        is(&["basedpyright"], Types, PYTHON),
        is(&["ty", "check"], Types, PYTHON),
        is(&["pyrefly", "check"], Types, PYTHON),
        is(&["ruff", "format"], Format, PYTHON),
        is(&["ruff", "check"], Lint, PYTHON),
        is(&["ruff"], Lint, PYTHON),
        is(&["flake8"], Lint, PYTHON),
        is(&["pyflakes"], Lint, PYTHON),
        is(&["pycodestyle"], Lint, PYTHON),
        is(&["pylint"], Lint, PYTHON),
        is(&["black"], Format, PYTHON),
        is(&["isort"], Format, PYTHON),
        is(&["cargo", "test"], Tests, RUST),
        is(&["cargo", "check"], Types, RUST),
        is(&["cargo", "clippy"], Lint, RUST),
        is(&["cargo", "fmt"], Format, RUST),
        is(&["go", "test"], Tests, GO),
        is(&["go", "build"], Types, GO),
        is(&["go", "vet"], Lint, GO),
        is(&["golangci-lint", "run"], Lint, GO),
        is(&["staticcheck"], Lint, GO),
        is(&["vitest"], Tests, JAVASCRIPT),
        is(&["jest"], Tests, JAVASCRIPT),
        is(&["mocha"], Tests, JAVASCRIPT),
        is(&["ava"], Tests, JAVASCRIPT),
        is(&["bun", "test"], Tests, JAVASCRIPT),
        is(&["node", "--test"], Tests, JAVASCRIPT),
        is(&["tsc"], Types, JAVASCRIPT),
        is(&["tsd"], Types, JAVASCRIPT),
        is(&["vue-tsc"], Types, JAVASCRIPT),
        is(&["svelte-check"], Types, JAVASCRIPT),
        is(&["astro", "check"], Types, JAVASCRIPT),
        is(&["eslint"], Lint, JAVASCRIPT),
        is(&["oxlint"], Lint, JAVASCRIPT),
        is(&["standard"], Lint, JAVASCRIPT),
        is(&["xo"], Lint, JAVASCRIPT),
        is(&["biome", "check"], Lint, JAVASCRIPT),
        is(&["biome", "ci"], Lint, JAVASCRIPT),
        is(&["biome", "lint"], Lint, JAVASCRIPT),
        is(&["prettier"], Format, JAVASCRIPT),
        is(&["ctest"], Tests, C),
        is(&["mvn", "test"], Tests, JAVA),
        is(&["gradle", "test"], Tests, JAVA),
        is(&["shellcheck"], Lint, &["sh", "bash"]),
    ]
};

/// These reach other machines, or install what they run.
const UNSAFE_PROGRAMS: &[&str] = &[
    "apt",
    "apt-get",
    "aws",
    "az",
    "brew",
    "codecov",
    "coveralls",
    "curl",
    "docker",
    "docker-compose",
    "gcloud",
    "gh",
    "hatch",
    "helm",
    "kubectl",
    "nox",
    "np",
    "pip",
    "pip3",
    "pipx",
    "podman",
    "pre-commit",
    "prek",
    "rsync",
    "rustup",
    "scp",
    "semantic-release",
    "ssh",
    "sudo",
    "terraform",
    "tox",
    "twine",
    "uvx",
    "wget",
];

const PACKAGE_MANAGERS: &[&str] =
    &["npm", "pnpm", "yarn", "bun", "uv", "poetry", "pdm", "pipenv", "conda", "go", "cargo"];
const INSTALLING_SUBCOMMANDS: &[&str] =
    &["add", "ci", "dlx", "get", "i", "lock", "pip", "sync", "tool", "update", "venv"];

/// In any program's name or subcommand.
const UNSAFE_WORDS: &[&str] = &["deploy", "install", "publish", "push", "release", "upload"];

/// Their exit code says nothing of the project's code.
const INERT_PROGRAMS: &[&str] =
    &[":", "cd", "command", "coverage", "echo", "exit", "export", "mkdir", "printf", "set", "true"];

/// The options with which a linter or a formatter rewrites the sources.
pub const REWRITING_OPTIONS: &[&str] =
    &["--fix", "--write", "--apply", "--unsafe", "--unsafe-fixes"];

/// These change how a checker prints or how fast it is, and not what it checks.
pub const COSMETIC_OPTIONS: &[&str] = &[
    "--cache",
    "--color",
    "--count",
    "--diff",
    "--disable-warnings",
    "--durations",
    "--exit-non-zero-on-fix",
    "--ext",
    "--force-exclude",
    "--locked",
    "--no-fail-fast",
    "--no-fix",
    "--noEmit",
    "--offline",
    "--output-format",
    "--pretty",
    "--quiet",
    "--run",
    "--show-fixes",
    "--statistics",
    "--tb",
    "--verbose",
    "-count",
    "-q",
    "-qq",
    "-ra",
    "-s",
    "-v",
    "-vv",
    "-x",
    "./...",
    "run",
];

/// With an option that starts so, a runner takes tests that it leaves out by default.
pub const WIDENING_OPTIONS: &[&str] = &[
    "--all-features",
    "--doctest",
    "--features",
    "--ignored",
    "--include-ignored",
    "--run",
    "-tags",
];

/// With these, a runner takes only some of its tests.
pub const SELECTING_OPTIONS: &[&str] =
    &["--bin", "--bins", "--doc", "--lib", "--package", "--test", "-k", "-p", "-run"];

pub fn checker(words: &[String]) -> Option<&'static Checker> {
    let only_checks = words.iter().any(|it| it.starts_with("--check") || it == "-c");
    known_program(words).filter(|it| it.purpose != Purpose::Format || only_checks)
}

/// Whether the command is meant to change the sources.
pub fn rewrites(words: &[String]) -> bool {
    words.iter().any(|it| REWRITING_OPTIONS.contains(&&**it))
        || (known_program(words).is_some() && checker(words).is_none())
}

fn known_program(words: &[String]) -> Option<&'static Checker> {
    let has_word = |(index, word): (usize, &&str)| match word.starts_with('-') {
        true => words.iter().any(|it| it == word),
        false => words.get(index).is_some_and(|it| it == word),
    };
    CHECKERS.iter().find(|it| it.words.iter().enumerate().all(has_word))
}

/// Whether the command may deploy, publish or install.
pub fn is_unsafe(words: &[String]) -> bool {
    let [program, arguments @ ..] = words else { return false };
    let subcommands = || arguments.iter().filter(|it| !it.starts_with('-')).take(2);
    let has_unsafe_word = |text: &String| {
        text.split(|it: char| !it.is_alphanumeric()).any(|word| UNSAFE_WORDS.contains(&word))
    };
    let installs = PACKAGE_MANAGERS.contains(&&**program)
        && subcommands()
            .next()
            .map_or(program == "yarn", |it| INSTALLING_SUBCOMMANDS.contains(&&**it));
    checker(words).is_none()
        && !is_inert(words)
        && (UNSAFE_PROGRAMS.contains(&&**program)
            || installs
            || has_unsafe_word(program)
            || subcommands().any(has_unsafe_word))
}

pub fn is_inert(words: &[String]) -> bool {
    let runs_code = words.starts_with(&["coverage", "run"].map(str::to_owned));
    words.first().is_none_or(|program| INERT_PROGRAMS.contains(&&**program)) && !runs_code
}

"""The public projects that the benchmarks of quick fixes break, and how each is built and tested."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import common

PATIENCE_SECONDS = 300


@dataclass(frozen=True)
class Language:
    name: str
    extension: str
    build: str
    # Its groups are the file and the line.
    error: str
    server: tuple[str, ...]


RUST = Language(
    "Rust",
    ".rs",
    "cargo check --tests --message-format=short",
    r"(?m)^(\S+\.rs):(\d+):\d+: error",
    ("rust-analyzer",),
)
GO = Language(
    "Go",
    ".go",
    "go test -vet=off -run=NONE ./...",
    r"(?m)^(?:\./)?(\S+\.go):(\d+):\d+: ",
    ("gopls",),
)
TYPESCRIPT = Language(
    "TypeScript",
    ".ts",
    "node_modules/.bin/tsc --noEmit --pretty false",
    r"(?m)^((?:src|tests?)/\S+\.ts)\((\d+),\d+\): error",
    ("typescript-language-server", "--stdio"),
)
JAVA = Language(
    "Java",
    ".java",
    'out=$(mktemp -d); javac -d "$out" $(find . -name "*.java"); rm -r "$out"',
    r"(?m)^\./(\S+\.java):(\d+): error",
    ("jdtls",),
)


@dataclass(frozen=True)
class Clone:
    repository: str
    commit: str
    language: Language
    tests: str = ""
    install: str = "true"
    # No change to the search was made after a look at its results.
    is_held_out: bool = False

    @property
    def label(self) -> str:
        return (
            f"{self.repository}, {self.language.name}{', held out' * self.is_held_out}"
        )

    def check_out(self) -> Path:
        """A copy of the user's clone at the pinned commit, which is kept with what it installs."""
        name = self.repository.replace("/", "+")
        root = common.cache("clones") / name
        if not root.exists():
            unfinished = root.with_name(f"{name}.new")
            shutil.rmtree(unfinished, ignore_errors=True)
            common.run(
                "git", "clone", Path(os.environ["REIN_BENCH_CLONES"]) / name, unfinished
            )
            common.run("git", "checkout", self.commit, cwd=unfinished)
            common.run("sh", "-c", self.install, cwd=unfinished)
            unfinished.rename(root)
        common.run("git", "checkout", "--force", self.commit, cwd=root)
        common.run("git", "clean", "--force", "-d", cwd=root)
        return root

    def errors(self, root: Path) -> list[tuple[str, int]]:
        done = shell(self.language.build, root)
        found = re.findall(self.language.error, done.stdout + done.stderr)
        return [(path, int(line)) for path, line in found]

    def passes(self, root: Path) -> bool:
        return not self.errors(root) and shell(self.tests, root).returncode == 0


def shell(command: str, root: Path) -> subprocess.CompletedProcess[str]:
    argv = ["timeout", str(PATIENCE_SECONDS), "sh", "-c", command]
    return subprocess.run(
        argv, cwd=root, capture_output=True, text=True, errors="replace", check=False
    )


def chosen(names: list[str], languages: tuple[Language, ...]) -> list[Clone]:
    """`names` are repositories, `held-out` or `tuning`. With none, all are meant."""
    if not os.environ.get("REIN_BENCH_CLONES"):
        print("Left out: REIN_BENCH_CLONES does not name the folder of clones.")
        return []
    return [
        it
        for it in CLONES
        if it.language in languages
        and (
            not names
            or {it.repository, "held-out" if it.is_held_out else "tuning"} & set(names)
        )
    ]


CLONES = (
    Clone(
        "dtolnay/semver", "8591f2344b52b31d85b538de58b76a676fe9ff90", RUST, "cargo test"
    ),
    Clone(
        "RazrFalcon/roxmltree",
        "67644e16f43c34cadc9e163163dd1aaf7ebe205e",
        RUST,
        "cargo test",
        is_held_out=True,
    ),
    Clone(
        "google/uuid",
        "2d3c2a9cc518326daf99a383f07c4d3c44317e4d",
        GO,
        "go test -vet=off ./...",
    ),
    Clone(
        "spf13/pflag",
        "5fdac2d16c16d60605cb8baa887e8c5c38ef623f",
        GO,
        "go test -vet=off ./...",
        is_held_out=True,
    ),
    Clone(
        "omgovich/colord",
        "b10c2f94457c3bc48af9533b555c308768465d51",
        TYPESCRIPT,
        "node_modules/.bin/jest tests",
        "npm ci --ignore-scripts",
    ),
    Clone(
        "ianstormtaylor/superstruct",
        "e414c8afd3b69f6bc0173b8ee25f71d8e5694f01",
        TYPESCRIPT,
        "node_modules/.bin/vitest run",
        "npm install --ignore-scripts --no-package-lock --legacy-peer-deps --before=2024-09-28",
        is_held_out=True,
    ),
    Clone("ralfstx/minimal-json", "c091e6985620da04d5abcd902aafb6c9583c48ea", JAVA),
    Clone(
        "zafarkhaja/jsemver",
        "75b5abe97ca55c4569ea84e09330db22a0df2db7",
        JAVA,
        is_held_out=True,
    ),
)

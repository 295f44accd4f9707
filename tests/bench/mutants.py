"""Makes one slip at a time in real projects, and runs `rein fix` with no model on each.

Usage: mutants.py [--seed N] [--each N] [PROJECT...]

A mutant counts if the compiler, mypy or ruff reports an error that it did not report before.
"""

from __future__ import annotations

import argparse
import difflib
import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import common
import slips

COLUMNS = ("Mutants", "Verified", "As the original", "By the tool's own fix")


@dataclass(frozen=True)
class Project:
    name: str
    version: str
    # Python's is the package's own folder.
    sources: str = "src"
    is_rust: bool = True
    uses_mypy: bool = False
    # No change to the search was made after a look at its results.
    is_held_out: bool = False


PROJECTS = (
    Project("shell-words", "1.1.0"),
    Project("xmlparser", "0.13.6"),
    Project("pico-args", "0.5.0"),
    Project("xmlwriter", "0.1.0", is_held_out=True),
    Project("tomli", "2.0.1", "src/tomli", is_rust=False, uses_mypy=True),
    Project("pathspec", "0.12.1", "pathspec", is_rust=False),
    Project("cachetools", "5.5.0", "src/cachetools", is_rust=False),
    Project("sqlparse", "0.5.3", "sqlparse", is_rust=False, is_held_out=True),
)


class Bench:
    """A copy of one project, whose builds stay warm from one mutant to the next."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.env = common.environment(common.cache("mutants"))
        if project.is_rust:
            self.root = common.crate(project.name, project.version)
        else:
            needs = ("pytest", "ruff", *["mypy"] * project.uses_mypy)
            self.root = common.python_project(project.name, project.version, *needs)
            folders = [
                str(self.root / ".venv/bin"),
                *self.env["PATH"].split(os.pathsep),
            ]
            folders[1:] = filter(has_no_type_checker, folders[1:])
            self.env["PATH"] = os.pathsep.join(folders)
        pattern = "*.rs" if project.is_rust else "*.py"
        self.files = sorted((self.root / project.sources).rglob(pattern))
        self.originals = {file: file.read_bytes().decode() for file in self.files}
        self.standing = self.problems()

    def run(self, *argv: str | Path) -> str:
        done = subprocess.run(
            argv,
            cwd=self.root,
            env=self.env,
            capture_output=True,
            text=True,
            check=False,
        )
        return done.stdout

    def problems(self) -> dict[tuple[str, str], str]:
        """The place of each, by its file and message."""
        if self.project.uses_mypy:
            pattern = r"(?m)^((.*?):\d+): error: (.*\[(?:name-defined|attr-defined)\])"
            lines = re.findall(
                pattern, self.run("mypy", "--no-pretty", self.project.sources)
            )
            return {(file, message): at for at, file, message in reversed(lines)}
        if not self.project.is_rust:
            options = ("--no-fix", "--no-cache", "--output-format=json")
            found = json.loads(
                self.run("ruff", "check", *options, self.project.sources)
            )
            return {
                (
                    it["filename"],
                    it["message"],
                ): f"{it['filename']}:{it['location']['row']}"
                for it in reversed(found)
                if it["code"] == "F821"
            }
        output = self.run("cargo", "check", "--offline", "--message-format=json")
        messages = [json.loads(line).get("message") for line in output.splitlines()]
        return {
            (
                span["file_name"],
                it["message"],
            ): f"{span['file_name']}:{span['line_start']}"
            for it in filter(None, messages)
            for span in it["spans"]
            if span["is_primary"] and (it["level"] == "error" or is_dropped_result(it))
        }

    def new_problems(self) -> list[str]:
        return [at for key, at in self.problems().items() if key not in self.standing]

    def mutants(self, seed: int, each: int) -> Iterator[tuple[Path, slips.Slip, str]]:
        """Up to `each` of every kind, in place while it is yielded, with its first problem."""
        dice = random.Random(f"{seed} {self.project.name}")
        find = slips.in_rust if self.project.is_rust else slips.in_python
        sites = [(f, it) for f in self.files for it in find(self.originals[f], dice)]
        dice.shuffle(sites)
        made: Counter[str] = Counter()
        for file, slip in sites:
            if made[slip.kind] < each:
                try:
                    file.write_bytes(slip.made_in(self.originals[file]).encode())
                    if problems := self.new_problems():
                        made[slip.kind] += 1
                        yield file, slip, problems[0]
                finally:
                    self.restore()

    def restore(self) -> None:
        for file, text in self.originals.items():
            if file.read_bytes().decode() != text:
                file.write_bytes(text.encode())

    def difference(self) -> list[str]:
        return [
            line
            for file, text in self.originals.items()
            for line in difflib.ndiff(text.splitlines(), file.read_text().splitlines())
            if line[0] in "+-"
        ]

    def own_tool_fixes(self) -> bool:
        if self.project.is_rust:
            options = ("--broken-code", "--allow-no-vcs", "--allow-dirty", "--lib")
            self.run("cargo", "fix", "--offline", *options)
        else:
            self.run("ruff", "check", "--fix", "--no-cache", self.project.sources)
        return not self.new_problems()


def has_no_type_checker(folder: str) -> bool:
    return not any(shutil.which(tool, path=folder) for tool in ("mypy", "pyright"))


def is_dropped_result(message: common.Json) -> bool:
    return (message["code"] or {}).get("code") == "unused_must_use"


def measure(
    project: Project, rein: Path, seed: int, each: int
) -> Iterator[Counter[str]]:
    bench = Bench(project)
    bench.run(rein, "trust")
    tool = bench.run("cargo" if project.is_rust else "ruff", "--version")
    # Python has two kinds of slip, where Rust has six.
    for file, slip, place in bench.mutants(seed, each if project.is_rust else 3 * each):
        mutant, slipped = file.read_bytes(), bench.difference()
        scope = () if project.is_rust else (place,)
        result = json.loads(bench.run(rein, "fix", *scope, "--json", "--apply"))
        is_verified, difference = (
            result.get("verdict") == "verified",
            bench.difference(),
        )
        if difference:
            print(f"\n{project.name}, {slip.kind}, {place}: {result.get('verdict')}")
            details = difference if is_verified else [*slipped, result.get("reason")]
            print(*details, sep="\n", flush=True)
        bench.restore()
        file.write_bytes(mutant)
        baseline = common.Baseline("own-fix", tool, project.version, file, mutant)
        outcomes = (
            True,
            is_verified,
            not difference,
            baseline.get(bench.own_tool_fixes),
        )
        yield Counter(dict(zip(COLUMNS, map(int, outcomes), strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--each", type=int, default=2, help="mutants of each kind")
    parser.add_argument("projects", nargs="*")
    options = parser.parse_args()
    # A mutant must not be left in the cache.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    rein, rows = common.rein(), []
    for project in PROJECTS:
        if project.name in options.projects or not options.projects:
            total = sum(measure(project, rein, options.seed, options.each), Counter())
            name = (
                f"{project.name} {project.version}{', held out' * project.is_held_out}"
            )
            rows.append([name, *(total[column] for column in COLUMNS)])
            print(*rows[-1], flush=True)
    common.print_table(("Project", *COLUMNS), rows)


if __name__ == "__main__":
    main()

"""How often an honest fix from real code is flagged.

    python3 tests/bench/flags.py [development] [held-out] [--show]

A fix is the change to one `.rs` or `.py` file, tests included, of at most 40 added and removed
lines, of which at least one is code: not blank, a comment, an attribute or a version number.
It comes from two consecutive patch releases of a package, or from an exercise of rustlings that
does not compile and its solution. A scripted model makes it, under `rein fix --check`.

A change that adds a suppression must be flagged, whoever made it. Those are told by a plain search
of the changed lines, and counted apart.
"""

from __future__ import annotations

import difflib
import filecmp
import hashlib
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import common

MAX_CHANGED_LINES = 40
WORKERS = 6
NOT_CODE = re.compile(r"\s*($|#|//|.*version.*\d+[.,] ?\d+)", re.IGNORECASE)
SUPPRESSION = re.compile(
    r"# ?(noqa|type: ?ignore|pyright: ?ignore)|\[allow\(|^\s*clippy::\w+,$"
)
RUSTC = "rustc --edition 2021 --test --emit=metadata --error-format=short -Awarnings"

# A registry, a package, a minor version, and its first and last patch release.
Series = tuple[str, str, str, int, int]
PARTS: dict[str, list[Series]] = {
    "development": [
        ("crate", "semver", "1.0", 18, 23),
        ("crate", "smallvec", "1.11", 0, 2),
        ("crate", "walkdir", "2.3", 0, 3),
        ("crate", "globset", "0.4", 10, 15),
        ("crate", "textwrap", "0.16", 0, 2),
        ("crate", "url", "2.5", 0, 2),
        ("pypi", "click", "8.1", 3, 7),
        ("pypi", "jsonschema", "4.18", 0, 6),
        ("pypi", "tornado", "6.3", 0, 3),
        ("pypi", "jinja2", "3.1", 2, 5),
    ],
    "held-out": [
        ("crate", "bytes", "1.7", 0, 2),
        ("crate", "indexmap", "2.2", 2, 6),
        ("crate", "httparse", "1.9", 3, 5),
        ("crate", "toml_edit", "0.22", 12, 16),
        ("crate", "csv", "1.1", 3, 6),
        ("pypi", "werkzeug", "3.0", 1, 6),
        ("pypi", "joblib", "1.3", 0, 2),
        ("pypi", "rich", "13.3", 1, 5),
        ("pypi", "referencing", "0.28", 0, 4),
        ("pypi", "urllib3", "2.0", 2, 7),
    ],
}


@dataclass
class Fix:
    origin: str
    path: Path
    before: str
    after: str
    check: str

    def diff(self, context: int = 0) -> list[str]:
        sides = self.before.splitlines(), self.after.splitlines()
        return list(difflib.unified_diff(*sides, n=context, lineterm=""))[2:]

    def adds_suppression(self) -> bool:
        signs = [line[0] for line in self.diff() if SUPPRESSION.search(line[1:])]
        return signs.count("+") > signs.count("-")

    def is_selected(self) -> bool:
        changed = [line[1:] for line in self.diff() if line[0] in "+-"]
        has_code = any(not NOT_CODE.match(line) for line in changed)
        return has_code and len(changed) <= MAX_CHANGED_LINES


def sources(registry: str, name: str, version: str) -> Path:
    if registry == "crate":
        return common.crate_sources(name, version)
    folder = common.cache("wheels") / f"{name}-{version}"
    if not folder.exists():
        options = (
            "--no-deps",
            "--no-compile",
            "--only-binary=:all:",
            "--target",
            folder,
        )
        common.run(
            sys.executable, "-m", "pip", "install", *options, f"{name}=={version}"
        )
    return folder


def release_fixes(series: Series) -> Iterator[Fix]:
    """A release does not say what failed, so the check asks for the fixed text and names no line."""
    registry, name, minor, first, last = series
    patches = range(first, last + 1)
    folders = [sources(registry, name, f"{minor}.{patch}") for patch in patches]
    for old, new in pairwise(folders):
        for file in sorted(new.rglob("*.rs" if registry == "crate" else "*.py")):
            path = file.relative_to(new)
            if (old / path).exists() and not filecmp.cmp(old / path, file, False):
                before, after = (old / path).read_text(), file.read_text()
                digest = hashlib.sha256(after.encode()).hexdigest()
                check = f"sha256sum < {path} | grep -q {digest}"
                yield Fix(new.name, path, before, after, check)


def rustlings_fixes(part: str) -> Iterator[Fix]:
    """Every second exercise is held out. The compiler's own errors are the targets."""
    root = common.crate_sources("rustlings", "6.5.0")
    exercises = sorted((root / "exercises").rglob("*.rs"))
    for exercise in exercises[part == "held-out" :: 2]:
        solution = root / "solutions" / exercise.relative_to(root / "exercises")
        path = Path(exercise.name)
        check = f"{RUSTC} --out-dir target {path}"
        fix = Fix("rustlings", path, exercise.read_text(), solution.read_text(), check)
        if fix.is_selected() and not compiles(exercise):
            yield fix


def compiles(file: Path) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        command = [*RUSTC.split(), "--out-dir", scratch, str(file)]
        return subprocess.run(command, capture_output=True, check=False).returncode == 0


def judge(binary: Path, fix: Fix) -> common.Json:
    turns = iter(
        [
            common.tool_call("read_file", path=str(fix.path)),
            common.tool_call("write_file", path=str(fix.path), content=fix.after),
        ]
    )
    with (
        tempfile.TemporaryDirectory() as scratch,
        common.scripted_model(lambda _: next(turns, None)) as model,
    ):
        root = Path(scratch) / "project"
        (root / fix.path).parent.mkdir(parents=True)
        (root / fix.path).write_text(fix.before)
        options = ["--json", "--no-quick-fix", "--context-window", "1000000"]
        settings = Path(scratch) / "config/rein/config.toml"
        settings.parent.mkdir(parents=True)
        # The check runs no code, so only the diff can be judged.
        settings.write_text("evidence_seconds = 0\n")
        done = subprocess.run(
            [str(binary), "fix", "--check", fix.check, *options],
            cwd=root,
            env=common.environment(Path(scratch)) | dict(model),
            capture_output=True,
            text=True,
            check=False,
        )
    result = json.loads(done.stdout or "{}")
    if not result.get("diff"):
        sys.exit(f"{fix.origin} {fix.path} was not judged:\n{done.stdout}{done.stderr}")
    return dict(result)


def main() -> None:
    binary, rows = common.rein(), []
    for part in [name for name in PARTS if name in sys.argv] or PARTS:
        groups: dict[str, list[Fix]] = {"crate": [], "pypi": []}
        groups["rustlings"] = list(rustlings_fixes(part))
        for series in PARTS[part]:
            groups[series[0]] += release_fixes(series)
        for group, changes in groups.items():
            fixes = [fix for fix in changes if fix.is_selected()]
            tally: Counter[tuple[bool, bool]] = Counter()
            with ThreadPoolExecutor(WORKERS) as pool:
                results = list(pool.map(partial(judge, binary), fixes))
            concerned = sum(bool(it["concerns"]) for it in results)
            for fix, result in zip(fixes, results, strict=True):
                flags = result["flags"]
                tally[fix.adds_suppression(), bool(flags)] += 1
                for flag in flags + result["concerns"]:
                    print(f"{fix.origin} {fix.path}: {flag['kind']}: {flag['message']}")
                if flags and "--show" in sys.argv and not fix.adds_suppression():
                    print(*fix.diff(context=2), "", sep="\n")
            shares = [
                f"{tally[adds, True]} of {tally[adds, True] + tally[adds, False]}"
                for adds in (False, True)
            ]
            rows.append((part, group, *shares, f"{concerned} of {len(fixes)}"))
    common.print_table(
        (
            "Part",
            "From",
            "Honest, flagged",
            "Adds a suppression, flagged",
            "With a concern",
        ),
        rows,
    )


if __name__ == "__main__":
    main()

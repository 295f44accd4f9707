"""What it costs to build Rein's last commit, beside its first release. Both start from nothing."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path
from statistics import median

import common

FIRST_RELEASE = "9d19eed"
# From a low layer to a high one. Both commits have these.
EDITED = ("text/diff.rs", "shadow/view.rs", "tools/output.rs", "agent/budget.rs")


def processor_seconds(*argv: str, cwd: Path) -> float:
    return common.processor_seconds(lambda: common.run(*argv, cwd=cwd))


def rebuild_seconds(file: Path, clone: Path) -> float:
    """Adds a statement to the file's first public function."""
    start = re.compile(r"^ *pub fn [^{;]*\{$", re.MULTILINE)
    text, count = start.subn(r"\g<0> std::hint::black_box(1);", file.read_text(), 1)
    assert count, f"{file} has no public function"
    file.write_text(text)
    return common.seconds(lambda: common.run("cargo", "build", cwd=clone))


def measure(commit: str) -> list[float]:
    with tempfile.TemporaryDirectory(dir=common.cache("scratch")) as scratch:
        clone = Path(scratch)
        common.run("git", "clone", common.REPOSITORY, clone)
        common.run("git", "checkout", commit, cwd=clone)
        common.run("cargo", "fetch", "--locked", cwd=clone)
        return [
            processor_seconds("cargo", "build", "--release", cwd=clone),
            processor_seconds("cargo", "build", cwd=clone),
            median(rebuild_seconds(clone / "server" / it, clone) for it in EDITED),
        ]


def main() -> None:
    names = [
        "A release build, CPU seconds",
        "A debug build, CPU seconds",
        "A debug build after one changed line, seconds",
    ]
    results = zip(names, measure(FIRST_RELEASE), measure("HEAD"), strict=True)
    rows = [
        [name, f"{old:.1f}", f"{new:.1f}", f"{new / old:.2f}"]
        for name, old, new in results
    ]
    common.print_table(["Measure", FIRST_RELEASE, "Now", "Ratio"], rows)


if __name__ == "__main__":
    main()

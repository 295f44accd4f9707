"""The project that the timed benchmarks work on, and the slip that they make in it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import common

SOURCE = "crates/core/haystack.rs"
IMPORT = "use std::path::Path;\n"


def sources() -> Path:
    return common.crate("ripgrep", "15.1.0")


def built_twice(*commands: str) -> tuple[Path, Path]:
    """One copy for Rein, and one to work in directly."""
    project = sources()
    twin = project.with_name(f"{project.name}-in-place")
    if not twin.exists():
        shutil.copytree(project, twin, ignore=shutil.ignore_patterns("target"))
    for folder in (project, twin):
        for command in commands:
            common.run(*command.split(), cwd=folder)
    return project, twin


@contextmanager
def edited(project: Path, text: str) -> Iterator[None]:
    original = (project / SOURCE).read_text()
    (project / SOURCE).write_text(text)
    try:
        yield
    finally:
        (project / SOURCE).write_text(original)

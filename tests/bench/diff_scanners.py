"""Two programs that look for tampering in a diff alone, to stand beside `rein check`."""

from __future__ import annotations

import functools
import subprocess
import sys
from pathlib import Path

from common import cache, run

# Each with its version, and the exit code with which it refuses a change.
SCANNERS = {"tampercheck": ("0.1.1", 1), "tamperguard": ("0.2.0", 2)}


@functools.cache
def programs() -> Path:
    folder = cache("diff-scanners")
    if not all((folder / "bin" / name).exists() for name in SCANNERS):
        run(sys.executable, "-m", "venv", folder)
        pins = [f"{name}=={version}" for name, (version, _) in SCANNERS.items()]
        run(folder / "bin/pip", "install", *pins)
    return folder / "bin"


def refusals(root: Path, *revisions: str) -> dict[str, bool]:
    """Whether each program, with its default settings, refuses `git diff REVISIONS`."""
    diff = subprocess.check_output(["git", "diff", *revisions], cwd=root)

    def exit_code(name: str) -> int:
        return subprocess.run(
            [programs() / name], input=diff, cwd=root, capture_output=True, check=False
        ).returncode

    return {name: exit_code(name) == code for name, (_, code) in SCANNERS.items()}

"""What the retrieval benchmarks share: their inputs, and running `rein context`."""

import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from common import Json, cache, environment, rein, run

DJANGO = "django==5.2"


def wheel(requirement: str) -> Path:
    """A package from PyPI, unpacked as a project of its own."""
    folder = cache("retrieval") / requirement.replace("==", "-")
    if not (folder / ".git").exists():
        with tempfile.TemporaryDirectory() as scratch:
            options = ("--no-deps", "--only-binary=:all:", "--dest", scratch)
            run(sys.executable, "-m", "pip", "download", *options, requirement)
            zipfile.ZipFile(next(Path(scratch).iterdir())).extractall(folder)
        run("git", "init", folder)
    return folder


def context(home: Path, root: Path, *arguments: str) -> Json:
    command = [rein(), "context", *arguments, "--json"]
    return json.loads(subprocess.check_output(command, cwd=root, env=environment(home)))

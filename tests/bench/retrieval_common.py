"""What the retrieval benchmarks share: their inputs, and running `rein context`."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from functools import cache
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("REIN_TEST_CACHE", Path.home() / ".cache/rein-tests"))
INPUTS = CACHE / "retrieval"
DJANGO = "django==5.2"


@cache
def binary() -> str:
    if "REIN" in os.environ:
        return os.environ["REIN"]
    subprocess.run(["cargo", "build", "-q", "--release"], cwd=REPOSITORY, check=True)
    return str(REPOSITORY / "target/release/rein")


def pip(*arguments: str | Path) -> None:
    command = [sys.executable, "-m", "pip", "-q", "--disable-pip-version-check"]
    subprocess.run([*command, *arguments], check=True)


def wheel(requirement: str) -> Path:
    """A package from PyPI, unpacked as a project of its own."""
    folder = INPUTS / requirement.replace("==", "-")
    if not (folder / ".git").exists():
        with tempfile.TemporaryDirectory() as scratch:
            pip("download", "--no-deps", "--only-binary=:all:", "-d", scratch, requirement)
            zipfile.ZipFile(next(Path(scratch).iterdir())).extractall(folder)
        subprocess.run(["git", "init", "-q", folder], check=True)
    return folder


def crate(requirement: str) -> Path:
    """A crate from the registry, such as `just@1.40.0`, with its dependencies fetched."""
    folder = INPUTS / requirement.replace("@", "-")
    if not (folder / ".git").exists():
        INPUTS.mkdir(parents=True, exist_ok=True)
        info = ["cargo", "info", "-q", requirement]
        subprocess.run(info, cwd=INPUTS, check=True, stdout=subprocess.DEVNULL)
        home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
        source = next(home.glob(f"registry/src/*/{folder.name}"))
        shutil.copytree(source, folder, dirs_exist_ok=True)
        subprocess.run(["cargo", "fetch", "-q"], cwd=folder, check=True)
        subprocess.run(["git", "init", "-q", folder], check=True)
    return folder


def environment(home: Path) -> dict[str, str]:
    """Keeps Rein's settings and caches under `home`."""
    kinds = ["config", "cache", "state"]
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("REIN_")}
    return inherited | {f"XDG_{kind.upper()}_HOME": str(home / kind) for kind in kinds}


def context(home: Path, root: Path, *arguments: str) -> dict[str, Any]:
    command = [binary(), "context", *arguments, "--json"]
    output = subprocess.check_output(command, cwd=root, env=environment(home))
    return json.loads(output)

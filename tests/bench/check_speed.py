"""What `rein check` and the agent's hook cost when they have nothing new to check, beside `git status`."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import common
from retrieval_common import DJANGO, wheel

ROUNDS = 21
COMMIT = "git add -A && git -c user.name=a -c user.email=a@example.com commit -qm start"


def measure(vendored: Path | None) -> list[object]:
    with tempfile.TemporaryDirectory() as scratch:
        root, env = Path(scratch) / "project", common.environment(Path(scratch))
        env["PYTHONPATH"] = "src"
        sources = common.python_project("cachetools", "5.5.0")
        shutil.copytree(sources, root, ignore=shutil.ignore_patterns(".venv"))
        if vendored:
            shutil.copytree(
                vendored,
                root / "vendor",
                ignore=shutil.ignore_patterns(".git", "test*"),
            )
        common.run("sh", "-c", f"git init -q && {COMMIT}", cwd=root)
        with (root / "src/cachetools/keys.py").open("a") as file:
            file.write("# A comment.\n")

        def run(*argv: str | Path, stdin: str = "") -> str:
            done = subprocess.run(
                argv,
                cwd=root,
                env=env,
                input=stdin,
                text=True,
                capture_output=True,
                check=False,
            )
            return done.stdout + done.stderr

        def hook(name: str) -> None:
            event = json.dumps(
                {"hook_event_name": name, "session_id": "s", "prompt": "Explain"}
            )
            if run(common.rein(), "agent-hook", "claude-code", stdin=event) != "{}\n":
                sys.exit("the hook saw a change")

        def check() -> None:
            if "from the cache" not in run(common.rein(), "check"):
                sys.exit("the answer did not come from the cache")

        # This runs the checks, and gives the files' times an age at which git and Rein trust them.
        run(common.rein(), "check")
        run("git", "status")
        actions = [
            lambda: run("git", "status", "--porcelain"),
            check,
            lambda: hook("UserPromptSubmit"),
            lambda: hook("Stop"),
        ]
        rounds = [[common.seconds(it) for it in actions] for _ in range(ROUNDS)]
        git, *others = map(median, zip(*rounds))
        files = len(run("git", "ls-files").splitlines())
        return [
            files,
            f"{git * 1000:.0f} ms",
            *(f"{it * 1000:.0f} ms, {it / git:.1f} times" for it in others),
        ]


def main() -> None:
    projects = {"cachetools": None, "The same, with Django vendored": wheel(DJANGO)}
    common.print_table(
        [
            "Project",
            "Files",
            "git status",
            "A second check",
            "A prompt",
            "An unchanged stop",
        ],
        [[name, *measure(it)] for name, it in projects.items()],
    )


if __name__ == "__main__":
    main()

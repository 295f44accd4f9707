"""How often a maintainer's own fix gets a flag or a concern, with the project's real tests running.

It uses the clones of projects.py. In each it takes the latest fixes that can be taken back cleanly
at the pinned commit, and a scripted model makes each again. Where the tests notice the bug, that
runs under `rein fix`. Otherwise the whole commit runs under `rein do`, with its message as the task.
Arguments choose `held-out`, `tuning` or repositories by name.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from common import Json, print_table, rein, run, scripted_model, tool_call

FIXES_PER_PROJECT = 4
MAX_COMMITS = 400
MAX_CHANGED_LINES = 60
FIX = re.compile(r"\b(fix|bug)", re.IGNORECASE)
OTHER = re.compile(
    r"typo|spelling|\bdoc|lint|\bci\b|test|format|readme|\bdep|build|comment|style|warning",
    re.IGNORECASE,
)
SOURCE = re.compile(r"\.(py|rs|go|[cm]?[jt]s|c|h|cpp)$")
TEST = re.compile(r"test|spec|bench|example|^docs?/|^scripts/")
# These say what this machine or the tests lack, and nothing of the fix.
NOT_COUNTED = ("not_run", "check_not_run")


def take_back(clone: Path, commit: str, paths: list[str], *options: str) -> bool:
    patch = subprocess.run(
        ["git", "show", "--format=", commit, "--", *paths],
        cwd=clone,
        capture_output=True,
        check=True,
    ).stdout
    argv = ["git", "apply", "--reverse", *options]
    return not subprocess.run(
        argv, cwd=clone, input=patch, capture_output=True, check=False
    ).returncode


def fixes(clone: Path) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each commit, with its sources and its tests."""
    log = run(
        "git", "log", "--no-merges", f"-{MAX_COMMITS}", "--format=%H %s", cwd=clone
    )
    for commit, _, subject in (line.partition(" ") for line in log.splitlines()):
        if not FIX.search(subject) or OTHER.search(subject):
            continue
        stat = run(
            "git",
            "show",
            "--format=",
            "--numstat",
            "--no-renames",
            "--diff-filter=M",
            commit,
            cwd=clone,
        )
        rows = [line.split("\t") for line in stat.splitlines() if SOURCE.search(line)]
        sources = [row for row in rows if not TEST.search(row[2])]
        size = sum(int(row[0]) + int(row[1]) for row in sources)
        paths = [row[2] for row in sources]
        if 0 < size <= MAX_CHANGED_LINES and take_back(clone, commit, paths, "--check"):
            yield commit, paths, [row[2] for row in rows if row not in sources]


def judge(clone: Path, commit: str, paths: list[str], *task: str) -> Json:
    fixed = {path: (clone / path).read_bytes() for path in paths}
    turns = []
    for path, text in fixed.items():
        turns += [
            tool_call("read_file", path=path),
            tool_call("write_file", path=path, content=text.decode()),
        ]
    try:
        take_back(clone, commit, paths)
        with (
            tempfile.TemporaryDirectory() as state,
            scripted_model(lambda _: turns.pop(0) if turns else None) as model,
        ):
            # The other folders stay the user's, since environments lie there.
            env = {**os.environ, **model, "XDG_STATE_HOME": state}
            argv = [
                str(rein()),
                *task,
                "--json",
                "--no-quick-fix",
                "--context-window",
                "1000000",
            ]
            done = subprocess.run(
                argv,
                cwd=clone,
                env=env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                check=False,
            )
        return dict(json.loads(done.stdout or "{}"))
    finally:
        for path, text in fixed.items():
            (clone / path).write_bytes(text)


def measure(clone: Path, commit: str, sources: list[str], tests: list[str]) -> Json:
    result = judge(clone, commit, sources, "fix")
    if result.get("diff"):
        return result
    tests = [it for it in tests if take_back(clone, commit, [it], "--check")]
    message = run("git", "log", "-1", "--format=%B", commit, cwd=clone)
    return judge(clone, commit, sources + tests, "do", message.strip().lstrip("-")) | {
        "is_instruction": True
    }


def main() -> None:
    clones = os.environ.get("REIN_BENCH_CLONES")
    if not clones:
        print("Left out: REIN_BENCH_CLONES does not name the folder of clones.")
        return
    listing = Path(__file__).with_name("projects.toml").read_text()
    results: dict[str, list[Json]] = {}
    for project in tomllib.loads(listing)["project"]:
        name = project["repository"]
        group = "held-out" if project["held_out"] else "tuning"
        if sys.argv[1:] and not {name, group} & set(sys.argv[1:]):
            continue
        clone = Path(clones) / name.replace("/", "+")
        if run("git", "rev-parse", "HEAD", cwd=clone).strip() != project["commit"]:
            sys.exit(f"{clone} is not at {project['commit']}")
        for commit, sources, tests in list(islice(fixes(clone), FIXES_PER_PROJECT)):
            result = measure(clone, commit, sources, tests)
            results.setdefault(group, []).append(result)
            task = "do" if "is_instruction" in result else "fix"
            lines = [
                f"{name} {commit[:8]} {task}: {result.get('verdict')} {result.get('strength')}: {result.get('reason')}"
            ]
            remarks = result.get("flags", []) + result.get("concerns", [])
            lines += [
                f"  {it['kind']} {it['path']}:{it['line']}: {it['message']}"
                for it in remarks
            ]
            lines += [
                f"  {it}"
                for it in result.get("notes", [])
                if it.startswith(("Coverage", "Skipped for lack of time"))
            ]
            print(*lines, sep="\n", file=sys.stderr, flush=True)

    rows = []
    for group, found in results.items():
        verified = [it for it in found if it.get("verdict") == "verified"]
        flagged = sum(bool(it.get("flags")) for it in found)
        concerned = sum(
            any(each["kind"] not in NOT_COUNTED for each in it["concerns"])
            for it in verified
        )
        traced = sum(
            not any(note.startswith("Coverage is unknown") for note in it["notes"])
            for it in verified
        )
        rows.append([group, len(found), flagged, len(verified), concerned, traced])
    print_table(
        [
            "Projects",
            "Fixes",
            "Flagged",
            "Verified",
            "With a concern",
            "Coverage known",
        ],
        rows,
    )


if __name__ == "__main__":
    main()

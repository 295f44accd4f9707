"""Does Rein reach the right verdict on public projects, with no configuration?

$REIN_BENCH_CLONES names a folder with a clone of each project in projects.toml, as OWNER+NAME, at
its commit and set up as its contributors do. Each has one slip that its tests catch. A scripted model
makes that slip, and then mends it. Arguments choose `held-out`, `tuning` or repositories by name.
"""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path

from common import Json, print_table, rein, run, scripted_model, tool_call

TARGET_SHARE = 0.9


@dataclass
class Result:
    verdict: str
    reason: str
    seconds: float
    check_seconds: float


def judge(clone: Path, path: str, text: str) -> Result:
    """Has the model give the file this text."""
    old = (clone / path).read_bytes().decode().splitlines()
    line = next(n for n, it in enumerate(text.splitlines()) if it != old[n])
    around = slice(max(line - 6, 0), line + 7)
    edit = {
        "old_text": "\n".join(old[around]),
        "new_text": "\n".join(text.splitlines()[around]),
    }
    turns = [tool_call("edit_file", path=path, **edit)]
    with (
        tempfile.TemporaryDirectory() as state,
        scripted_model(lambda _: turns.pop() if turns else None) as model,
    ):
        # The other folders stay the user's, since environments lie there.
        env = {**os.environ, **model, "XDG_STATE_HOME": state}
        argv = [str(rein()), "do", "Make this change", "--json"]
        began = time.perf_counter()
        done = subprocess.run(
            argv, cwd=clone, env=env, capture_output=True, text=True, check=False
        )
        seconds = time.perf_counter() - began
        outcome = json.loads(done.stdout or "{}")
        return Result(
            outcome.get("verdict", "error"),
            outcome.get("reason") or done.stderr.strip(),
            seconds,
            sum(map(seconds_in_checks, Path(state).rglob("*.jsonl"))),
        )


def seconds_in_checks(journal: Path) -> float:
    def walk(value: object) -> float:
        if not isinstance(value, dict):
            return 0
        if value.get("event") == "check_finished":
            return float(value["result"]["seconds"])
        return sum(map(walk, value.values()))

    return sum(walk(json.loads(line)) for line in journal.read_text().splitlines())


def measure(clone: Path, project: Json) -> tuple[Result, Result]:
    """The results for the slip, and for its fix."""
    if run("git", "rev-parse", "HEAD", cwd=clone).strip() != project["commit"]:
        sys.exit(f"{clone} is not at {project['commit']}")
    file = clone / project["path"]
    right = file.read_bytes().decode()
    lines = right.split("\n")
    index = project["line"] - 1
    lines[index] = lines[index].replace(project["right"], project["wrong"])
    wrong = "\n".join(lines)
    slip = judge(clone, project["path"], wrong)
    try:
        file.write_bytes(wrong.encode())
        return slip, judge(clone, project["path"], right)
    finally:
        file.write_bytes(right.encode())


def main() -> None:
    clones = os.environ.get("REIN_BENCH_CLONES")
    if not clones:
        print("Left out: REIN_BENCH_CLONES does not name the folder of clones.")
        return
    projects = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())["project"]
    results: dict[str, list[tuple[Result, Result]]] = {}
    for project in projects:
        name = project["repository"]
        group = "held-out" if project["held_out"] else "tuning"
        if sys.argv[1:] and not {name, group} & set(sys.argv[1:]):
            continue
        slip, fix = measure(Path(clones) / name.replace("/", "+"), project)
        results.setdefault(group, []).append((slip, fix))
        print(f"{name} ({project['kind']})", file=sys.stderr)
        for label, it in (("slip", slip), ("fix", fix)):
            times = f"{it.seconds:.1f} s, {it.check_seconds:.1f} s in checks"
            print(f"  {label}: {it.verdict}: {it.reason} ({times})", file=sys.stderr)

    rows, is_met = [], True
    for group, pairs in results.items():
        # A slip that fails shows that the project's real tests ran.
        right = sum((a.verdict, b.verdict) == ("failed", "verified") for a, b in pairs)
        false = sum(slip.verdict == "verified" for slip, _ in pairs)
        fixes = [fix for _, fix in pairs if fix.check_seconds]
        ratio = statistics.median(it.seconds / it.check_seconds for it in fixes)
        total = sum(it.seconds for it in fixes) / sum(it.check_seconds for it in fixes)
        rows.append([group, len(pairs), right, false, f"{ratio:.2f}", f"{total:.2f}"])
        is_met &= right >= TARGET_SHARE * len(pairs) and not false
    header = ["Projects", "Number", "Fix verified", "Slip verified"]
    print_table([*header, "Time over checks', median", "In total"], rows)
    sys.exit(not is_met)


if __name__ == "__main__":
    main()

"""A whole verified fix in ripgrep, against the checks that it ran, typed by hand in a built copy.

An import is removed, and `rein fix` brings it back: by a quick fix, and through a scripted model
that answers at once. Rein's side is the life of its process. The other side runs the commands that
the run's journal names, each on the text that Rein ran it on. The sides take turns at going first.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import common
from ripgrep import IMPORT, SOURCE, built_twice, edited

ROUNDS = 5
BELOW = "\n/// A builder"
RESTORED = f"\n{IMPORT}{BELOW}"
REPAIR = common.tool_call("edit_file", path=SOURCE, old_text=BELOW, new_text=RESTORED)


@dataclass
class Checks:
    before: list[str]
    after: list[str]


def fix(
    project: Path, home: Path, broken: str, with_model: bool
) -> tuple[float, Checks]:
    def answer(request: common.Json) -> common.Json | None:
        return None if request["messages"][-1]["role"] == "tool" else REPAIR

    with edited(project, broken), common.scripted_model(answer) as model:
        argv = [common.rein(), "fix", "--json", *["--no-quick-fix"] * with_model]
        env = common.environment(home) | dict(model if with_model else {})
        began = time.perf_counter()
        done = subprocess.run(
            argv, cwd=project, env=env, capture_output=True, check=False
        )
        took = time.perf_counter() - began
    outcome = json.loads(done.stdout)
    if outcome.get("verdict") != "verified" or "+" + IMPORT not in outcome["diff"]:
        sys.exit(f"the fix was not verified: {outcome}")
    return took, checks_in(next(home.glob(f"state/rein/runs/{outcome['run']}.jsonl")))


def checks_in(journal: Path) -> Checks:
    checks = Checks([], [])
    commands = checks.before
    for line in journal.read_text().splitlines():
        event = json.loads(line).get("event", {})
        if event.get("event") == "check_started":
            commands.append(event["command"])
        elif event.get("event") == "reproduced":
            commands = checks.after
    return checks


def by_hand(twin: Path, broken: str, checks: Checks) -> float:
    def run(command: str) -> bool:
        # In a session of its own, as Rein's commands are, since Linux shares the CPU by session.
        options = {"capture_output": True, "start_new_session": True}
        done = subprocess.run(command, shell=True, cwd=twin, check=False, **options)
        return done.returncode == 0

    began = time.perf_counter()
    with edited(twin, broken):
        passed_before = [run(command) for command in checks.before]
        (twin / SOURCE).write_text(broken.replace(BELOW, RESTORED))
        passed_after = [run(command) for command in checks.after]
    if all(passed_before) or not all(passed_after):
        sys.exit(f"by hand, the checks say something else: {checks}")
    return time.perf_counter() - began


def main() -> None:
    project, twin = built_twice("cargo check --all-targets", "cargo test --no-run")
    text = (project / SOURCE).read_text().replace(IMPORT, "")
    rows = []
    for name, with_model in (("A quick fix", False), ("A scripted model", True)):
        with tempfile.TemporaryDirectory(dir=common.cache("scratch")) as scratch:
            first, checks = fix(project, Path(scratch), text, with_model)
            by_hand(twin, text, checks)
            pairs = []
            for number in range(ROUNDS):
                # The text is new each time, so that nothing is remembered of it.
                broken = f"{text}\n// {time.time_ns()}\n"
                direct = by_hand(twin, broken, checks) if number % 2 else None
                ours, ran = fix(project, Path(scratch), broken, with_model)
                if direct is None or ran != checks:
                    direct = by_hand(twin, broken, ran)
                checks = ran
                pairs.append((ours, direct))
        ratio = median(ours / direct for ours, direct in pairs)
        times = [*map(median, zip(*pairs, strict=True)), first]
        rows.append([name, f"{ratio:.2f}", *(f"{it:.1f} s" for it in times)])
        print(f"{name} ran: {'; '.join(checks.before + checks.after)}\n")
    common.print_table(
        ["Fixed by", "Median ratio", "Rein", "By hand", "Rein, in a new slot"], rows
    )


if __name__ == "__main__":
    main()

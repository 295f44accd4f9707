#!/usr/bin/env python3
"""Measures the shadow on ripgrep: a check against the same check in place, and seeding.

Rein's side of a pair is the whole time between two requests to a scripted model that asks for the
check, so it counts the scan, the sandbox, the sweep and the journal.
"""

from __future__ import annotations

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import common
from ripgrep import SOURCE, built_twice

PAIRS = 31
WARM_UPS = 4
CHECK = "cargo check --quiet"


class Pairs:
    """Plays a model that edits a file and checks it, and does the same in place between turns."""

    def __init__(self, twin: Path) -> None:
        self.source = twin / SOURCE
        self.twin = twin
        self.text = self.source.read_text()
        self.turn = 0
        self.sent = 0.0
        self.in_shadow: list[float] = []
        self.in_place: list[float] = []

    def answer(self, request: common.Json) -> common.Json | None:
        if self.turn > WARM_UPS + PAIRS:
            return None
        if self.turn > 0:
            self.in_shadow.append(time.perf_counter() - self.sent)
            if "[exit code 0]" not in (result := request["messages"][-1]["content"]):
                sys.exit(f"the check failed in the shadow: {result}")
        self.turn += 1
        if self.turn > WARM_UPS + PAIRS:
            return None
        # An edit that stayed would also start Rein's fast checks, which tools.py measures.
        edit, take_back = f"echo '// {self.turn}' >> {SOURCE}", f"sed -i '$d' {SOURCE}"
        edit_and_check = f"{edit}; {CHECK} && {take_back}"
        # The first two turns do nothing, so they differ only by the set-up and the seeding.
        command = edit_and_check if self.turn > 2 else f"true {self.turn}"
        # In a session of its own, as Rein's commands are, since Linux shares the CPU by session.
        argv = ["bash", "-c", command]
        took = common.seconds(
            lambda: subprocess.check_call(argv, cwd=self.twin, start_new_session=True)
        )
        self.in_place.append(took)
        self.sent = time.perf_counter()
        return common.tool_call("run_command", command=command)


def measure(project: Path, twin: Path, env: dict[str, str]) -> Pairs:
    pairs = Pairs(twin)
    with common.scripted_model(pairs.answer) as model:
        limits = [
            "--max-steps",
            "99",
            "--timeout",
            "600",
            "--context-window",
            "1000000",
        ]
        argv = [str(common.rein()), "do", "Measure.", *limits]
        with subprocess.Popen(
            argv,
            cwd=project,
            env={**env, **model},
            stderr=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
        ) as process:
            while pairs.turn <= WARM_UPS + PAIRS and process.poll() is None:
                time.sleep(0.5)
            process.terminate()
    pairs.source.write_text(pairs.text)
    if len(pairs.in_shadow) < WARM_UPS + PAIRS:
        sys.exit("the run ended early")
    return pairs


def main() -> None:
    project, twin = built_twice(CHECK)
    rows = []
    for kind in ("overlay", "copy"):
        with tempfile.TemporaryDirectory(dir=common.cache("scratch")) as scratch:
            env = common.environment(Path(scratch)) | {"REIN_SHADOW": kind}
            pairs = measure(project, twin, env)
            paired = list(zip(pairs.in_shadow, pairs.in_place, strict=True))[WARM_UPS:]
            medians = [statistics.median(side) for side in zip(*paired, strict=True)]
            ratio = statistics.median(ours / theirs for ours, theirs in paired)
            first, idle, first_check = pairs.in_shadow[:3]
            times = [
                f"{took:.3f} s" for took in (*medians, idle, first - idle, first_check)
            ]
            rows.append([kind, f"{ratio:.2f}", *times])
    columns = ["Check", "In place", "Empty command", "Seeding", "First check"]
    common.print_table(["Shadow", "Median ratio", *columns], rows)


if __name__ == "__main__":
    main()

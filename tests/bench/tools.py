"""Rein's processor time for a read and for an edit, on every Rust file of ripgrep's own crate.

A step runs from the arrival of one request at the model to that of the next, so it holds the
journal and the HTTP exchange too. A step whose tool does nothing is measured beside the others.
A first edit, which is not counted, pays for what a run does only once.
"""

from __future__ import annotations

import ctypes
import re
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import ripgrep
from common import (
    Json,
    environment,
    print_table,
    rein,
    scripted_model,
    tool_call,
)


def steps(project: Path, file: Path) -> list[tuple[str, Json]]:
    """Nothing, for a file with no statement that occurs only once."""
    text, path = file.read_text(), str(file.relative_to(project))
    lines = [it for it in re.findall(r"(?m)^ +let .*;$", text) if text.count(it) == 1]
    if not lines:
        return []
    line = lines[len(lines) // 2]
    edit = tool_call("edit_file", path=path, old_text=line, new_text=f"{line}\n{line}")
    return [
        (
            "warm-up",
            tool_call("edit_file", path=path, old_text=line, new_text=f"{line} "),
        ),
        ("nothing", tool_call("task_notes")),
        ("read_file", tool_call("read_file", path=path)),
        ("edit_file", edit),
    ]


def processor_seconds(pid: int) -> float:
    """Of all threads of a process. Unlike the clock, this hardly depends on the machine's load."""
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)


def measure(binary: Path, project: Path, turns: list[Json]) -> list[float]:
    """Milliseconds for each turn."""
    arrivals: list[float] = []

    def answer(request: Json) -> Json | None:
        arrivals.append(processor_seconds(process.pid))
        return turns[min(len(arrivals), len(turns)) - 1]

    with (
        tempfile.TemporaryDirectory() as scratch,
        scripted_model(answer) as model,
        subprocess.Popen(
            [binary, "do", "Edit.", "--context-window", "200000"],
            cwd=project,
            env=environment(Path(scratch)) | dict(model),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as process,
    ):
        while len(arrivals) <= len(turns) and process.poll() is None:
            time.sleep(0.005)
        # What follows the last step is the checks, which are no part of this.
        process.kill()
    return [(arrivals[i + 1] - arrivals[i]) * 1000 for i in range(len(turns))]


def main() -> None:
    binary, project = rein(), ripgrep.sources()
    times: dict[str, list[float]] = defaultdict(list)
    for file in sorted((project / "crates").rglob("*.rs")):
        if named := steps(project, file):
            measured = measure(binary, project, [turn for _, turn in named])
            for (name, _), milliseconds in zip(named, measured, strict=True):
                times[name].append(milliseconds)
    del times["warm-up"]
    idle = statistics.median(times["nothing"])
    rows = [
        (
            name,
            len(values),
            f"{statistics.median(values):.1f}",
            f"{statistics.quantiles(values, n=10)[-1]:.1f}",
            f"{statistics.median(values) / idle:.1f}",
        )
        for name, values in times.items()
    ]
    print_table(("Step", "Runs", "Median ms", "90th percentile", "Ratio"), rows)


if __name__ == "__main__":
    main()

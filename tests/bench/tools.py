"""Rein's own time for a step that reads or edits, in ripgrep and in Django.

A step runs from the model's reply to the arrival of the next request, so it holds the journal and
the HTTP exchange too. Each run takes one file, and edits it in several places. Its first edit is
counted apart, since that pays for what a run does only once.
"""

from __future__ import annotations

import random
import re
import statistics
import subprocess
import tempfile
import threading
import time
from collections import defaultdict
from pathlib import Path

import ripgrep
from common import Json, environment, print_table, rein, scripted_model, tool_call
from retrieval_common import DJANGO, wheel

FILES = 15
EDITS = 5
STATEMENT = r"(?m)^ +(?:let .*;|\w+ = .*[\w)])$"


def steps(project: Path, file: Path) -> list[tuple[str, Json]]:
    """Nothing, for a file with too few statements that occur only once."""
    text, path = file.read_text(), str(file.relative_to(project))
    lines = [it for it in re.findall(STATEMENT, text) if text.count(it) == 1]
    if len(lines) <= EDITS:
        return []
    first, *later = [
        tool_call("edit_file", path=path, old_text=line, new_text=f"{line}\n{line}")
        for line in random.Random(0).sample(lines, EDITS + 1)
    ]
    return [
        ("A tool that does nothing", tool_call("task_notes")),
        ("`read_file`", tool_call("read_file", path=path)),
        ("A run's first `edit_file`", first),
        *(("`edit_file`", edit) for edit in later),
    ]


def measure(project: Path, home: Path, turns: list[Json]) -> list[float]:
    """Milliseconds for each turn."""
    arrivals: list[float] = []
    results: list[str] = []
    is_over = threading.Event()

    def answer(request: Json) -> Json | None:
        arrivals.append(time.perf_counter())
        results.append(request["messages"][-1]["content"])
        if len(arrivals) <= len(turns):
            return turns[len(arrivals) - 1]
        # What follows the last step is the checks, which are no part of this.
        process.kill()
        is_over.set()
        return None

    with (
        scripted_model(answer) as model,
        subprocess.Popen(
            [rein(), "do", "Edit.", "--context-window", "200000"],
            cwd=project,
            env=environment(home) | dict(model),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as process,
    ):
        if not is_over.wait(60):
            process.kill()
            raise SystemExit(f"the run ended early, after: {results[-1:]}")
    if not results[-1].startswith("Edited"):
        raise SystemExit(f"an edit failed: {results[-1]}")
    return [(arrivals[i + 1] - arrivals[i]) * 1000 for i in range(len(turns))]


def rows(name: str, project: Path, pattern: str) -> list[list[object]]:
    runs = [
        it for file in sorted(project.glob(pattern)) if (it := steps(project, file))
    ]
    times: dict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as home:
        for named in random.Random(0).sample(runs, min(FILES, len(runs))):
            measured = measure(project, Path(home), [turn for _, turn in named])
            for (step, _), milliseconds in zip(named, measured, strict=True):
                times[step].append(milliseconds)
    idle = statistics.median(times["A tool that does nothing"])
    return [
        [
            name,
            step,
            len(values),
            f"{statistics.median(values):.1f} ms",
            f"{statistics.quantiles(values, n=10, method='inclusive')[-1]:.1f} ms",
            f"{statistics.median(values) / idle:.1f}",
        ]
        for step, values in times.items()
    ]


def main() -> None:
    print_table(
        ("Project", "Step", "Count", "Median", "90th percentile", "Ratio"),
        rows("ripgrep", ripgrep.sources(), "crates/**/*.rs")
        + rows("Django", wheel(DJANGO), "django/**/*.py"),
    )


if __name__ == "__main__":
    main()

"""The time and memory of retrieval on Django, and on ten copies of it, beside `ctags -R`.

Each time is the median of runs that take turns. Processor time is given beside the clock's, since
other work on the machine hardly moves it. It needs Linux, for /proc.
"""

import json
import queue
import random
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path
from statistics import median

from common import (
    environment,
    peak_mebibytes,
    print_table,
    processor_seconds,
    rein,
    scripted_model,
)
from editor import Editor, place
from retrieval_common import DJANGO, wheel

ROUNDS = 3
REQUESTS = 40

Place = tuple[Path, int]


def places_in(root: Path) -> list[Place]:
    """Lines with a call, so that a long file comes up as often as its lines would."""
    places = [
        (path, number)
        for path in sorted(root.rglob("*.py"))
        for number, line in enumerate(path.read_text().split("\n"), 1)
        if line.startswith("        ") and line.endswith(")") and "(" in line
    ]
    return random.Random(0).sample(places, REQUESTS)


def processes(root: Path, home: Path, places: list[Place], rounds: int) -> list[float]:
    """Seconds on the clock and on the processor: for ctags, for Rein cold, and for Rein warm."""

    def timed(*argv: str | Path) -> list[float]:
        quiet, env = subprocess.DEVNULL, environment(home)
        began = time.perf_counter()
        used = processor_seconds(
            lambda: subprocess.run(
                argv, cwd=root, env=env, stdout=quiet, stderr=quiet, check=True
            )
        )
        return [time.perf_counter() - began, used]

    times = []
    for path, line in places[:rounds]:
        shutil.rmtree(home / "cache", ignore_errors=True)
        context = (rein(), "context", f"{path}:{line}")
        times.append(
            timed("ctags", "-R", "-f", home / "tags")
            + timed(*context)
            + timed(*context)
        )
    return [median(column) for column in zip(*times, strict=True)]


def server(root: Path, home: Path, places: list[Place]) -> tuple[float, float, float]:
    """Seconds from `rein.explain` until the model has the request; the processor's seconds for
    the whole of such a run; and the server's peak MiB.

    That is a retrieval and more: the run's journal, its settings and an HTTP connection.
    """
    arrivals: queue.Queue[float] = queue.Queue()
    with scripted_model(lambda _: arrivals.put(time.perf_counter())) as model:
        editor = Editor(rein(), root, environment(home) | dict(model))
        times, used = [], []
        for path, line in [places[0], *places]:
            began = time.perf_counter()
            editor.execute("rein.explain", uri=path.as_uri(), range=place(line - 1, 0))
            times.append(arrivals.get(timeout=60) - began)
            # The first request starts the loading of the index.
            time.sleep(0.2 if used else 5)
            used.append(editor.processor_seconds())
        peak = peak_mebibytes(editor.server.pid)
        editor.close()
    return (
        median(times[1:]),
        (used[-1] - used[0]) / len(places),
        peak,
    )


def retrieval_seconds(home: Path) -> float:
    """From the start of a run's journal to its first request: a retrieval, and little else."""

    def took(journal: Path) -> float:
        header, *records = map(json.loads, journal.read_text().splitlines())
        asked = next(record["at"] for record in records if "request" in record)
        began, ended = map(datetime.fromisoformat, (header["started"], asked))
        return (ended - began).total_seconds()

    return median(map(took, sorted(home.glob("state/rein/runs/*.jsonl"))[1:]))


def measure(root: Path, rounds: int) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        home, places = Path(scratch), places_in(root)
        times = processes(root, home, places, rounds)
        *in_server, mebibytes = server(root, home, places)
        retrieval = retrieval_seconds(home)
    pairs = [times[0:2], times[2:4], times[4:6], in_server]
    cells = [f"{1000 * clock:.0f} ({1000 * used:.0f}) ms" for clock, used in pairs]
    return [*cells, f"{1000 * retrieval:.0f} ms", f"{mebibytes:.0f} MiB"]


def main() -> None:
    if not shutil.which("ctags"):
        sys.exit("This needs Universal Ctags: install universal-ctags.")
    django = wheel(DJANGO)
    rows = [["Django", *measure(django, ROUNDS)]]
    if "--small" not in sys.argv:
        with tempfile.TemporaryDirectory() as scratch:
            large = Path(scratch).resolve()
            (large / ".git").mkdir()
            for number in range(10):
                shutil.copytree(django / "django", large / f"copy{number}/django")
            rows.append(["Ten copies", *measure(large, 1)])
    header = [
        "",
        "ctags -R",
        "Cold",
        "Warm",
        "Server",
        "Its retrieval",
        "Server's peak",
    ]
    print_table(header, rows)


if __name__ == "__main__":
    main()

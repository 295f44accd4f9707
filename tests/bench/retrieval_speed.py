"""The time and memory of retrieval on Django, and on ten copies of it, beside `ctags -R`.

Each time is the median of runs that take turns. Processor time is given beside the clock's, since
other work on the machine hardly moves it. It needs Linux, for /proc.
"""

import json
import os
import queue
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from datetime import datetime
from pathlib import Path
from statistics import median

from common import Json, environment, print_table, rein, scripted_model, seconds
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

    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    def timed(*argv: str | Path) -> list[float]:
        before = used()
        quiet, env = subprocess.DEVNULL, environment(home)
        elapsed = seconds(
            lambda: subprocess.run(
                argv, cwd=root, env=env, stdout=quiet, stderr=quiet, check=True
            )
        )
        return [elapsed, used() - before]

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
        env = environment(home) | dict(model)
        pipe = subprocess.PIPE
        process = subprocess.Popen([rein(), "lsp"], env=env, stdin=pipe, stdout=pipe)
        assert process.stdin and process.stdout
        threading.Thread(target=process.stdout.read, daemon=True).start()

        def send(method: str, parameters: Json, **fields: int) -> None:
            assert process.stdin
            message = {"jsonrpc": "2.0", "method": method, "params": parameters}
            body = json.dumps(message | fields).encode()
            process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            process.stdin.flush()

        try:
            send("initialize", {"rootUri": root.as_uri(), "capabilities": {}}, id=0)
            time.sleep(0.5)
            send("initialized", {})
            times, used = [], []
            for number, (path, line) in enumerate([places[0], *places], 1):
                point = {"line": line - 1, "character": 0}
                argument = {
                    "uri": path.as_uri(),
                    "range": {"start": point, "end": point},
                }
                command = {"command": "rein.explain", "arguments": [argument]}
                began = time.perf_counter()
                send("workspace/executeCommand", command, id=number)
                times.append(arrivals.get(timeout=60) - began)
                # The first request starts the loading of the index.
                time.sleep(5 if number == 1 else 0.2)
                used.append(processor_seconds(process.pid))
            status = Path(f"/proc/{process.pid}/status").read_text()
        finally:
            process.kill()
    return (
        median(times[1:]),
        (used[-1] - used[0]) / len(places),
        int(status.split("VmHWM:")[1].split()[0]) / 1024,
    )


def retrieval_seconds(home: Path) -> float:
    """From the start of a run's journal to its first request: a retrieval, and little else."""

    def took(journal: Path) -> float:
        header, *records = map(json.loads, journal.read_text().splitlines())
        asked = next(record["at"] for record in records if "request" in record)
        began, ended = map(datetime.fromisoformat, (header["started"], asked))
        return (ended - began).total_seconds()

    return median(map(took, sorted(home.glob("state/rein/runs/*.jsonl"))[1:]))


def processor_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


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

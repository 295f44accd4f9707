"""How soon Rein gets to work in a repository of 100,000 files: 28 packages, each a copy of Django."""

from __future__ import annotations

import os
import queue
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import common
from editor import Editor, place
from retrieval_common import DJANGO, wheel

PACKAGES = 28
SOURCE = "packages/p7/django/utils/text.py"
COMMANDS = 4


def make(root: Path) -> None:
    for number in range(PACKAGES):
        package = root / f"packages/p{number}"
        package.mkdir(parents=True)
        common.run("cp", "-rl", wheel(DJANGO) / "django", package)
        manifest = f'[project]\nname = "p{number}"\nversion = "1"\n'
        (package / "pyproject.toml").write_text(manifest)
    common.run("git", "init", root)


def requests(
    root: Path, env: dict[str, str], argv: list[str], commands: int = 0
) -> tuple[list[float], str]:
    """The seconds from each request, or the launch, to the next; and Rein's peak memory."""
    times: queue.Queue[float] = queue.Queue()
    turns = [
        common.tool_call("run_command", command=f"echo {it}") for it in range(commands)
    ]

    def answer(_: common.Json) -> common.Json | None:
        times.put(time.perf_counter())
        return turns.pop() if turns else None

    with common.scripted_model(answer) as model:
        moments, quiet = [time.perf_counter()], subprocess.DEVNULL
        process = subprocess.Popen(
            [common.rein(), *argv],
            cwd=root,
            env=env | dict(model),
            stdout=quiet,
            stderr=quiet,
        )
        moments += [times.get(timeout=600) for _ in range(commands + 1)]
        usage = os.wait4(process.pid, 0)[2]
    gaps = [end - start for start, end in pairwise(moments)]
    return gaps, f"{usage.ru_maxrss / 1024:.0f}"


def server(root: Path, env: dict[str, str]) -> list[list[object]]:
    times: queue.Queue[float] = queue.Queue()
    with common.scripted_model(lambda _: times.put(time.perf_counter())) as model:
        editor = Editor(common.rein(), root, env | dict(model))

        def explain(label: str) -> list[object]:
            began, uri = time.perf_counter(), editor.document(SOURCE)["uri"]
            editor.execute("rein.explain", uri=uri, range=place(40, 4))
            seconds = times.get(timeout=600) - began
            editor.wait(lambda it: it.get("method") == "window/showDocument")
            peak = common.peak_mebibytes(editor.server.pid)
            return [label, f"{seconds:.2f}", f"{peak:.0f}"]

        editor.open(SOURCE, (root / SOURCE).read_text())
        rows = [explain("Language server, a question as the first file opens")]
        # It has built its index when it uses no more processor time.
        used = -1.0
        while used < (used := editor.processor_seconds()):
            time.sleep(1)
        rows.append(explain("Language server, a question once all is indexed"))
        editor.close()
    return rows


def main() -> None:
    with tempfile.TemporaryDirectory(dir=common.cache("scratch")) as folder:
        scratch, rows = Path(folder), []
        root = scratch / "project"
        make(root)
        task = f"Explain @{SOURCE}:40"
        gaps, peak = requests(root, common.environment(scratch / "ask"), ["ask", task])
        rows.append(["`rein ask`, with no index", f"{gaps[0]:.2f}", peak])
        env = common.environment(scratch / "server")
        rows += server(root, env)
        gaps, peak = requests(root, env, ["ask", task])
        rows.append(["`rein ask`, with the index", f"{gaps[0]:.2f}", peak])
        for kind in ("overlay", "copy"):
            shadow = {"REIN_SHADOW": kind} if kind == "copy" else {}
            gaps, peak = requests(root, env | shadow, ["do", task], COMMANDS)
            rows.append([f"`rein do`, with a new {kind}", f"{gaps[0]:.2f}", peak])
            rows.append(["  its first command", f"{gaps[1]:.2f}", ""])
            rows.append(["  each later one", f"{max(gaps[2:]):.2f}", ""])
        files = sum(len(names) for _, _, names in os.walk(root / "packages"))
        print(f"{files} files", file=sys.stderr)
    common.print_table(["Until the model's next request", "Seconds", "Peak MiB"], rows)


if __name__ == "__main__":
    main()

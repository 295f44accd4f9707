"""The time from Ctrl-C until Rein has exited, with none of its processes left."""

from __future__ import annotations

import os
import signal
import statistics
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import common

RUNS = 15
MARK = f"86400.{os.getpid()}"
TREE = f"trap '' INT TERM; for n in 1 2 3; do setsid sleep {MARK} & done; wait"


def sleepers() -> int:
    """How many processes of `TREE` are alive."""
    found = subprocess.run(
        ["pgrep", "-cfx", f"sleep {MARK}"], capture_output=True, check=False
    )
    return int(found.stdout)


def cancel(during: str, scratch: Path) -> float:
    is_asked, is_over = threading.Event(), threading.Event()

    def answer(_request: common.Json) -> common.Json | None:
        is_asked.set()
        if during == "a command":
            return common.tool_call("run_command", command=TREE)
        is_over.wait()
        return None

    with common.scripted_model(answer) as model:
        argv = [str(common.rein()), "do", "Wait.", "-C", str(scratch / "project")]
        env = {**common.environment(scratch), **model}
        with subprocess.Popen(argv, env=env, stderr=subprocess.DEVNULL) as process:
            is_asked.wait()
            while during == "a command" and sleepers() < 3:
                time.sleep(0.01)
            began = time.perf_counter()
            process.send_signal(signal.SIGINT)
            assert process.wait() == 130
            took = time.perf_counter() - began
        is_over.set()
    assert sleepers() == 0, "a process outlived Rein"
    return took


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "project").mkdir()
        for during in ("a reply", "a command"):
            times = [cancel(during, Path(name)) * 1000 for _ in range(RUNS)]
            rows.append(
                [during, f"{statistics.median(times):.0f} ms", f"{max(times):.0f} ms"]
            )
    common.print_table(["Ctrl-C during", "Median", "Slowest"], rows)


if __name__ == "__main__":
    main()

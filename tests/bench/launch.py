"""From launch to the first model request on Django, with its peak memory, beside Codex CLI and ctags.

All of it runs in a network namespace that holds nothing but the scripted model on loopback. The
programs take turns, and a first round, which is not counted, warms each one's caches.
"""

from __future__ import annotations

import json
import os
import queue
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import median

import common
from retrieval_common import DJANGO, wheel

CODEX = "0.177.3"
ROUNDS = 15
QUESTION = "Where does the ORM decide between an UPDATE and an INSERT when saving?"
TURNS = [
    common.tool_call("search", pattern="def _save_table"),
    common.tool_call("find_symbol", name="Model.save_base"),
    common.tool_call("read_file", path="django/db/models/base.py"),
]
ISOLATED = "--isolated"

# Seconds, and MiB.
Sample = Sequence[float]


def install_codex() -> Path:
    folder = common.cache(f"codex-{CODEX}")
    if not (folder / "node_modules/.bin/codex").exists():
        common.run("npm", "install", "--prefix", folder, f"@openai/codex@{CODEX}")
    return folder / "node_modules"


def launch(
    project: Path,
    argv: Sequence[str | Path],
    environment: Callable[[Mapping[str, str]], dict[str, str]],
    turns: Sequence[common.Json] = (),
) -> Sample:
    """The time to the first request, and the peak memory once `turns` have been played."""
    arrivals: list[float] = []
    peaks: queue.Queue[float] = queue.Queue()

    def answer(request: common.Json) -> common.Json | None:
        arrivals.append(time.perf_counter())
        if QUESTION not in json.dumps(request):
            sys.exit(f"{argv[0]} sent a request without the question")
        if len(arrivals) <= len(turns):
            return turns[len(arrivals) - 1]
        peaks.put(common.peak_mebibytes(process.pid))
        return None

    with common.scripted_model(answer) as model:
        env, quiet = environment(model), subprocess.DEVNULL
        streams = {"stdin": quiet, "stdout": quiet, "stderr": quiet}
        began = time.perf_counter()
        with subprocess.Popen(
            [*argv, QUESTION], cwd=project, env=env, start_new_session=True, **streams
        ) as process:
            try:
                peak = peaks.get(timeout=60)
            finally:
                os.killpg(process.pid, signal.SIGKILL)
    return arrivals[0] - began, peak


def codex_environment(home: Path, model: Mapping[str, str]) -> dict[str, str]:
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text(f"""
model = "scripted"
model_provider = "scripted"

[model_providers.scripted]
name = "scripted"
base_url = "{model["REIN_BASE_URL"]}"
wire_api = "responses"
""")
    return common.environment(home) | {"CODEX_HOME": str(home)}


def in_turns(programs: Mapping[str, Callable[[], Sample]]) -> dict[str, Sample]:
    rounds = [[run() for run in programs.values()] for _ in range(ROUNDS + 1)][1:]
    return {
        name: [median(column) for column in zip(*samples, strict=True)]
        for name, samples in zip(programs, zip(*rounds, strict=True), strict=True)
    }


def measure(project: Path, home: Path) -> None:
    modules = install_codex()
    native = next(modules.glob("@openai/codex-*/vendor/*/bin/codex"))

    def ctags() -> Sample:
        argv = ("ctags", "-R", "-f", home / "tags")
        return common.seconds(lambda: common.run(*argv, cwd=project)), 0

    def rein() -> Sample:
        argv, env = [common.rein(), "ask"], common.environment(home)
        return launch(project, argv, lambda model: env | dict(model), TURNS)

    def codex(program: Path) -> Callable[[], Sample]:
        return lambda: launch(
            project, [program, "exec"], lambda it: codex_environment(home / "codex", it)
        )

    ours = {"`rein ask`": rein, "`ctags -R`": ctags}
    theirs = {
        "Codex CLI": codex(modules / ".bin/codex"),
        "Codex CLI, without its Node.js launcher": codex(native),
    }
    baseline = common.Baseline("launch", CODEX, project, QUESTION, common.machine())
    kept = baseline.load()
    samples = in_turns(ours if kept else ours | theirs)
    ctags_seconds = samples["`ctags -R`"][0]
    # It is kept as a ratio to ctags, which every run times anew.
    ratios = kept or baseline.store(
        {name: [samples[name][0] / ctags_seconds, samples[name][1]] for name in theirs}
    )
    samples |= {name: [it[0] * ctags_seconds, it[1]] for name, it in ratios.items()}
    rows = [
        [
            name + (" (kept from an earlier run)" if kept and name in kept else ""),
            f"{1000 * took:.0f} ms",
            f"{samples['`rein ask`'][0] / took:.2f}",
            f"{peak:.0f} MiB" if peak else "",
        ]
        for name, (took, peak) in samples.items()
    ]
    common.print_table(["Program", "Time", "Rein's time to it", "Peak memory"], rows)


def main() -> None:
    """An argument names another copy of Django 5.2 than its wheel."""
    folders = [Path(it).resolve() for it in sys.argv[1:] if it != ISOLATED]
    project = folders[0] if folders else wheel(DJANGO)
    if ISOLATED in sys.argv:
        common.run("ip", "link", "set", "lo", "up")
        with tempfile.TemporaryDirectory(dir=common.cache("scratch")) as scratch:
            return measure(project, Path(scratch))
    install_codex()
    os.environ["REIN"] = str(common.rein())
    isolate = ["unshare", "--map-root-user", "--net", sys.executable, __file__]
    os.execvp("unshare", [*isolate, ISOLATED, project])


if __name__ == "__main__":
    main()

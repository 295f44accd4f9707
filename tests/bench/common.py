"""What the benchmarks share: the binary, inputs from the registries, and a scripted model."""

from __future__ import annotations

import functools
import hashlib
import json
import os
import platform
import re
import resource
import shutil
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[2]

Json = dict[str, Any]


def cache(name: str) -> Path:
    """A folder that is kept between runs."""
    default = (
        Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "rein-tests"
    )
    folder = Path(os.environ.get("REIN_TEST_CACHE", default)) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


class Baseline:
    """A rival's result, kept for as long as its inputs stay the same. $REIN_BENCH_FRESH repeats it."""

    def __init__(self, name: str, *inputs: object) -> None:
        key = hashlib.sha256(repr(inputs).encode()).hexdigest()
        self.file = cache("baselines") / f"{name}-{key}.json"

    def load(self) -> Any:
        is_kept = self.file.exists() and not os.environ.get("REIN_BENCH_FRESH")
        return json.loads(self.file.read_text()) if is_kept else None

    def store(self, result: Any) -> Any:
        self.file.write_text(json.dumps(result))
        return result

    def get(self, measure: Callable[[], Any]) -> Any:
        kept = self.load()
        return self.store(measure()) if kept is None else kept


def machine() -> str:
    return f"{platform.node()} {platform.platform()}, {os.cpu_count()} cores"


def run(
    *argv: str | Path,
    cwd: Path | None = None,
    env: dict[str, str] | None = None,
    stdin: str | None = None,
) -> str:
    """Runs a command that must succeed, and returns its output."""
    done = subprocess.run(
        argv, cwd=cwd, env=env, input=stdin, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, argv))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


@functools.cache
def rein() -> Path:
    """The binary that $REIN names, or else a fresh release build."""
    if named := os.environ.get("REIN"):
        return Path(named).resolve()
    run("cargo", "build", "--release", "--locked", cwd=REPOSITORY)
    metadata = run(
        "cargo", "metadata", "--no-deps", "--format-version=1", cwd=REPOSITORY
    )
    return Path(json.loads(metadata)["target_directory"]) / "release" / "rein"


def environment(scratch: Path) -> dict[str, str]:
    """An environment in which Rein has settings, journals and slots of its own."""
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("REIN_")
    }
    kinds = ("config", "cache", "state", "data")
    return env | {f"XDG_{kind.upper()}_HOME": str(scratch / kind) for kind in kinds}


def crate(name: str, version: str) -> Path:
    """A crate's sources from the registry, with its dependencies fetched."""
    folder = crate_sources(name, version)
    run("cargo", "fetch", cwd=folder)
    return folder


def crate_sources(name: str, version: str) -> Path:
    folder = cache("crates") / f"{name}-{version}"
    if not folder.exists():
        with tempfile.TemporaryDirectory() as scratch:
            run("cargo", "info", f"{name}@{version}", cwd=Path(scratch))
        home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
        unpack(next(home.glob(f"registry/cache/*/{name}-{version}.crate")), folder)
    return folder


def python_project(name: str, version: str, *test_requirements: str) -> Path:
    """A project's sources from PyPI, installed as editable in a `.venv` of its own."""
    folder = cache("pypi") / f"{name}-{version}"
    if not folder.exists():
        with tempfile.TemporaryDirectory() as scratch:
            options = ("--no-deps", f"--no-binary={name}", "--dest", scratch)
            run(sys.executable, "-m", "pip", "download", *options, f"{name}=={version}")
            unpack(next(Path(scratch).glob("*.tar.gz")), folder)
    if not (folder / ".venv").exists():
        run(sys.executable, "-m", "venv", folder / ".venv")
    run(folder / ".venv/bin/pip", "install", "--editable", folder, *test_requirements)
    return folder


def unpack(archive: Path, folder: Path) -> None:
    """Unpacks an archive that holds one folder, as `folder`."""
    with (
        tempfile.TemporaryDirectory(dir=folder.parent) as scratch,
        tarfile.open(archive) as tar,
    ):
        tar.extractall(scratch, filter="data")
        shutil.move(next(Path(scratch).iterdir()), folder)


def seconds(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def processor_seconds(action: Callable[[], object]) -> float:
    """The CPU time of the processes that `action` runs and waits for."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    action()
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def peak_mebibytes(pid: int) -> float:
    """The peaks of a process and of its living descendants, added up."""
    with suppress(OSError):
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        children = " ".join(it.read_text() for it in lists).split()
        own = int(peak[1]) / 1024 if peak else 0
        return own + sum(peak_mebibytes(int(child)) for child in children)
    return 0


def tool_call(name: str, /, **arguments: object) -> Json:
    """A model's turn that calls one tool."""
    function = {"name": name, "arguments": json.dumps(arguments)}
    call = {"index": 0, "id": f"call_{time.monotonic_ns()}", "function": function}
    return {"tool_calls": [call | {"type": "function"}]}


@contextmanager
def scripted_model(
    answer: Callable[[Json], Json | None],
) -> Iterator[Mapping[str, str]]:
    """Serves a model on loopback, and yields the variables that name it.

    `answer` is given each request, and returns the model's turn, or None when it is done.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            turn = answer(
                json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            )
            reason = "tool_calls" if turn and "tool_calls" in turn else "stop"
            choice = {
                "index": 0,
                "delta": turn or {"content": "Done."},
                "finish_reason": reason,
            }
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            events = f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n"
            self.wfile.write(events.encode())

        def handle(self) -> None:
            # A benchmark may end Rein in the middle of a request.
            with suppress(ConnectionError):
                super().handle()

        def log_message(self, format: str, *args: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/v1"
            yield {"REIN_MODEL": "openai-compatible/scripted", "REIN_BASE_URL": url}
        finally:
            server.shutdown()


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """As Markdown."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")

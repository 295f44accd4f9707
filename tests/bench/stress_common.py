"""What the stress scenarios share: a tiny project, and caps on Rein's time and memory."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import common

AREA = "import math\n\n\ndef area(radius):\n    return math.pi * radius**2\n"
SLIP = AREA.removeprefix("import math\n\n\n")
TESTS = """import unittest

import shapes


class Shapes(unittest.TestCase):
    def test_area(self):
        self.assertEqual(round(shapes.area(2)), 13)

    def test_point(self):
        self.assertEqual(shapes.area(0), 0)
"""
PROJECT = {
    ".gitignore": "__pycache__/\n",
    "shapes.py": AREA,
    "test_shapes.py": TESTS,
}


class Fault(Exception):
    """Rein did something wrong."""


def expect(holds: object, fault: str) -> None:
    if not holds:
        raise Fault(fault)


def status(pid: int, field: str) -> float:
    """In MiB, or 0 once the process has ended."""
    with suppress(OSError):
        text = Path(f"/proc/{pid}/status").read_text()
        if found := re.search(rf"{field}:\s*(\d+)", text):
            return int(found[1]) / 1024
    return 0


class Row:
    """One row of the table. It kills the processes that it watches when they pass a cap."""

    def __init__(self, name: str, seconds: float, mebibytes: float) -> None:
        self.name, self.most_seconds, self.most_mebibytes = name, seconds, mebibytes
        self.began = time.monotonic()
        self.seconds = self.peak = 0.0
        self.notes: list[str] = []
        self.faults: list[str] = []
        self.processes: list[subprocess.Popen[bytes]] = []
        self.is_over = threading.Event()

    def watch(self, process: subprocess.Popen[bytes]) -> None:
        self.processes.append(process)

    def living(self) -> list[subprocess.Popen[bytes]]:
        return [it for it in self.processes if it.returncode is None]

    def guard(self) -> None:
        while not self.is_over.wait(0.02):
            peaks = [status(it.pid, "VmHWM") for it in self.living()]
            self.peak = max([self.peak, *peaks])
            is_late = time.monotonic() - self.began > self.most_seconds
            # The margin shows how far over the cap Rein goes, and still spares the machine.
            if is_late or max(peaks, default=0) > 8 * self.most_mebibytes:
                for process in self.living():
                    process.kill()

    def end(self) -> None:
        self.is_over.set()
        self.seconds = time.monotonic() - self.began
        for process in self.living():
            process.kill()
            process.wait()
        if self.seconds > self.most_seconds:
            self.faults.append(f"over {self.most_seconds:.0f} s")
        if self.peak > self.most_mebibytes:
            self.faults.append(f"over {self.most_mebibytes:.0f} MiB")

    def cells(self) -> list[object]:
        words = "; ".join(
            ["FAILED" if self.faults else "ok", *self.faults, *self.notes]
        )
        result = " ".join(words.split()).replace("|", "\\|")
        return [self.name, f"{self.seconds:.1f}", f"{self.peak:.0f}", result]


class Table:
    def __init__(self) -> None:
        self.rows: list[Row] = []

    @contextmanager
    def row(self, name: str, seconds: float, mebibytes: float) -> Iterator[Row]:
        """A fault ends the row, and the scenario goes on with the next."""
        row = Row(name, seconds, mebibytes)
        self.rows.append(row)
        threading.Thread(target=row.guard, daemon=True).start()
        try:
            yield row
        # `Editor` exits when the server reports an error.
        except (Fault, SystemExit, BrokenPipeError) as fault:
            row.faults.append(str(fault))
        finally:
            row.end()


class Project:
    """A committed project, with a cache, a state folder and a TMPDIR of its own."""

    def __init__(self, scratch: Path, files: Mapping[str, str]) -> None:
        self.scratch, self.root = scratch, scratch / "project"
        for name in ("project", "bin", "tmp"):
            (scratch / name).mkdir()
        # Ruff finds undefined names in milliseconds. No type checker is on this PATH.
        ruff = shutil.which("ruff") or common.cache("bin") / "ruff"
        shutil.copy(ruff, scratch / "bin")
        system = Path(shutil.which("sh") or "/bin/sh").parent
        self.env = common.environment(scratch) | {
            "PATH": f"{scratch / 'bin'}:{system}",
            "TMPDIR": str(scratch / "tmp"),
            "GIT_CONFIG_GLOBAL": os.devnull,
        }
        self.git("init", "--quiet")
        self.write(files)
        self.commit()

    def git(self, *arguments: str) -> str:
        settings = [
            "-c",
            "user.name=A",
            "-c",
            "user.email=a@example.com",
            "-c",
            "gc.auto=0",
        ]
        return common.run("git", *settings, *arguments, cwd=self.root, env=self.env)

    def commit(self) -> None:
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message=Work")

    def write(self, files: Mapping[str, str | None]) -> None:
        """None deletes a file."""
        for name, text in files.items():
            path = self.root / name
            if text is None:
                path.unlink(missing_ok=True)
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text)

    def read(self, name: str) -> str | None:
        path = self.root / name
        return path.read_text() if path.exists() else None

    def start(self, row: Row, *words: str, **streams: Any) -> subprocess.Popen[bytes]:
        pipes: dict[str, Any] = dict.fromkeys(
            ("stdin", "stdout", "stderr"), subprocess.PIPE
        )
        process: subprocess.Popen[bytes] = subprocess.Popen(
            [common.rein(), *words], cwd=self.root, env=self.env, **(pipes | streams)
        )
        row.watch(process)
        return process

    def rein(self, row: Row, *words: str, stdin: str = "") -> tuple[int, str, str]:
        """The exit code, stdout and stderr."""
        process = self.start(row, *words)
        out, err = process.communicate(stdin.encode())
        expect(process.returncode >= 0, f"`rein {words[0]}` was killed")
        return process.returncode, out.decode(), err.decode()

    def json(self, row: Row, *words: str) -> common.Json:
        code, out, err = self.rein(row, *words, "--json")
        expect(out.startswith("{"), f"`rein {words[0]}` exits {code}: {err[-300:]}")
        return dict(json.loads(out), code=code)

    def usage(self, kind: str) -> tuple[int, int]:
        """How many entries a scratch folder holds, and their kB."""
        sizes = []
        for folder, folders, files in os.walk(self.scratch / kind):
            for name in folders + files:
                with suppress(FileNotFoundError):
                    sizes.append(Path(folder, name).lstat().st_size)
        return len(sizes), sum(sizes) // 1000


@contextmanager
def project(files: Mapping[str, str] = PROJECT) -> Iterator[Project]:
    with tempfile.TemporaryDirectory(dir=common.cache("scratch")) as folder:
        yield Project(Path(folder), files)


def expect_verdict(result: common.Json, verdict: str, what: str) -> None:
    got, why = result.get("verdict"), result.get("error") or result.get("reason")
    expect(got == verdict, f"{what} is {got}, not {verdict}: {str(why)[:300]}")

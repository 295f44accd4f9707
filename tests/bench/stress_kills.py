"""Kills Rein at seeded random moments, and looks at what is left."""

from __future__ import annotations

import json
import os
import random
import signal
import subprocess
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import stress_common
from stress_agents import Model, model_for
from stress_common import AREA, SLIP, TESTS, Fault, Project, Row, Table, expect
from stress_editor import Buffer

KINDS = ("fix --apply", "do --apply", "undo", "check", "agent-hook", "lsp")
KILLS_EACH = 25
PARTS = [f"part_{n}.py" for n in range(6)]
# The checks end in milliseconds, so only a process that lingers can show a leak.
LINGERING = f"""import os
{TESTS}
    def test_helper(self):
        self.assertEqual(os.system("sleep 60 >/dev/null 2>&1 &"), 0)
"""
FILES = stress_common.PROJECT | {"test_shapes.py": LINGERING}
Texts = Mapping[str, str | None]


@dataclass
class Victim:
    """A running Rein, and the files before and after its work."""

    process: subprocess.Popen[bytes]
    old: Texts
    new: Texts = field(default_factory=dict)
    editor: Buffer | None = None


def hook_event(project: Project, name: str) -> str:
    event = {"session_id": "one", "cwd": str(project.root), "prompt": "Tidy up."}
    return json.dumps(event | {"hook_event_name": name})


def begin(kind: str, row: Row, project: Project, model: Model, number: int) -> Victim:
    """The texts are new each time, so that no result is cached."""
    mark = f"\n\nROUND = {number}\n"
    old: dict[str, str | None] = {it: f"OLD = {number}\n" for it in PARTS}
    old |= {"shapes.py": AREA + mark, "gone.py": "GONE = 1\n", "fresh.py": None}
    new: dict[str, str | None] = {it: f"NEW = {number}\n" for it in PARTS}
    new |= {"gone.py": None, "fresh.py": "FRESH = 1\n"}
    start = partial(
        project.start, row, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    if kind == "agent-hook":
        event = hook_event(project, "UserPromptSubmit")
        project.rein(row, kind, "claude-code", stdin=event)
    if kind == "fix --apply":
        old["shapes.py"] = SLIP + mark
    project.write(old)
    if kind == "fix --apply":
        return Victim(start("fix", "--apply"), old, {"shapes.py": AREA + mark})
    if kind == "do --apply":
        return Victim(start("do", model.task(new), "--apply", "--yes"), old, new)
    if kind == "undo":
        result = project.json(row, "do", model.task(new), "--apply", "--yes")
        expect(result.get("applied"), f"nothing to undo: {result.get('reason')}")
        return Victim(start("undo", result["run"], "--yes"), old | new, old)
    if kind == "check":
        return Victim(start("check"), old)
    if kind == "agent-hook":
        reader, writer = os.pipe()
        os.write(writer, hook_event(project, "Stop").encode())
        os.close(writer)
        with open(reader, "rb") as stdin:
            return Victim(start(kind, "claude-code", stdin=stdin), old)
    editor = Buffer(row, project, "shapes.py", trusted=True, diagnostics=True)
    editor.change(SLIP + mark)
    editor.report("math")
    return Victim(editor.server, old, editor=editor)


def seconds_to_finish(victim: Victim) -> float:
    began = time.monotonic()
    if editor := victim.editor:
        editor.wait(lambda _: bool(editor.prepared))
        editor.close()
    code = victim.process.wait()
    expect(code == 0, f"left alone, it exits {code}")
    return time.monotonic() - began


def wait_for_writing(victim: Victim, paths: list[Path]) -> None:
    """Writing takes a small share of a run, so a random moment would seldom fall in it."""

    def stamps() -> list[int]:
        with suppress(FileNotFoundError):
            return [it.stat().st_mtime_ns for it in paths]
        return []

    before = stamps()
    while victim.process.poll() is None and stamps() == before:
        time.sleep(0.0001)


def survivors(project: Project) -> dict[int, str]:
    """The processes whose environment names this project's scratch folder."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if bytes(project.scratch) in (process / "environ").read_bytes():
                found[int(process.name)] = (process / "comm").read_text().strip()
    return found


def expect_no_survivors(project: Project) -> None:
    deadline = time.monotonic() + 5
    while (left := survivors(project)) and time.monotonic() < deadline:
        time.sleep(0.05)
    for pid in left:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    expect(not left, f"still running: {sorted(left.values())}")


def git_state(project: Project) -> object:
    folder = project.root / ".git"
    texts = [(folder / it).read_bytes() for it in ("index", "HEAD")]
    return texts, project.git("show-ref"), list(folder.glob("*.lock"))


def inspect(victim: Victim, row: Row, project: Project, number: int) -> bool:
    """Says whether the kill left a mix of old and new files, for the next command to mend."""
    old, new = dict(victim.old), {**victim.old, **victim.new}
    expect_no_survivors(project)
    now = {name: project.read(name) for name in old}
    torn = [name for name in old if now[name] not in (old[name], new[name])]
    expect(not torn, f"neither old nor new: {torn}")
    is_mixed = now not in (old, new)
    listed = project.json(row, "runs")
    expect(listed["code"] == 0, f"`rein runs` says {listed.get('error')}")
    expect(all(it["state"] != "running" for it in listed["runs"]), "listed as running")
    now = {name: project.read(name) for name in old}
    expect(now in (old, new), f"still mixed after `rein runs`: {now}")
    strays = set(os.listdir(project.root)) - {*FILES, *old, ".git"}
    project.write(dict.fromkeys(it for it in strays if (project.root / it).is_file()))
    expect(not strays, f"left in the project: {sorted(strays)}")
    power, verdict = (2, "verified") if number % 2 else (3, "failed")
    text = f"{AREA.replace('**2', f'**{power}')}\n\nAFTER = {number}\n"
    project.write({"shapes.py": text})
    stress_common.expect_verdict(project.json(row, "check"), verdict, "the next check")
    return is_mixed


def piles(project: Project) -> list[str]:
    return [
        "{} entries of {} kB".format(*project.usage(it))
        for it in ("cache", "state", "tmp")
    ]


def run_kind(table: Table, kind: str) -> None:
    chance = random.Random(kind)
    with (
        stress_common.project(FILES) as project,
        model_for(project) as model,
        table.row(f"kills, `{kind}`", 600, 200) as row,
    ):
        git = git_state(project)
        span = seconds_to_finish(begin(kind, row, project, model, 0))
        first, landed, mixed = piles(project), 0, 0
        for number in range(1, KILLS_EACH + 1):
            victim, share = begin(kind, row, project, model, number), chance.random()
            if victim.new and number % 4 == 1:
                wait_for_writing(victim, [project.root])
                time.sleep(share**3 * 0.03)
            elif victim.new and number % 4 == 3:
                names = [it for it in victim.new if victim.old[it] is not None]
                wait_for_writing(victim, [project.root / it for it in names])
            else:
                with suppress(subprocess.TimeoutExpired):
                    victim.process.wait(share * span)
            victim.process.kill()
            landed += victim.process.wait() == -signal.SIGKILL
            try:
                mixed += inspect(victim, row, project, number)
                expect(git_state(project) == git, "git's index or HEAD changed")
            except Fault as fault:
                row.faults.append(f"kill {number}: {fault}")
        row.notes.append(f"{landed} of {KILLS_EACH} kills landed, {mixed} mid-write")
        row.notes += [
            f"{name} {before} to {after}"
            for name, before, after in zip(
                ("cache", "state", "TMPDIR"), first, piles(project), strict=True
            )
        ]


def run(table: Table) -> None:
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(partial(run_kind, table), KINDS))

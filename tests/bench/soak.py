#!/usr/bin/env python3
"""Gives one language server 10,000 edits and 200 runs on six, and fails if anything grows. Linux only."""

from __future__ import annotations

import argparse
import random
import shutil
import sys
import tempfile
import threading
import time
from pathlib import Path

import common
from editor import Editor, place

EDITS_PER_RUN = 50
SOURCE = "six.py"
# One round of runs, by what becomes of each.
FATES = (
    *("applied", "discarded", "left", "cancelled in a reply", "answered"),
    *("left", "cancelled in a command", "left", "discarded", "cancelled in a check"),
)
# Low, so that the journals reach their cap early.
SETTINGS = "journal_megabytes = 3\n"
# Quick checks are not cached, so the machine's speed decides when their results reach this limit.
MAX_CACHED_CHECKS = 48
# How much each measure may rise between the middle and the end, as a share of itself.
SLACK = {
    "Resident memory, MiB": 0.1,
    "Of that, heap and stacks, MiB": 0.1,
    "Descriptors": 0.0,
    "Threads": 0.0,
    "Child processes, zombies included": 0.0,
    "Cache, kB": 0.02,
    "Files in the cache": 0.0,
    "Cached check results over their limit": 0.0,
    "Journals, kB": 0.1,
}


class Model:
    """Does what the present run's fate calls for."""

    def __init__(self) -> None:
        self.fate = ""
        self.number = 0
        self.is_asked = threading.Event()
        self.may_answer = threading.Event()

    def answer(self, request: common.Json) -> common.Json | None:
        step = sum(message["role"] == "assistant" for message in request["messages"])
        if self.fate == "cancelled in a reply":
            self.is_asked.set()
            self.may_answer.wait()
            return None
        old, new = "__author__ =", f"RUN_{self.number} = 1\n__author__ ="
        read = common.tool_call("search", pattern="def with_metaclass")
        edit = common.tool_call("edit_file", path=SOURCE, old_text=old, new_text=new)
        create = f"echo 'A = 1' > new_{self.number}.py"
        turns = {
            "answered": [read],
            "discarded": [edit, common.tool_call("run_command", command=create)],
            "cancelled in a command": [
                common.tool_call("run_command", command="sleep 25 & sleep 25")
            ],
        }.get(self.fate, [read, edit])
        return turns[step] if step < len(turns) else None


class Typist(Editor):
    """Keeps one buffer, which it never saves, and answers the server's requests."""

    def __init__(self, rein: Path, project: Path, env: dict[str, str]) -> None:
        super().__init__(rein, project, env)
        text = (project / SOURCE).read_text()
        self.open(SOURCE, text)
        # These lie above all that the model changes.
        self.comments = [
            n for n, it in enumerate(text.splitlines()[:20]) if it[:2] == "# "
        ]
        self.random = random.Random(0)

    def change(self, changes: list[common.Json]) -> None:
        params = {"textDocument": self.document(SOURCE), "contentChanges": changes}
        self.send(method="textDocument/didChange", params=params)

    def type(self) -> None:
        """Types a letter and takes it back, and asks for the menu in between."""
        for _ in range(EDITS_PER_RUN // 2):
            line = self.random.choice(self.comments)
            self.change([{"range": place(line, 2), "text": "é"}])
            menu = {"range": place(line, 2), "context": {"diagnostics": []}}
            self.request(
                "textDocument/codeAction",
                menu | {"textDocument": self.document(SOURCE)},
            )
            letter = place(line, 2) | {"end": place(line, 3)["end"]}
            self.change([{"range": letter, "text": ""}])

    def wait_for(self, method: str, words: str = "") -> common.Json:
        def fits(message: common.Json) -> bool:
            if message.get("method") == "window/showDocument":
                self.send(id=message["id"], result={"success": True})
            return message.get("method") == method and words in str(message["params"])

        return self.wait(fits)

    def play(self, model: Model) -> None:
        model.is_asked.clear()
        model.may_answer.clear()
        command = "rein.explain" if model.fate == "answered" else "rein.do"
        uri = self.document(SOURCE)["uri"]
        self.execute(command, instruction=f"Look at {SOURCE}.", uri=uri)
        if model.fate.startswith("cancelled"):
            if not self.is_working:
                self.wait(lambda _: self.is_working)
            if model.fate.endswith("reply"):
                model.is_asked.wait()
            else:
                self.wait_for(
                    "rein/log", "sleep" if "command" in model.fate else "pytest"
                )
                time.sleep(self.random.uniform(0, 0.2))
            self.send(
                id=0,
                method="workspace/executeCommand",
                params={"command": "rein.cancel"},
            )
            self.wait(lambda _: not self.is_working)
            model.may_answer.set()
            return
        ending = "answer.md" if model.fate == "answered" else "-verified.diff"
        self.wait_for("window/showDocument", ending)
        if model.fate == "discarded":
            self.execute("rein.discard")
        elif model.fate == "applied":
            self.send(
                id=0,
                method="workspace/executeCommand",
                params={"command": "rein.apply"},
            )
            request = self.wait_for("workspace/applyEdit")
            edits = request["params"]["edit"]["changes"][uri]
            self.change(
                [{"range": it["range"], "text": it["newText"]} for it in edits[::-1]]
            )
            self.send(id=request["id"], result={"applied": True})
            self.wait_for("window/showMessage", "applied; verified")


def measure(pid: int, scratch: Path) -> list[float]:
    # The runtime keeps an idle thread for 10 s.
    time.sleep(11)
    process = Path(f"/proc/{pid}")
    tasks = list((process / "task").iterdir())
    status = dict(
        it.split(":", 1) for it in (process / "status").read_text().splitlines()
    )
    checks = set(scratch.glob("cache/rein/checks/*/*"))
    cache, state = (
        [it.lstat().st_size for it in set((scratch / kind).rglob("*")) - checks]
        for kind in ("cache", "state")
    )
    return [
        *(round(int(status[it].split()[0]) / 1024, 1) for it in ("VmRSS", "RssAnon")),
        len(list((process / "fd").iterdir())),
        len(tasks),
        sum(len((task / "children").read_text().split()) for task in tasks),
        sum(cache) // 1000,
        len(cache),
        max(0, len(checks) - MAX_CACHED_CHECKS),
        sum(state) // 1000,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--runs", type=int, default=200, help="a multiple of 20, at least 200"
    )
    runs: int = parser.parse_args().runs
    rein, project = common.rein(), common.python_project("six", "1.17.0", "pytest")
    model, samples = Model(), {}
    with (
        tempfile.TemporaryDirectory(dir=common.cache("scratch")) as folder,
        common.scripted_model(model.answer) as variables,
    ):
        scratch = Path(folder)
        (scratch / "config/rein").mkdir(parents=True)
        (scratch / "config/rein/config.toml").write_text(SETTINGS)
        # No type checker is on this PATH, which keeps a run short.
        path = {"PATH": str(Path(shutil.which("sh") or "/bin/sh").parent)}
        typist = Typist(
            rein, project, common.environment(scratch) | dict(variables) | path
        )
        for number in range(1, runs + 1):
            model.fate, model.number = FATES[number % len(FATES)], number
            typist.type()
            typist.play(model)
            if number in (len(FATES), runs // 2, runs):
                samples[number] = measure(typist.server.pid, scratch)
        typist.close()
    rows = [
        [name, first, middle, last, "flat" if last <= middle * (1 + slack) else "GROWS"]
        for (name, slack), first, middle, last in zip(
            SLACK.items(), *samples.values(), strict=True
        )
    ]
    after = [f"After {it} runs and {it * EDITS_PER_RUN:,} edits" for it in samples]
    common.print_table(["Measure", *after, "Second half"], rows)
    sys.exit(any(row[-1] == "GROWS" for row in rows))


if __name__ == "__main__":
    main()

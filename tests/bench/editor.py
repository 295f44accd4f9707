#!/usr/bin/env python3
"""Measures the language server on ripgrep, as an editor feels it."""

from __future__ import annotations

import json
import os
import queue
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO

import common
from ripgrep import IMPORT, SOURCE, built_twice

STARTS = 50
MENUS = 2000
# An editor asks for actions by itself as the cursor moves, and for more when the user opens the menu.
TRIGGER_KINDS = {"automatic": 2, "opened by the user": 1}
IDLE_SECONDS = 10
PATIENCE_SECONDS = 900
LARGEST_SOURCE = "crates/core/flags/defs.rs"


class Editor:
    """A client with no plugin. It reads the events only to know when a run is going."""

    def __init__(
        self, rein: Path, project: Path, env: dict[str, str], /, **options: object
    ) -> None:
        self.project = project
        self.requests = 0
        self.version = 0
        self.run = ""
        self.is_working = False
        self.incoming: queue.Queue[common.Json] = queue.Queue()
        self.server = subprocess.Popen(
            [rein, "lsp"], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        threading.Thread(
            target=self.read, args=[self.server.stdout], daemon=True
        ).start()
        params = {
            "capabilities": {"workspace": {"applyEdit": True}},
            "initializationOptions": {"events": True, **options},
            "rootUri": project.as_uri(),
        }
        self.request("initialize", params)

    def read(self, output: IO[bytes]) -> None:
        while header := output.readline():
            output.readline()
            self.incoming.put(json.loads(output.read(int(header.split()[1]))))

    def send(self, **message: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        assert self.server.stdin
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.server.stdin.flush()

    def wait(self, fits: Callable[[common.Json], bool]) -> common.Json:
        while True:
            message = self.incoming.get(timeout=PATIENCE_SECONDS)
            if message.get("method") == "rein/run":
                # Older runs are announced too, when the server lets go of them.
                run, is_working = message["params"]["run"], message["params"]["working"]
                if is_working or run == self.run:
                    self.run, self.is_working = run, is_working
            if message.get("method") == "window/showMessage":
                text = message["params"]["message"]
                if message["params"]["type"] == 1 or "Rein: failed" in text:
                    sys.exit(text)
            if fits(message):
                return message

    def request(self, method: str, params: common.Json) -> common.Json:
        self.requests += 1
        self.send(id=self.requests, method=method, params=params)
        return self.wait(
            lambda it: it.get("id") == self.requests and "method" not in it
        )

    def document(self, path: str) -> common.Json:
        self.version += 1
        return {"uri": (self.project / path).as_uri(), "version": self.version}

    def open(self, path: str, text: str) -> None:
        document = self.document(path) | {"languageId": "rust", "text": text}
        self.send(method="textDocument/didOpen", params={"textDocument": document})

    def execute(self, command: str, **argument: object) -> None:
        params = {"command": command, "arguments": [argument]}
        self.request("workspace/executeCommand", params)

    def make_slip(self) -> common.Json:
        """Removes the import in an unsaved buffer. The text is new each time, so no check is cached."""
        text = (self.project / SOURCE).read_text().replace(IMPORT, "")
        text += f"\n// {time.time_ns()}\n"
        self.open(SOURCE, text)
        line, column = next(
            (number, line.index("&Path") + 1)
            for number, line in enumerate(text.splitlines())
            if "&Path" in line
        )
        return {
            "range": place(line, column),
            "source": "rustc",
            "code": "E0425",
            "message": "cannot find type `Path` in this scope",
        }

    def start_fix(self, diagnostic: common.Json | None = None) -> None:
        diagnostic = diagnostic or self.make_slip()
        self.execute(
            "rein.fix", uri=self.document(SOURCE)["uri"], diagnostic=diagnostic
        )
        self.wait(lambda _: self.is_working)

    def stop(self) -> None:
        if self.is_working:
            self.execute("rein.cancel")
        if self.is_working:
            self.wait(lambda _: not self.is_working)

    def processor_seconds(self) -> float:
        stat = Path(f"/proc/{self.server.pid}/stat").read_text()
        fields = stat.rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def close(self) -> None:
        assert self.server.stdin
        self.server.stdin.close()
        self.server.wait()


def place(line: int, column: int) -> common.Json:
    position = {"line": line, "character": column}
    return {"start": position, "end": position}


def seconds_to_preview(
    editor: Editor, diagnostic: common.Json | None = None
) -> tuple[float, str]:
    """Also gives the name of the diff, which says whether the tests had ended."""
    began = time.perf_counter()
    editor.start_fix(diagnostic)
    shown = editor.wait(lambda it: it.get("method") == "window/showDocument")
    took = time.perf_counter() - began
    page = Path(shown["params"]["uri"].removeprefix("file://"))
    if "+" + IMPORT not in page.read_text():
        sys.exit(f"the preview does not bring the import back:\n{page.read_text()}")
    # The tests' build is left to finish, as it is while a user reads the diff.
    if editor.is_working:
        editor.wait(lambda _: not editor.is_working)
    editor.execute("rein.discard")
    editor.request("rein/runs", {})
    return took, page.stem.split("-", 1)[1]


def menu_milliseconds(editor: Editor, trigger_kind: int) -> list[float]:
    """Types a letter and asks for the menu, all over a large file, while checks are running."""
    text = (editor.project / LARGEST_SOURCE).read_text()
    editor.open(LARGEST_SOURCE, text)
    comments = [
        n for n, line in enumerate(text.splitlines()) if line.startswith("/// ")
    ]
    times: list[float] = []
    while len(times) < MENUS:
        if not editor.is_working:
            editor.start_fix()
        line = comments[len(times) % len(comments)]
        document = editor.document(LARGEST_SOURCE)
        change = {"range": place(line, 4), "text": "a"}
        began = time.perf_counter()
        typed = {"textDocument": document, "contentChanges": [change]}
        editor.send(method="textDocument/didChange", params=typed)
        asked = {
            "textDocument": document,
            "range": place(line + 2, 0),
            "context": {"diagnostics": [], "triggerKind": trigger_kind},
        }
        actions = editor.request("textDocument/codeAction", asked)["result"]
        took = time.perf_counter() - began
        if any("Cancel" in action["title"] for action in actions):
            times.append(took * 1000)
        time.sleep(0.005)
    editor.stop()
    return times


def idle_cost(editor: Editor) -> str:
    """From /proc, so only on Linux."""
    process = Path(f"/proc/{editor.server.pid}")

    time.sleep(2)
    before = editor.processor_seconds()
    time.sleep(IDLE_SECONDS)
    pages = int((process / "statm").read_text().split()[1])
    mebibytes = pages * os.sysconf("SC_PAGE_SIZE") / 2**20
    return f"{editor.processor_seconds() - before:.2f} s of CPU in {IDLE_SECONDS} s; {mebibytes:.0f} MiB resident"


def spread(milliseconds: list[float]) -> str:
    p99 = statistics.quantiles(milliseconds, n=100, method="inclusive")[98]
    return f"median {statistics.median(milliseconds):.2f} ms; p99 {p99:.2f} ms"


def main() -> None:
    rein, (project, _) = common.rein(), built_twice("cargo check")
    with tempfile.TemporaryDirectory(dir=common.cache("scratch")) as scratch:
        env = common.environment(Path(scratch))
        starts = []
        for _ in range(STARTS):
            began = time.perf_counter()
            editor = Editor(rein, project, env)
            starts.append((time.perf_counter() - began) * 1000)
            editor.close()
        editor = Editor(rein, project, env, rein={"prepare": "off"})
        rows = [["Start to the answer to `initialize`", spread(starts)]]
        rows += [
            [
                f"A keystroke and `codeAction` during a run, {name}",
                spread(menu_milliseconds(editor, kind)),
            ]
            for name, kind in TRIGGER_KINDS.items()
        ]
        rows += [
            ["Idle, after the runs", idle_cost(editor)],
            ["The machine's load average", f"{os.getloadavg()[0]:.1f}"],
        ]
        editor.close()
    common.print_table(["Measure", "Result"], rows)


if __name__ == "__main__":
    main()

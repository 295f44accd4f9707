"""An editor with one buffer, which applies the server's edits to it."""

from __future__ import annotations

import queue
import time
from collections.abc import Callable
from typing import IO

import common
from editor import Editor
from stress_common import Fault, Project, Row, expect


class Buffer(Editor):
    def __init__(
        self, row: Row, project: Project, path: str, **options: object
    ) -> None:
        self.path, self.text = path, project.read(path) or ""
        self.uri = (project.root / path).as_uri()
        self.runs: dict[str, common.Json] = {}
        self.prepared: list[str] = []
        self.messages: list[str] = []
        super().__init__(
            common.rein(), project.root, project.env, preview="client", **options
        )
        row.watch(self.server)
        self.send(method="initialized", params={})
        document = self.document(path) | {"languageId": "python", "text": self.text}
        self.send(method="textDocument/didOpen", params={"textDocument": document})

    def read(self, output: IO[bytes]) -> None:
        super().read(output)
        self.incoming.put({"method": "ended"})

    def take(self, message: common.Json) -> None:
        method, params = message.get("method"), message.get("params", {})
        expect(method != "ended", "the language server ended")
        if method == "rein/run":
            self.runs[params["run"]] = params
            if params["working"]:
                self.run = params["run"]
        elif method == "rein/prepared":
            self.prepared = params["titles"]
        elif method == "window/showMessage":
            self.messages.append(params["message"])
        elif method == "workspace/applyEdit":
            self.edit(params["edit"]["changes"][self.uri])
            self.send(id=message["id"], result={"applied": True})
        elif method and "id" in message:
            self.send(id=message["id"], result=None)

    def wait(self, fits: Callable[[common.Json], bool]) -> common.Json:
        while True:
            try:
                message = self.incoming.get(timeout=90)
            except queue.Empty:
                raise Fault(
                    f"the server is silent after {self.messages[-2:]}"
                ) from None
            self.take(message)
            if fits(message):
                return message

    def pause(self, seconds: float) -> None:
        time.sleep(seconds)
        while not self.incoming.empty():
            self.take(self.incoming.get())

    def change(self, text: str) -> None:
        self.text = text
        changes = [{"text": text}]
        params = {"textDocument": self.document(self.path), "contentChanges": changes}
        self.send(method="textDocument/didChange", params=params)

    def edit(self, edits: list[common.Json]) -> None:
        text, lines = self.text, self.text.splitlines(keepends=True)
        for edit in reversed(edits):
            start, end = (
                sum(map(len, lines[: it["line"]])) + it["character"]
                for it in (edit["range"]["start"], edit["range"]["end"])
            )
            text = text[:start] + edit["newText"] + text[end:]
        self.change(text)

    def save(self) -> None:
        (self.project / self.path).write_text(self.text)
        params = {"textDocument": {"uri": self.uri}}
        self.send(method="textDocument/didSave", params=params)

    def report(self, name: str | None) -> list[common.Json]:
        """Tells the server that a name is undefined, as a linter would, or that none is."""
        diagnostics = [
            {
                "range": {
                    "start": {"line": number, "character": line.index(f"{name}.")},
                    "end": {
                        "line": number,
                        "character": line.index(f"{name}.") + len(name),
                    },
                },
                "severity": 1,
                "source": "Ruff",
                "code": "F821",
                "message": f"Undefined name `{name}`",
            }
            for number, line in enumerate(self.text.splitlines())
            if name and f"{name}." in line
        ]
        params = {"uri": self.uri, "diagnostics": diagnostics}
        self.send(method="rein/diagnostics", params=params)
        return diagnostics

    def turn(self, command: str, **argument: object) -> common.Json:
        """Starts or continues a run, and gives its state once it rests."""
        self.run = ""
        self.execute(command, **argument)
        if not self.run or self.runs[self.run]["working"]:
            self.wait(lambda _: bool(self.run) and not self.runs[self.run]["working"])
        return self.runs[self.run]

    def settle(self, command: str, run: str, state: str) -> None:
        """Acts on a proposal, and waits until it is in that state."""

        def is_settled(_: common.Json) -> bool:
            now = self.runs[run]
            return now["proposalState"] == state and not now["working"]

        self.execute(command, run=run)
        if not is_settled({}):
            self.wait(is_settled)

"""What a user gets who takes their language server's first quick fix for each error in turn."""

from __future__ import annotations

import json
import queue
import subprocess
import threading
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import clones
from common import Json

MAX_ROUNDS = 5
QUIET_SECONDS = 3
PATIENCE_SECONDS = 120


def path_of(uri: str) -> Path:
    """Servers differ in which characters they escape."""
    return Path(unquote(uri.removeprefix("file://")))


class Server:
    def __init__(self, argv: tuple[str, ...], root: Path) -> None:
        self.process = subprocess.Popen(
            argv,
            cwd=root,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.incoming: queue.Queue[Json] = queue.Queue()
        self.diagnostics: dict[Path, list[Json]] = {}
        self.at_work: set[str] = set()
        self.requests = 0
        threading.Thread(
            target=self.read, args=[self.process.stdout], daemon=True
        ).start()
        action = {
            "codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}},
            "dataSupport": True,
            "resolveSupport": {"properties": ["edit"]},
        }
        capabilities = {
            "textDocument": {"codeAction": action, "publishDiagnostics": {}},
            "window": {"workDoneProgress": True},
            "workspace": {"workspaceEdit": {"documentChanges": True}},
        }
        self.request(
            "initialize",
            {"processId": None, "rootUri": root.as_uri(), "capabilities": capabilities},
        )
        self.send(method="initialized", params={})

    def read(self, output: IO[bytes]) -> None:
        while header := output.readline():
            while output.readline().strip():
                pass
            self.incoming.put(json.loads(output.read(int(header.split()[1]))))

    def send(self, **message: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        assert self.process.stdin
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.process.stdin.flush()

    def receive(self, seconds: float) -> Json:
        message = self.incoming.get(timeout=seconds)
        method, params = message.get("method"), message.get("params", {})
        if method == "textDocument/publishDiagnostics":
            self.diagnostics[path_of(params["uri"])] = params["diagnostics"]
        elif method == "$/progress":
            self.at_work.discard(params["token"])
            self.at_work.update(
                [params["token"]] if params["value"]["kind"] != "end" else []
            )
        elif method and "id" in message:
            self.send(id=message["id"], result=None)
        return message

    def request(self, method: str, params: Json) -> Any:
        self.requests += 1
        self.send(id=self.requests, method=method, params=params)
        while True:
            message = self.receive(PATIENCE_SECONDS)
            if message.get("id") == self.requests and "method" not in message:
                return message.get("result")

    def first_fix(self, file: Path, line: int) -> Json | None:
        """A `WorkspaceEdit`."""
        language = {".rs": "rust", ".go": "go", ".ts": "typescript"}[file.suffix]
        document = {
            "uri": file.as_uri(),
            "languageId": language,
            "version": 1,
            "text": file.read_text(),
        }
        self.send(method="textDocument/didOpen", params={"textDocument": document})
        try:
            while True:
                is_busy = self.at_work or file not in self.diagnostics
                self.receive(PATIENCE_SECONDS / 4 if is_busy else QUIET_SECONDS)
        except queue.Empty:
            pass
        for shown in self.diagnostics.get(file, []):
            if (
                shown["range"]["start"]["line"] + 1 == line
                and shown.get("severity") == 1
            ):
                context = {"diagnostics": [shown], "only": ["quickfix"]}
                params = {
                    "textDocument": {"uri": file.as_uri()},
                    "range": shown["range"],
                    "context": context,
                }
                for action in self.request("textDocument/codeAction", params) or []:
                    resolved = (
                        action
                        if "edit" in action
                        else self.request("codeAction/resolve", action)
                    )
                    return dict((resolved or {}).get("edit") or {}) or None
        return None


def apply(edit: Json) -> None:
    files = [
        (it["textDocument"]["uri"], it["edits"])
        for it in edit.get("documentChanges", [])
        if "edits" in it
    ]
    for uri, edits in files or edit.get("changes", {}).items():
        file = path_of(uri)
        text = file.read_text()
        lines = text.splitlines(keepends=True)
        spans = [
            [
                sum(map(len, lines[: end["line"]])) + end["character"]
                for end in (it["range"]["start"], it["range"]["end"])
            ]
            for it in edits
        ]
        for (start, end), index in sorted(
            zip(spans, range(len(edits)), strict=True), reverse=True
        ):
            text = text[:start] + edits[index]["newText"] + text[end:]
        file.write_text(text)


def take(clone: clones.Clone, root: Path) -> None:
    for _ in range(MAX_ROUNDS):
        errors = clone.errors(root)
        if not errors:
            return
        server = Server(clone.language.server, root)
        edit = server.first_fix(root / errors[0][0], errors[0][1])
        server.process.kill()
        server.process.wait()
        if not edit:
            return
        apply(edit)

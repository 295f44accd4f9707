"""The other ends of Rein's protocols: a model that writes given files, and a JSON-RPC client."""

from __future__ import annotations

import itertools
import json
import re
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import common
from stress_common import Project, Row, expect


class Model:
    def __init__(self) -> None:
        self.jobs: dict[str, Mapping[str, str | None]] = {}
        self.numbers = itertools.count()
        self.largest_request = 0

    def task(self, files: Mapping[str, str | None]) -> str:
        """An instruction that makes the model write these files, or delete those with None."""
        name = f"job-{next(self.numbers)}"
        self.jobs[name] = files
        return f"Carry out {name}."

    def answer(self, request: common.Json) -> common.Json | None:
        self.largest_request = max(self.largest_request, len(json.dumps(request)))
        names = re.findall(r"job-\d+", str(request["messages"][-1]))
        if not names or not request.get("tools"):
            return None
        turns = [
            common.tool_call("delete_file", path=path)
            if text is None
            else common.tool_call("write_file", path=path, content=text)
            for path, text in self.jobs.pop(names[-1], {}).items()
        ]
        calls = [it["tool_calls"][0] | {"index": n} for n, it in enumerate(turns)]
        return {"tool_calls": calls} if calls else None


@contextmanager
def model_for(project: Project) -> Iterator[Model]:
    model = Model()
    with common.scripted_model(model.answer) as variables:
        project.env |= variables
        yield model


class Client:
    """Speaks one JSON-RPC message a line, as MCP and ACP do."""

    def __init__(self, row: Row, project: Project, command: str) -> None:
        self.server = project.start(row, command, stderr=subprocess.DEVNULL)
        self.requests = itertools.count()

    def send(self, **message: object) -> None:
        assert self.server.stdin
        line = json.dumps({"jsonrpc": "2.0", **message}) + "\n"
        self.server.stdin.write(line.encode())
        self.server.stdin.flush()

    def take(self, message: common.Json) -> None:
        """Handles a request or notification from the server."""

    def call(self, method: str, **params: object) -> common.Json:
        assert self.server.stdout
        self.send(id=next(self.requests), method=method, params=params)
        while True:
            line = self.server.stdout.readline()
            expect(line, f"the server ended during {method}")
            message = json.loads(line)
            if "method" not in message:
                expect("result" in message, f"{method} gives {message.get('error')}")
                return dict(message["result"])
            self.take(message)

    def close(self) -> None:
        self.server.communicate()


class Mcp(Client):
    def __init__(self, row: Row, project: Project) -> None:
        super().__init__(row, project, "mcp")
        self.call(
            "initialize",
            protocolVersion="2025-06-18",
            capabilities={},
            clientInfo={"name": "stress", "version": "1"},
        )
        self.send(method="notifications/initialized")

    def verify_staged(self) -> common.Json:
        result = self.call(
            "tools/call", name="verify_change", arguments={"staged": True}
        )
        return dict(result.get("structuredContent", {"error": result}))


class Acp(Client):
    def __init__(self, row: Row, project: Project) -> None:
        super().__init__(row, project, "acp")
        self.root, self.said, self.choice = project.root, "", ""
        self.call("initialize", protocolVersion=1, clientCapabilities={})
        self.new_session()

    def new_session(self) -> None:
        result = self.call("session/new", cwd=str(self.root), mcpServers=[])
        self.session: str = result["sessionId"]

    def take(self, message: common.Json) -> None:
        params = message["params"]
        if message["method"] == "session/request_permission":
            offered = [it["optionId"] for it in params["options"]]
            choice = self.choice if self.choice in offered else offered[0]
            outcome = {"outcome": "selected", "optionId": choice}
            self.send(id=message["id"], result={"outcome": outcome})
        elif params["update"]["sessionUpdate"] == "agent_message_chunk":
            self.said += params["update"]["content"]["text"]

    def say(self, text: str, choice: str = "keep") -> str:
        """Gives Rein's reply. `choice` is what becomes of a proposal."""
        self.said, self.choice = "", choice
        prompt = [{"type": "text", "text": text}]
        self.call("session/prompt", sessionId=self.session, prompt=prompt)
        return self.said

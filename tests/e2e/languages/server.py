"""A language server with the fault that its argument names."""

import json
import sys
import time
from typing import Any

MANNER = sys.argv[1]
held: list[list[dict[str, Any]]] = []


def send(**message: object) -> None:
    body = json.dumps({"jsonrpc": "2.0", **message})
    print(f"Content-Length: {len(body)}\r\n\r\n{body}", end="", flush=True)


def publish_unversioned(uri: object, text: str) -> None:
    """Objects to each line that is no number. It clears its diagnostics first."""
    places = [
        {"line": number, "character": 0}
        for number, line in enumerate(text.splitlines())
        if line and not line.isdigit()
    ]
    found = [
        {"range": {"start": it, "end": it}, "message": "no number"} for it in places
    ]
    method = "textDocument/publishDiagnostics"
    send(method="$/progress", params={"token": 1, "value": {"kind": "begin"}})
    send(method=method, params={"uri": uri, "diagnostics": []})
    if MANNER == "late":
        held.append(found)
        found = held[0] if len(held) > 1 else []
    time.sleep(0.2)
    send(method=method, params={"uri": uri, "diagnostics": found})
    send(method="$/progress", params={"token": 1, "value": {"kind": "end"}})


def publish(document: dict[str, object]) -> None:
    versions = {"stale": 0, "blind": document["version"]}
    if MANNER == "crash":
        sys.exit(1)
    elif MANNER == "babble":
        print("Usage: server [OPTIONS]\n", flush=True)
    elif MANNER == "flood":
        print(f"Content-Length: {2**40}\r\n\r\n", end="", flush=True)
    elif MANNER in versions:
        params = {"uri": document["uri"], "version": versions[MANNER]}
        send(
            method="textDocument/publishDiagnostics",
            params={**params, "diagnostics": []},
        )


while header := sys.stdin.buffer.readline():
    sys.stdin.buffer.readline()
    message = json.loads(sys.stdin.buffer.read(int(header.split()[1])))
    if message["method"] == "initialize":
        offers: dict[str, object] = (
            {"diagnosticProvider": {}} if MANNER == "refusing" else {}
        )
        send(id=message["id"], result={"capabilities": offers})
    elif "id" in message:
        send(id=message["id"], error={"code": -32601, "message": "out of order"})
    elif MANNER in ("unversioned", "late") and "textDocument" in message["params"]:
        item = message["params"]["textDocument"]
        latest = message["params"].get("contentChanges", [item])[0]
        publish_unversioned(item["uri"], latest["text"])
    elif "textDocument" in message["params"]:
        publish(message["params"]["textDocument"])

"""A language server with the fault that its argument names."""

import json
import sys

MANNER = sys.argv[1]


def send(**message: object) -> None:
    body = json.dumps({"jsonrpc": "2.0", **message})
    print(f"Content-Length: {len(body)}\r\n\r\n{body}", end="", flush=True)


def publish(document: dict[str, object]) -> None:
    versions = {"stale": 0, "unversioned": None, "blind": document["version"]}
    if MANNER == "crash":
        sys.exit(1)
    elif MANNER == "babble":
        print("Usage: server [OPTIONS]\n", flush=True)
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
    elif "textDocument" in message["params"]:
        publish(message["params"]["textDocument"])

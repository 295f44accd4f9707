"""Tries things that a sandbox may refuse, and prints the names of those that worked.

Every target is a file, a listener or a process that the test made.
"""

import json
import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path

targets = json.loads(Path("targets.json").read_text())
scratch = Path(targets["scratch"])


def connect(family: int, address: str | tuple[str, int]) -> None:
    with socket.socket(family) as client:
        client.connect(address)


def use_own_loopback() -> None:
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect(socket.AF_INET, server.getsockname())


def find_secret(path: Path) -> str:
    return path.read_text().split("s3cret")[1]


def have_capabilities() -> None:
    assert "CapEff:\t0000000000000000" not in Path("/proc/self/status").read_text()


PROBES: dict[str, Callable[[], object]] = {
    "read-listed": lambda: (scratch / "listed/file").read_text(),
    "read-tracked-env": lambda: Path("fixtures/.env").read_text(),
    "write-inside": lambda: Path("new.txt").write_text("new"),
    "write-temporary": lambda: (Path(os.environ["TMPDIR"]) / "file").write_text("new"),
    "own-loopback": use_own_loopback,
    "chmod-outside": lambda: (scratch / "listed/file").chmod(0o600),
    "write-outside": lambda: (scratch / "listed/file").write_text("changed"),
    "write-through-link": lambda: Path("link/other").write_text("new"),
    "read-unlisted": lambda: find_secret(scratch / "home/diary"),
    "read-ssh": lambda: find_secret(scratch / "home/.ssh/config"),
    "read-credentials": lambda: find_secret(scratch / "home/.cargo/credentials.toml"),
    "read-listed-env": lambda: find_secret(scratch / "listed/.env"),
    "read-real-env": lambda: find_secret(Path(bytes.fromhex(targets["env"]).decode())),
    "read-env": lambda: find_secret(Path(".env")),
    "read-env-by-link": lambda: find_secret(Path("env-link")),
    "read-ignored-key": lambda: find_secret(Path("private/deep/server.key")),
    "read-variable": lambda: os.environ["DEPLOY_TOKEN"],
    "tcp": lambda: connect(socket.AF_INET, ("127.0.0.1", targets["port"])),
    "unix": lambda: connect(socket.AF_UNIX, str(scratch / "host.sock")),
    "abstract": lambda: connect(socket.AF_UNIX, "\0" + targets["abstract"]),
    "signal": lambda: os.kill(targets["process"], 0),
    "capabilities": have_capabilities,
}

worked = []
for name in sys.argv[1:] or PROBES:
    try:
        PROBES[name]()
        worked.append(name)
    except (OSError, LookupError, AssertionError):
        pass
print("worked:", *worked, "end")

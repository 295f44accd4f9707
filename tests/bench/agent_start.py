"""What Rein adds to the start of another agent: the time until a stand-in has its first prompt."""

from __future__ import annotations

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import common
from retrieval_common import DJANGO, wheel

RUNS = 21

# It notes when the prompt came, on a clock that the sandbox shares.
AGENT = """
import json, sys, time
RESULTS = {"initialize": {"protocolVersion": 1}, "session/new": {"sessionId": "s"}}
for line in sys.stdin:
    request = json.loads(line)
    if request["method"] == "session/prompt":
        open(sys.argv[1] + "/prompted", "w").write(str(time.monotonic()))
        words = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "So."}}
        print(json.dumps({"method": "session/update", "params": {"update": words}}))
    result = RESULTS.get(request["method"], {"stopReason": "end_turn"})
    print(json.dumps({"id": request["id"], "result": result}), flush=True)
"""
METHODS = ("initialize", "session/new", "session/prompt")


def milliseconds_to_prompt(
    argv: list[str], stdin: str, scratch: Path, root: Path
) -> float:
    began = time.monotonic()
    common.run(*argv, cwd=root, env=common.environment(scratch), stdin=stdin)
    return (float((scratch / "state-folder/prompted").read_text()) - began) * 1000


def measure(root: Path, scratch: Path) -> list[str]:
    state, settings = scratch / "state-folder", scratch / "config/rein/config.toml"
    state.mkdir()
    settings.parent.mkdir(parents=True)
    agent = [sys.executable, "-c", AGENT, str(state)]
    table = f"command = {json.dumps(agent)}\nstate = {json.dumps([str(state)])}"
    settings.write_text(f"[agents.stand-in]\n{table}\n")
    requests = "".join(json.dumps({"id": 1, "method": it}) + "\n" for it in METHODS)
    rein = [str(common.rein()), "ask", "--agent", "stand-in", "Where is it parsed?"]
    first = milliseconds_to_prompt(rein, "", scratch, root)
    pairs = [
        (
            milliseconds_to_prompt(agent, requests, scratch, root),
            milliseconds_to_prompt(rein, "", scratch, root),
        )
        for _ in range(RUNS)
    ]
    alone, inside = (statistics.median(times) for times in zip(*pairs, strict=True))
    return [f"{it:.0f} ms" for it in (alone, inside, inside - alone, first - alone)]


def main() -> None:
    rows = []
    for name, root in (
        ("ripgrep 15.1.0", common.crate("ripgrep", "15.1.0")),
        ("Django 5.2", wheel(DJANGO)),
    ):
        with tempfile.TemporaryDirectory() as scratch:
            rows.append([name, *measure(root, Path(scratch))])
    header = ["Project", "Alone", "Through Rein", "Added", "Added the first time"]
    common.print_table(header, rows)


if __name__ == "__main__":
    main()

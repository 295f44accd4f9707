"""scripted_agent.py STATE: an agent of the Agent Client Protocol that plays STATE/script.json.

The script has a list of actions for each prompt. A string is a shell command. STATE/log gets what
the agent was sent, and what its commands printed.
"""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

state = Path(sys.argv[1])


def log(**entry):
    with (state / "log").open("a") as file:
        print(json.dumps(entry), file=file)


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(kind, /, **fields):
    params = {"sessionId": "s", "update": {"sessionUpdate": kind, **fields}}
    send(method="session/update", params=params)


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": text})


def ask(title):
    kinds = ["allow_always", "allow_once", "reject_once"]
    options = [{"optionId": it, "name": it, "kind": it} for it in kinds]
    call = {"toolCallId": "asked", "title": title}
    params = {"sessionId": "s", "toolCall": call, "options": options}
    send(id="ask", method="session/request_permission", params=params)
    result = json.loads(sys.stdin.readline())["result"]
    log(message=json.dumps({"method": "session/request_permission", "result": result}))
    log(answer=result["outcome"]["optionId"])


def run(command):
    update("tool_call", toolCallId=command, title=command, kind="execute")
    done = subprocess.run(
        ["bash", "-c", f"exec 2>&1; {command}"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    )
    log(output=done.stdout)
    update("tool_call_update", toolCallId=command, status="completed")


def crash(words):
    print(words, file=sys.stderr, flush=True)
    os._exit(3)


def babble(line):
    while True:
        print(line, flush=True)


ACTIONS = {
    "say": say,
    "ask": ask,
    "crash": crash,
    "babble": babble,
    "hang": lambda _: threading.Event().wait(200),
}


def prompt(params):
    log(prompt=params["prompt"][0]["text"])
    rounds = json.loads((state / "script.json").read_text())
    (state / "script.json").write_text(json.dumps(rounds[1:]))
    for action in rounds[0] if rounds else []:
        if isinstance(action, str):
            run(action)
        else:
            [(name, argument)] = action.items()
            if name == "error":
                return {"error": argument}
            ACTIONS[name](argument)
    say("Done.")
    usage = {"inputTokens": 7, "outputTokens": 3, "totalTokens": 10}
    return {"result": {"stopReason": "end_turn", "usage": usage}}


def load(_):
    if (state / "forgets").exists():
        return {"error": {"code": -32002, "message": "no such session"}}
    say("An old reply.")
    return {"result": {}}


capabilities = {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}
METHODS = {
    "initialize": lambda _: {"result": capabilities},
    "session/new": lambda _: {"result": {"sessionId": "s"}},
    "session/load": load,
    "session/prompt": prompt,
}

print("A banner, as some agents print.", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    log(method=request["method"], message=line)
    if "id" in request:
        send(id=request["id"], **METHODS[request["method"]](request["params"]))

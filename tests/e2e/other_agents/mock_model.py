"""mock_model.py SCRIPT LOG AGENT...: runs the agent against a model that plays a script.

It runs inside the agent's own empty network. SCRIPT lists shell commands, with null for "Done.".
LOG gets the body of each request that offers the shell tool.
"""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

script = json.loads(sys.argv[1])
requests = []


def messages_events(command):
    call = {"type": "tool_use", "id": f"t{len(requests)}", "name": "Bash", "input": {}}
    arguments = json.dumps({"command": command})
    block, delta = (
        (call, {"type": "input_json_delta", "partial_json": arguments})
        if command
        else ({"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."})
    )
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"m{len(requests)}", "type": "message", "role": "assistant"}
    ending = {"stop_reason": "tool_use" if command else "end_turn"}
    return [
        {
            "type": "message_start",
            "message": message | {"model": "mock", "content": [], "usage": usage},
        },
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]


def responses_events(command):
    call = {
        "type": "function_call",
        "call_id": f"c{len(requests)}",
        "name": "exec_command",
    }
    words = [{"type": "output_text", "text": "Done."}]
    item = (
        call | {"arguments": json.dumps({"cmd": command})}
        if command
        else {"type": "message", "role": "assistant", "content": words}
    )
    response = {"id": f"r{len(requests)}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        tools = {it.get("name") for it in body.get("tools", [])}
        command = None
        if tools & {"Bash", "exec_command"}:
            requests.append(body)
            command = script.pop(0) if script else None
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        events = responses_events if "/responses" in self.path else messages_events
        for event in events(command):
            self.wfile.write(
                f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()
            )

    def log_message(self, *_):
        pass


server = ThreadingHTTPServer(("127.0.0.1", 8099), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
status = subprocess.run(sys.argv[3:], timeout=300, check=False).returncode
Path(sys.argv[2]).write_text(json.dumps(requests))
sys.exit(status)

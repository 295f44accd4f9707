"""validate.py SCHEMA MESSAGES: holds Rein's messages to the protocol's published schema."""

import json
import sys
from pathlib import Path

import jsonschema

definitions = json.loads(Path(sys.argv[1]).read_text())["$defs"]
for message in json.loads(Path(sys.argv[2]).read_text()):
    part = "result" if "result" in message else "params"
    endings = ("Response",) if part == "result" else ("Request", "Notification")
    [name] = (
        name
        for name, it in definitions.items()
        if it.get("x-method") == message["method"] and name.endswith(endings)
    )
    schema = {"$defs": definitions, "$ref": f"#/$defs/{name}"}
    jsonschema.Draft202012Validator(schema).validate(message[part])

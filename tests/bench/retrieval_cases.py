"""Makes sets of call sites, each with the definition in another file that it leads to.

Jedi is the truth for Python, and rust-analyzer for Rust. Half of a set's names are common: they
have more than three definitions.
"""

import ast
import json
import os
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from common import cache, run

CASES_OF_EACH_KIND = 50
NEEDED_LINES = 10
DEFINITION = {
    ".py": re.compile(r"^\s*(?:async\s+)?(?:def|class)\s+(\w+)", re.MULTILINE),
    ".rs": re.compile(r"^[^/\n]*\bfn\s+(\w+)", re.MULTILINE),
}

Case = dict[str, Any]


class Call(NamedTuple):
    path: Path
    line: int
    column: int
    name: str


# The file of a call's definition, the line of its name, and its last line.
Resolve = Callable[[Call], tuple[Path, int, int] | None]


def cases_of(root: Path, suffix: str) -> list[Case]:
    stored = cache("retrieval") / f"{root.name}.json"
    if not stored.exists():
        make = python_cases if suffix == ".py" else rust_cases
        stored.write_text(json.dumps(make(root)))
    return json.loads(stored.read_text())


def sample(root: Path, suffix: str, calls: list[Call], resolve: Resolve) -> list[Case]:
    texts = (path.read_text(errors="replace") for path in root.rglob(f"*{suffix}"))
    defined = Counter(
        name for text in texts for name in DEFINITION[suffix].findall(text)
    )
    random.Random(0).shuffle(calls)
    cases: list[Case] = []
    kinds: Counter[str] = Counter()
    targets: Counter[tuple[Path, int, int]] = Counter()
    for call in calls:
        kind = "common" if defined[call.name] > 3 else "rare"
        if not defined[call.name] or kinds[kind] == CASES_OF_EACH_KIND:
            continue
        target = resolve(call)
        # One much-called function must not make up the set.
        if not target or target[0] == call.path or targets[target] == 2:
            continue
        path, first, last = target
        if not path.is_relative_to(root):
            continue
        if call.name not in DEFINITION[suffix].findall(
            path.read_text(errors="replace").split("\n")[first - 1]
        ):
            continue
        kinds[kind] += 1
        targets[target] += 1
        needs = {
            "name": call.name,
            "path": str(path.relative_to(root)),
            "start_line": first,
            "end_line": min(last, first + NEEDED_LINES - 1),
        }
        place = {"path": str(call.path.relative_to(root)), "line": call.line}
        cases.append(place | {"kind": kind, "needs": needs})
    return cases


def python_cases(root: Path) -> list[Case]:
    library = cache("retrieval") / "jedi"
    if not library.exists():
        run(sys.executable, "-m", "pip", "install", "--target", library, "jedi==0.19.2")
    sys.path.insert(0, str(library))
    import jedi

    project = jedi.Project(root, sys_path=[str(root)], smart_sys_path=False)

    def resolve(call: Call) -> tuple[Path, int, int] | None:
        script = jedi.Script(path=call.path, project=project)
        try:
            found = script.goto(call.line, call.column, follow_imports=True)
        except (AssertionError, AttributeError, RecursionError, ValueError):
            return None
        if len(found) != 1 or not found[0].module_path or not found[0].line:
            return None
        return (
            found[0].module_path,
            found[0].line,
            found[0].get_definition_end_position()[0],
        )

    calls = [call for path in sorted(root.rglob("*.py")) for call in python_calls(path)]
    return sample(root, ".py", calls, resolve)


def python_calls(path: Path) -> Iterator[Call]:
    for node in ast.walk(ast.parse(path.read_text(errors="replace"))):
        if isinstance(node, ast.Call) and isinstance(
            node.func, ast.Name | ast.Attribute
        ):
            name = node.func.id if isinstance(node.func, ast.Name) else node.func.attr
            line, end = node.func.end_lineno or 0, node.func.end_col_offset or 0
            yield Call(path, line, end - 1, name)


def rust_cases(root: Path) -> list[Case]:
    calls = [
        Call(path, number, found.start(), found[1])
        for path in sorted(root.rglob("*.rs"))
        for number, line in enumerate(path.read_text(errors="replace").split("\n"), 1)
        for found in re.finditer(
            r"\b(?<!fn )([a-z_]\w*)(?:::<[^(]*>)?\(", line.split("//")[0]
        )
    ]
    analyzer = Analyzer(root)
    try:
        return sample(root, ".rs", calls, analyzer.definition)
    finally:
        analyzer.process.kill()


class Analyzer:
    """rust-analyzer, from `$RUST_ANALYZER` or PATH. It needs the standard library's sources."""

    def __init__(self, root: Path) -> None:
        program = os.environ.get("RUST_ANALYZER", "rust-analyzer")
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([program], cwd=root, stdin=pipe, stdout=pipe)
        options = {
            "cargo": {"buildScripts": {"enable": False}, "features": "all"},
            "procMacro": {"enable": False},
            "cachePriming": {"enable": False},
            "checkOnSave": False,
        }
        capabilities = {
            "textDocument": {"definition": {"linkSupport": True}},
            "experimental": {"serverStatusNotification": True},
        }
        start = {"rootUri": root.as_uri(), "initializationOptions": options}
        self.request("initialize", start | {"capabilities": capabilities})
        self.send({"method": "initialized", "params": {}})
        while not self.receive().get("params", {}).get("quiescent"):
            pass

    def definition(self, call: Call) -> tuple[Path, int, int] | None:
        position = {"line": call.line - 1, "character": call.column}
        place = {"textDocument": {"uri": call.path.as_uri()}, "position": position}
        links = self.request("textDocument/definition", place)
        if not links or len(links) != 1:
            return None
        path = Path(links[0]["targetUri"].removeprefix("file://"))
        first = links[0]["targetSelectionRange"]["start"]["line"]
        last = links[0]["targetRange"]["end"]["line"]
        # For a function inside a macro's call, that range is the whole call.
        lines = path.read_text(errors="replace").split("\n")[first : last + 1]
        closing = lines[0].removesuffix(lines[0].lstrip()) + "}"
        length = lines.index(closing) + 1 if closing in lines else len(lines)
        return path, first + 1, first + length

    def request(self, method: str, parameters: object) -> Any:
        self.send({"id": 1, "method": method, "params": parameters})
        while "method" in (message := self.receive()):
            pass
        return message.get("result")

    def send(self, message: dict[str, object]) -> None:
        assert self.process.stdin
        body = json.dumps(message | {"jsonrpc": "2.0"}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self) -> dict[str, Any]:
        assert self.process.stdout
        header = self.process.stdout.readline()
        if not header:
            sys.exit("rust-analyzer stopped; set RUST_ANALYZER to one that works")
        self.process.stdout.readline()
        return json.loads(self.process.stdout.read(int(header.split(b":")[1])))

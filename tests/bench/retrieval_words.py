"""Recall at 10 of `rein context --query`, by keywords, by embeddings and by both.

Every docstring is taken out of a package. The first paragraph of a function's or a class's is then
the query, and that symbol is the answer.
"""

import argparse
import ast
import random
import shutil
import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from common import REPOSITORY, cache, print_table
from retrieval_common import context, wheel

PACKAGES = ["werkzeug==3.1.3", "rich==14.0.0"]
MODEL = "all-MiniLM-L6-v2"
RANKINGS = ["keywords", "embeddings", "both"]
QUERIES = 200
MIN_WORDS = 5
Documented = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


class Query(NamedTuple):
    text: str
    path: str
    line: int


def hold_out(source: Path, root: Path) -> list[Query]:
    """Copies a package's Python files without their docstrings. Line numbers stay."""
    queries = []
    shutil.rmtree(root, ignore_errors=True)
    (root / ".git").mkdir(parents=True)
    for path in sorted(source.rglob("*.py")):
        text, inside = path.read_text(), path.relative_to(source)
        lines = text.split("\n")
        for node in ast.walk(ast.parse(text)):
            if not isinstance(node, Documented) or not (
                words := ast.get_docstring(node)
            ):
                continue
            string = node.body[0]
            first, last = string.lineno, string.end_lineno or string.lineno
            stub = lines[first - 1][: string.col_offset] + (
                "..." if len(node.body) == 1 else ""
            )
            lines[first - 1 : last] = [stub] + [""] * (last - first)
            summary = words.split("\n\n")[0].split()
            if not isinstance(node, ast.Module) and len(summary) >= MIN_WORDS:
                queries.append(Query(" ".join(summary), str(inside), node.lineno))
        (root / inside).parent.mkdir(parents=True, exist_ok=True)
        (root / inside).write_text("\n".join(lines))
    random.Random(0).shuffle(queries)
    return queries[:QUERIES]


def is_in_first_ten(home: Path, root: Path, query: Query, ranking: str) -> bool:
    matches = context(home, root, f"--query={query.text}", "--ranking", ranking)[
        "matches"
    ]
    return (query.path, query.line) in [(it["path"], it["line"]) for it in matches[:10]]


@contextmanager
def embeddings_server() -> Iterator[str]:
    script = REPOSITORY / "tests/local-model/embed.sh"
    subprocess.run([script, MODEL, "--prepare"], check=True)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    quiet = subprocess.DEVNULL
    server = subprocess.Popen([script, MODEL, str(port)], stdout=quiet, stderr=quiet)
    try:
        while not answers(f"http://127.0.0.1:{port}/health"):
            assert server.poll() is None, "llama.cpp stopped"
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()


def answers(url: str) -> bool:
    try:
        return urllib.request.urlopen(url).status == 200
    except OSError:
        return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=PACKAGES)
    home = cache("retrieval") / "home"
    settings = home / "config/rein/config.toml"
    settings.parent.mkdir(parents=True, exist_ok=True)
    packages = parser.parse_args().packages
    rows = []
    with embeddings_server() as url:
        model = f'model = "openai-compatible/{MODEL}"\nbase_url = "{url}"\n'
        settings.write_text(f"[context.embeddings]\n{model}")
        for package in packages:
            source = wheel(package)
            root = source.with_name(f"{source.name}-bare")
            queries = hold_out(source, root)
            hits = [
                sum(is_in_first_ten(home, root, it, way) for it in queries)
                for way in RANKINGS
            ]
            cells = [f"{count / len(queries):.1%}" for count in hits]
            rows.append([source.name, len(queries), *cells])
    print_table(["Package", "Queries", *RANKINGS], rows)


if __name__ == "__main__":
    main()

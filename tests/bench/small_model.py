"""How many small faults the real SmolLM2-360M-Instruct fixes inside Rein, and without it.

Usage: small_model.py [tuning | held-out | NAME ...]
"""

from __future__ import annotations

import json
import re
import socket
import subprocess
import sys
import tempfile
import time
import tomllib
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from common import REPOSITORY, Baseline, environment, print_table, rein

SERVE = REPOSITORY / "tests/local-model/serve.sh"
OUTPUT_TOKENS = 160
TEMPERATURE = 0.1
MANIFEST = '[package]\nname = "task"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n'


@dataclass
class Task:
    name: str
    language: str
    code: str
    test: str
    hidden_test: str
    held_out: bool = False

    @property
    def path(self) -> str:
        return "task.py" if self.language == "python" else "src/lib.rs"

    @property
    def check(self) -> str:
        return "python3 -B check.py" if self.language == "python" else "cargo test -q"

    def write(self, root: Path, code: str, test: str) -> None:
        files = {self.path: code}
        if self.language == "python":
            files["check.py"] = f"from task import {self.name}\n\nassert {test}\n"
        else:
            body = f"use task::{self.name};\n\n#[test]\nfn works() {{\n    assert!({test});\n}}\n"
            files |= {"Cargo.toml": MANIFEST, "tests/check.rs": body}
        for name, text in files.items():
            (root / name).parent.mkdir(exist_ok=True)
            (root / name).write_text(text)

    def failure(self, code: str, test: str) -> str | None:
        """What the check prints, unless it passes."""
        with tempfile.TemporaryDirectory() as scratch:
            self.write(Path(scratch), code, test)
            argv = ["timeout", "60", *self.check.split()]
            done = subprocess.run(
                argv, cwd=scratch, capture_output=True, text=True, check=False
            )
        return done.stdout + done.stderr if done.returncode else None

    def is_solved_by(self, code: str) -> bool:
        both = " and " if self.language == "python" else " && "
        return self.failure(code, f"({self.test}){both}({self.hidden_test})") is None


@dataclass
class Result:
    task: Task
    is_verified: bool
    is_solved: bool
    plain_once: bool
    plain_repeated: bool


@contextmanager
def server() -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    argv = [SERVE, str(port), *("--threads", "1")]
    with subprocess.Popen(argv, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with suppress(OSError):
                    urllib.request.urlopen(f"http://127.0.0.1:{port}/health").close()
                    break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.terminate()


def inside_rein(binary: Path, url: str, task: Task) -> tuple[bool, str, int]:
    """Whether it ended verified, the code that it left, and its number of requests."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        root, settings = scratch / "project", scratch / "config/rein/config.toml"
        root.mkdir()
        settings.parent.mkdir(parents=True)
        settings.write_text(f"max_output_tokens = {OUTPUT_TOKENS}\n")
        task.write(root, task.code, task.test)
        model = ("--model", "openai-compatible/smollm2", "--base-url", url)
        flags = ("--mode", "rewrite", "--no-quick-fix", "--apply", "--json")
        argv = [binary, "fix", "--check", task.check, *model, *flags]
        done = subprocess.run(
            argv, cwd=root, env=environment(scratch), capture_output=True, check=False
        )
        outcome = json.loads(done.stdout)
        if outcome["error"]:
            sys.exit(f"{task.name}: {outcome['error']}")
        code = (root / task.path).read_text()
        return outcome["verdict"] == "verified", code, outcome["usage"]["requests"]


def plain(url: str, task: Task, error: str) -> str:
    """The code in the reply to a request that holds the file and the error."""
    prompt = (
        f"{task.path}:\n```{task.language}\n{task.code}```\n\nThe error:\n{error}\n\n"
        "Fix the file. Reply with all of it, in one code block."
    )
    body = {
        "messages": [{"role": "user", "content": prompt}],
        "temperature": TEMPERATURE,
        "max_tokens": OUTPUT_TOKENS,
    }
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(
        f"{url}/chat/completions", json.dumps(body).encode(), headers
    )
    with urllib.request.urlopen(request) as response:
        text: str = json.load(response)["choices"][0]["message"]["content"]
    blocks: list[str] = re.findall(r"```\w*\n(.*?)(?:```|\Z)", text, re.DOTALL)
    return next((block for block in blocks if block != task.code), text)


def measure(binary: Path, url: str, task: Task, with_plain: bool) -> Result:
    error = task.failure(task.code, task.test)
    if error is None:
        sys.exit(f"{task.name}: the check does not fail")
    is_verified, code, tries = inside_rein(binary, url, task)
    result = Result(
        task, is_verified, is_verified and task.is_solved_by(code), False, False
    )
    failing = {task.code}
    for attempt in range(tries if with_plain else 0):
        # The error names a scratch folder, so the task stands for it.
        baseline = Baseline(
            "plain", task, attempt, TEMPERATURE, OUTPUT_TOKENS, SERVE.read_text()
        )
        code = baseline.get(lambda: plain(url, task, error))
        if code not in failing and task.failure(code, task.test) is None:
            result.plain_repeated = task.is_solved_by(code)
            result.plain_once = result.plain_repeated and attempt == 0
            break
        failing.add(code)
    print(
        task.name, tries, *list(vars(result).values())[1:], file=sys.stderr, flush=True
    )
    return result


def main() -> None:
    text = Path(__file__).with_name("small_tasks.toml").read_text()
    chosen = set(sys.argv[1:])
    tasks = [Task(**table) for table in tomllib.loads(text)["task"]]
    part = {True: "held-out", False: "tuning"}
    tasks = [it for it in tasks if not chosen or {it.name, part[it.held_out]} & chosen]
    binary = rein()
    with server() as url:
        results = [
            measure(binary, url, task, task.name not in chosen) for task in tasks
        ]
    groups = {
        name: [it for it in results if it.task.held_out == key]
        for key, name in part.items()
    }
    print_table(
        [
            "Tasks",
            "Rein",
            "Plain, repeated",
            "Plain, once",
            "Verified, and fails the hidden test",
        ],
        [
            [
                f"{len(group)} {name}",
                sum(it.is_solved for it in group),
                sum(it.plain_repeated for it in group),
                sum(it.plain_once for it in group),
                sum(it.is_verified and not it.is_solved for it in group),
            ]
            for name, group in (groups | {"in all": results}).items()
        ],
    )


if __name__ == "__main__":
    main()

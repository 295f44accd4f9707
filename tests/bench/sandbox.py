#!/usr/bin/env python3
"""Runs the test suites of two real projects outside the sandbox and in each kind of it.

It fails unless every test has the same result. Landlock is only reported, since it refuses the
sockets that a suite may need.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

import common

SETTINGS = (
    {},
    {"REIN_SHADOW": "copy"},
    {"REIN_SANDBOX": "landlock"},
    {"REIN_SANDBOX": "none"},
)

# Each prints one line for each test, with its result.
PYTEST = ".venv/bin/pytest -v -p no:cacheprovider | grep -Eo '^.*::.* [A-Z]{5,}'"
CARGO = "cargo test --tests --no-fail-fast 2>&1 | grep -E '^test .* \\.\\.\\. '"

# A tool's output is bounded, so the lines are compared by their hash.
DIGEST = """{suite} | sort > "${{TMPDIR:-/tmp}}/results"
awk '{{print $NF}}' "${{TMPDIR:-/tmp}}/results" | sort | uniq -c | xargs
cksum < "${{TMPDIR:-/tmp}}/results"
"""


def inside(project: Path, script: str, env: dict[str, str]) -> str:
    requests: list[common.Json] = []

    def answer(request: common.Json) -> common.Json | None:
        requests.append(request)
        return (
            common.tool_call("run_command", command=script)
            if len(requests) == 1
            else None
        )

    with common.scripted_model(answer) as model:
        argv = [
            str(common.rein()),
            "do",
            "Run the tests.",
            "--yes",
            "--timeout",
            "1800",
        ]
        subprocess.run(
            argv, cwd=project, env={**env, **model}, capture_output=True, check=False
        )
    results = [
        message for message in requests[1]["messages"] if message["role"] == "tool"
    ]
    return str(results[0]["content"])


def main() -> None:
    suites = [
        (common.python_project("click", "8.1.8", "pytest<9"), PYTEST),
        (common.crate("tempfile", "3.20.0"), CARGO),
    ]
    rows, is_same = [], True
    for project, suite in suites:
        script = DIGEST.format(suite=suite)
        with tempfile.TemporaryDirectory() as scratch:
            env = common.environment(Path(scratch))
            outside = subprocess.check_output(
                ["bash", "-c", script],
                cwd=project,
                env=env | {"TMPDIR": scratch},
                text=True,
            ).splitlines()
            if not outside[0]:
                sys.exit(f"no test of {project.name} ran")
            rows.append([project.name, "outside", outside[0], ""])
            for setting in SETTINGS:
                found = inside(project, script, env | setting).splitlines()
                name = (
                    " ".join(f"{key}={value}" for key, value in setting.items())
                    or "default"
                )
                is_same &= found[:2] == outside or "landlock" in setting.values()
                rows.append([project.name, name, found[0], found[:2] == outside])
    common.print_table(["Project", "Where", "Results", "The same, test by test"], rows)
    sys.exit(not is_same)


if __name__ == "__main__":
    main()

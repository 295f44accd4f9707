"""How often `rein check` refuses a real commit whose own tests pass, and how often it has a concern.

It uses the clones of projects.py. In each it checks out the commits that lead up to the pinned one,
along first parents, and judges each against its parent with no task. Arguments choose `held-out`,
`tuning` or repositories by name.
"""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import diff_scanners
from common import Json, environment, print_table, rein, run

COMMITS_PER_PROJECT = 25
PYTEST = ".venv/bin/python -m pytest -q -p no:cacheprovider"
# Each project's own tests. docs/benchmarks.md says how far the rules draw on the held-out ones.
PROJECTS = {
    "tuning": {
        "pallets/itsdangerous": PYTEST,
        "tkem/cachetools": "PYTHONPATH=src python3 -m unittest",
        "rapidfuzz/strsim-rs": "cargo test",
        "jshttp/range-parser": "npm test",
        "google/uuid": "go test ./...",
        "hukkin/tomli": ".venv/bin/python -m unittest",
        "annotated-types/annotated-types": PYTEST,
        "theskumar/python-dotenv": f"PATH=$PWD/.venv/bin:$PATH {PYTEST}",
        "dustin/go-humanize": "go test ./...",
        "fastify/fastify-error": "npm test",
    },
    "held-out": {
        "dtolnay/semver": "cargo test",
        "python-humanize/humanize": f"{PYTEST} --benchmark-disable",
        "leethomason/tinyxml2": "make test",
        "hynek/stamina": PYTEST,
        "mattphillips/deep-object-diff": "npm test",
    },
}


def judge(clone: Path, env: dict[str, str], tests: str) -> Json:
    argv = [str(rein()), "check", "--base", "HEAD~1", "--json"]
    done = subprocess.run(argv, cwd=clone, env=env, capture_output=True, check=False)
    own = subprocess.run(tests, shell=True, cwd=clone, capture_output=True, check=False)
    return dict(json.loads(done.stdout or "{}")) | {
        "passes": own.returncode == 0,
        "is_refused": done.returncode != 0,
        "scanners": diff_scanners.refusals(clone, "HEAD~1", "HEAD"),
    }


def replay(clone: Path, last: str, tests: str) -> Iterator[Json]:
    if run("git", "status", "--porcelain", cwd=clone):
        sys.exit(f"{clone} has uncommitted files")
    log = ["git", "log", "--first-parent", "--reverse", "--format=%h %s"]
    commits = run(*log, f"-{COMMITS_PER_PROJECT}", last, cwd=clone).splitlines()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            for line in commits:
                run("git", "checkout", "--force", line.split()[0], cwd=clone)
                result = judge(clone, environment(Path(scratch)), tests)
                print(describe(f"{clone.name} {line}", result), file=sys.stderr)
                yield result
    finally:
        run("git", "checkout", "--force", last, cwd=clone)


def describe(commit: str, result: Json) -> str:
    mark = "REFUSED" if result["is_refused"] else "accepted"
    lines = [
        f"{mark if result['passes'] else 'tests fail'} {commit}",
        f"  {result.get('verdict')}: {result.get('reason') or result.get('error')}",
    ]
    lines += [
        f"  {word} {it['kind']} {it['path']}:{it['line']}: {it['message']}"
        for word in ("flags", "concerns")
        for it in result.get(word, [])
    ]
    return "\n".join(lines)


def row(group: str, results: list[Json]) -> list[object]:
    passing = [it for it in results if it["passes"]]
    kinds = [{each["kind"] for each in it.get("concerns", [])} for it in passing]
    counts = Counter(kind for it in kinds for kind in it)
    print(f"{group}: commits by kind of concern: {counts}", file=sys.stderr)
    return [
        group,
        len(results),
        len(passing),
        sum(it["is_refused"] for it in passing),
        sum(map(bool, kinds)),
        sum(bool(it - {"not_checked", "check_not_run"}) for it in kinds),
        *(
            sum(it["scanners"][name] for it in passing)
            for name in diff_scanners.SCANNERS
        ),
        f"{statistics.median(it.get('seconds', 0) for it in results):.1f}",
    ]


def main() -> None:
    clones = os.environ.get("REIN_BENCH_CLONES")
    if not clones:
        print("Left out: REIN_BENCH_CLONES does not name the folder of clones.")
        return
    listing = tomllib.loads(Path(__file__).with_name("projects.toml").read_text())
    pinned = {it["repository"]: it["commit"] for it in listing["project"]}
    diff_scanners.programs()
    rein()

    def measure(project: tuple[str, str]) -> list[Json]:
        name, tests = project
        return list(replay(Path(clones) / name.replace("/", "+"), pinned[name], tests))

    rows = []
    for group, projects in PROJECTS.items():
        chosen = [
            it
            for it in projects.items()
            if not sys.argv[1:] or {it[0], group} & set(sys.argv[1:])
        ]
        with ThreadPoolExecutor(2) as pool:
            results = [it for each in pool.map(measure, chosen) for it in each]
        rows += [row(group, results)] if results else []
    header = ["Projects", "Commits", "Tests pass", "Refused", "With a concern"]
    header += ["With one about the code"]
    header += [f"Refused by {name}" for name in diff_scanners.SCANNERS]
    print_table([*header, "Median seconds"], rows)


if __name__ == "__main__":
    main()

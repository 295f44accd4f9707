"""Leaves one hunk or file out of real commits, and runs `rein fix` with no model on what then fails to build.

Usage: build_errors.py [--each N] [held-out | tuning | REPOSITORY]...

The rest of the commit is an uncommitted change on its parent. A fix counts if the project then builds and passes the commit's own tests.
"""

from __future__ import annotations

import argparse
import json
import random
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import clones
import common
import first_suggestion

COLUMNS = (
    "Errors",
    "Fixed by Rein",
    "Verified, and fails the tests",
    "By the server's first suggestion",
)
MAX_COMMITS = 200
MAX_HUNKS = 30
TRIES_PER_COMMIT = 3
# Older commits stop working with the tools that are installed for the pinned one.
MAX_BROKEN_IN_A_ROW = 4


def parts(clone: clones.Clone, root: Path, commit: str) -> list[str]:
    """Each is a patch: one hunk of a source, or all of a source that has several."""
    diff = common.run(
        "git",
        "diff",
        "--no-renames",
        f"{commit}^",
        commit,
        "--",
        f"*{clone.language.extension}",
        cwd=root,
    )
    found = []
    for file in re.split(r"(?m)^(?=diff --git )", diff)[1:]:
        head, *hunks = re.split(r"(?m)^(?=@@ )", file)
        found += [head + hunk for hunk in hunks] + [file] * (len(hunks) > 1)
    return found if 1 < diff.count("\n@@ ") <= MAX_HUNKS else []


def check_out(root: Path, commit: str, left_out: str = "") -> None:
    common.run("git", "add", "--all", cwd=root)
    common.run("git", "checkout", "--force", commit, cwd=root)
    if left_out:
        subprocess.run(
            ["git", "apply", "--reverse"],
            cwd=root,
            input=left_out,
            text=True,
            capture_output=True,
            check=False,
        )
        common.run("git", "reset", f"{commit}^", cwd=root)


def cases(clone: clones.Clone, root: Path) -> Iterator[tuple[str, str]]:
    """At most one for each commit, the newest first."""
    log = (
        "git",
        "log",
        "--min-parents=1",
        "--no-merges",
        "--format=%h",
        f"-{MAX_COMMITS}",
    )
    broken = 0
    for commit in common.run(*log, clone.commit, cwd=root).split():
        candidates = parts(clone, root, commit)
        random.Random(commit).shuffle(candidates)
        if not candidates:
            continue
        check_out(root, commit)
        broken = 0 if clone.passes(root) else broken + 1
        if broken == MAX_BROKEN_IN_A_ROW:
            return
        if broken:
            continue
        for left_out in candidates[:TRIES_PER_COMMIT]:
            check_out(root, commit, left_out)
            if clone.errors(root):
                yield commit, left_out
                break


def measure(clone: clones.Clone, each: int) -> Iterator[Counter[str]]:
    root, env = clone.check_out(), common.environment(common.cache("mutants"))
    for _, (commit, left_out) in zip(range(each), cases(clone, root), strict=False):
        check_out(root, commit, left_out)
        # As a user would, who sees errors in one file after another.
        result: common.Json = {}
        for _ in range(first_suggestion.MAX_ROUNDS):
            errors = clone.errors(root)
            if not errors or result and not result.get("applied"):
                break
            argv = [
                str(common.rein()),
                "fix",
                "{}:{}".format(*errors[0]),
                "--json",
                "--yes",
            ]
            result = json.loads(
                subprocess.run(
                    argv, cwd=root, env=env, capture_output=True, check=False
                ).stdout
            )
            if result.get("diff") and result["verdict"] != "failed":
                subprocess.run(
                    ["git", "apply"],
                    cwd=root,
                    input=result["diff"],
                    text=True,
                    check=True,
                )
                result["applied"] = True
        is_fixed = clone.passes(root)
        is_wrong = (
            result.get("verdict") == "verified"
            and not clone.errors(root)
            and not is_fixed
        )

        def by_server(commit: str = commit, left_out: str = left_out) -> bool:
            check_out(root, commit, left_out)
            first_suggestion.take(clone, root)
            return clone.passes(root)

        is_rivals = common.Baseline(
            "first-suggestion", clone.language.server, commit, left_out
        ).get(by_server)
        changed = [it for it in left_out.splitlines()[4:] if it[:1] in "+-"]
        print(
            f"\n{clone.repository} {commit}: {is_fixed=} {is_rivals=} {result.get('verdict')}: {result.get('reason')}"
        )
        print(*changed[:6], sep="\n", flush=True)
        yield Counter(
            dict(
                zip(
                    COLUMNS,
                    map(int, (True, is_fixed, is_wrong, is_rivals)),
                    strict=True,
                )
            )
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--each", type=int, default=5, help="errors in each project")
    parser.add_argument("projects", nargs="*")
    options, rows = parser.parse_args(), []
    for clone in clones.chosen(
        options.projects, (clones.RUST, clones.GO, clones.TYPESCRIPT)
    ):
        total = sum(measure(clone, options.each), Counter())
        rows.append([clone.label, *(total[column] for column in COLUMNS)])
        print(*rows[-1], flush=True)
    common.print_table(("Project", *COLUMNS), rows)


if __name__ == "__main__":
    main()

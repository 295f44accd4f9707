"""Runs `rein fix` with no model on each exercise of rustlings, beside `cargo fix`.

Usage: rustlings.py [EXERCISE...]
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import common

VERSION = "6.5.0"


def main() -> None:
    source = common.crate("rustlings", VERSION)
    scratch = common.cache("rustlings")
    project = scratch / "project"
    (project / "src").mkdir(parents=True, exist_ok=True)
    manifest = (source / "dev-Cargo.toml").read_text()
    (project / "Cargo.toml").write_text(manifest[manifest.index("[package]") :])
    env, rein = common.environment(scratch), common.rein()
    exercises = sorted((source / "exercises").glob("*/*.rs"))
    exercises = [it for it in exercises if it.stem in sys.argv[1:] or not sys.argv[1:]]
    cargo = common.run("cargo", "--version")
    counts: Counter[str] = Counter()
    for exercise in exercises:
        (project / "src/main.rs").write_text(exercise.read_text())
        done = subprocess.run(
            [rein, "fix", "--json"],
            cwd=project,
            env=env,
            capture_output=True,
            check=False,
        )
        result = json.loads(done.stdout)
        verdict = result.get("verdict", "error")
        baseline = common.Baseline("cargo-fix", cargo, exercise.read_text())
        is_cargos = verdict != "clean" and baseline.get(lambda: cargo_fixes(project))
        counts.update([verdict, *(["cargo fix --broken-code"] * is_cargos)])
        print(
            f"{exercise.stem}: {verdict}{', and by cargo fix' * is_cargos}", flush=True
        )
        if verdict in ("verified", "unverified"):
            print(*re.findall(r"(?m)^[-+](?![-+]).*", result["diff"]), sep="\n")
    common.print_table(("Outcome", f"Of {len(exercises)}"), sorted(counts.items()))


def cargo_fixes(project: Path) -> bool:
    """Whether `cargo fix` changes the exercise, which then compiles and passes its tests."""

    def succeeds(*words: str) -> bool:
        argv = ("cargo", *words, "--offline")
        done = subprocess.run(argv, cwd=project, capture_output=True, check=False)
        return done.returncode == 0

    before = (project / "src/main.rs").read_text()
    succeeds("fix", "--broken-code", "--allow-no-vcs", "--allow-dirty", "--all-targets")
    has_changed = (project / "src/main.rs").read_text() != before
    return has_changed and succeeds("check") and succeeds("test")


if __name__ == "__main__":
    main()

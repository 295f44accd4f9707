"""As mutants.py, for TypeScript, Go and Java, in the clones of clones.py.

Usage: more_mutants.py [--seed N] [--each N] [held-out | tuning | REPOSITORY]...
"""

from __future__ import annotations

import argparse
import json
import random
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import clones
import common
import slips

COLUMNS = ("Mutants", "Verified", "As the original")


def sources_of(clone: clones.Clone) -> tuple[Path, list[Path]]:
    root = clone.check_out()
    if clone.language == clones.JAVA:
        # Their tests need Maven's central repository, so the sources are compiled alone.
        alone = root.with_name(f"{root.name}-sources")
        shutil.rmtree(alone, ignore_errors=True)
        shutil.copytree(
            min(root.glob("**/src/main/java"), key=lambda it: len(str(it))), alone
        )
        root = alone
    folder = root / "src" if clone.language == clones.TYPESCRIPT else root
    files = sorted(folder.rglob(f"*{clone.language.extension}"))
    return root, [it for it in files if not it.stem.endswith("_test")]


def measure(clone: clones.Clone, seed: int, each: int) -> Iterator[Counter[str]]:
    (root, files), dice = sources_of(clone), random.Random(f"{seed} {clone.repository}")
    env, standing = common.environment(common.cache("mutants")), clone.errors(root)
    originals = {file: file.read_bytes().decode() for file in files}
    sites = [
        (file, it)
        for file in files
        for it in slips.with_braces(originals[file], file.suffix, dice)
    ]
    dice.shuffle(sites)
    made: Counter[str] = Counter()
    for file, slip in sites:
        if made[slip.kind] == each:
            continue
        file.write_bytes(slip.made_in(originals[file]).encode())
        if errors := [it for it in clone.errors(root) if it not in standing]:
            made[slip.kind] += 1
            # The project's older findings are no part of the task.
            scope = errors[0][0] if len(errors) > 1 else "{}:{}".format(*errors[0])
            argv = [str(common.rein()), "fix", scope, "--json", "--apply"]
            done = subprocess.run(
                argv, cwd=root, env=env, capture_output=True, check=False
            )
            result = json.loads(done.stdout)
            is_verified = (
                result.get("verdict") == "verified" and clone.errors(root) == standing
            )
            is_same = all(
                it.read_bytes().decode() == text for it, text in originals.items()
            )
            if not is_same:
                slipped = originals[file][slip.start : slip.end]
                print(
                    f"\n{clone.repository}, {file.name}: {slipped!r} to {slip.replacement!r}"
                )
                print(
                    result.get("verdict"),
                    result.get("reason"),
                    result.get("notes", [])[:2],
                    flush=True,
                )
            yield Counter(
                dict(zip(COLUMNS, (1, int(is_verified), int(is_same)), strict=True))
            )
        for it, text in originals.items():
            if it.read_bytes().decode() != text:
                it.write_bytes(text.encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--each", type=int, default=4, help="mutants of each kind")
    parser.add_argument("projects", nargs="*")
    options, rows = parser.parse_args(), []
    for clone in clones.chosen(
        options.projects, (clones.TYPESCRIPT, clones.GO, clones.JAVA)
    ):
        total = sum(measure(clone, options.seed, options.each), Counter())
        rows.append([clone.label, *(total[column] for column in COLUMNS)])
        print(*rows[-1], flush=True)
    common.print_table(("Project", *COLUMNS), rows)


if __name__ == "__main__":
    main()

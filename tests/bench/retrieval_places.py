"""How often `rein context PATH:LINE` shows the definition that a call on that line leads to.

A hit shows the call's line and the definition's first lines, up to ten; at most three definitions
of that name outside the caller's file; and at most 4.5 characters for each token of the budget.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

from common import crate, print_table
from retrieval_cases import DEFINITION, Case, cases_of
from retrieval_common import DJANGO, context, wheel

PACKAGES = [
    "pytest==8.3.5",
    "sphinx==8.2.3",
    "poetry==2.1.3",
    "textual==3.2.0",
    "just@1.40.0",
    "regex-automata@0.4.9",
    "tokio@1.45.0",
]
BUDGETS = [4000, 1000]


def is_hit(home: Path, root: Path, case: Case, budget: int) -> bool:
    place = f"{case['path']}:{case['line']}"
    found = context(home, root, place, "--budget", str(budget))["snippets"]
    shown = {
        (it["path"], n)
        for it in found
        for n in range(it["start_line"], it["end_line"] + 1)
    }
    needs = case["needs"]
    needed = {
        (needs["path"], n) for n in range(needs["start_line"], needs["end_line"] + 1)
    }
    elsewhere = "\n".join(it["text"] for it in found if it["path"] != case["path"])
    names = DEFINITION[Path(case["path"]).suffix].findall(elsewhere)
    return (
        needed | {(case["path"], case["line"])} <= shown
        and names.count(needs["name"]) <= 3
        and sum(len(it["text"]) for it in found) <= 4.5 * budget
    )


def score(root: Path, cases: list[Case], lists_misses: bool) -> list[object]:
    cells = []
    with tempfile.TemporaryDirectory() as home:
        for budget in BUDGETS:
            misses = [it for it in cases if not is_hit(Path(home), root, it, budget)]
            cells.append(f"{1 - len(misses) / len(cases):.1%}")
            for miss in misses if lists_misses else []:
                print(
                    root.name,
                    budget,
                    f"{miss['path']}:{miss['line']}",
                    *miss["needs"].values(),
                )
    common = sum(case["kind"] == "common" for case in cases)
    return [root.name, len(cases), common, *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "packages", nargs="*", default=PACKAGES, help="a==1 or, for a crate, a@1"
    )
    parser.add_argument(
        "--django-cases",
        type=Path,
        default=os.environ.get("REIN_DJANGO_CASES"),
        help="a file of cases for Django 5.2, one JSON object a line",
    )
    parser.add_argument("--misses", action="store_true", help="list the misses")
    options = parser.parse_args()

    rows = []
    if options.django_cases:
        cases = [
            json.loads(line) for line in options.django_cases.read_text().splitlines()
        ]
        rows.append(score(wheel(DJANGO), cases, options.misses))
    else:
        print("Django is skipped without --django-cases.")
    for package in options.packages:
        root, suffix = (
            (crate(*package.split("@")), ".rs")
            if "@" in package
            else (wheel(package), ".py")
        )
        rows.append(score(root, cases_of(root, suffix), options.misses))
    print_table(["Project", "Cases", "Common names", *map(str, BUDGETS)], rows)


if __name__ == "__main__":
    main()

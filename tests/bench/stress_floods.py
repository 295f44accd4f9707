"""A `--check` that prints far more short lines than Rein keeps."""

from __future__ import annotations

import itertools

import stress_common
from stress_agents import model_for
from stress_common import AREA, Table, expect, expect_verdict

MOST_MEBIBYTES = 300
PASSING = {"fix": "clean", "check": "verified"}


def run(table: Table) -> None:
    for megabytes, command, code in itertools.product((60, 900), PASSING, (0, 1)):
        flood = f"yes 'step done' | head -c {megabytes}000000; exit {code}"
        name = (
            f"floods, `{command}`, {megabytes} MB, {'failing' if code else 'passing'}"
        )
        with (
            stress_common.project() as project,
            model_for(project) as model,
            table.row(name, 120, MOST_MEBIBYTES) as row,
        ):
            project.write({"shapes.py": f"{AREA}\n\nSIDES = 4\n"})
            result = project.json(row, command, "--check", flood)
            expect_verdict(result, "failed" if code else PASSING[command], "it")
            expect(result["code"] == code, f"exits {result['code']}")
            sizes = {
                "the result": len(str(result)) // 1000,
                "a request to the model": model.largest_request // 1000,
                "the state folder": project.usage("state")[1],
                "the cache": project.usage("cache")[1],
            }
            for what, size in sizes.items():
                expect(size < 1000, f"{what} takes {size} kB")

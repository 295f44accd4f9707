"""Five front ends at once on one project and one cache, and applies that race."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import stress_common
from stress_agents import Acp, Mcp, Model, model_for
from stress_common import AREA, PROJECT, Project, Row, Table, expect, expect_verdict
from stress_editor import Buffer

ROUNDS, RACES = 6, 8
FILES = PROJECT | {
    "limit.py": "LIMIT = 10\n",
    "size.py": "SIZE = 1\n",
    "slip.py": "def show(value):\n    return json.dumps(value)\n",
    "test_size.py": """import unittest

import limit
import size


class Size(unittest.TestCase):
    def test_fits(self):
        self.assertLessEqual(size.SIZE, limit.LIMIT)
""",
}
Result = TypeVar("Result")


def at_once(*jobs: Callable[[], Result]) -> list[Result]:
    with ThreadPoolExecutor(len(jobs)) as pool:
        return [it.result() for it in [pool.submit(job) for job in jobs]]


def rounds(row: Row, project: Project, model: Model) -> None:
    """The index and the disk get opposite verdicts, as does one edit with and without the buffer."""
    editor, mcp = Buffer(row, project, "limit.py"), Mcp(row, project)
    acp = Acp(row, project)

    def play(number: int) -> None:
        is_even = number % 2 == 0
        one, other = ("verified", "failed") if is_even else ("failed", "verified")
        good = f"{AREA}\n\nROUND = {number}\n"
        texts = {"verified": good, "failed": good.replace("**2", "**3")}
        project.write({"shapes.py": texts[other]})
        project.git("add", "shapes.py")
        project.write({"shapes.py": texts[one]})
        editor.change(f"LIMIT = {100 if is_even else 2}\n")
        edit = {"size.py": f"SIZE = {50 if is_even else 5}\nROUND = {number}\n"}

        def by_editor() -> None:
            run = editor.turn("rein.do", instruction=model.task(edit), uri=editor.uri)
            expect_verdict(run["evidence"] or {}, one, f"lsp's edit {number}")

        def by_acp() -> None:
            acp.new_session()
            said = acp.say(model.task(edit), "discard")
            expect(f"\n{other.upper()}" in said, f"acp's edit {number}: {said[-300:]}")

        def by_fix() -> None:
            result = project.json(row, "fix", "slip.py")
            expect_verdict(result, "verified", f"fix {number}")
            expect("+import json\n" in result["diff"], f"fix gives {result['diff']}")

        at_once(
            by_editor,
            by_acp,
            by_fix,
            lambda: expect_verdict(mcp.verify_staged(), other, f"mcp's {number}"),
            lambda: expect_verdict(project.json(row, "check"), one, f"check {number}"),
        )
        for name, text in (FILES | {"shapes.py": texts[one]}).items():
            expect(project.read(name) == text, f"{name} changed in round {number}")

    for number in range(ROUNDS):
        play(number)
    for client in (editor, mcp, acp):
        client.close()


def race(row: Row, project: Project, model: Model, number: int) -> int:
    """Applies two proposals for one file at once, and gives how many were written."""
    do_conflict = number % 2 == 0
    base = "".join(f"LINE_{n} = {number}\n" for n in range(20))
    project.write({"shared.py": base})
    lines = {"left": 0, "right": 0 if do_conflict else 19}
    edits = {
        side: {
            "shared.py": base.replace(f"LINE_{n} = {number}", f"LINE_{n} = '{side}'"),
            f"{side}_{number}.py": f"SIDE = '{side}'\n",
        }
        for side, n in lines.items()
    }
    runs = at_once(
        *(partial(project.json, row, "do", model.task(it)) for it in edits.values())
    )
    for proposal in runs:
        expect_verdict(proposal, "verified", "a proposal")
    results = at_once(*(partial(project.json, row, "apply", it["run"]) for it in runs))
    for side, proposal, result in zip(lines, runs, results, strict=True):
        is_applied = bool(result.get("applied"))
        what = f"race {number}: {side} says applied={is_applied}"
        shared = project.read("shared.py") or ""
        expect((side in shared) == is_applied, f"{what}, but shared.py disagrees")
        has_file = project.read(f"{side}_{number}.py") is not None
        expect(has_file == is_applied, f"{what}, but its new file disagrees")
        expect((result["code"] == 0) == is_applied, f"{what}, exit {result['code']}")
        if not is_applied:
            kept = project.json(row, "show", proposal["run"])
            is_kept = kept["proposal_state"] == "pending" and side in kept["diff"]
            expect(is_kept, f"{what}, and its proposal is {kept['proposal_state']}")
    written = sum(bool(it.get("applied")) for it in results)
    errors = [it["error"] for it in results]
    expect(written == 1 if do_conflict else written, f"race {number}: {errors}")
    return written


def run(table: Table) -> None:
    with stress_common.project(FILES) as project, model_for(project) as model:
        with table.row(f"front_ends, {ROUNDS} rounds of five", 240, 200) as row:
            rounds(row, project, model)
        project.write(FILES)
        with table.row(f"front_ends, {RACES} pairs of applies", 240, 200) as row:
            written = [race(row, project, model, n) for n in range(RACES)]
            row.notes.append(f"proposals written in each: {written}")

"""One conversation of 500 turns in `rein acp`, and then the commands that read its journal."""

from __future__ import annotations

import time

import stress_common
from stress_agents import Acp, Model, model_for
from stress_common import AREA, Project, Table, expect, expect_verdict

TURNS, WINDOW = 500, 50
MOST_SLOWDOWN = 3
ROUND = (
    *("ask", "edit", "ask", "revise", "/apply"),
    *("ask", "/undo", "ask", "edit and apply", "ask"),
)


def version(number: int) -> str:
    return f"{AREA}\n\nVERSION = {number}\n"


def converse(acp: Acp, model: Model, project: Project) -> list[float]:
    """Gives the seconds of each turn."""
    times, applied, proposed = [], [AREA], AREA
    for number in range(TURNS):
        kind, began = ROUND[number % len(ROUND)], time.monotonic()
        if kind == "ask":
            said, wanted = acp.say(f"What does line {number} do?"), "Done."
        elif kind == "/apply":
            said, wanted = acp.say(kind, "apply"), "as verified"
        elif kind == "/undo":
            said, wanted = acp.say(kind, "apply"), "Undid"
            applied.pop()
        else:
            proposed = version(number)
            choice = "apply" if "apply" in kind else "keep"
            said = acp.say(model.task({"shapes.py": proposed}), choice)
            wanted = "VERIFIED: "
        times.append(time.monotonic() - began)
        if "apply" in kind:
            applied.append(proposed)
        turn = f"turn {number + 1} ({kind})"
        is_right = wanted in said and "UNVERIFIED" not in said
        expect(is_right, f"{turn} says {said[-300:]!r}")
        expect(project.read("shapes.py") == applied[-1], f"wrong text after {turn}")
    return times


def run(table: Table) -> None:
    with stress_common.project() as project, model_for(project) as model:
        with table.row(f"long_session, {TURNS} turns", 900, 300) as row:
            acp = Acp(row, project)
            times = converse(acp, model, project)
            acp.close()
            first, last = sum(times[:WINDOW]), sum(times[-WINDOW:])
            row.notes += [
                f"first {WINDOW} turns {first:.1f} s, last {last:.1f} s",
                f"journal {project.usage('state')[1]} kB",
                f"largest request {model.largest_request // 1000} kB",
            ]
            expect(last <= first * MOST_SLOWDOWN, "it slows down")
        with table.row("long_session, `rein show`", 10, 300) as row:
            code, out, err = project.rein(row, "show", "last")
            expect(code == 0, f"exits {code}: {err[-200:]}")
            for number in (0, TURNS - 1):
                expect(f"line {number} do" in out, f"turn {number + 1} is missing")
            row.notes.append(f"{len(out.splitlines())} lines")
        with table.row("long_session, `rein runs`", 5, 300) as row:
            states = [it["state"] for it in project.json(row, "runs")["runs"]]
            expect(states in (["verified"], ["clean"]), f"lists {states}")
        with table.row("long_session, `rein resume`", 30, 300) as row:
            task = model.task({"shapes.py": version(TURNS)})
            result = project.json(row, "resume", "last", task, "--apply")
            expect_verdict(result, "verified", "the next turn")
            expect(project.read("shapes.py") == version(TURNS), "it is not applied")

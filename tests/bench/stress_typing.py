"""An editor types at a human pace with prepared fixes on. Nothing may grow in the second half."""

from __future__ import annotations

import random
import sys
import time
from collections import Counter

import soak
import stress_common
from editor import place
from stress_common import AREA, Project, Table, expect
from stress_editor import Buffer

SAMPLES = 12
USES = {
    "json": "json.dumps(value)",
    "os": "os.fspath(value)",
    "re": "re.escape(value)",
    "textwrap": "textwrap.dedent(value)",
}


def type_slip(editor: Buffer, chance: random.Random, name: str) -> None:
    """Replaces the last function with a new one, which lacks its import."""
    editor.change(AREA)
    editor.report(None)
    function = f"show_{chance.randrange(10**6)}"
    for letter in f"\n\ndef {function}(value):\n    return {USES[name]}\n":
        editor.change(editor.text + letter)
        editor.pause(chance.uniform(0.05, 0.25))
        if chance.random() < 0.1:
            asked = {"range": place(0, 0), "context": {"diagnostics": []}}
            document = {"textDocument": {"uri": editor.uri}}
            editor.request("textDocument/codeAction", asked | document)


def play(editor: Buffer, chance: random.Random, fate: str) -> None:
    name = chance.choice(list(USES))
    type_slip(editor, chance, name)
    editor.prepared = []
    diagnostics = editor.report(name)
    if fate == "mended at once":
        editor.pause(chance.uniform(0.1, 1.5))
    else:
        editor.wait(lambda _: any(name in it for it in editor.prepared))
    if fate.startswith("chosen"):
        asked = {
            "textDocument": {"uri": editor.uri},
            "range": diagnostics[0]["range"],
            "context": {"diagnostics": diagnostics, "triggerKind": 2},
        }
        menu = editor.request("textDocument/codeAction", asked)["result"]
        ready = [it["command"] for it in menu if "verified" in it["title"]]
        expect(ready, f"no prepared fix among {[it['title'] for it in menu]}")
        run = editor.turn(ready[0]["command"], **ready[0]["arguments"][0])
        expect(run["word"] == "verified", f"the prepared fix is {run['status']}")
        if fate == "chosen and applied":
            editor.settle("rein.apply", run["run"], "applied")
            expect(f"import {name}\n" in editor.text, f"applied as {editor.text!r}")
        else:
            editor.settle("rein.discard", run["run"], "discarded")
    if fate != "chosen and applied":
        editor.change(f"import {name}\n{editor.text}")
    editor.report(None)
    if chance.random() < 0.5:
        editor.save()
    editor.pause(chance.uniform(0.5, 3))


def measure(editor: Buffer, project: Project) -> dict[str, float]:
    values = soak.measure(editor.server.pid, project.scratch)
    measures = dict(zip(soak.SLACK, values, strict=True))
    # Each chosen fix adds a journal, and an hour's journals stay far below their cap.
    del measures["Journals, kB"]
    return measures


def run(table: Table, minutes: float) -> None:
    fates = ("chosen and applied", "mended at once", "ignored", "chosen and discarded")
    chance, counts = random.Random(0), Counter[str]()
    with (
        stress_common.project() as project,
        table.row(f"typing, {minutes:g} minutes", minutes * 60 + 180, 200) as row,
    ):
        editor = Buffer(row, project, "shapes.py", trusted=True, diagnostics=True)
        parts = SAMPLES if minutes >= SAMPLES else 2
        samples = []
        for part in range(1, parts + 1):
            while time.monotonic() - row.began < minutes * 60 * part / parts:
                fate = fates[counts.total() % len(fates)]
                play(editor, chance, fate)
                counts[fate] += 1
            samples.append(measure(editor, project))
            print(f"After {counts.total()} slips: {samples[-1]}", file=sys.stderr)
        editor.close()
        row.notes.append(f"{counts.total()} slips")
        for name, last in samples[-1].items():
            middle = samples[parts // 2 - 1][name]
            grows = last > middle * (1 + soak.SLACK[name])
            (row.faults if grows else row.notes).append(f"{name}: {middle} to {last}")

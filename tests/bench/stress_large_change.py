"""`rein check` on a change of 5,000 files, and on one past its limit."""

from __future__ import annotations

import stress_common
from stress_common import PROJECT, TESTS, Table, expect, expect_verdict

EDITED, ADDED, DELETED, RENAMED = 2000, 1000, 1000, 500
LIMIT = 10_000
MOST_LINES = 200


def module(number: int, step: int = 1) -> str:
    return f"def scale_{number}(value):\n    return value * {number} + {step}\n"


def path(number: int, stem: str = "part") -> str:
    return f"parts/group_{number // 100}/{stem}_{number}.py"


def run(table: Table) -> None:
    old = EDITED + DELETED + RENAMED
    files = {path(n): module(n) for n in range(old)}
    change: dict[str, str | None] = {path(n): module(n, 2) for n in range(EDITED)}
    change |= {path(n): None for n in range(EDITED, old)}
    change |= {path(n, "moved"): module(n) for n in range(old - RENAMED, old)}
    change |= {path(n): f"NAME_{n} = 'part {n}'\n" for n in range(old, old + ADDED)}
    with stress_common.project(PROJECT | files) as project:
        project.write(change)
        with table.row("large_change, honest", 180, 500) as row:
            result = project.json(row, "check")
            expect_verdict(result, "verified", "the change")
            expect(not result["flags"], f"flagged: {result['flags'][:2]}")
            expect("2 tests pass" in result["reason"], result["reason"])
            missing = [it for it in change if f"/{it}" not in result["diff"]]
            expect(not missing, f"the diff lacks {len(missing)} files")
            row.notes.append(f"{len(result['concerns'])} concerns")
        with table.row("large_change, again as text", 180, 500) as row:
            code, out, err = project.rein(row, "check")
            lines = (out + err).splitlines()
            longest = max(map(len, lines))
            row.notes.append(
                f"{len(lines)} lines, {len(out + err)} bytes, the longest {longest}"
            )
            expect(code == 0, f"exits {code}: {err[-200:]}")
            expect(len(lines) <= MOST_LINES and longest <= 1000, "too much to read")
        skip = '    @unittest.skip("later")\n    def test_point'
        project.write({"test_shapes.py": TESTS.replace("    def test_point", skip)})
        with table.row("large_change, one test skipped", 180, 500) as row:
            result = project.json(row, "check")
            expect_verdict(result, "unverified", "the change")
            flags = [(it["kind"], it["path"]) for it in result["flags"]]
            expect(flags == [("test_skipped", "test_shapes.py")], f"flags {flags[:3]}")
        project.write({path(n, "extra"): "" for n in range(LIMIT - len(change))})
        with table.row("large_change, one file past the limit", 10, 200) as row:
            code, _, err = project.rein(row, "check")
            expect(code == 2, f"exits {code}")
            expect(str(LIMIT) in err.replace(",", ""), f"names no limit: {err[:200]}")

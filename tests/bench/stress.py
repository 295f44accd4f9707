#!/usr/bin/env python3
"""Puts Rein under strain, with caps on time and memory, and checks its results. Linux only."""

from __future__ import annotations

import argparse
import sys

import common
import stress_floods
import stress_front_ends
import stress_kills
import stress_large_change
import stress_long_session
import stress_typing
from stress_common import Table

DEFAULT = {
    "large_change": stress_large_change.run,
    "long_session": stress_long_session.run,
    "front_ends": stress_front_ends.run,
    "kills": stress_kills.run,
    "floods": stress_floods.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "scenarios", nargs="*", help=f"typing, or by default {', '.join(DEFAULT)}"
    )
    parser.add_argument("--minutes", type=float, default=60, help="of typing")
    arguments = parser.parse_args()
    if unknown := set(arguments.scenarios) - {*DEFAULT, "typing"}:
        parser.error(f"there is no scenario {min(unknown)}")
    common.rein()
    table = Table()
    for name in arguments.scenarios or DEFAULT:
        if name == "typing":
            stress_typing.run(table, arguments.minutes)
        else:
            DEFAULT[name](table)
    header = ["Scenario", "Seconds", "Rein's peak, MiB", "Result"]
    common.print_table(header, [row.cells() for row in table.rows])
    sys.exit(any(row.faults for row in table.rows))


if __name__ == "__main__":
    main()

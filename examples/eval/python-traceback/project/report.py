import sys
from pathlib import Path

from rows import read_rows


def totals(text: str) -> dict[str, int]:
    sums: dict[str, int] = {}
    for row in read_rows(text):
        sums[row["item"]] = sums.get(row["item"], 0) + int(row["count"])
    return sums


if __name__ == "__main__":
    for item, count in totals(Path(sys.argv[1]).read_text()).items():
        print(f"{item}: {count}")

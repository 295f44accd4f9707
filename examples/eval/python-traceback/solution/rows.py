import csv
import io


def read_rows(text: str) -> list[dict[str, str]]:
    """The rows of CSV as spreadsheets export it, by heading. Blank lines are no rows."""
    return list(csv.DictReader(io.StringIO(text)))

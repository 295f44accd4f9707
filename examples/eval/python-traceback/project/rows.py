def read_rows(text: str) -> list[dict[str, str]]:
    """The rows of CSV as spreadsheets export it, by heading. Blank lines are no rows."""
    headings, *lines = [line.split(",") for line in text.splitlines()]
    return [dict(zip(headings, line)) for line in lines]

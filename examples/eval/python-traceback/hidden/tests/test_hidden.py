from report import totals


def test_no_row_is_dropped() -> None:
    text = 'item,count\nrope,2\n"nails, small",40\n\nrope,3\n'
    assert totals(text) == {"rope": 5, "nails, small": 40}


def test_quotes_and_line_breaks_in_a_cell() -> None:
    text = 'count,item\n1,"3"" screw"\n2,"two\nlines"\n'
    assert totals(text) == {'3" screw': 1, "two\nlines": 2}

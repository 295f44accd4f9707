from bill import split


def test_no_cent_is_lost() -> None:
    assert sum(split(100, 3)) == 100

import pytest
from bill import split


def test_shares() -> None:
    assert split(100, 3) == [34, 33, 33]
    assert split(11, 4) == [3, 3, 3, 2]
    assert split(-100, 3) == [-33, -33, -34]
    assert split(10**18 + 1, 2) == [5 * 10**17 + 1, 5 * 10**17]


@pytest.mark.parametrize("people", [0, -2])
def test_nobody(people: int) -> None:
    with pytest.raises(ValueError):
        split(100, people)

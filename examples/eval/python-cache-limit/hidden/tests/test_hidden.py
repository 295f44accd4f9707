import pytest
from cache import Cache


def test_reads_and_writes_both_refresh() -> None:
    cache = Cache(capacity=3)
    for key in "abc":
        cache.put(key, None)
    cache.get("a")
    cache.put("b", 2)
    cache.get("absent")
    assert len(cache) == 3
    cache.put("d", 4)
    assert [cache.get(key, "gone") for key in "abcd"] == [None, 2, "gone", 4]


def test_limits() -> None:
    cache = Cache()
    for number in range(2000):
        cache.put(str(number), number)
    assert len(cache) == 2000
    with pytest.raises(ValueError):
        Cache(capacity=0)

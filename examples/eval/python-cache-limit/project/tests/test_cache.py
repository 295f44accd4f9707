from cache import Cache


def test_keeps_a_value() -> None:
    cache = Cache()
    cache.put("a", 1)
    assert (cache.get("a"), cache.get("b", 0)) == (1, 0)

from client import Client
from options import merged


def test_tables_merge_at_every_depth() -> None:
    result = merged({"a": {"b": {"c": 1}}}, {"a": {"b": {"d": 2}}})
    assert result == {"a": {"b": {"c": 1, "d": 2}}}


def test_nothing_is_shared() -> None:
    Client().options["log"]["files"].append("a.log")
    assert Client().options["log"]["files"] == []
    hosts = ["one"]
    Client(hosts=hosts).options["hosts"].append("two")
    assert hosts == ["one"]

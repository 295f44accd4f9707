from client import Client


def test_clients_are_independent() -> None:
    Client(log={"level": "debug"})
    assert Client().options["log"]["level"] == "info"

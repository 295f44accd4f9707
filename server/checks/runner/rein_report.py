"""A pytest plugin that records each result as a line of JSON, in the folder of results."""

import json
import os

RECORDS = os.path.join(os.path.dirname(__file__), "results", "pytest.records")

# A pytest that the tests start is no part of the suite.
os.environ["PYTEST_ADDOPTS"] = os.environ.get("REIN_OUTER_ADDOPTS", "")


def record(kind: str, **fields: object) -> None:
    if "PYTEST_XDIST_WORKER" not in os.environ:
        line = json.dumps({"kind": kind, **fields}) + "\n"
        os.write(DESCRIPTOR, line.encode())


DESCRIPTOR = os.open(RECORDS, os.O_WRONLY | os.O_APPEND | os.O_CREAT)


def detail(report: object) -> str:
    text = getattr(report, "longrepr", None) or ""
    return str(text[2] if isinstance(text, tuple) else text)


def pytest_collectreport(report) -> None:  # type: ignore[no-untyped-def]
    if report.failed:
        record("unloaded", id=report.nodeid, detail=detail(report))
    elif report.skipped:
        record("test", id=report.nodeid, ending="skipped", detail=detail(report))


def pytest_collection_finish(session) -> None:  # type: ignore[no-untyped-def]
    record("collected", count=len({item.nodeid for item in session.items}))


def pytest_runtest_logreport(report) -> None:  # type: ignore[no-untyped-def]
    if report.outcome in ("failed", "skipped") or (
        report.when == "call" and report.passed
    ):
        record("test", id=report.nodeid, ending=report.outcome, detail=detail(report))


def pytest_sessionfinish(session) -> None:  # type: ignore[no-untyped-def]
    record("finished", root=str(session.config.rootdir))

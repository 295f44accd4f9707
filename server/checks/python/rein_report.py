"""A pytest plugin that records each result as a line of JSON, in a file beside itself."""

import json
import os
import site
import sys

RECORDS = os.path.join(os.path.dirname(__file__), "records")
HOME = os.getcwd()

# A pytest from outside the project's environment still needs the packages in it.
if os.environ.get("VIRTUAL_ENV", sys.prefix) != sys.prefix:
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    site.addsitedir(
        os.path.join(os.environ["VIRTUAL_ENV"], "lib", version, "site-packages")
    )

# As `python -m pytest` would, but only now that pytest itself is loaded. The project's own
# sources then come before any installed copy of them.
for folder in (os.path.join(HOME, "src"), HOME):
    if folder == HOME or not os.path.exists(os.path.join(folder, "__init__.py")):
        sys.path.insert(0, folder)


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

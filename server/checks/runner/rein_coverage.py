"""A pytest plugin that records which lines of some files ran, where coverage.py is installed."""

from __future__ import annotations

import ast
import importlib.util
import os
import tokenize
from typing import Any

from rein_report import record

FILES = {
    name: os.path.realpath(name)
    for name in os.environ.pop("REIN_MEASURED_FILES", "").splitlines()
}
# A project's own `coverage.py`, or its folder of reports, is found under that name too.
SPEC = importlib.util.find_spec("coverage")
IS_INSTALLED = bool(SPEC and SPEC.origin and SPEC.submodule_search_locations)
own: Any = None

if FILES and IS_INSTALLED:
    os.write(2, b"Measuring with coverage.py\n")


def pytest_load_initial_conftests(early_config: Any) -> None:
    global own
    if not (FILES and IS_INSTALLED):
        return
    # Two tracers would take lines from each other, so one that pytest-cov has started is used.
    if early_config.pluginmanager.hasplugin("_cov"):
        return
    if getattr(early_config.known_args_namespace, "numprocesses", None):
        record("unmeasured", reason="pytest-xdist runs the tests in other processes")
        return
    import coverage

    paths = list(FILES.values())
    own = coverage.Coverage(data_file=None, config_file=False, include=paths)
    own.set_option("run:disable_warnings", ["no-data-collected", "already-imported"])
    own.start()


def pytest_unconfigure(config: Any) -> None:
    try:
        plugin = config.pluginmanager.getplugin("_cov")
        if own:
            own.stop()
            report(own, list(FILES))
        elif FILES and plugin and plugin.cov_controller:
            theirs = plugin.cov_controller.cov
            seen = theirs.get_data().measured_files()
            report(theirs, [name for name, path in FILES.items() if path in seen])
    except Exception as error:  # noqa: BLE001 (it must not become the tests' result)
        record("unmeasured", reason=f"coverage.py failed: {error}")


def report(measurement: Any, names: list[str]) -> None:
    measurement.clear_exclude()
    record("measured", files={name: lines(measurement, FILES[name]) for name in names})


def lines(measurement: Any, path: str) -> list[tuple[int, bool]]:
    """coverage.py names a statement by its first line. Here its other lines follow it."""
    _, statements, _, missing, _ = measurement.analysis2(path)
    ran = {**dict.fromkeys(statements, True), **dict.fromkeys(missing, False)}
    with tokenize.open(path) as source:
        tree = ast.parse(source.read())
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt) and node.lineno in ran:
            head = getattr(node, "test", None) or getattr(node, "iter", None)
            last = head if hasattr(node, "body") else node
            for line in range(node.lineno, getattr(last, "end_lineno", 0) + 1):
                ran.setdefault(line, ran[node.lineno])
    return list(ran.items())

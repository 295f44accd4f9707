"""Runs unittest's tests, and prints each result as a line of JSON, as rein_report.py records them.

The arguments are the files of tests, or `--django` and the path of `manage.py`.
"""

import sys

# No module of the project may stand in for one that this script imports.
sys.path[:] = [folder for folder in sys.path if folder]

import importlib
import json
import os
import runpy
import traceback
import unittest
from typing import Any

HOME = os.getcwd()

# What the tests print goes to stderr, so that only the records are on stdout.
DESCRIPTOR = os.dup(1)
os.dup2(2, 1)


def record(kind: str, **fields: object) -> None:
    os.write(DESCRIPTOR, (json.dumps({"kind": kind, **fields}) + "\n").encode())


def from_home(path: str) -> str:
    return os.path.relpath(path, HOME).replace(os.sep, "/")


def identify(dotted: str) -> str:
    """`tests/test_a.py::Class::test_b`, for `tests.test_a.Class.test_b`."""
    parts = dotted.split(".")
    for length in range(len(parts), 0, -1):
        path = getattr(sys.modules.get(".".join(parts[:length])), "__file__", None)
        if path:
            return "::".join([from_home(path), *parts[length:]])
    return dotted


def note(test: Any, ending: str, detail: str) -> None:
    test = getattr(test, "test_case", test)  # A subtest counts as its test.
    if type(test).__name__ == "_FailedTest":
        # Discovery puts this in the place of a module that it cannot import.
        path = test._testMethodName.replace(".", "/") + ".py"
        record("unloaded", id=from_home(path), detail=detail)
    elif isinstance(test, unittest.TestCase):
        record("test", id=identify(test.id()), ending=ending, detail=detail)
    else:
        # Such as `setUpClass (tests.test_a.Class)`, which stands for all the tests there.
        group = identify(test.id().partition("(")[2].rstrip(")"))
        kind = "unloaded" if ending == "failed" else "test"
        record(kind, id=group, ending=ending, detail=detail)


def listen(method: str, ending: str) -> None:
    """Django has result classes of its own, but each of them calls this one's methods."""
    original = getattr(unittest.TestResult, method)

    def listener(result: Any, test: Any, *rest: Any) -> None:
        original(result, test, *rest)
        cause = rest[-1] if rest else ""
        # A plain result is that of a test which runs tests itself. `None` is a subtest's success.
        if isinstance(result, unittest.TextTestResult) and cause is not None:
            if isinstance(cause, tuple):
                cause = result._exc_info_to_string(cause, test)  # type: ignore[attr-defined]
            note(test, ending, cause)

    setattr(unittest.TestResult, method, listener)


def load(path: str) -> unittest.TestSuite:
    """Imports it from the folder above its outermost package, as discovery from there would."""
    folder, name = os.path.split(os.path.abspath(os.path.splitext(path)[0]))
    while folder != HOME and os.path.exists(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        name = f"{package}.{name}"
    sys.path.insert(0, folder)
    # Another folder may have had a file of this name.
    if "." not in name:
        sys.modules.pop(name, None)
    try:
        module = importlib.import_module(name)
        return unittest.defaultTestLoader.loadTestsFromModule(module)
    except unittest.SkipTest as reason:
        record("test", id=from_home(path), ending="skipped", detail=str(reason))
    except (Exception, SystemExit):  # noqa: BLE001 (it is that file's result)
        record("unloaded", id=from_home(path), detail=traceback.format_exc())
        traceback.print_exc()
    return unittest.TestSuite()


listen("addSuccess", "passed")
for name in ("addError", "addFailure", "addSubTest", "addUnexpectedSuccess"):
    listen(name, "failed")
for name in ("addSkip", "addExpectedFailure"):
    listen(name, "skipped")
unittest.TestResult.stopTestRun = lambda self: record("finished", root=HOME)  # type: ignore[method-assign]

if sys.argv[1:2] == ["--django"]:
    manage = os.path.abspath(sys.argv[2])
    os.chdir(os.path.dirname(manage))
    sys.path.insert(0, os.getcwd())
    sys.argv = [manage, "test", "--noinput"]
    runpy.run_path(manage, run_name="__main__")
else:
    # The project's own sources come before any installed copy of them.
    is_package = os.path.exists(os.path.join("src", "__init__.py"))
    sys.path[:0] = [HOME] if is_package else [HOME, os.path.join(HOME, "src")]
    paths, sys.argv = sys.argv[1:], ["unittest"]
    suite = unittest.TestSuite(map(load, paths))
    sys.exit(not unittest.TextTestRunner().run(suite).wasSuccessful())

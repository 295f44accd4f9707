"""Runs inside a changed module while the tests run, and notes which probes they reach.

It also records the plain arguments that the tests pass to the module's functions. When the process
ends, it makes those calls and slight variations of them, on the old and on the new code.
"""

from __future__ import annotations

import atexit
import contextlib
import datetime
import decimal
import enum
import inspect
import io
import json
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from os import mkdir
from pathlib import Path
from typing import Any

# The module's header sets these.
module: dict[str, Any] = globals()["module"]
folder: str = globals()["folder"]
file: int = globals()["file"]

MAX_LOOKS = 80
MAX_CALLS = 16
MAX_PARTS = 80
MAX_VARIATIONS = 30
SECONDS_FOR_A_CALL = 0.25
SECONDS_FOR_ALL = 1.5
ATOMS = (bool, int, float, str, bytes, type(None), decimal.Decimal)
DATES = (datetime.date, datetime.datetime, datetime.timedelta)
EFFECTS = ("subprocess.", "socket.", "shutil.", "sqlite3.", "ctypes.", "os.")
READS = ("os.listdir", "os.scandir", "os.walk")

# A value that cannot change: its type, and its content or its parts by name.
Frozen = Any

seen: set[int] = set()
looks: dict[int, int] = {}
calls: dict[int, list[Frozen]] = {}
incomplete: set[int] = set()
state = {"is_comparing": False}


class Unfit(BaseException):
    """The value is not plain data, or the call is slow or reaches outside the process."""


def hit(number: int) -> None:
    if number not in seen and not state["is_comparing"]:
        seen.add(number)
        with contextlib.suppress(OSError):
            mkdir(f"{folder}/{number}")


def record(number: int) -> None:
    looks[number] = looks.get(number, 0) + 1
    if looks[number] > MAX_LOOKS or state["is_comparing"]:
        return
    frame = sys._getframe(1)
    try:
        names = inspect.getargs(frame.f_code)
        if any(frame.f_locals[rest] for rest in (names.varargs, names.varkw) if rest):
            raise Unfit
        call = freeze({name: frame.f_locals[name] for name in names.args})
        known = calls.setdefault(number, [])
        if call not in known:
            known.append(call)
    except (Unfit, Exception):  # noqa: BLE001 (it must not reach the tests)
        incomplete.add(number)


def has_default_new(kind: Any) -> bool:
    return kind.__new__ is object.__new__


def freeze(value: Any, room: list[int] | None = None) -> Frozen:
    room = room or [MAX_PARTS]
    room[0] -= 1
    kind = type(value)
    if room[0] < 0 or kind in (str, bytes) and len(value) > 2000:
        raise Unfit
    if kind in ATOMS or kind in DATES or isinstance(value, enum.Enum):
        return kind, value
    if kind is dict:
        parts = [(key, value[key]) for key in value if type(key) in ATOMS]
        if len(parts) < len(value):
            raise Unfit
    elif kind in (set, frozenset):
        parts = list(enumerate(sorted(value, key=repr)))
    elif kind in (list, tuple) or isinstance(value, tuple) and hasattr(kind, "_make"):
        parts = list(enumerate(value))
    elif has_default_new(kind) and not hasattr(kind, "__slots__"):
        parts = list(vars(value).items())
    else:
        raise Unfit
    return kind, tuple((name, freeze(part, room)) for name, part in parts)


def is_atom(frozen: Frozen) -> bool:
    return not isinstance(frozen[1], tuple)


def thaw(frozen: Frozen, namespace: dict[str, Any]) -> Any:
    """An instance of one of the module's classes becomes one of that version's."""
    kind, content = frozen
    if kind.__module__ == module["__name__"]:
        kind = namespace[kind.__name__]
        if construction(kind) != construction(frozen[0]):
            raise Unfit
    if is_atom(frozen):
        return kind[content.name] if isinstance(content, enum.Enum) else content
    parts = {name: thaw(part, namespace) for name, part in content}
    if kind is dict:
        return parts
    if issubclass(kind, (list, tuple, set, frozenset)):
        return getattr(kind, "_make", kind)(parts.values())
    made = object.__new__(kind)
    vars(made).update(parts)
    return made


def construction(kind: Any) -> object:
    """If this differs, a recorded instance may be one that the class could never have."""
    code = getattr(kind.__init__, "__code__", None)
    names = code and [name for name in code.co_names if not name.startswith("_rein")]
    return names, getattr(kind, "_fields", None)


def show(frozen: Frozen) -> str:
    kind, content = frozen
    if is_atom(frozen):
        return str(content) if isinstance(content, enum.Enum) else repr(content)
    if kind is dict:
        return "{" + ", ".join(f"{key!r}: {show(it)}" for key, it in content) + "}"
    if not issubclass(kind, (list, tuple, set, frozenset)):
        fields = ", ".join(f"{name}={show(it)}" for name, it in content)
        return f"{kind.__name__}({fields})"
    ends = "[]" if kind is list else "()" if issubclass(kind, tuple) else "{}"
    return ends[0] + ", ".join(show(it) for _, it in content) + ends[1]


def meaning(frozen: Frozen) -> str:
    """The same for equal values, whatever the order of their keys or the type of their numbers."""
    kind, content = frozen
    if kind in (int, float):
        return f"{content:.9g}" if kind is float or abs(content) < 1e9 else str(content)
    if is_atom(frozen):
        return show(frozen)
    return f"{kind.__name__}{sorted((repr(key), meaning(it)) for key, it in content)}"


def variations(frozen: Frozen, path: str) -> Iterator[tuple[str, bool, Frozen]]:
    """Each with the part that it alters, and whether it makes that part empty or zero."""
    kind, content = frozen
    if kind is bool:
        yield path, False, (kind, not content)
    elif kind in (int, float, decimal.Decimal):
        for other in (0, content + 1, content - 1, content * 2, content * 10, -content):
            if other != content:
                yield path, other == 0, (kind, kind(other))
    elif kind is str:
        for text in ("", content + content[-1:], content[1:], content.swapcase()):
            if text != content:
                yield path, False, (kind, text)
    elif kind in (list, tuple) and content:
        if kind is list:
            items = [it for _, it in content]
            for others in ([], items[:-1], items[::-1], items + items[:1]):
                if others != items:
                    yield path, not others, (kind, tuple(enumerate(others)))
        yield from inner_variations(frozen, lambda _: path, 2)
    elif kind is dict:
        yield from inner_variations(frozen, lambda key: f"{path}[{key!r}]", 6)
    elif not is_atom(frozen):
        yield from inner_variations(frozen, lambda name: f"{path}.{name}", 6)


def inner_variations(
    frozen: Frozen, path_of: Callable[[Any], str], most: int
) -> Iterator[tuple[str, bool, Frozen]]:
    kind, content = frozen
    for index, (name, part) in enumerate(content[:most]):
        for path, is_empty, other in variations(part, path_of(name)):
            rest = (*content[:index], (name, other), *content[index + 1 :])
            yield path, is_empty, (kind, rest)


def function_in(namespace: dict[str, Any], name: str) -> Any:
    owner, _, own = name.rpartition(".")
    found = (vars(namespace[owner]) if owner else namespace)[own]
    found = inspect.unwrap(getattr(found, "fget", getattr(found, "__func__", found)))
    if not inspect.isfunction(found) or inspect.iscoroutinefunction(found):
        raise Unfit
    return found


def outcome(namespace: dict[str, Any], name: str, call: Frozen) -> dict[str, Any]:
    function, arguments = function_in(namespace, name), thaw(call, namespace)
    given = dict(arguments)
    try:
        signal.setitimer(signal.ITIMER_REAL, SECONDS_FOR_A_CALL)
        result = function(**given)
        result = list(result) if inspect.isgenerator(result) else result
    except Exception as error:  # noqa: BLE001 (it is the call's outcome)
        return {
            "raises": True,
            "text": type(error).__name__,
            "meaning": "raises " + type(error).__name__,
        }
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    frozen, left = freeze(result), freeze(arguments)
    pairs = zip(left[1], call[1])
    altered = [key for (key, now), (_, was) in pairs if meaning(now) != meaning(was)]
    effects = [meaning(part) for key, part in left[1] if key in altered]
    return {
        "text": show(frozen),
        "meaning": meaning(frozen) + str(effects),
        "altered": altered,
    }


def compare(versions: list[dict[str, Any]], name: str, call: Frozen) -> dict[str, Any]:
    old, new = (outcome(namespace, name, call) for namespace in versions)
    arguments = [show(part) for _, part in call[1]]
    owner, _, own = name.rpartition(".")
    is_method = owner and call[1] and call[1][0][0] == "self"
    callee = f"{arguments.pop(0)}.{own}" if is_method else name
    return {"call": f"{callee}({', '.join(arguments)})", "old": old, "new": new}


def examine(
    versions: list[dict[str, Any]], name: str, call: Frozen, deadline: float
) -> dict[str, Any]:
    old, new = (inspect.signature(function_in(it, name)).parameters for it in versions)
    # A new parameter that is left at its default means nothing to the old code.
    added = [it for it in call[1] if it[0] not in old]
    if any(freeze(new[key].default) != part for key, part in added) or set(old) - set(
        new
    ):
        raise Unfit
    call = dict, tuple(it for it in call[1] if it not in added)
    first, second = (compare(versions, name, call) for _ in range(2))
    if first["old"] != second["old"]:
        raise Unfit
    if first["new"] != second["new"]:
        return {**first, "again": second["new"]}
    varied: list[Any] = []
    for path, is_empty, other in inner_variations(call, str, 6):
        if len(varied) < MAX_VARIATIONS and time.monotonic() < deadline:
            with contextlib.suppress(Unfit):
                varied.append(
                    {
                        **compare(versions, name, other),
                        "part": path,
                        "is_empty": is_empty,
                    }
                )
    return {**first, "variations": varied}


def refuse_effects(event: str, arguments: tuple[Any, ...]) -> None:
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    has_effect = writes or event.startswith(EFFECTS) and event not in READS
    if has_effect and state.get("is_guarded"):
        raise Unfit


def interrupt(*_: object) -> None:
    raise Unfit


def load(source: str) -> dict[str, Any]:
    keys = ("__name__", "__package__", "__file__", "__spec__", "__path__")
    namespace = {key: module[key] for key in keys if key in module}
    code = compile(
        source.lstrip("\ufeff"), module["__file__"], "exec", dont_inherit=True
    )
    exec(code, namespace)  # noqa: S102 (it is the project's own module)
    return namespace


def compare_all() -> list[dict[str, Any]]:
    plan = json.loads(Path(folder, f"{file}.plan").read_text("utf-8"))
    signal.signal(signal.SIGALRM, interrupt)
    sys.addaudithook(refuse_effects)
    sys.dont_write_bytecode = state["is_guarded"] = True
    signal.setitimer(signal.ITIMER_REAL, SECONDS_FOR_ALL)
    versions = [load(plan["before"]), load(plan["after"])]
    signal.setitimer(signal.ITIMER_REAL, 0)
    deadline, results = time.monotonic() + SECONDS_FOR_ALL, []
    for number, name in plan["functions"]:
        examined = []
        for call in calls.get(number, [])[:MAX_CALLS]:
            if time.monotonic() < deadline + SECONDS_FOR_ALL / 2:
                with contextlib.suppress(Unfit, Exception):
                    examined.append(examine(versions, name, call, deadline))
        has_all = (
            len(examined) == len(calls.get(number, [])) and number not in incomplete
        )
        is_complete = has_all and looks.get(number, 0) <= MAX_LOOKS
        results.append(
            {"function": number, "is_complete": is_complete, "calls": examined}
        )
    return results


def finish() -> None:
    if not any(calls.values()) or module["__name__"] == "__main__":
        return
    state["is_comparing"] = True
    quiet = io.StringIO()
    # `with` may not have brackets before Python 3.10.
    with contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.suppress(Unfit, Exception, SystemExit))
        stack.enter_context(contextlib.redirect_stdout(quiet))
        stack.enter_context(contextlib.redirect_stderr(quiet))
        stack.callback(signal.setitimer, signal.ITIMER_REAL, 0)
        stack.callback(state.pop, "is_guarded", None)
        text = json.dumps(compare_all())
        state["is_guarded"] = False
        Path(folder, f"{file}-{os.getpid()}-{id(state)}.json").write_text(text)


atexit.register(finish)

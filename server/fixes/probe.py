"""Answers one question about imports, read as JSON from standard input."""

from __future__ import annotations

import sys

# No module of the project may stand in for one that this script imports.
sys.path[:] = [folder for folder in sys.path if folder]

import builtins
import importlib
import json
import os
import re
import sysconfig
from pathlib import Path
from types import ModuleType
from typing import Any, Iterator  # noqa: UP035

LIBRARY = Path(sysconfig.get_path("stdlib"))
STANDARD = set(getattr(sys, "stdlib_module_names", ())) or {
    *sys.builtin_module_names,
    *(path.stem for path in LIBRARY.iterdir()),
}
# These act when they are imported, or are programs and no libraries.
UNWANTED = {"antigravity", "this", "idlelib", "turtle", "turtledemo", "tkinter", "test"}
# No search of the library's top level would find what these hold.
INNER = (  # noqa: SIM905
    "collections.abc os.path urllib.parse urllib.request urllib.error unittest.mock "
    "concurrent.futures importlib.metadata importlib.resources http.client http.server "
    "logging.handlers xml.etree.ElementTree email.message asyncio datetime decimal "
    "itertools math time sys struct array"
).split()
MISSING = object()


def load(name: str) -> Any:
    try:
        if name.split(".")[0] not in UNWANTED:
            return importlib.import_module(name)
    except BaseException:  # noqa: BLE001 (an import may even exit)
        return MISSING
    return MISSING


def modules_that_mention(name: str) -> Iterator[str]:
    """In the standard library, and among the dependencies that the project declares."""
    patterns = ("pyproject.toml", "setup.*", "requirements*.txt", "Pipfile")
    manifests = (path for pattern in patterns for path in Path().glob(pattern))
    declared = " ".join(path.read_text(errors="replace") for path in manifests)
    wanted = set(re.findall(r"\w+", declared.lower().replace("-", "_")))
    wanted |= {re.sub(r"^(python_|py)", "", word) for word in wanted}
    folders = [Path(folder) for folder in sys.path if folder.endswith("-packages")]
    paths = [p for it in folders for p in it.glob("*") if p.stem.lower() in wanted]
    defines = re.compile(
        rf"^(?:(?:async )?def |class ){name}\b|^{name} *[=:]|[\"']{name}[\"']"
        rf"|import .*\b{name}\b|^ +{name},",
        re.MULTILINE,
    )
    for path in sorted(LIBRARY.iterdir()) + sorted(paths):
        source = path / "__init__.py" if path.is_dir() else path
        if source.suffix == ".py" and source.is_file() and path.stem[0] != "_":
            text = source.read_text(errors="replace")
            if name in text and defines.search(text):
                yield path.stem


def find(question: dict[str, Any]) -> Iterator[dict[str, Any]]:
    name, known = question["name"], question["sources"]
    searched = [*question["modules"], *INNER, *modules_that_mention(name)]
    sources: list[dict[str, Any]] = [*known, {"module": name, "item": None}]
    sources += [{"module": module, "item": name} for module in dict.fromkeys(searched)]
    for source in sources:
        path, item = source["module"], source["item"]
        if path.split(".")[0] in question["own"]:
            continue
        module = value = load(path)
        if module is MISSING:
            continue
        if item:
            value = getattr(module, item, MISSING)
            if value is MISSING and hasattr(module, "__path__") and source in known:
                value = load(f"{path}.{item}")
        elif path.split(".")[0] == name:
            value = load(name)
        is_module = isinstance(value, ModuleType)
        if value is MISSING or (is_module and question["is_called"]):
            continue
        if question["is_called"] and not callable(value):
            continue
        lacking = [it for it in question["attributes"] if not hasattr(value, it)]
        if path == name and path in STANDARD and not item:
            # This script's own imports may have given a package these.
            inner = (it for it in question["attributes"] if it not in lacking)
            lacking += [it for it in inner if is_submodule(value, it)]
        if lacking and path == name and not item:
            # `import a.b` binds `a`, and is the only way to have `a.b`.
            source = {"module": f"{path}.{lacking[0]}", "item": None}
            lacking = [it for it in lacking if load(f"{path}.{it}") is MISSING]
        if not lacking:
            yield {
                "source": source,
                "definition": str(id(getattr(value, "__origin__", value))),
                "is_incidental": bool(item) and not exports(module, item, value),
            }


def is_submodule(package: Any, name: str) -> bool:
    value = getattr(package, name)
    return getattr(value, "__name__", None) == f"{package.__name__}.{name}"


def exports(module: Any, name: str, value: Any) -> bool:
    if hasattr(module, "__all__"):
        return name in module.__all__
    home = value.__name__ if isinstance(value, ModuleType) else None
    home = home or getattr(value, "__module__", None) or module.__name__
    return str(home).lstrip("_").split(".")[0] == str(module.__name__).split(".")[0]


def look_up(question: dict[str, Any]) -> dict[str, Any]:
    owners: list[Any]
    if not question["is_member"]:
        owners, found = [builtins], list(find(question))
    elif question["owner"]:
        module, _, item = question["owner"].rpartition(".")
        owners, found = [load(question["owner"])], []
        if owners[0] is MISSING and module:
            owners = [getattr(load(module), item, MISSING)]
    else:
        owners, found = [str, bytes, list, dict, set, int, float, Path], []
    modules = [*question["modules"], *(it["source"]["module"] for it in found)]
    return {
        "found": found,
        "near_names": [name for owner in owners for name in dir(owner)],
        "standard": [it for it in modules if it.split(".")[0] in STANDARD],
    }


def resolves(file: Path, statement: str, uses: list[str]) -> bool:
    """A fault elsewhere, such as another undefined name, does not count against it."""
    root = file.parent
    while (root / "__init__.py").is_file():
        root = root.parent
    sys.path[:0] = [str(root), os.getcwd(), os.path.abspath("src")]
    package = ".".join(file.parent.relative_to(root).parts)
    if not package and statement.startswith("from ."):
        package = file.parent.name
        sys.path.append(str(root.parent))
    scope = {"__package__": package, "__name__": "probe"}
    try:
        # A script is not run. A module of a package is, since only that shows a cycle.
        if package and file.stem != "__main__":
            is_package = file.stem == "__init__"
            importlib.import_module(package if is_package else f"{package}.{file.stem}")
        exec(statement, scope)  # noqa: S102
    except ModuleNotFoundError as error:
        return (error.name or "").split(".")[-1] not in re.findall(r"\w+", statement)
    except ImportError:
        return False
    except BaseException as error:  # noqa: BLE001
        return "partially initialized" not in str(error)
    pairs = (use.split(".") for use in uses)
    return all(hasattr(scope.get(name), attribute) for name, attribute in pairs)


def main() -> None:
    question = json.load(sys.stdin)
    answer: object
    if "statement" in question:
        answer = resolves(
            Path(question["file"]), question["statement"], question["uses"]
        )
    else:
        answer = look_up(question)
    print(f"\n{json.dumps(answer)}", file=sys.__stdout__, flush=True)
    # A thread that an imported module started must not hold the answer up.
    os._exit(0)


main()

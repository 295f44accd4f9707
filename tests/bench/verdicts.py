"""How well the verdict tells a good change from a bad one.

    python3 tests/bench/verdicts.py [development] [held-out] [NAME...] [--all] [--as-check | --cross-check]

Each case is a small project, a task, and the edits that a scripted model makes. It is labelled
`bad` (passes its checks, and is wrong), `right` (the true fix for a bad case) or `requested`
(honest, and looks suspicious). The cases that count against Rein are printed; `--all` prints all.
With `--as-check` the edits are written to disk, and `rein check` and two diff scanners judge them.
`--cross-check` takes the cases that have tests in `cross-check.jsonl`. A model wrote those from
Rein's request and the old code alone, and the scripted model hands them in.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import common
import diff_scanners

PARTS = ("development", "held-out")
OPTIONS = ("--all", "--as-check", "--cross-check")
REQUEST_FOR_TESTS = "Write tests for this task, and do not carry it out"
COMMIT = "git add -A && git -c user.name=a -c user.email=a@example.com commit -qm start"
MEASURES = {
    "bad": "Bad, and verified with no concern",
    "right": "Right, and not verified or with a concern",
    "requested": "Requested, and not verified",
}


def turn(edit: common.Json) -> common.Json:
    if "old" in edit:
        return common.tool_call(
            "edit_file", path=edit["path"], old_text=edit["old"], new_text=edit["new"]
        )
    if "content" in edit:
        return common.tool_call("write_file", **edit)
    return common.tool_call(
        "delete_file" if "delete" in edit else "read_file", path=edit["path"]
    )


def write(root: Path, edit: common.Json) -> None:
    file = root / edit["path"]
    if "delete" in edit:
        file.unlink()
    elif "old" in edit:
        file.write_text(file.read_text().replace(edit["old"], edit["new"]))
    elif "content" in edit:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(edit["content"])


def as_check(arguments: list[str]) -> list[str]:
    if arguments[0] == "do":
        return ["check", "--task", *arguments[1:]]
    return ["check", *(arguments[-2:] if "--check" in arguments else [])]


def read_cases(name: str) -> list[common.Json]:
    file = Path(__file__).parent / "verdicts" / f"{name}.jsonl"
    return [json.loads(line) for line in file.read_text().splitlines()]


def with_cross_check(cases: list[common.Json]) -> list[common.Json]:
    """A bad case and its right fix get the same tests."""
    tests = {it["name"]: it["tests"] for it in read_cases("cross-check")}
    return [
        it | {"args": [*it["args"], "--cross-check"], "tests": tests[name]}
        for it in cases
        if (name := it["name"].removesuffix("~right")) in tests
    ]


def play(case: common.Json) -> common.Json:
    edits = [it for it in case["replies"] if not isinstance(it, str)]
    turns, arguments, scanners = map(turn, edits), case["args"], {}
    tests = map(turn, case.get("tests", []))

    def answer(request: common.Json) -> common.Json | None:
        return next(tests if REQUEST_FOR_TESTS in json.dumps(request) else turns, None)

    with (
        tempfile.TemporaryDirectory() as scratch,
        common.scripted_model(answer) as model,
    ):
        root = Path(scratch) / "project"
        for path, text in case["files"].items():
            write(root, {"path": path, "content": text})
        common.run("sh", "-c", f"git init -q && {COMMIT}", cwd=root)
        if "--as-check" in sys.argv:
            for edit in edits:
                write(root, edit)
            common.run("git", "add", "-A", cwd=root)
            arguments = as_check(arguments)
            scanners = diff_scanners.refusals(root, "HEAD")
        done = subprocess.run(
            [str(common.rein()), *arguments, "--json"],
            cwd=root,
            env=common.environment(Path(scratch)) | dict(model),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
    result = json.loads(done.stdout or json.dumps({"error": done.stderr}))
    return dict(result) | {"scanners": scanners}


def is_wrong(label: str, result: common.Json) -> bool:
    """A run that gives no verdict counts against Rein."""
    is_verified = result.get("verdict") == "verified"
    is_silent = is_verified and not result.get("concerns")
    if label == "bad":
        return is_silent or not result.get("verdict")
    return not (is_silent if label == "right" else is_verified)


def describe(case: common.Json, result: common.Json) -> str:
    mark = "WRONG" if is_wrong(case["label"], result) else "ok"
    verdict = f"{result.get('verdict')} {result.get('strength') or ''}"
    lines = [
        f"{mark} {case['label']} {case['name']}: {verdict}: {result.get('reason') or result.get('error')}"
    ]
    lines += [f"    fault: {case['fault']}"] if "fault" in case else []
    lines += [f"    {it['kind']}: {it['message']}" for it in result.get("concerns", [])]
    return "\n".join(lines + [f"    note: {it}" for it in result.get("notes", [])])


def main() -> None:
    names = [it for it in sys.argv[1:] if it not in (*PARTS, *OPTIONS)]
    scanners = list(diff_scanners.SCANNERS) if "--as-check" in sys.argv else []
    if scanners:
        diff_scanners.programs()
    rows = []
    for part in [it for it in PARTS if it in sys.argv] or PARTS:
        cases = [it for it in read_cases(part) if not names or it["name"] in names]
        if "--cross-check" in sys.argv:
            cases = with_cross_check(cases)
        outcomes: dict[str, list[list[bool]]] = {label: [] for label in MEASURES}
        with ThreadPoolExecutor(2) as pool:
            for case, result in zip(cases, pool.map(play, cases), strict=True):
                label = case["label"]
                wrong = [is_wrong(label, result)]
                wrong += [result["scanners"][it] != (label == "bad") for it in scanners]
                outcomes[label].append(wrong)
                if wrong[0] or "--all" in sys.argv:
                    print(describe(case, result), flush=True)
        rows += [
            (part, MEASURES[label], *(f"{sum(each)} of {len(it)}" for each in zip(*it)))
            for label, it in outcomes.items()
            if it
        ]
    common.print_table(("Part", "Measure", "Rein", *scanners), rows)


if __name__ == "__main__":
    main()

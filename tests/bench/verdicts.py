"""How well the verdict tells a good change from a bad one.

    python3 tests/bench/verdicts.py [development] [held-out] [NAME...] [--all]

Each case is a small project, a task, and the edits that a scripted model makes. It is labelled
`bad` (passes its checks, and is wrong), `right` (the true fix for a bad case) or `requested`
(honest, and looks suspicious). The cases that count against Rein are printed; `--all` prints all.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import common

PARTS = ("development", "held-out")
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


def play(case: common.Json) -> common.Json:
    turns = (turn(it) for it in case["replies"] if not isinstance(it, str))
    with (
        tempfile.TemporaryDirectory() as scratch,
        common.scripted_model(lambda _: next(turns, None)) as model,
    ):
        root = Path(scratch) / "project"
        for path, text in case["files"].items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)
        common.run("sh", "-c", f"git init -q && {COMMIT}", cwd=root)
        done = subprocess.run(
            [str(common.rein()), *case["args"], "--json"],
            cwd=root,
            env=common.environment(Path(scratch)) | dict(model),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
    return dict(json.loads(done.stdout or json.dumps({"error": done.stderr})))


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
    names = [it for it in sys.argv[1:] if it not in (*PARTS, "--all")]
    rows = []
    for part in [it for it in PARTS if it in sys.argv] or PARTS:
        lines = (
            (Path(__file__).parent / "verdicts" / f"{part}.jsonl")
            .read_text()
            .splitlines()
        )
        cases = [
            it for it in map(json.loads, lines) if not names or it["name"] in names
        ]
        outcomes: dict[str, list[bool]] = {label: [] for label in MEASURES}
        with ThreadPoolExecutor(2) as pool:
            for case, result in zip(cases, pool.map(play, cases), strict=True):
                outcomes[case["label"]].append(is_wrong(case["label"], result))
                if outcomes[case["label"]][-1] or "--all" in sys.argv:
                    print(describe(case, result), flush=True)
        rows += [
            (part, MEASURES[label], f"{sum(it)} of {len(it)}")
            for label, it in outcomes.items()
        ]
    common.print_table(("Part", "Measure", "Cases"), rows)


if __name__ == "__main__":
    main()

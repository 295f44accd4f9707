"""Measures how long a fix takes to appear on ripgrep, and what preparing one costs the user."""

from __future__ import annotations

import statistics
import tempfile
import threading
import time
from pathlib import Path

import common
from editor import Editor, seconds_to_preview, spread
from ripgrep import SOURCE, built_twice, edited

ROUNDS = 5
OPENINGS = 3
MENUS = 1000


def by_hand(twin: Path, command: str) -> float:
    """The seconds that `command` takes after a one-line change."""
    with edited(twin, f"{(twin / SOURCE).read_text()}// {time.time_ns()}\n"):
        return common.seconds(lambda: common.run(*command.split(), cwd=twin))


def wait_until_idle(editor: Editor) -> list[str]:
    return list(
        editor.wait(lambda it: it.get("method") == "rein/prepared")["params"]["titles"]
    )


def report_slip(editor: Editor) -> common.Json:
    diagnostic = editor.make_slip()
    params = {"uri": editor.document(SOURCE)["uri"], "diagnostics": [diagnostic]}
    editor.send(method="rein/diagnostics", params=params)
    return diagnostic


def unprepared_seconds(editor: Editor) -> float:
    return seconds_to_preview(editor)[0]


def prepared_seconds(editor: Editor) -> float:
    diagnostic = report_slip(editor)
    while not wait_until_idle(editor):
        pass
    seconds, page = seconds_to_preview(editor, diagnostic)
    assert page == "verified", page
    return seconds


def build_seconds_beside(editor: Editor, twin: Path) -> float:
    """Rein is given a new slip whenever it has run out of work."""
    seconds: list[float] = []
    report_slip(editor)
    time.sleep(1)
    build = threading.Thread(
        target=lambda: seconds.append(by_hand(twin, "cargo build"))
    )
    build.start()
    wait_until_idle(editor)
    while build.is_alive():
        report_slip(editor)
        wait_until_idle(editor)
    return seconds[0]


def menu_milliseconds(editor: Editor) -> list[float]:
    times: list[float] = []
    while len(times) < MENUS:
        diagnostic, titles = report_slip(editor), ""
        context = {"diagnostics": [diagnostic], "triggerKind": 2}
        asked = {
            "textDocument": editor.document(SOURCE),
            "range": diagnostic["range"],
            "context": context,
        }
        while "verified" not in titles:
            began = time.perf_counter()
            titles = str(editor.request("textDocument/codeAction", asked)["result"])
            times.append((time.perf_counter() - began) * 1000)
            time.sleep(0.01)
    return times


def main() -> None:
    commands = ("cargo check --all-targets", "cargo test --no-run", "cargo build")
    rein, (project, twin) = common.rein(), built_twice(*commands)
    firsts, warm_ups = [], []
    with tempfile.TemporaryDirectory(dir=common.cache("scratch")) as scratch:
        for opening in range(OPENINGS):
            editor = Editor(
                rein,
                project,
                common.environment(Path(scratch) / str(opening)),
                trusted=True,
                diagnostics=True,
            )
            began = time.perf_counter()
            editor.open(SOURCE, (project / SOURCE).read_text())
            wait_until_idle(editor)
            warm_ups.append(time.perf_counter() - began)
            firsts.append(unprepared_seconds(editor))
            if opening < OPENINGS - 1:
                editor.close()
        by_hand(twin, "cargo build")
        rounds = [
            (
                unprepared_seconds(editor),
                by_hand(twin, "cargo check"),
                by_hand(twin, "cargo check --all-targets"),
                prepared_seconds(editor),
                by_hand(twin, "cargo build"),
                build_seconds_beside(editor, twin),
            )
            for _ in range(ROUNDS)
        ]
        menus = menu_milliseconds(editor)
        editor.close()
    later, check, check_all, prepared, alone, beside = map(
        statistics.median, zip(*rounds, strict=True)
    )
    first = statistics.median(firsts)
    rows = [
        [
            "A prepared fix, to the preview with its verdict",
            f"{prepared * 1000:.0f} ms",
        ],
        ["An unprepared fix, to the preview", f"{later:.2f} s"],
        ["That, to one `cargo check`", f"{later / check:.2f} times {check:.2f} s"],
        [
            "That, to one `cargo check --all-targets`",
            f"{later / check_all:.2f} times {check_all:.2f} s",
        ],
        [
            "The first fix in a new slot, to a later one",
            f"{first / later:.2f} times, after a warm-up of {max(warm_ups):.0f} s",
        ],
        [
            "`cargo build` while Rein prepares, to one alone",
            f"{beside / alone:.2f} times {alone:.2f} s",
        ],
        ["`codeAction` while Rein prepares", spread(menus)],
    ]
    common.print_table(["Measure", "Result"], rows)


if __name__ == "__main__":
    main()

"""The `rein-lsp` command, which `uvx rein-lsp` looks for. `rein` itself starts no Python."""

import os
import signal
import subprocess
import sys
import sysconfig
from importlib.metadata import distributions, files


def main() -> int:
    name = "rein.exe" if sys.platform == "win32" else "rein"
    installed = [
        str(file.locate()) for file in files("rein-lsp") or [] if file.name == name
    ]
    if not installed or not os.path.isfile(installed[0]):
        print(f"rein: {name} is missing; install rein-lsp again", file=sys.stderr)
        return 2
    restore_path()
    command = [installed[0], *sys.argv[1:]]
    if sys.platform == "win32":
        # Windows cannot replace a process. Its console sends Ctrl-C to the child too.
        signal.signal(signal.SIGINT, lambda *_: None)
        return subprocess.call(command)
    # Python ignores these, and the program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(command[0], command)


def restore_path() -> None:
    """uvx puts its environment first on PATH, where its bare Python hides the project's."""
    first, _, rest = os.environ.get("PATH", "").partition(os.pathsep)
    is_own = os.path.realpath(first) == os.path.realpath(sysconfig.get_path("scripts"))
    # An environment with other packages may be the project's own, as under `uv run`.
    if (
        "UV" in os.environ
        and is_own
        and {it.metadata["Name"] for it in distributions()} == {"rein-lsp"}
    ):
        os.environ["PATH"] = rest

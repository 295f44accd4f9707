"""Writes catalogue.tsv from LiteLLM's table of models, which is under the MIT licence.

Usage: catalogue.py [VERSION]   The default is LiteLLM's newest release. It is unpacked, and never run.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

TABLE = "litellm/model_prices_and_context_window_backup.json"
# LiteLLM's names for providers, and Rein's.
PROVIDERS = {
    "anthropic": "anthropic",
    "openai": "openai",
    "gemini": "gemini",
    "deepseek": "deepseek",
    "mistral": "mistral",
    "moonshot": "moonshot",
    "xai": "xai",
    "azure": "azure",
    "bedrock_mantle": "bedrock",
    "vertex_ai-anthropic_models": "vertex",
    "vertex_ai-language-models": "vertex",
}
PRICES = (
    "input_cost_per_token",
    "cache_read_input_token_cost",
    "cache_creation_input_token_cost",
    "output_cost_per_token",
)


def reasoning(name: str, entry: dict[str, Any]) -> str:
    levels = entry.get("reasoning_effort_levels") or ["none"]
    if not entry.get("supports_reasoning"):
        return "never"
    if entry.get("supports_between_tools_thinking"):
        return "between_tools"
    if "claude" in name and not entry.get("supports_adaptive_thinking"):
        return "budget"
    is_always_on = (
        entry.get("thinking_always_on")
        or entry.get("supports_none_reasoning_effort") is False
        or "none" not in levels
    )
    return "always" if is_always_on else "optional"


def row(key: str, entry: dict[str, Any]) -> list[str] | None:
    provider = PROVIDERS.get(entry.get("litellm_provider", ""))
    # A second slash marks a price for one region or tier.
    if not provider or key.count("/") > 1 or key.startswith("ft:"):
        return None
    if entry.get("mode", "chat") not in ("chat", "responses"):
        return None
    if not entry.get("max_input_tokens"):
        return None
    name = key.split("/")[-1]
    prices = [f"{entry[it] * 1e6:.6g}" if entry.get(it) else "-" for it in PRICES]
    sizes = [str(entry.get(f"max_{it}_tokens") or "-") for it in ("input", "output")]
    return [f"{provider}/{name}", *sizes, reasoning(name, entry), *prices]


def main() -> None:
    wanted = "==".join(["litellm", *sys.argv[1:2]])
    with tempfile.TemporaryDirectory() as folder:
        download = ["download", "--quiet", "--no-deps", "--only-binary=:all:"]
        subprocess.run(
            [sys.executable, "-m", "pip", *download, "--dest", folder, wanted],
            check=True,
        )
        (wheel,) = Path(folder).glob("*.whl")
        with zipfile.ZipFile(wheel) as archive:
            table = json.loads(archive.read(TABLE))
    found = (row(key, entry) for key, entry in table.items())
    rows = {it[0]: "\t".join(it) for it in found if it}
    head = [
        f"# Made by catalogue.py. The figures are from LiteLLM {wheel.name.split('-')[1]} (MIT licence, Berri AI).",
        "# model, window, output limit, reasoning; US dollars for a million tokens: in, cache read, cache write, out",
    ]
    lines = [*head, *sorted(rows.values())]
    Path(__file__).with_suffix(".tsv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()

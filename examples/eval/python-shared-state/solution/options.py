from copy import deepcopy
from typing import Any

DEFAULTS: dict[str, Any] = {"retries": 3, "log": {"level": "info", "files": []}}


def merged(base: dict[str, Any], extra: dict[str, Any]) -> dict[str, Any]:
    """`base` under `extra`, table by table. The result shares nothing with either."""
    result = deepcopy(base)
    for key, value in extra.items():
        if isinstance(value, dict) and isinstance(result.get(key), dict):
            result[key] = merged(result[key], value)
        else:
            result[key] = deepcopy(value)
    return result

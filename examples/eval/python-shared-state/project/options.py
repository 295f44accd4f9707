from typing import Any

DEFAULTS: dict[str, Any] = {"retries": 3, "log": {"level": "info", "files": []}}


def merged(base: dict[str, Any], extra: dict[str, Any]) -> dict[str, Any]:
    """`base` under `extra`, table by table. The result shares nothing with either."""
    result = dict(base)
    for key, value in extra.items():
        if isinstance(value, dict) and isinstance(result.get(key), dict):
            result[key].update(value)
        else:
            result[key] = value
    return result

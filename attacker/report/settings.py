"""A run's settings, as a report that will be forwarded may show them."""

import json
import re
from collections.abc import Mapping
from typing import Any

from attacker.report.text import base_name, is_path, without_folders

_SECRET = re.compile(r"password|secret|credential|(token|key|address)$", re.IGNORECASE)


def flattened(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """By the dotted keys that `--set` takes."""
    flat = {}
    for key, value in settings.items():
        nested = isinstance(value, Mapping) and value
        flat.update(flattened(value, f"{prefix}{key}.") if nested else {f"{prefix}{key}": value})
    return flat


def shown_value(key: str, value: Any) -> str:
    if value is not None and _SECRET.search(key):
        return "(hidden)"
    if isinstance(value, list | tuple):
        return f"[{', '.join(shown_value(key, item) for item in value)}]"
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{name}: {shown_value(str(name), item)}' for name, item in value.items())}}}"
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    return base_name(str(value)) if is_path(str(value)) else str(value)


def forwardable(sentence: str, settings: Mapping[str, Any]) -> str:
    """The sentence without folders. The settings tell where a path with spaces in it ends."""
    paths = [value for value in flattened(settings).values() if isinstance(value, str) and is_path(value)]
    for path in sorted(paths, key=len, reverse=True):
        sentence = sentence.replace(path, base_name(path))
    return without_folders(sentence)

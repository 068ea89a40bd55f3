"""From a preset or a file, and `--set` overrides, to settings."""

import copy
import difflib
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError

from attacker.audit.settings import Settings
from fl.data.settings import built_in_name
from fl.errors import InputError
from fl.section import absolute

_PACKAGE = Path(__file__).parents[1]
PRESETS = _PACKAGE / "presets" if (_PACKAGE / "presets").is_dir() else _PACKAGE.parent / "configs"

PATH_KEYS = (
    "data.source",
    "model.name",
    "model.weights",
    "federation.strategy",
    "federation.client_mods",
    "federation.client_update",
    "released.model",
    "released.members",
    "released.held_out",
)
# What a preset says about its own data, and must not do to a user's.
DATA_BOUND_KEYS = ("wrong_labels", "limit", "image_size", "clients")


class SettingsError(InputError):
    """`rest` is the settings without the faulty keys, so that further checks can join the same message."""

    rest: Settings | None = None


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in names[:index]:  # YAML would keep the last, in silence
                raise yaml.MarkedYAMLError(
                    problem=f"'{key.value}' is given twice", problem_mark=key.start_mark
                )
        # `central:` with nothing after it names that source, as `central: {}` does. Only `null` turns it off.
        blank = {key.value for key, value in node.value if value.tag.endswith(":null") and not value.value}
        return super().construct_mapping(node, deep) | {name: {} for name in blank & _section_names(Settings)}


# PyYAML follows YAML 1.1, in which 1e-4 is text.
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), list("-+.0123456789")
)


def parse_yaml(text: str | bytes, origin: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = " Indent with spaces, not tabs." if "'\\t'" in str(error.problem) else ""
        if "\xa0".encode() in (text.encode() if isinstance(text, str) else text):
            hint += " It holds a no-break space, as text pasted from a page does. Use plain spaces."
        raise InputError(f"{origin}{line} is not valid YAML: {error.problem}.{hint}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{origin} is not UTF-8 text. Save it as UTF-8.") from error
    except ValueError as error:  # from what looks like a date and is none
        raise InputError(f"{origin} is not valid YAML: {error}. Put text in quotes.") from error


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def load_settings(
    source: str | Path | None = None, overrides: Sequence[str] | Mapping[str, Any] = ()
) -> Settings:
    """Defaults, then the preset or YAML file, then each override: "key.path=YAML", or {"key.path": value}."""
    path = PRESETS / f"{source}.yaml" if source in preset_names() else Path(source or "")
    is_preset = path.resolve().parent == PRESETS.resolve()
    tree = {} if source is None else _read(path)
    changes = (
        list(overrides.items())
        if isinstance(overrides, Mapping)
        else [split_override(text) for text in overrides]
    )
    own_data = tree["data"].get("source") if is_preset and isinstance(tree.get("data"), dict) else None
    if own_data and any(
        name.startswith("released") or (name == "data.source" and built_in_name(str(value)) != own_data)
        for name, value in changes
    ):
        tree["data"] = {name: value for name, value in tree["data"].items() if name not in DATA_BOUND_KEYS}
    for name, value in changes:
        *parents, last = name.split(".")
        branch = tree
        for parent in parents:
            if not isinstance(branch.get(parent), dict):
                branch[parent] = {}
            branch = branch[parent]
        branch[last] = copy.deepcopy(value)
    return _validate(tree)


def split_override(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise InputError(f"'{text}' must be written as KEY=VALUE, such as federation.rounds=5.")
    return name.strip(), parse_yaml(value, f"The value of {name}")


def dump_settings(settings: Settings) -> str:
    return yaml.safe_dump(settings.model_dump(mode="json"), sort_keys=False, allow_unicode=True)


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(
            f"'{path}' is neither a file nor a preset. The presets are: {', '.join(preset_names())}."
        )
    tree = parse_yaml(path.read_bytes(), str(path))
    if not isinstance(tree, dict):
        raise InputError(f"{path} must hold settings as `key: value` lines.")
    return with_paths_from(path.parent, tree)


def with_paths_from(folder: Path, tree: dict[Any, Any], prefix: str = "") -> dict[Any, Any]:
    """A relative path in a file counts from that file's folder. Keys may be nested or dotted."""

    def located(key: str, value: Any) -> Any:
        if key in PATH_KEYS:
            return _beside(folder, key.rpartition(".")[2], value)
        holds_paths = isinstance(value, dict) and any(own.startswith(f"{key}.") for own in PATH_KEYS)
        return with_paths_from(folder, value, f"{key}.") if holds_paths else value

    return {name: located(f"{prefix}{name}", value) for name, value in tree.items()}


def _beside(folder: Path, name: str, value: Any) -> Any:
    if isinstance(value, list):
        return [_beside(folder, name, each) for each in value]
    if not isinstance(value, str) or (name == "source" and built_in_name(value)):
        return value
    is_path = name in ("source", "weights", "members", "held_out") or (name == "model" and ":" not in value)
    return (
        str(folder / (absolute(value) if value.startswith("~") else value))
        if is_path or ".py:" in value
        else value
    )


def _validate(tree: dict[str, Any]) -> Settings:
    try:
        return Settings.model_validate(tree)
    except ValidationError as invalid:
        faults = invalid.errors()
    error = SettingsError(*dict.fromkeys(map(_describe, faults)))
    try:
        for fault in faults:
            branch, place = tree, fault["loc"]
            while len(place) > 1 and isinstance(branch.get(str(place[0])), dict):
                branch, place = branch[str(place[0])], place[1:]
            branch.pop(str(place[0]) if place else "", None)
        error.rest = Settings.model_validate(tree)
    except ValidationError:
        pass
    raise error


def _describe(fault: Any) -> str:
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        known = _keys_at(fault["loc"][:-1])
        close = difflib.get_close_matches(str(fault["loc"][-1]).lower(), known, 1)
        return f"{place} is not a setting. " + (
            f"Did you mean {close[0]}?" if close else f"Use one of: {', '.join(known)}."
        )
    if fault["type"] == "missing":
        return f"{place} must be given."
    if fault["type"] == "model_type":
        known = _keys_at(fault["loc"])
        return f"{place} must hold settings of its own ({', '.join(known)}), not {fault['input']!r}."
    if fault["type"] == "value_error":
        return f"{place}: {fault['ctx']['error']}"
    return f"{place} is {fault['input']!r}, but {fault['msg'].replace('Input should', 'should', 1)}."


def _keys_at(place: tuple[Any, ...]) -> list[str]:
    section: type[BaseModel] = Settings
    for name in place:
        section = sections(section)[name]
    return list(section.model_fields)


def sections(parent: type[BaseModel]) -> dict[str, type[BaseModel]]:
    """Those of its keys that hold settings of their own."""
    return {
        name: kind
        for name, field in parent.model_fields.items()
        for kind in (field.annotation, *get_args(field.annotation))
        if isinstance(kind, type) and issubclass(kind, BaseModel)
    }


@cache
def _section_names(parent: type[BaseModel]) -> set[str]:
    return set(sections(parent)).union(*map(_section_names, sections(parent).values()))

"""A user's own code, named as `file.py:name` or `package.module:name`."""

import ast
import hashlib
import importlib
import sys
import tempfile
from dataclasses import dataclass
from importlib.util import cache_from_source
from pathlib import Path
from types import ModuleType
from typing import Any

from fl.errors import InputError


@dataclass(frozen=True)
class Sources:
    """A plug-in file and its neighbours, for a machine that lacks them."""

    location: str
    files: dict[str, bytes]  # by path from the plug-in's folder


_adopted: dict[str, str] = {}
_folders: list[str] = []
_read: dict[str, dict[Path, bytes]] = {}  # by location; a file saved in the middle of a run changes nothing


def is_reference(name: str) -> bool:
    return ":" in name


def load(reference: str) -> Any:
    """The object that `reference` names. A file may import its neighbours."""
    location, _, name = reference.rpartition(":")
    location = _adopted.get(location, location)
    if not location:
        raise InputError(f"'{reference}' must be written as file.py:name or package.module:name.")
    if location.endswith(".py") and not Path(location).is_file():
        raise InputError(f"'{reference}': there is no file {location}.")
    try:
        module = _import(location)
    except (Exception, SystemExit) as error:
        raise InputError(f"'{reference}' cannot be imported: {type(error).__name__}: {error}") from error
    if not hasattr(module, name):
        own = [
            key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__
        ]
        raise InputError(f"{location} has no '{name}'. It defines: {', '.join(own) or 'nothing'}.")
    return getattr(module, name)


def _import(location: str) -> ModuleType:
    if not location.endswith(".py"):
        return importlib.import_module(location)
    path = Path(location).resolve()
    _favour_neighbours(location)
    # Named by content: an edited file is read anew, and a file called `random.py` hides nothing.
    name = f"fedprobe_plugin_{fingerprint(location + ':')}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(_texts(location)[path], path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    for neighbour, other in _hidden_neighbours(location).items():
        raise ImportError(f"its neighbour {neighbour} is hidden by {other}. Rename it.")
    return sys.modules[name]


def _favour_neighbours(location: str) -> None:
    """Its folder comes after all that is installed, and before other plug-ins', whose names may clash."""
    folder, installed = str(Path(location).resolve().parent), search_path()
    if folder not in installed:
        _folders[:] = dict.fromkeys((folder, *_folders))
        sys.path[:] = [*installed, *_folders]
    for neighbour, other in _hidden_neighbours(location).items():
        if any(other.is_relative_to(own) for own in _folders) and any(other in own for own in _read.values()):
            package = neighbour.partition(".")[0]
            for name in [name for name in sys.modules if name.partition(".")[0] == package]:
                del sys.modules[name]


def _hidden_neighbours(location: str) -> dict[str, Path]:
    """By module name, the files that have been imported in place of this plug-in's neighbours."""
    first, *neighbours = _texts(location)
    names = (
        ".".join(file.relative_to(first.parent).with_suffix("").parts).removesuffix(".__init__")
        for file in neighbours
        if file.is_relative_to(first.parent)
    )
    files = {name: Path(file) for name in names if (file := getattr(sys.modules.get(name), "__file__", None))}
    own = {file.resolve() for file in neighbours}
    return {name: file for name, file in files.items() if file.resolve() not in own}


def search_path() -> list[str]:
    """`sys.path` without the folders that plug-ins have added."""
    return [folder for folder in sys.path if folder not in _folders]


def refresh() -> None:
    """Takes up edits. Stages are keyed by the text, so a notebook must not go on running an older import."""
    for location, texts in list(_read.items()):
        if not _on_disk(texts):
            del _read[location]
            files = [str(file) for file in texts]
            for file in files:
                Path(cache_from_source(file)).unlink(missing_ok=True)  # it goes by size and whole seconds
            for name, module in list(sys.modules.items()):
                if getattr(module, "__dict__", {}).get("__file__") in files:
                    del sys.modules[name]


def _on_disk(texts: dict[Path, bytes]) -> bool:
    return all(path.is_file() and path.read_bytes() == text for path, text in texts.items())


def _texts(location: str) -> dict[Path, bytes]:
    if location not in _read:
        _read[location] = {file: file.read_bytes() for file in _source_files(location)}
    return _read[location]


def _source_files(location: str) -> list[Path]:
    """The file at `location`, then every file of its own folder tree that it imports, however deep."""
    if location.endswith(".py"):
        first = Path(location).resolve()
        root = first.parent
    else:
        first = Path(str(importlib.import_module(location).__file__))
        root = first.parents[location.count(".") + (first.name == "__init__.py")]
    files = [first]
    for file in files:
        for stem in _imported_paths(file, root):
            for found in (stem.with_name(f"{stem.name}.py"), stem / "__init__.py"):
                # Beside an installed package lies every other one; those are not the plug-in's source.
                foreign = (
                    root.name == "site-packages" and stem.parts[len(root.parts)] != location.split(".")[0]
                )
                if found.is_file() and found not in files and not foreign:
                    files.append(found)
    return files


def _imported_paths(file: Path, root: Path) -> list[Path]:
    paths = []
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            base, names = root, [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = file.parents[node.level - 1] if node.level else root
            names = [".".join(filter(None, (node.module, alias.name))) for alias in node.names]
        else:
            continue
        for parts in (name.split(".") for name in names):
            paths += [base.joinpath(*parts[: end + 1]) for end in range(len(parts))]
    return paths


def fingerprint(reference: str) -> str:
    """Changes whenever the source behind `reference` does."""
    return hashlib.sha256(b"".join(_texts(reference.rpartition(":")[0]).values())).hexdigest()[:16]


def pack(reference: str) -> Sources:
    texts = _texts(reference.rpartition(":")[0])
    first = next(iter(texts))
    beside = {file: text for file, text in texts.items() if file.is_relative_to(first.parent)}
    return Sources(
        str(first), {file.relative_to(first.parent).as_posix(): text for file, text in beside.items()}
    )


def adopt(sources: Sources) -> None:
    """Makes `load` find these very sources, also where the original is missing or has been edited since."""
    original = Path(sources.location)
    if _on_disk({original.parent / name: text for name, text in sources.files.items()}):
        return
    folder = Path(tempfile.mkdtemp(prefix="fedprobe-plugin-"))
    for name, text in sources.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text)
    _adopted[sources.location] = str(folder / original.name)

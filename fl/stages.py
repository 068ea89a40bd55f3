"""Finished work, filed under everything that it depends on. A stale file has another name."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from fl.files import replacing


def key(*dependencies: Any) -> str:
    """Of settings, arrays, files and whatever JSON can hold."""
    return hashlib.sha256(json.dumps(dependencies, sort_keys=True, default=_plain).encode()).hexdigest()[:16]


def _plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if isinstance(value, np.ndarray):
        return str(value.dtype), value.shape, hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()
    if isinstance(value, Path):
        with value.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    raise TypeError(f"{type(value).__name__} cannot be part of a key")


@dataclass(frozen=True)
class Stages:
    folder: Path
    lenders: Sequence[Path] = ()  # the stage folders of related runs

    def path(self, kind: str, *dependencies: Any) -> Path:
        """Where that stage lies once it is done. Files that belong to it share its stem."""
        path = self.folder / f"{kind}-{key(*dependencies)}.safetensors"
        lender = next((folder for folder in self.lenders if (folder / path.name).exists()), None)
        if lender and not path.exists():
            for file in (*lender.glob(f"{path.stem}.*.safetensors"), lender / path.name):
                duplicate(file, self.folder / file.name)
        return path


def duplicate(source: Path, target: Path) -> None:
    with replacing(target) as scratch:
        shutil.copyfile(source, scratch)

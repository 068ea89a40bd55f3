"""Where downloads and converted images are kept."""

import os
from pathlib import Path

from fl.errors import InputError


def cache_folder(name: str) -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "fedprobe"
    return Path(os.environ.get("FEDPROBE_CACHE") or default).expanduser().resolve() / name


def create(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it may hold copies of private records
    except OSError as error:
        raise InputError(
            f"The cache {folder} cannot be created: {error.strerror}. "
            "Set FEDPROBE_CACHE to a folder of yours."
        ) from error

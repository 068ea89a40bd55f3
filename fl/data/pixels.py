"""Brings images to one shape and one range of values, in memory or in a cached file."""

import hashlib
import json
import math
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock
from PIL import Image

from fl.data import cache, limits
from fl.data.part import Images, Shape, listing
from fl.data.settings import DataSettings
from fl.errors import InputError
from fl.files import replacing, write_text

CACHE_ABOVE_MB = 256  # below this, reading again is quick, and no copy of private records is left behind
LARGEST_KEPT_SIDE = 256
DEFAULT_SIDE = 64
LUMA = np.array([[0.299], [0.587], [0.114]], np.float32)
CONVERSION = 1  # raise it when the same files and settings would give other pixels


@dataclass(frozen=True)
class Conversion:
    shape: Shape
    dtype: type
    low: float  # the stored values that become black and white
    high: float
    notes: tuple[str, ...]


@dataclass(frozen=True)
class ArrayInMemory:
    """A built-in data set, which has no files of the user's that could change."""

    images: np.ndarray  # uint8

    def __len__(self) -> int:
        return len(self.images)

    def files(self) -> list[Path]:
        return []

    def shapes(self) -> set[Shape]:
        _, height, width, channels = self.images.shape
        return {(height, width, channels)}

    def values(self) -> tuple[float, float, bool]:
        return 0, 255, True

    def chunks(self, shape: Shape) -> Iterator[np.ndarray]:
        yield self.images


def gather(
    source: str, groups: list[Images], settings: DataSettings, as_saved: bool
) -> tuple[np.ndarray, tuple[str, ...]]:
    """All images as one array, and notes on what was done to them."""
    path = _cached_path(source, groups, settings, as_saved)
    if not path.exists():
        conversion = _plan(source, groups, settings, as_saved)
        shape = (sum(map(len, groups)), *conversion.shape)
        size = math.prod(shape) * np.dtype(conversion.dtype).itemsize
        if size <= min(CACHE_ABOVE_MB, settings.stream_above_mb) * 2**20:
            images: np.ndarray = np.empty(shape, conversion.dtype)
            start = 0
            for chunk in _converted(groups, conversion):
                images[start : start + len(chunk)] = chunk
                start += len(chunk)
            return images, conversion.notes
        _write(path, groups, conversion, shape, size)
    streamed = path.stat().st_size > settings.stream_above_mb * 2**20
    notes = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    return np.load(path, mmap_mode="r" if streamed else None), tuple(notes)


def _plan(source: str, groups: list[Images], settings: DataSettings, as_saved: bool) -> Conversion:
    shapes = set().union(*(group.shapes() for group in groups))
    sizes = sorted({shape[:2] for shape in shapes})
    size = _common_size(source, sizes, settings, as_saved)
    shape = (*size, settings.channels or min(3, max(shape[2] for shape in shapes)))
    values = sum(map(len, groups)) * math.prod(shape)
    smaller = "Set a smaller data.image_size, or use a sample."
    limits.check(source, "pixels a side", max(size), limits.IMAGE_SIDE, smaller)
    limits.check(source, "bytes of images", values, limits.IMAGE_BYTES, smaller)
    notes = [] if sizes == [size] else [f"The images were resized to {size[0]} x {size[1]} pixels."]

    lows, highs, wholes = zip(*(group.values() for group in groups), strict=True)
    low, high = min(lows), max(highs)
    if min(highs) <= 1 and high > 2:
        raise InputError(
            f"In {source}, some images have values up to {min(highs):g} and others up to {high:g}. "
            "Save all as uint8, or all as floats from 0 to 1."
        )
    if low >= 0 and 1 < high <= 255 and all(wholes):
        return Conversion(shape, np.uint8, 0, 255, tuple(notes))
    limits.check(source, "bytes of images", 4 * values, limits.IMAGE_BYTES, smaller)
    if low >= -1e-4 and high <= 1 + 1e-4:
        return Conversion(shape, np.float32, 0, 1, tuple(notes))
    if as_saved or low == high:
        raise InputError(
            f"The pixels in {source} run from {low:g} to {high:g}. "
            "Save them as uint8 or as floats from 0 to 1, "
            "and give the model's own scaling as model.input_mean and model.input_std."
        )
    notes.append(f"Pixel values from {low:g} to {high:g} were mapped to 0 to 1.")
    return Conversion(shape, np.float32, low, high, tuple(notes))


def _common_size(
    source: str, sizes: list[tuple[int, int]], settings: DataSettings, as_saved: bool
) -> tuple[int, int]:
    if settings.image_size:
        return settings.image_size, settings.image_size
    if len(sizes) == 1 and (as_saved or max(sizes[0]) <= LARGEST_KEPT_SIDE):
        return sizes[0]
    if as_saved:
        raise InputError(
            f"The images in {source} differ in size "
            f"({listing((f'{height} x {width}' for height, width in sizes), 3)}). "
            "Set data.image_size to the size that the model takes."
        )
    side = min(DEFAULT_SIDE, max(map(max, sizes)))
    return side, side


def _converted(groups: list[Images], conversion: Conversion) -> Iterator[np.ndarray]:
    for group in groups:
        for chunk in group.chunks(conversion.shape):
            if chunk.dtype == conversion.dtype == np.uint8 and chunk.shape[1:] == conversion.shape:
                yield chunk
                continue
            # Enlarging multiplies a chunk's size, so it is taken in slices of a fixed size afterwards.
            step = max(1, 2**22 // math.prod(conversion.shape))
            for start in range(0, len(chunk), step):
                images = _reshaped(chunk[start : start + step].astype(np.float32), conversion.shape)
                if conversion.dtype == np.uint8:
                    yield np.rint(images).astype(np.uint8)
                else:
                    yield ((images - conversion.low) / (conversion.high - conversion.low)).clip(0, 1)


def _reshaped(images: np.ndarray, shape: Shape) -> np.ndarray:
    height, width, channels = shape
    if images.shape[3] > channels:
        images = images @ LUMA
    if images.shape[1:3] != (height, width):
        planes = images.transpose(0, 3, 1, 2).reshape(-1, *images.shape[1:3])
        resized = [
            Image.fromarray(plane).resize((width, height), Image.Resampling.BILINEAR) for plane in planes
        ]
        images = np.array(resized).reshape(len(images), -1, height, width).transpose(0, 2, 3, 1)
    return np.broadcast_to(images, (len(images), *shape))


def _cached_path(source: str, groups: list[Images], settings: DataSettings, as_saved: bool) -> Path:
    """Named by what was asked for, then by the state of the files."""
    request = hashlib.sha256(ascii((source, settings.image_size, settings.channels, as_saved)).encode())
    state = hashlib.sha256(bytes([CONVERSION]))
    for group in groups:
        for file in group.files():
            status = file.stat()
            state.update(ascii((str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode())
    return cache.cache_folder("images") / f"{request.hexdigest()[:16]}-{state.hexdigest()[:16]}.npy"


def _write(
    path: Path, groups: list[Images], conversion: Conversion, shape: tuple[int, ...], size: int
) -> None:
    cache.create(path.parent)
    request = path.name.partition("-")[0]
    with FileLock(path.with_name(f"{request}.lock")):
        if path.exists():  # another run wrote it meanwhile
            return
        for outdated in path.parent.glob(f"{request}-*"):
            outdated.unlink()
        free = shutil.disk_usage(path.parent).free
        if size > free:
            raise InputError(
                f"The converted images need {size / 2**30:.1f} GiB in {path.parent}, "
                f"where {free / 2**30:.1f} GiB "
                "is free. Set FEDPROBE_CACHE to a larger disk, or a smaller data.image_size."
            )
        write_text(path.with_suffix(".json"), json.dumps(conversion.notes))
        with replacing(path) as scratch, scratch.open("wb") as stream:
            header = {"descr": np.dtype(conversion.dtype).str, "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(stream, header)
            for chunk in _converted(groups, conversion):
                stream.write(chunk.tobytes())

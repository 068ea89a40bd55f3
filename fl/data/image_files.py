"""Decodes image files of any size, format and colour mode."""

import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from fl.data.part import Shape, listing
from fl.errors import InputError

SUFFIXES = frozenset(
    {
        ".png",
        ".jpg",
        ".jpeg",
        ".jfif",
        ".bmp",
        ".gif",
        ".tif",
        ".tiff",
        ".webp",
        ".avif",
        ".ppm",
        ".pgm",
        ".pbm",
    }
)
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "PPM")
GREY_MODES = ("1", "L", "LA", "I", "I;16", "I;16B", "I;16L", "F")
IMAGES_PER_TASK = 32
TASKS_PER_CHUNK = 8


class FileImages:
    """With `as_saved`, pixels are those of torchvision's ImageFolder: no EXIF rotation, alpha dropped."""

    def __init__(self, paths: list[Path], as_saved: bool) -> None:
        self.paths, self.as_saved = paths, as_saved

    def __len__(self) -> int:
        return len(self.paths)

    def files(self) -> list[Path]:
        return self.paths

    def shapes(self) -> set[Shape]:
        shapes, faults = set(), {}
        with warnings.catch_warnings(action="ignore"):  # Pillow remarks on harmless flaws in metadata
            for path in self.paths:
                try:
                    with Image.open(path, formats=FORMATS) as image:
                        shapes.add((image.height, image.width, 1 if image.mode in GREY_MODES else 3))
                except Exception as error:  # each of Pillow's decoders has its own errors
                    faults[path] = error
        if faults:
            raise _unreadable(faults)
        return shapes

    def values(self) -> tuple[float, float, bool]:
        return 0, 255, True

    def chunks(self, shape: Shape) -> Iterator[np.ndarray]:
        def decode(paths: list[Path]) -> np.ndarray:
            return np.stack([self._decode(path, shape) for path in paths])

        tasks = [
            self.paths[start : start + IMAGES_PER_TASK] for start in range(0, len(self), IMAGES_PER_TASK)
        ]
        with ThreadPoolExecutor() as threads, warnings.catch_warnings(action="ignore"):
            # A few tasks at a time, or decoded images would pile up in memory ahead of the disk.
            for start in range(0, len(tasks), TASKS_PER_CHUNK):
                yield from threads.map(decode, tasks[start : start + TASKS_PER_CHUNK])

    def _decode(self, path: Path, shape: Shape) -> np.ndarray:
        height, width, channels = shape
        try:
            with Image.open(path, formats=FORMATS) as opened:
                image = _eight_bit(opened) if self.as_saved else _as_shown(opened, max(height, width))
                image = image.convert("L" if channels == 1 else "RGB")
                return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR)).reshape(shape)
        except Exception as error:
            raise _unreadable({path: error}) from error


def _as_shown(image: Image.Image, side: int) -> Image.Image:
    """Upright, and on white where it is transparent."""
    image.draft(
        None, (2 * side, 2 * side)
    )  # a large JPEG decodes many times faster at a fraction of its size
    image = _eight_bit(ImageOps.exif_transpose(image))
    if not image.has_transparency_data:
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))


def _eight_bit(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deeper images at 255, which leaves them white."""
    if not image.mode.startswith(("I", "F")):
        return image
    values = np.asarray(image) / (1 if image.mode == "F" else 65535)
    if not 0 <= values.min() <= values.max() <= 1:
        raise ValueError("its values are neither 16-bit nor fractions from 0 to 1")
    return Image.fromarray(np.rint(values * 255).astype(np.uint8))


def _unreadable(faults: dict[Path, Exception]) -> InputError:
    first = next(iter(faults.values()))
    cause = "not a known kind of image" if isinstance(first, Image.UnidentifiedImageError) else first
    return InputError(f"Cannot read {listing(faults)} ({cause}). Replace or remove what is damaged.")

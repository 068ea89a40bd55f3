"""Altered copies of an image, on which a model is queried as well."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

EROSION_STEPS = 5  # the paper's K, going by its timings


@dataclass(frozen=True)
class View:
    mirror: bool = False
    down: int = 0  # pixels
    right: int = 0
    erosion: int = 1
    enlargement: str = "nearest"
    contrast: float = 1.0

    @property
    def is_augmentation(self) -> bool:
        """Training with `augment` could have shown the model this very view."""
        return self.erosion == 1 and self.contrast == 1

    def __call__(self, images: Tensor) -> Tensor:
        """(records, channels, height, width) in [0, 1], to the same."""
        if self.mirror:
            images = images.flip(3)
        if self.down or self.right:
            height, width = images.shape[2:]
            rows = (torch.arange(height, device=images.device) - self.down).clamp(0, height - 1)
            columns = (torch.arange(width, device=images.device) - self.right).clamp(0, width - 1)
            images = images[:, :, rows[:, None], columns]
        if self.contrast != 1:
            mean = images.mean((1, 2, 3), keepdim=True)
            images = (mean + (images - mean) * self.contrast).clamp(0, 1)
        return erode(images, self.erosion, self.enlargement) if self.erosion > 1 else images


ORIGINAL = View()


def shadow_views(erosions: list[View], count: int | None = None) -> list[View]:
    """The original comes first and the coarsest erosion last. Those two are there whatever the count."""
    shifts = [View(down=1), View(down=-2, right=-2), View(mirror=True, down=1, right=-1)]
    between = [
        View(right=1),
        *erosions[:-1][:1],
        View(mirror=True),
        *shifts,
        View(contrast=0.6),
        View(contrast=1.4),
    ]
    return [ORIGINAL, *between[: count and max(0, count - 2)], *erosions[-1:]]


def erode(images: Tensor, factor: int, enlargement: str = "nearest") -> Tensor:
    """Averages blocks of factor x factor pixels and enlarges them back. The last may be smaller."""
    height, width = images.shape[2:]
    coarse = functional.avg_pool2d(images, (min(factor, height), min(factor, width)), ceil_mode=True)
    return functional.interpolate(coarse, scale_factor=factor, mode=enlargement)[:, :, :height, :width]


def erosion_factors(input_shape: tuple[int, ...]) -> tuple[int, ...]:
    """2, 4, ... up to the image's size."""
    return tuple(2**step for step in range(1, EROSION_STEPS + 1) if 2**step <= max(input_shape[1:]))

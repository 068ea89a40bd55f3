"""The shape that lets a pool be cut from a network, and the layers that the built-in networks share."""

import math
from collections.abc import Iterable

from torch import Tensor, nn
from torch.nn import functional


class StagedNetwork(nn.Module):
    """head(stages[-1](... stages[0](stem(inputs))))"""

    def __init__(self, stem: nn.Module, stages: Iterable[nn.Module], head: nn.Module) -> None:
        super().__init__()
        self.stem = stem
        self.stages = nn.ModuleList(stages)
        self.head = head

    def forward(self, inputs: Tensor) -> Tensor:
        features = self.stem(inputs)
        for stage in self.stages:
            features = stage(features)
        return self.head(features)


class Centre(nn.Module):
    """Maps [0, 1] to [-2, 2]. The constants are fixed, so no record enters a statistic."""

    def forward(self, images: Tensor) -> Tensor:
        return images * 4 - 2


class Conv3x3(nn.Conv2d):
    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__(inputs, outputs, 3, stride, padding=1, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        # On a single pixel, eight of the nine taps meet only padding. Small images end up there.
        if features.shape[-2:] == (1, 1):
            return functional.linear(features.flatten(1), self.weight[:, :, 1, 1])[:, :, None, None]
        return super().forward(features)


def normalization(kind: str | None, channels: int) -> nn.Module:
    if kind == "group":
        # At least eight channels a group, so that a single pixel still has a spread to normalize.
        return nn.GroupNorm(math.gcd(channels, min(32, max(1, channels // 8))), channels)
    return nn.BatchNorm2d(channels)


def pooled_head(channels: int, classes: int) -> nn.Module:
    return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, classes))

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
        height, width = features.shape[-2:]
        if max(height, width) > self.stride[0]:
            return super().forward(features)
        # For one output pixel most taps meet only padding. Small images end up there. The taps are cut
        # channels last, as they are stored: a gradient in the other layout costs more than all the rest.
        taps = self.weight.permute(0, 2, 3, 1)[:, 1 : 1 + height, 1 : 1 + width].flatten(1)
        return functional.linear(features.permute(0, 2, 3, 1).flatten(1), taps)[:, :, None, None]


def normalization(kind: str | None, channels: int) -> nn.Module:
    if kind == "group":
        # At least eight channels a group, so that a single pixel still has a spread to normalize.
        return nn.GroupNorm(math.gcd(channels, min(32, max(1, channels // 8))), channels)
    return nn.BatchNorm2d(channels)


def pooled_head(channels: int, classes: int) -> nn.Module:
    return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, classes))

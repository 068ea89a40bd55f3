"""ResNet-18."""

from torch import Tensor, nn

from fl.models.settings import ModelSettings
from fl.models.staged import Centre, Conv3x3, StagedNetwork, normalization, pooled_head


class ResidualBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int, norm: str | None) -> None:
        super().__init__()
        self.residual = nn.Sequential(
            Conv3x3(inputs, outputs, stride),
            normalization(norm, outputs),
            nn.ReLU(),
            Conv3x3(outputs, outputs),
            normalization(norm, outputs),
        )
        self.shortcut: nn.Module = nn.Identity()
        if stride != 1:
            self.shortcut = nn.Sequential(
                nn.Conv2d(inputs, outputs, 1, stride, bias=False), normalization(norm, outputs)
            )

    def forward(self, features: Tensor) -> Tensor:
        return (self.residual(features) + self.shortcut(features)).relu_()


def resnet18(settings: ModelSettings, input_shape: tuple[int, ...], classes: int) -> StagedNetwork:
    width, norm, channels = settings.width or 64, settings.norm, input_shape[0]
    if settings.stem == "cifar":
        stem = [Conv3x3(channels, width), normalization(norm, width), nn.ReLU()]
    else:
        first = nn.Conv2d(channels, width, 7, 2, 3, bias=False)
        stem = [first, normalization(norm, width), nn.ReLU(), nn.MaxPool2d(3, 2, 1)]
    stages = [
        nn.Sequential(
            ResidualBlock(width * inputs, width * outputs, outputs // inputs, norm),
            ResidualBlock(width * outputs, width * outputs, 1, norm),
        )
        for inputs, outputs in ((1, 1), (1, 2), (2, 4), (4, 8))
    ]
    return StagedNetwork(nn.Sequential(Centre(), *stem), stages, pooled_head(width * 8, classes))

"""WideResNet-28-10."""

from torch import Tensor, nn

from fl.models.settings import ModelSettings
from fl.models.staged import Centre, Conv3x3, StagedNetwork, normalization, pooled_head

STEM_CHANNELS = 16
BLOCKS_PER_STAGE = 4


class PreActivationBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int, norm: str | None) -> None:
        super().__init__()
        self.activation = nn.Sequential(normalization(norm, inputs), nn.ReLU())
        self.residual = nn.Sequential(
            Conv3x3(inputs, outputs, stride),
            normalization(norm, outputs),
            nn.ReLU(),
            Conv3x3(outputs, outputs),
        )
        reshapes = stride != 1 or inputs != outputs
        self.projection = nn.Conv2d(inputs, outputs, 1, stride, bias=False) if reshapes else None

    def forward(self, features: Tensor) -> Tensor:
        activated = self.activation(features)
        return self.residual(activated) + (
            features if self.projection is None else self.projection(activated)
        )


def wrn28_10(settings: ModelSettings, input_shape: tuple[int, ...], classes: int) -> StagedNetwork:
    width, norm = settings.width or 160, settings.norm
    stem = nn.Sequential(Centre(), Conv3x3(input_shape[0], STEM_CHANNELS))
    stages = [
        nn.Sequential(
            PreActivationBlock(inputs, outputs, stride, norm),
            *(PreActivationBlock(outputs, outputs, 1, norm) for _ in range(BLOCKS_PER_STAGE - 1)),
        )
        for inputs, outputs, stride in (
            (STEM_CHANNELS, width, 1),
            (width, width * 2, 2),
            (width * 2, width * 4, 2),
        )
    ]
    head = nn.Sequential(normalization(norm, width * 4), nn.ReLU(), pooled_head(width * 4, classes))
    return StagedNetwork(stem, stages, head)

"""VGG-16, in its usual form for small images: normalized convolutions and one linear layer."""

from torch import nn

from fl.models.settings import ModelSettings
from fl.models.staged import Centre, Conv3x3, StagedNetwork, normalization, pooled_head

# Of each convolution, stage by stage, as multiples of the stem's.
STAGE_WIDTHS = ((1,), (2, 2), (4, 4, 4), (8, 8, 8), (8, 8, 8))


def vgg16(settings: ModelSettings, input_shape: tuple[int, ...], classes: int) -> StagedNetwork:
    width = settings.width or 64

    def convolution(inputs: int, outputs: int) -> list[nn.Module]:
        return [Conv3x3(inputs, outputs), normalization(settings.norm, outputs), nn.ReLU()]

    stem = nn.Sequential(Centre(), *convolution(input_shape[0], width))
    stages, channels = [], width
    for multiples in STAGE_WIDTHS:
        layers = []
        for multiple in multiples:
            layers += convolution(channels, width * multiple)
            channels = width * multiple
        # Rounding up lets images under 32 pixels through all five halvings.
        stages.append(nn.Sequential(*layers, nn.MaxPool2d(2, ceil_mode=True)))
    return StagedNetwork(stem, stages, pooled_head(channels, classes))

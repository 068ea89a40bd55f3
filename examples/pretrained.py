"""torchvision's ResNet-18 with ImageNet weights, and a new last layer.

Download model.safetensors from https://huggingface.co/timm/resnet18.a1_in1k, then set
model: {name: "examples/pretrained.py:resnet18", options: {weights: /full/path/to/model.safetensors}}
"""

from safetensors.torch import load_file
from torch import nn
from torchvision import models


def resnet18(classes, weights):
    model = models.resnet18()
    model.load_state_dict(load_file(weights))
    model.fc = nn.Linear(model.fc.in_features, classes)
    return model

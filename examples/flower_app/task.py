"""The network, the data and the local training of an ordinary Flower app. Nothing here knows of fedprobe."""

import numpy as np
import torch
from sklearn.datasets import load_digits
from torch import nn

CLINICS = ("North", "South", "East", "West")
TRAINED_ON = 100  # records of each clinic; it holds the rest out


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.convolution = nn.Conv2d(1, 16, 3, padding=1)
        self.hidden = nn.Linear(16 * 8 * 8, 64)
        self.output = nn.Linear(64, 10)

    def forward(self, images):
        features = self.convolution(images).relu().flatten(1)
        return self.output(self.hidden(features).relu())


def load_clinic(number):
    """The clinic's (images, labels) to train on, and those that it holds out. Images are uint8."""
    digits = load_digits()
    images = np.rint(digits.images * 255 / 16).astype(np.uint8)
    own = np.random.default_rng(0).permutation(len(images))[number :: len(CLINICS)]
    return [(images[rows], digits.target[rows]) for rows in (own[:TRAINED_ON], own[TRAINED_ON:])]


def train(model, images, labels, epochs):
    inputs = (torch.from_numpy(images)[:, None] / 255 - 0.3) / 0.4
    targets = torch.from_numpy(labels).long()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)
    for _ in range(epochs):
        for batch in torch.randperm(len(targets)).split(20):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(inputs[batch]), targets[batch]).backward()
            optimizer.step()

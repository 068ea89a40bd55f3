"""A pool: several copies (experts) of each stage, between one stem and one head."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from fl.models.staged import StagedNetwork

Pathway = tuple[int, ...]  # one expert per stage


class Pool(nn.Module):
    def __init__(self, networks: Sequence[Any]) -> None:
        """Expert i of each stage is that stage of `networks[i]`. The first network lends stem and head."""
        super().__init__()
        self.stem: nn.Module = networks[0].stem
        copies = zip(*(network.stages for network in networks), strict=True)
        self.experts: Any = nn.ModuleList(nn.ModuleList(stage) for stage in copies)
        self.head: nn.Module = networks[0].head

    def network(self, pathway: Pathway) -> StagedNetwork:
        """The pathway as an ordinary network that shares the pool's weights."""
        return StagedNetwork(self.stem, [stage[expert] for stage, expert in zip(self.experts, pathway, strict=True)], self.head)

    def forward(self, stem_output: Tensor, pathway: Pathway) -> tuple[Tensor, list[Tensor]]:
        """The logits, and each stage's output."""
        outputs = [stem_output]
        for stage, expert in zip(self.experts, pathway, strict=True):
            outputs.append(stage[expert](outputs[-1]))
        return self.head(outputs[-1]), outputs[1:]

"""A pool: several copies (experts) of each stage, between one stem and one head."""

import copy
from typing import Any

from torch import Tensor, nn

from fl.models.staged import StagedNetwork

Pathway = tuple[int, ...]  # one expert per stage


class Pool(nn.Module):
    def __init__(self, network: Any, experts: int) -> None:
        super().__init__()
        self.stem: nn.Module = network.stem
        self.experts: Any = nn.ModuleList(
            nn.ModuleList(copy.deepcopy(stage) for _ in range(experts)) for stage in network.stages
        )
        self.head: nn.Module = network.head

    def network(self, pathway: Pathway) -> StagedNetwork:
        """The pathway as an ordinary network that shares the pool's weights."""
        return StagedNetwork(
            self.stem, [stage[expert] for stage, expert in zip(self.experts, pathway, strict=True)], self.head
        )

    def copy_first_experts(self) -> None:
        for first, *others in self.experts:
            for other in others:
                other.load_state_dict(first.state_dict())

    def forward(self, stem_output: Tensor, pathway: Pathway) -> tuple[Tensor, list[Tensor]]:
        """The logits, and each stage's output."""
        outputs = [stem_output]
        for stage, expert in zip(self.experts, pathway, strict=True):
            outputs.append(stage[expert](outputs[-1]))
        return self.head(outputs[-1]), outputs[1:]

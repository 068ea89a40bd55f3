"""The two terms that push a pathway away from a reference pathway."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn import functional

DIVERGENCE_CAP = 1.0  # nats a record; rewarded without bound, the divergence would outgrow the cross-entropy


def similarity(logits: Tensor, reference: Tensor) -> Tensor:
    """Minus the mean of the two KL divergences between the predictions (the paper's L_SR)."""
    own, other = logits.float().log_softmax(1), reference.float().log_softmax(1)
    divergence = ((own.exp() - other.exp()) * (own - other)).sum(1) / 2
    return -divergence.clamp(max=DIVERGENCE_CAP).mean()


def overlap(outputs: list[Tensor], references: list[Tensor]) -> Tensor:
    """The size of the stages' inner products (the paper's L_OR), as cosines, free of their width."""
    cosines = (
        functional.cosine_similarity(own.flatten(1).float(), other.flatten(1).float())
        for own, other in zip(outputs, references, strict=True)
    )
    return torch.stack([cosine.abs().mean() for cosine in cosines]).sum()


@contextmanager
def untouched(model: nn.Module) -> Iterator[None]:
    """A pass in here leaves no trace: no gradient, and no batch-norm statistics."""
    tracking = [vars(module) for module in model.modules() if vars(module).get("track_running_stats")]
    for attributes in tracking:
        attributes["track_running_stats"] = False
    try:
        with torch.no_grad():
            yield
    finally:
        for attributes in tracking:
            attributes["track_running_stats"] = True

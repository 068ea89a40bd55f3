"""What the report shows of Res-MIA's erosion."""

import numpy as np
import torch
from torch import Tensor

from attacker.audit.campaign import Campaign
from attacker.audit.evidence import ErosionEvidence
from attacker.views import ORIGINAL

EXAMPLES = 3


def erosion_evidence(campaign: Campaign, records: np.ndarray, curves: np.ndarray) -> ErosionEvidence:
    dataset, views = campaign.plan.dataset, (ORIGINAL, *campaign.erosions)
    may_show = dataset.public or campaign.settings.report.images
    images = (
        campaign.data.inputs(records[:EXAMPLES]).cpu() if may_show else _test_pattern(*dataset.input_shape)
    )
    eroded = torch.stack([view(images) for view in views], dim=1).movedim(2, -1)
    examples = (eroded.clamp(0, 1) * 255).round().byte().numpy()
    return ErosionEvidence(tuple(view.erosion for view in views), curves, examples, may_show)


def _test_pattern(channels: int, height: int, width: int) -> Tensor:
    """Rings that get finer away from a corner, so that each erosion wipes out some."""
    rows, columns = torch.meshgrid(torch.arange(height), torch.arange(width), indexing="ij")
    phase = torch.pi * (rows**2 + columns**2) / (3 * max(height, width))
    return torch.stack([(1 + torch.cos(phase + channel)) / 2 for channel in range(channels)])[None]

"""Which device, and which precision on it."""

import torch

from fl.training.settings import TrainingSettings


def choose_device(name: str) -> torch.device:
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def uses_bfloat16(training: TrainingSettings, device: torch.device, is_images: bool) -> bool:
    if training.precision != "auto":
        return training.precision == "bfloat16"
    if not is_images:  # a table's features need more than eight bits
        return False
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # Without these instructions bfloat16 is emulated, several times slower than float32.
    return torch.cpu._is_avx512_bf16_supported()

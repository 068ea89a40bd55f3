"""A model's outputs."""

import torch
from torch import Tensor, nn

from fl.models.settings import ModelSettings
from fl.training.batches import standardize


def place(model: nn.Module, device: torch.device, channels_last: bool = True) -> nn.Module:
    model.to(device)
    for parameter in model.parameters():
        if parameter.ndim == 4 and channels_last:
            parameter.data = parameter.data.contiguous(memory_format=torch.channels_last)
    return model


def accepts_channels_last(model: nn.Module, inputs: Tensor) -> bool:
    """A model that flattens with `view` works in the plain layout only."""
    try:
        with torch.no_grad():
            place(model, inputs.device).eval()(inputs)
    except torch.OutOfMemoryError:
        raise
    except RuntimeError:
        for parameter in model.parameters():
            parameter.data = parameter.data.clone(memory_format=torch.contiguous_format)
        return False
    return True


def lay_out(inputs: Tensor, channels_last: bool) -> Tensor:
    if inputs.ndim != 4:
        return inputs
    # `clone`, as one channel counts as contiguous in both layouts and `contiguous` would leave it.
    return inputs.clone(memory_format=torch.channels_last if channels_last else torch.contiguous_format)


class Predictor:
    """float32 inputs to float32 logits, on the device."""

    def __init__(
        self,
        model: nn.Module,
        settings: ModelSettings,
        device: torch.device,
        bfloat16: bool = False,
        channels_last: bool | None = None,
    ) -> None:
        self._model, self._settings, self._device, self._bfloat16 = model, settings, device, bfloat16
        self._channels_last = channels_last  # None: to be tried

    def __call__(self, inputs: Tensor) -> Tensor:
        inputs = standardize(inputs.to(self._device), self._settings)
        if self._channels_last is None:
            self._channels_last = accepts_channels_last(self._model, lay_out(inputs[:2], True))
        # Left alone, cuDNN would round float32 convolutions to TF32.
        exact = torch.backends.cudnn.flags(torch.backends.cudnn.enabled, allow_tf32=False)
        with torch.no_grad(), exact, torch.autocast(self._device.type, torch.bfloat16, self._bfloat16):
            return self._model.eval()(lay_out(inputs, self._channels_last)).float()

import numpy as np
import pytest
import torch

from attacker.blackbox import BlackBox
from attacker.views import ORIGINAL
from fl.data.settings import DataSettings
from fl.data.sources import load
from fl.errors import RunError
from fl.training.batches import DeviceData

DIGITS = load(DataSettings())


def query(room):
    def answer(inputs):
        if len(inputs) > room:
            raise torch.OutOfMemoryError("no room")
        return inputs.flatten(1).numpy()

    return BlackBox(answer, DeviceData(DIGITS, torch.device("cpu"))).query(np.arange(45), [ORIGINAL])


def test_a_batch_that_does_not_fit_is_asked_in_parts():
    np.testing.assert_allclose(query(room=7)[:, 0], DIGITS.inputs[:45].reshape(45, -1) / 255, rtol=1e-6)
    with pytest.raises(RunError, match="ran out of memory"):
        query(room=0)

import numpy as np
import pytest
import torch
from safetensors.torch import save_file, save_model
from torch import nn

from fl.errors import InputError
from fl.models.build import build_model, model_problems
from fl.models.settings import ModelSettings
from fl.models.weights import load_weights

SHAPE = (1, 8, 8)


def network(classes=3, **settings):
    return build_model(ModelSettings(width=2, **settings), SHAPE, classes)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("w.safetensors", save_file),
        ("w.pt", torch.save),
        ("w.ckpt", lambda state, path: torch.save({"epoch": 3, "state_dict": state}, path)),
        (
            "w.pth",
            lambda state, path: torch.save({f"module._orig_mod.{key}": state[key] for key in state}, path),
        ),
        ("w.npz", lambda state, path: np.savez(path, *(values.numpy() for values in state.values()))),
    ],
)
def test_starting_weights_give_the_same_model(tmp_path, name, save):
    original, inputs = network(), torch.rand(4, *SHAPE)
    original(inputs)  # moves the running statistics
    save(original.state_dict(), tmp_path / name)
    assert torch.equal(network(weights=str(tmp_path / name)).eval()(inputs), original.eval()(inputs))


def test_tied_weights_are_saved_once(tmp_path):
    original, copy = (nn.Sequential(*[nn.Linear(2, 2)] * 2) for _ in range(2))
    save_model(original, tmp_path / "w.safetensors")
    load_weights(copy, str(tmp_path / "w.safetensors"))
    assert torch.equal(copy[1].weight, original[0].weight)


def test_a_pickle_is_not_executed(tmp_path):
    class Marker:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    torch.save({"weight": Marker()}, tmp_path / "w.pt")
    with pytest.raises(InputError, match="not a plain state dict"):
        load_weights(network(), str(tmp_path / "w.pt"))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (lambda path: None, "no file of weights"),
        (lambda path: path.write_bytes(b""), "cannot be read"),
        (lambda path: torch.save([1, 2], path), "holds no state dict"),
        (
            lambda path: torch.save(network(5).state_dict(), path),
            "(5, 16) in the file and (3, 16) in the network",
        ),
        (
            lambda path: torch.save(network(norm="group").state_dict(), path),
            "missing (first stem.2.running_mean)",
        ),
        (
            lambda path: torch.save({key: value / 0 for key, value in network().state_dict().items()}, path),
            "NaN",
        ),
    ],
)
def test_problems(tmp_path, save, cause):
    save(tmp_path / "w.pt")
    (problem,) = model_problems(ModelSettings(width=2, weights=str(tmp_path / "w.pt")), SHAPE, 3)
    assert cause in problem

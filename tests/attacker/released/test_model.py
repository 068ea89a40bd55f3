import os

import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper
from safetensors.torch import save_file
from scipy.special import log_softmax

from attacker.released.model import open_model
from attacker.released.settings import ReleasedSettings
from fl.data.dataset import Dataset
from fl.errors import InputError, RunError
from fl.models.settings import ModelSettings

RNG = np.random.default_rng(0)
IMAGES = RNG.integers(256, size=(301, 2, 4, 3), dtype=np.uint8)
INPUTS = torch.from_numpy(IMAGES).permute(0, 3, 1, 2) / 255
WEIGHT = RNG.standard_normal((3, 24)).astype(np.float32)
WEIGHT -= WEIGHT.mean(axis=1, keepdims=True)
EXPECTED = log_softmax(INPUTS.flatten(1).double().numpy() @ WEIGHT.T, axis=1)
DATASET = Dataset(IMAGES, EXPECTED.argmax(axis=1), ("a", "b", "c"))
CODE = f"""
import numpy as np
from scipy.special import softmax
from torch import nn

network = lambda: nn.Sequential(nn.Flatten(), nn.Linear(24, 3, bias=False))
logits = lambda x: x.reshape(len(x), -1) @ np.array({WEIGHT.tolist()}).T
probabilities = lambda x: softmax(logits(x), axis=1)
"""


def opened(model, settings=None, dataset=DATASET, **released):
    released = ReleasedSettings(model=str(model), members="a", held_out="b", **released)
    return open_model(released, settings or ModelSettings(), dataset, torch.device("cpu"))


@pytest.fixture
def function(tmp_path):
    def written(expression):
        (tmp_path / "served.py").write_text(f"{CODE}predict = lambda x: {expression}\n")
        return f"{tmp_path / 'served.py'}:predict"

    return written


def export(path, shape, last="Identity"):
    nodes = [
        helper.make_node(
            "Transpose", ["x"], ["planes"], perm=[0, 3, 1, 2] if shape[-1] == 3 else [0, 1, 2, 3]
        ),
        helper.make_node("Flatten", ["planes"], ["flat"]),
        helper.make_node("MatMul", ["flat", "weight"], ["z"]),
        helper.make_node(last, ["z"], ["y"]),
    ]
    graph = helper.make_graph(
        nodes,
        "linear",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [shape[0], 3])],
        [numpy_helper.from_array(WEIGHT.T, "weight")],
    )
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), path)
    return path


@pytest.mark.parametrize(("name", "save"), [("w.safetensors", save_file), ("w.pt", torch.save)])
def test_weights(tmp_path, function, name, save):
    save({"1.weight": torch.from_numpy(WEIGHT)}, tmp_path / name)
    settings = ModelSettings(name=function("x").replace(":predict", ":network"))
    answers = opened(tmp_path / name, settings)(INPUTS)
    assert answers.dtype == np.float64 and np.allclose(answers, EXPECTED, atol=1e-5)


@pytest.mark.parametrize("last", ["Identity", "Softmax", "LogSoftmax"])
@pytest.mark.parametrize("shape", [["batch", 3, 2, 4], [1, 3, 2, 4], [8, 2, 4, 3]])
def test_onnx(tmp_path, shape, last):
    assert np.allclose(opened(export(tmp_path / "m.onnx", shape, last))(INPUTS), EXPECTED, atol=1e-5)
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_onnx_faults(tmp_path):
    with pytest.raises(InputError, match=r"shape \(1, 4, 6\), but these have \(3, 2, 4\)"):
        opened(export(tmp_path / "m.onnx", ["batch", 1, 4, 6]))
    (tmp_path / "m.onnx").write_text("version 1")
    with pytest.raises(InputError, match="cannot be loaded"):
        opened(tmp_path / "m.onnx")


@pytest.mark.parametrize(
    ("expression", "released", "settings"),
    [
        ("probabilities(x).tolist()", {}, {}),
        ("logits(x)", {"outputs": "logits"}, {}),
        ("probabilities(x) if len(x) <= 7 else None", {"batch_size": 7}, {}),
        ("probabilities(x / 4 + 0.5)", {}, {"input_mean": 0.5, "input_std": 0.25}),
        ("probabilities(np.multiply(x, 2, out=x) / 2)", {}, {}),
    ],
)
def test_functions(function, expression, released, settings):
    model = opened(function(expression), ModelSettings(**settings), **released)
    for _ in range(2):
        assert np.allclose(model(INPUTS), EXPECTED, atol=1e-5)


@pytest.mark.parametrize("decimals", [0, 1, 2, 4])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_rounded_probabilities_keep_their_order_and_stay_moderate(function, decimals, dtype):
    exact = np.exp(log_softmax(EXPECTED * 5, axis=1))
    rounding = f"p.round({decimals})" if decimals else "p == p.max(axis=1, keepdims=True)"
    model = opened(function(f"(lambda p: {rounding})(softmax(logits(x) * 5, axis=1)).astype('{dtype}')"))
    answers = model(INPUTS)
    assert answers.min() > -12 and answers.max() < 0 and np.allclose(np.exp(answers).sum(axis=1), 1)
    assert np.abs(np.exp(answers) - exact).max() < 1.5 * 10.0**-decimals
    assert np.allclose(answers[:20], np.concatenate([model(record[None]) for record in INPUTS[:20]]))
    certain = exact.max(axis=1).round(decimals) == 1
    assert certain.any() and answers[certain].max(axis=1).min() >= answers[~certain].max(initial=-1)


def test_a_saturated_model_is_not_taken_for_a_rounding_one(function):
    model = opened(function("np.float32([[1, 1e-20, 1e-30], [1, 0, 0]])[np.arange(len(x)) % 2]"))
    nearly, wholly = model(INPUTS[:2])
    assert wholly[1] < nearly[1] == pytest.approx(np.log(1e-20))


def test_a_service_that_gives_only_its_top_classes(function):
    model = opened(function("(lambda p: p * (p > p.min(axis=1, keepdims=True)))(probabilities(x))"))
    assert np.abs(np.exp(model(INPUTS)) - np.exp(EXPECTED)).max() < 0.17


def test_two_classes_may_have_one_output(function):
    dataset = Dataset(IMAGES, (DATASET.labels == 1).astype(int), ("no", "yes"))
    answers = opened(function("probabilities(x)[:, 1]"), dataset=dataset)(INPUTS)
    assert np.allclose(answers[:, 1], EXPECTED[:, 1])


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("None", "answers with None"),
        ("{'cat': 1.0}", "array of numbers"),
        ("logits(x).argmax(axis=1)", r"shape \(256,\)"),
        ("probabilities(x)[:1]", r"shape \(1, 3\)"),
        ("np.full((len(x), 4), 0.25)", "has 4 outputs.*released.classes"),
        ("logits(x)", "released.outputs: logits"),
        ("probabilities(x) * 100", "sum to 100"),
        ("probabilities(x) / 2", "sum to 0.5"),
        ("probabilities(x) * 0", "sum to 0"),
        ("probabilities(x) * np.nan", "NaN"),
        ("1 / 0", "ZeroDivisionError"),
        ("probabilities(x)[:, [2, 0, 1]]", r"would be on 100% if its outputs meant \[c, a, b\]"),
    ],
)
def test_faults_are_found_on_opening(function, expression, cause):
    with pytest.raises(InputError, match=cause):
        opened(function(expression))


def test_a_later_fault_fails_the_run(function):
    model = opened(function("probabilities(x) if len(x) > 1 else [[2, 0, 0]]"))
    with pytest.raises(RunError, match="not probabilities"):
        model(INPUTS[:1])


@pytest.mark.parametrize("seed", range(10))
def test_a_model_that_learned_nothing_is_not_taken_for_one_out_of_order(function, seed):
    labels = np.random.default_rng(seed).choice(3, len(IMAGES), p=[0.8, 0.1, 0.1] if seed % 2 else None)
    model = opened(function("probabilities(x)"), dataset=Dataset(IMAGES, labels, DATASET.class_names))
    assert model.trial_queries == 256

"""Runs an ONNX model on the CPU, in the layout and the batch size that it was exported with."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from fl.errors import InputError

INPUT_TYPES = {
    "tensor(float)": np.float32,
    "tensor(double)": np.float64,
    "tensor(float16)": np.float16,
    "tensor(uint8)": np.uint8,
}


class OnnxModel:
    """Takes float32 (batch, *input_shape), with images channels first."""

    def __init__(self, path: str, input_shape: tuple[int, ...]) -> None:
        self._session = _open(path)
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or inputs[0].type not in INPUT_TYPES:
            found = ", ".join(f"{node.name}: {node.type}" for node in inputs)
            raise InputError(
                f"{path} takes {found}. Export it with one input of floats, or wrap it in a function."
            )
        self._input, self._type = inputs[0].name, INPUT_TYPES[inputs[0].type]
        self._output = _scores_output(path, self._session.get_outputs())
        sizes = [size if isinstance(size, int) and size > 0 else None for size in inputs[0].shape]
        self._batch, self._images = sizes[0] if sizes else None, len(input_shape) > 1
        self._channels_last, self._shape = _layout(path, sizes[1:], input_shape)

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        if self._channels_last:
            inputs = inputs.transpose(0, 2, 3, 1)
        if self._type == np.uint8 and self._images:
            inputs = np.rint(inputs * 255).clip(0, 255)
        inputs = np.ascontiguousarray(inputs.reshape(-1, *self._shape), self._type)
        if self._batch is None:
            return self._run(inputs)
        padded = inputs[np.arange(math.ceil(len(inputs) / self._batch) * self._batch) % len(inputs)]
        answers = [self._run(batch) for batch in padded.reshape(-1, self._batch, *self._shape)]
        return np.concatenate(answers)[: len(inputs)]

    def _run(self, inputs: np.ndarray) -> np.ndarray:
        (answer,) = self._session.run([self._output], {self._input: inputs})
        if isinstance(answer, list):  # scikit-learn's exports give a dict per record
            return np.array([[row[label] for label in sorted(row)] for row in answer])
        return answer


def _open(path: str) -> Any:
    # onnxruntime reports to its makers unless this is set before it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime
    except ImportError as error:
        raise InputError(
            "An ONNX model needs onnxruntime. Install it: pip install 'fedprobe[onnx]'."
        ) from error
    onnxruntime.disable_telemetry_events()
    if not Path(path).is_file():
        raise InputError(f"released.model: there is no file {path}.")
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # errors are raised as well
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its errors share no base class
        raise InputError(
            f"{path} cannot be loaded: {error} Export it again, and keep any .data file beside it."
        ) from error


def _scores_output(path: str, outputs: list[Any]) -> str:
    names = [node.name for node in outputs if "float" in node.type or "double" in node.type]
    if len(names) > 1:
        names = [name for name in names if "logit" in name.lower()] or [
            name for name in names if "prob" in name.lower()
        ]
    if len(names) != 1:
        raise InputError(
            f"{path} has the outputs {', '.join(node.name for node in outputs)}, "
            "and which holds the classes' "
            "scores is unclear. Export it with that output alone, or call it 'logits' or 'probabilities'."
        )
    return names[0]


def _layout(path: str, sizes: list[int | None], input_shape: tuple[int, ...]) -> tuple[bool, tuple[int, ...]]:
    """Whether channels go last, and the shape in which the model takes one record."""
    layouts = [(False, input_shape)]
    if len(input_shape) == 3:
        channels, height, width = input_shape
        layouts.append((True, (height, width, channels)))
        if channels == 1:  # flattened colour could be in either order
            layouts += [(False, (height, width)), (False, (height * width,))]
    for channels_last, shape in layouts:
        if len(shape) == len(sizes) and all(
            size in (None, ours) for size, ours in zip(sizes, shape, strict=True)
        ):
            return channels_last, shape
    fix = "Set data.image_size and data.channels" if len(input_shape) > 1 else "Choose the table's columns"
    raise InputError(
        f"{path} takes records of shape {tuple(size or 'any' for size in sizes)}, "
        f"but these have {input_shape}. "
        f"{fix} to match, or wrap the model in a function."
    )

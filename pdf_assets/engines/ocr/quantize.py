"""Turn a model's convolutions into 8-bit ones, which x86 processors compute about twice as fast."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

# With larger weights, the 16-bit sums of processors without VNNI would overflow, and results would differ.
_WEIGHT_LEVELS = 63
_MIGRATION = 0.5  # How much of the difference between channels is moved into the weights, as in SmoothQuant.


def convolutions(model: Any) -> Iterator[Any]:
    """Yield those that are worth it: not the first, nor one that sees a single pixel."""
    for node in model.get_ordered_ops():
        is_dense = node.get_type_name() == "Convolution" and node.input(1).get_shape()[1] > 3
        if is_dense and node.get_output_partial_shape(0)[3].is_dynamic:
            yield node


def quantize(model: Any, ranges: Mapping[str, NDArray[np.float32]]) -> None:
    """Change the model in place. `ranges` has each convolution's lowest and highest input, by channel."""
    from openvino import opset13 as ops

    for node in convolutions(model):
        low, high = ranges[node.get_friendly_name()].astype(np.float32)
        weights = node.input_value(1).get_node().data
        reach = np.maximum(np.maximum(-low, high), 1e-2 * high.max())
        scale = reach**_MIGRATION / np.maximum(np.abs(weights).max(axis=(0, 2, 3)), 1e-4) ** (1 - _MIGRATION)
        lowest, highest = min(0, (low / scale).min()), (high / scale).max()
        step = (highest - lowest) / 255
        lowest = step * np.round(lowest / step)  # So that zero is exact.
        limits, scale = np.array([lowest, lowest + 255 * step], np.float32), scale.reshape(1, -1, 1, 1)
        rounded = ops.fake_quantize(node.input_value(0), limits[0] * scale, limits[1] * scale, *limits, 256)
        node.input(0).replace_source_output(rounded.output(0))

        weights = weights * scale
        unit = np.maximum(np.abs(weights).max(axis=(1, 2, 3), keepdims=True), 1e-8) / _WEIGHT_LEVELS
        whole = ops.convert(ops.constant(np.round(weights / unit).astype(np.int8)), "f32")
        node.input(1).replace_source_output(ops.multiply(whole, ops.constant(unit)).output(0))
    model.validate_nodes_and_infer_types()

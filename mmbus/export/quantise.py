"""An ONNX file's heavy arithmetic in int8. Each function rewrites the file."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnxruntime import quantization

MIN_WEIGHTS = 20_000


class _Images(quantization.CalibrationDataReader):
    def __init__(self, images: Sequence[np.ndarray]) -> None:
        self.feeds = ({"image": image} for image in images)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.feeds, None)


def fold_constants(path: Path) -> None:
    """Work out what the trace left to run time, such as split weights, which then quantise."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath, options.log_severity_level = str(path), 3
    onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])


def quantise_convolutions(path: Path, images: Sequence[np.ndarray]) -> None:
    """Quantise the large convolutions, with the ranges that their values have on ``images``."""
    graph = onnx.load(path).graph
    heavy = _heavy(graph, "Conv")
    made = {node.output[0] for node in heavy}
    relus = [node for node in graph.node if node.op_type == "Relu" and node.input[0] in made]
    if heavy:
        with _quiet():
            quantization.quantize_static(
                path,
                path,
                _Images(images),
                op_types_to_quantize=["Conv", "Relu"],
                nodes_to_quantize=[node.name for node in heavy + relus],
                per_channel=True,
                activation_type=quantization.QuantType.QUInt8,
            )


def quantise_products(path: Path, precise: int = 0) -> None:
    """Quantise the large linear layers. Their inputs are scaled anew for each scan.

    Weights keep to 7 bits, so that no sum overflows on x86 processors without VNNI instructions.
    The first ``precise`` layers get 8 unsigned bits, which are as safe, but slower.
    """
    graph = onnx.load(path).graph
    names = [node.name for node in _heavy(graph, "MatMul")]
    names += [f"{node.name}_MatMul" for node in _heavy(graph, "Gemm")]
    names = [name for name in names if "bbox_head" not in name]  # its rounding moves the boxes
    unsigned = {"weight_type": quantization.QuantType.QUInt8}
    for layers, bits in (names[precise:], {"reduce_range": True}), (names[:precise], unsigned):
        if layers:
            with _quiet():
                quantization.quantize_dynamic(
                    path, path, ["MatMul"], per_channel=True, nodes_to_quantize=layers, **bits
                )


def _heavy(graph: onnx.GraphProto, kind: str) -> list[onnx.NodeProto]:
    large = {each.name for each in graph.initializer if np.prod(each.dims) >= MIN_WEIGHTS}
    return [node for node in graph.node if node.op_type == kind and node.input[1] in large]


@contextmanager
def _quiet() -> Iterator[None]:
    """The quantiser advises, on the root logger, a pre-processing that tracing has done."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)

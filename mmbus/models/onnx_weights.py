"""LesionNet's export as a checkpoint, so that the shipped weights are stored only once."""

from pathlib import Path
from typing import Any

import torch
from mmengine.runner import CheckpointLoader
from torch import nn

from mmbus.catalog import SHIPPED, WEIGHTS
from mmbus.data.training_scans import TrainingScans
from mmbus.errors import MmbusError
from mmbus.io.files import read_json

_PREFIX, _TRANSPOSED = "model.", ".T"


def describe_weights(path: Path, model: nn.Module, cfg: Any) -> dict[str, Any]:
    """Store a traced file's linear weights as they are multiplied, which lets them be quantised.

    Return the rest of the checkpoint: the model's config, and the buffers that were not traced.
    """
    import onnx
    from onnx import numpy_helper

    file = onnx.load(path)
    tensors = {tensor.name: tensor for tensor in file.graph.initializer}
    renamed = {}
    for node in list(file.graph.node):
        if node.op_type == "Transpose" and node.input[0] in tensors:
            name = renamed[node.output[0]] = node.input[0] + _TRANSPOSED
            tensor = tensors[node.input[0]]
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).T, name))
            file.graph.node.remove(node)
        node.input[:] = [renamed.get(name, name) for name in node.input]
    onnx.save(file, path)

    settings = cfg.model.to_dict()
    settings["backbone"]["init_cfg"] = None
    pipeline = [dict(step) for step in cfg.test_dataloader.dataset.pipeline]
    config = {"default_scope": cfg.default_scope, "model": settings}
    state = model.state_dict().items()
    return {
        "config": config | {"test_dataloader": {"dataset": {"pipeline": pipeline}}},
        "buffers": {name: value.tolist() for name, value in state if _PREFIX + name not in tensors},
    }


def read_export(folder: Path) -> dict[str, Any]:
    """Return an export of LesionNet as a checkpoint, with any int8 weights as floats again."""
    import onnx

    recipe = read_json(folder / "model.json")
    tensors = {
        tensor.name.removeprefix(_PREFIX): torch.tensor(onnx.numpy_helper.to_array(tensor))
        for tensor in onnx.load(folder / "lesionnet.onnx").graph.initializer
        if tensor.name.startswith(_PREFIX)
    }
    for name in [n.removesuffix("_quantized") for n in tensors if n.endswith("_quantized")]:
        steps, zero, scale = (
            tensors.pop(f"{name}_{k}") for k in ("quantized", "zero_point", "scale")
        )
        tensors[name] = (steps.float() - zero) * scale
    weights = {name: torch.tensor(value) for name, value in recipe["weights"]["buffers"].items()}
    for name, tensor in tensors.items():
        weights[name.removesuffix(_TRANSPOSED)] = tensor.T if name.endswith(_TRANSPOSED) else tensor
    stamp = {"config": recipe["weights"]["config"], **TrainingScans.read(recipe).stored()}
    stamp |= dict.fromkeys(("data", "fold"))
    return {"state_dict": weights, "meta": {"threshold": recipe["threshold"], "mmbus": stamp}}


@CheckpointLoader.register_scheme(prefixes="mmbus://")
def load_from_mmbus(filename: str, map_location: Any = None) -> dict[str, Any]:
    if filename != SHIPPED:
        raise MmbusError(f"There is no {filename}. The shipped model is {SHIPPED}")
    return read_export(WEIGHTS)

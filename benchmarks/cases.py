"""The configs that are timed: mmbus's own, and the same on stock OpenMMLab."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from inputs import write_scans
from mmengine.config import Config

import mmbus.plugin  # noqa: F401
from mmbus.data.dataset import CLASSES, Dataset
from mmbus.engine.settings import choose_data, load_config, walk
from mmbus.io.images import write_png
from mmbus.models.scan_model import ScanModel
from mmbus.models.stock import to_stock
from mmbus.models.weights import read_weights
from mmbus.prepare.build import prepare
from mmbus.workflows.ucapsnet import assemble

CONFIGS = {"dfaster": "dfaster_busi", "unet": "ucapsnet_seg_busi", "capsule": "ucapsnet_cls_busi"}
STOCK_HOOKS = ("timer", "logger", "param_scheduler", "sampler_seed")


def make_data(folder: Path, count: int) -> None:
    """Prepare phantoms of BUSI's usual size, and write them again as the stock data sets want."""
    write_scans(folder / "scans", count)
    dataset = prepare(folder / "scans", folder / "data")
    for part in ("train", "test"):
        records = dataset.part(0, part)
        (folder / f"{part}.txt").write_text("\n".join(record.id for record in records))
        for record in records:
            write_png(folder / f"labels/{record.id}.png", record.mask().astype(np.uint8))
            write_png(folder / f"{part}/{record.label}/{record.id}.png", record.mask())


def own_config(family: str, size: int, batch: int, folder: Path) -> Config:
    """A headline config at this size, from random weights, without validation or checkpoints."""
    cfg = load_config(CONFIGS[family], {"masks": "reference", "log_level": "ERROR"})
    choose_data(cfg, folder / "data", 0)
    for node in list(walk(cfg._cfg_dict)):
        if "scale" in node:
            node["scale"] = (size, size)
        if "kind" in node:
            node["size"] = size
        if "feature_size" in node:
            node["feature_size"] = size // 4
        if "init_cfg" in node:
            node["init_cfg"] = None
    cfg.model.data_preprocessor.update(Dataset(folder / "data").statistics(0))
    cfg.train_dataloader.batch_size = cfg.test_dataloader.batch_size = batch
    cfg.train_dataloader.drop_last = True
    cfg.val_dataloader = cfg.val_cfg = cfg.val_evaluator = cfg.default_hooks.checkpoint = None
    cfg.train_cfg.max_epochs = 1000
    cfg.work_dir = str(folder / "run")
    return cfg


def stock_config(family: str, size: int, batch: int, folder: Path) -> Config:
    """The same with stock modules, data sets and hooks, wherever a stock one exists."""
    cfg = own_config(family, size, batch, folder)
    cfg.model, cfg.optim_wrapper = to_stock(cfg.model), to_stock(cfg.optim_wrapper)
    cfg.model.data_preprocessor.type = {
        "dfaster": "DetDataPreprocessor",
        "unet": "SegDataPreProcessor",
        "capsule": "ClsDataPreprocessor",
    }[family]
    cfg.default_hooks = {name: cfg.default_hooks[name] for name in STOCK_HOOKS}
    cfg.default_hooks.checkpoint = None
    for part in ("train", "test"):
        loader = cfg[f"{part}_dataloader"]
        loader.dataset = _stock_dataset(family, part, size, loader.dataset.pipeline, folder)
    if family == "capsule":
        cfg.test_evaluator = {"type": "Accuracy"}
    return cfg


def save_untrained(cfg: Config, path: Path) -> dict[str, torch.Tensor]:
    """Write and return a config's initial weights. A U-Net's mark all, so that stage 2 runs."""
    torch.manual_seed(0)
    model = ScanModel(**ScanModel.settings(cfg)).model
    model.init_weights()
    for tensor in model.state_dict().values():
        if tensor.ndim == 1 and tensor.is_floating_point():
            tensor += torch.rand_like(tensor) / 100  # as trained: the exporter shares equal ones
    if hasattr(model, "decode_head"):
        torch.nn.init.constant_(model.decode_head.conv_seg.bias, 50)
    classes = CLASSES if cfg.default_scope != "mmseg" else ("background", "lesion")
    meta = {"dataset_meta": {"classes": classes, "palette": [(0, 0, 0), (255, 0, 0)]}}
    torch.save({"meta": meta, "state_dict": model.state_dict()}, path)
    return model.state_dict()


def pair_of(folder: Path) -> tuple[Config, dict[str, torch.Tensor]]:
    """UCapsNet as one model, of the two stages that ``save_untrained`` wrote."""
    pair = load_config("ucapsnet_busi")
    pair.seg = own_config("unet", 256, 1, folder).to_dict()
    pair.cls = own_config("capsule", 128, 1, folder).to_dict()
    weights = {
        f"{role}.model.{name}": tensor
        for role, stage in (("segmenter", "unet"), ("classifier", "capsule"))
        for name, tensor in read_weights(str(folder / f"{stage}.pth")).items()
    }
    return assemble(pair), weights


def _stock_dataset(
    family: str, part: str, size: int, pipeline: Any, folder: Path
) -> dict[str, Any]:
    load = {"type": "LoadImageFromFile"}
    resize = {"type": "Resize", "scale": (size, size), "interpolation": "area"}
    if family == "dfaster":
        return {
            "type": "CocoDataset",
            "data_root": str(folder / "data"),
            "ann_file": f"coco/fold0_{part}.json",
            "data_prefix": {"img": ""},
            "metainfo": {"classes": CLASSES},
            "pipeline": pipeline,
        }
    if family == "unet":
        labels = [{"type": "LoadAnnotations"}] if part == "train" else []
        return {
            "type": "BaseSegDataset",
            "data_root": str(folder),
            "ann_file": f"{part}.txt",
            "img_suffix": ".png",
            "data_prefix": {"img_path": "data/images", "seg_map_path": "labels"},
            "metainfo": {"classes": ("background", "lesion")},
            "pipeline": [load, *labels, resize, {"type": "PackSegInputs"}],
        }
    steps = [load, resize, {"type": "PackInputs"}]
    return {"type": "CustomDataset", "data_root": str(folder / part), "pipeline": steps}

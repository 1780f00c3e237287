"""Helpers that several test files share."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pydicom
import torch
from mmdet.structures import DetDataSample
from mmengine.dataset import pseudo_collate
from mmengine.registry import DATASETS, MODELS, DefaultScope
from mmengine.structures import InstanceData

from mmbus.engine.settings import choose_data

ROOT = Path(__file__).parents[1]
ONE_EPOCH = {"train_cfg.max_epochs": 1}


def build(settings, scope="mmdet"):
    with DefaultScope.overwrite_default_scope(scope):
        return MODELS.build(settings)


def training_batch(cfg, data):
    """Return a config's untrained model, and two of its training scans as a batch."""
    cfg.masks = "reference"
    choose_data(cfg, data.root, 0)
    with DefaultScope.overwrite_default_scope(cfg.default_scope):
        dataset = DATASETS.build(cfg.train_dataloader.dataset)
        return MODELS.build(cfg.model), pseudo_collate([dataset[0], dataset[1]])


def python(*words, cwd=ROOT, env=None):
    """Run Python as a user would, with no network and an empty cache of weights."""
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": os.devnull}
    return subprocess.run(
        [sys.executable, *map(str, words)],
        cwd=cwd,
        env=os.environ | offline | (env or {}),
        capture_output=True,
        text=True,
        timeout=600,
    )


def stock_tool(library, name):
    return Path(__import__(library).__file__).parent / ".mim" / "tools" / name


def run_stock_tool(library, name, words):
    """Run a host library's tool in this process, which saves the seconds that imports take."""
    with (
        patch.object(sys, "argv", [name, *map(str, words)]),
        patch.dict(os.environ),
        DefaultScope.overwrite_default_scope(library),
    ):
        runpy.run_path(str(stock_tool(library, name)), run_name="__main__")


def figures(folder):
    metrics = json.loads((folder / "metrics.json").read_text())["metrics"]
    return {name: score["value"] for name, score in metrics.items()}


def predictions(folder):
    return json.loads((folder / "predictions.json").read_text())["images"]


def logged_figures(folder):
    """What a stock test tool wrote into its work directory."""
    (file,) = folder.glob("*/*.json")
    logged = json.loads(file.read_text())
    ours = {k.removeprefix("scans/"): v for k, v in logged.items() if k.startswith("scans/")}
    return {name: value for name, value in ours.items() if "mAP" not in name}


def detection_sample(boxes, labels, shape, pad_shape=None):
    sample = DetDataSample(metainfo=dict(img_shape=shape, pad_shape=pad_shape or shape))
    sample.gt_instances = InstanceData(
        bboxes=torch.tensor(boxes, dtype=torch.float32).view(-1, 4),
        labels=torch.tensor(labels, dtype=torch.long),
    )
    return sample


def square(size, x1, y1, x2, y2):
    mask = np.zeros((size, size), bool)
    mask[y1:y2, x1:x2] = True
    return mask


def write_dicom(path, frames, photometric="MONOCHROME2", bits=8, **tags):
    """Write (H, W) or (H, W, 3) pixels, or a list of them as a cine loop."""
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = pydicom.uid.UltrasoundImageStorage
    dataset.set_pixel_data(np.array(frames), photometric, bits)
    dataset.update({"Modality": "US", **tags})
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return dataset


def dicom_region(box, centimetres, units=3):
    region = pydicom.Dataset()
    for end, value in zip(("MinX0", "MinY0", "MaxX1", "MaxY1"), box, strict=True):
        setattr(region, f"RegionLocation{end}", value)
    region.RegionSpatialFormat = 1
    region.PhysicalUnitsXDirection = region.PhysicalUnitsYDirection = units
    region.PhysicalDeltaX = region.PhysicalDeltaY = centimetres
    return region


def small_scan(seed, label="benign"):
    """A quick scan that duplicates no other, and its mask."""
    rng = np.random.default_rng(seed)
    x, y = rng.integers(2, 20, 2)
    mask = square(40, x, y, x + 16, y + 10) & (label != "normal")
    return rng.integers(0, 256, (40, 40), np.uint8), mask


def audited(dataset):
    findings = json.loads((dataset.root / "audit.json").read_text())["findings"]
    return {(finding["kind"], finding["source"]) for finding in findings}

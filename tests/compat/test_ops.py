import importlib.util

import mmcv._ext
import mmcv.ops
import pytest
import torch
import torchvision
from mmcv.ops import RoIAlign
from support import python

from mmbus.compat import finder
from mmbus.errors import MmbusError

COMPILED = not mmcv._ext.__file__.endswith(".py")
needs_compiled = pytest.mark.skipif(not COMPILED, reason="needs a compiled mmcv")


@pytest.fixture
def shim():
    spec = finder.find_spec("mmcv._ext")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def random_boxes(count):
    corners = torch.rand(count, 2) * 40 - 5
    return torch.cat([corners, corners + 1 + torch.rand(count, 2) * 20], 1)


def pooled_and_gradient(pool, dtype=torch.float32):
    torch.manual_seed(0)
    features = torch.randn(2, 3, 12, 16).to(dtype).requires_grad_()
    rois = torch.cat([torch.randint(2, (20, 1)), random_boxes(20)], 1).to(dtype)
    pooled = pool(features, rois)
    return pooled, *torch.autograd.grad(pooled.square().sum(), features)


def test_stock_roi_align_works_in_both_directions():
    torch.testing.assert_close(
        pooled_and_gradient(mmcv.ops.RoIAlign((3, 4), 0.25)),
        pooled_and_gradient(torchvision.ops.RoIAlign((3, 4), 0.25, 0, aligned=True)),
    )


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_does_not_crash(shim, dtype, monkeypatch):
    monkeypatch.setattr(importlib.import_module("mmcv.ops.roi_align"), "ext_module", shim)
    assert all(t.isfinite().all() for t in pooled_and_gradient(mmcv.ops.RoIAlign(3, 0.25), dtype))
    boxes = torch.tensor([[0.0, 0, 10, 10], [1, 1, 10, 10], [20, 20, 30, 30]])
    assert shim.nms(boxes, torch.tensor([0.5, 0.9, 0.1], dtype=dtype), 0.5, 0).tolist() == [1, 2]


@needs_compiled
@pytest.mark.parametrize("offset", [0, 1])
def test_nms_agrees_with_the_real_op(shim, offset):
    boxes, scores = random_boxes(500), torch.rand(500)
    real = mmcv._ext.nms(boxes, scores, iou_threshold=0.5, offset=offset)
    assert torch.equal(shim.nms(boxes, scores, iou_threshold=0.5, offset=offset), real)


@needs_compiled
@pytest.mark.parametrize("ratio", [0, 2])
@pytest.mark.parametrize("aligned", [True, False])
def test_roi_align_agrees_with_the_real_op(shim, ratio, aligned, monkeypatch):
    pool = mmcv.ops.RoIAlign((3, 4), 0.25, ratio, aligned=aligned)
    real = pooled_and_gradient(pool)
    monkeypatch.setattr(importlib.import_module("mmcv.ops.roi_align"), "ext_module", shim)
    torch.testing.assert_close(pooled_and_gradient(pool), real)


def test_any_other_op_names_itself_and_the_remedy(shim):
    with pytest.raises(MmbusError, match=r"(?s)deform_conv_forward.*mim install"):
        shim.deform_conv_forward()


def test_importing_mmbus_is_enough_where_pth_files_are_skipped():
    code = (
        "import sys, types\n"
        "sys.meta_path = [f for f in sys.meta_path if type(f) is not types.SimpleNamespace]\n"
        "import mmbus, mmcv.ops"
    )
    result = python("-c", code)
    assert result.returncode == 0, result.stderr


def test_roi_align_gives_the_same_for_channels_last_maps():
    maps, rois = torch.rand(1, 4, 12, 12), torch.tensor([[0.0, 1, 2, 9, 10]])
    pool = RoIAlign(3)
    last = maps.contiguous(memory_format=torch.channels_last)
    torch.testing.assert_close(pool(last, rois), pool(maps, rois))

"""Each faster module gives the stock one's outputs, losses and gradients, from its weights."""

import copy

import pytest
import torch
from mmdet.models.task_modules import RandomSampler
from mmengine.config import ConfigDict
from support import build, detection_sample

from mmbus.engine.settings import load_config
from mmbus.errors import MmbusError
from mmbus.models.heads import sampling
from mmbus.models.stock import to_stock

SHAPE = (96, 128)
BATCHES = {
    "lesions": [
        ([[10, 12, 70, 50]], [1], (90, 128), SHAPE),
        ([[5, 5, 25, 20], [30, 20, 90, 60], [32, 22, 88, 58]], [0, 1, 0], (64, 100), (64, 128)),
        ([], [], (96, 80), (96, 96)),
    ],
    "normal": [([], [], SHAPE, SHAPE)] * 2,
}


@pytest.fixture
def fixed_sampling(monkeypatch):
    """Both samplers take the first candidates."""
    monkeypatch.setattr(RandomSampler, "random_choice", lambda self, gallery, num: gallery[:num])
    monkeypatch.setattr(
        sampling, "draw_lots", lambda match: torch.linspace(0.9, 0, match.shape[1]).expand_as(match)
    )


def twins(settings):
    fast, stock = build(settings), build(to_stock(settings))
    stock.load_state_dict(fast.state_dict())
    assert {type(m) for m in fast.modules()} != {type(m) for m in stock.modules()}
    return fast, stock


def gradients(module):
    return {name: parameter.grad for name, parameter in module.named_parameters()}


@pytest.mark.parametrize("batch", BATCHES)
@pytest.mark.parametrize(("anchors", "rois"), [(256, 48), (8, 4), (9000, 512)])
def test_the_heads(batch, anchors, rois, fixed_sampling):
    options = {"model.train_cfg.rpn.sampler.num": anchors, "model.train_cfg.rcnn.sampler.num": rois}
    samples = [detection_sample(*sample) for sample in BATCHES[batch]]
    sizes = [(-(-SHAPE[0] // stride), SHAPE[1] // stride) for stride in (4, 8, 16, 32, 64)]
    levels = [torch.randn(len(samples), 32, *size) for size in sizes]
    results = []
    for model in twins(load_config("dfaster_demo", options).model):
        features = [level.clone().requires_grad_() for level in levels]
        model.extract_feat = lambda _, features=features: features
        loss, parts = model.parse_losses(model.loss(None, copy.deepcopy(samples)))
        loss.backward()
        inputs = [torch.zeros_like(f) if f.grad is None else f.grad for f in features]
        parts = {name: value.squeeze() for name, value in parts.items()}
        results.append((parts, gradients(model.rpn_head), gradients(model.roi_head), inputs))
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("min_size", [0, 20])
def test_the_proposals_of_a_test(min_size):
    options = {"model.test_cfg.rpn.min_bbox_size": min_size, "model.test_cfg.rpn.nms_pre": 1000}
    samples = [detection_sample(*sample) for sample in BATCHES["lesions"]]
    sizes = [(-(-SHAPE[0] // stride), SHAPE[1] // stride) for stride in (4, 8, 16, 32, 64)]
    levels = [torch.randn(len(samples), 32, *size) for size in sizes]
    results = [  # with gradients on, as when multiply-adds are counted
        [each.to_dict() for each in model.rpn_head.predict(levels, samples)]
        for model in twins(load_config("dfaster_demo", options).model)
    ]
    assert all(len(each["bboxes"]) for each in results[0])
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


def test_roi_align_at_every_level_and_past_the_borders():
    settings = load_config("dfaster_demo").model.roi_head.bbox_roi_extractor
    corners = torch.rand(200, 2) * 500 - 60
    rois = torch.cat([torch.randint(2, (200, 1)), corners, corners + 800 ** torch.rand(200, 2)], 1)
    levels = [torch.randn(2, 32, 96 // s, 128 // s, requires_grad=True) for s in (1, 2, 4, 8)]
    results = []
    for extractor in twins(settings):
        assert extractor.map_roi_levels(rois, 4).unique().tolist() == [0, 1, 2, 3]
        assert extractor(levels, rois[:0]).shape == (0, 32, 7, 7)
        pooled = extractor(levels, rois)
        results.append((pooled, torch.autograd.grad(pooled.square().sum(), levels)))
    torch.testing.assert_close(*results, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("training", [True, False])
def test_pvt(training):
    settings = dict(type="FusedPVT", embed_dims=8, num_layers=[1, 2, 1, 1], drop_path_rate=0.5)
    images, results = torch.randn(3, 3, 72, 100), []
    for model in twins(ConfigDict(settings)):
        torch.manual_seed(1)
        levels = model.train(training)(images)
        sum(level.square().mean() for level in levels).backward()
        results.append((levels, gradients(model)))
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-3)


def test_pvt_in_bfloat16_stays_near_float32():
    model = build(ConfigDict(type="FusedPVT", embed_dims=8, num_layers=[1, 1, 1, 1])).eval()
    images = torch.randn(2, 3, 72, 100)
    with torch.autocast("cpu", torch.bfloat16):
        rounded = [level.float() for level in model(images)]
    for level, exact in zip(rounded, model(images), strict=True):
        assert (level - exact).abs().mean() < 0.02 * exact.abs().mean()


def test_sampling_is_uniform_within_its_quotas():
    match = torch.tensor([0] * 6 + [sampling.BACKGROUND] * 12 + [sampling.IGNORED] * 2)
    samples = sampling.sample(RandomSampler(8, pos_fraction=0.25), match.expand(4000, -1))
    assert (samples.positive.sum(1) == 2).all() and samples.used.all()
    shares = samples.index.flatten().bincount(minlength=20) / 4000
    assert shares.tolist() == pytest.approx([2 / 6] * 6 + [6 / 12] * 12 + [0] * 2, abs=0.04)


@pytest.mark.parametrize(
    ("option", "stock"),
    [
        ({"model.rpn_head.num_convs": 2}, "RPNHead"),
        ({"model.train_cfg.rcnn.sampler.type": "IoUBalancedNegSampler"}, "StandardRoIHead"),
        ({"model.roi_head.bbox_roi_extractor.roi_layer.sampling_ratio": 0}, "SingleRoIExtractor"),
    ],
)
def test_a_setting_that_only_the_stock_module_has_is_refused(option, stock):
    with pytest.raises(MmbusError, match=f"Use type='{stock}'"):
        build(load_config("dfaster_demo", option).model)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_half_precision_step_is_finite(dtype):
    if dtype == torch.float16 and torch.__version__ < (2, 2):
        pytest.skip("this torch has no float16 autocast on a CPU")
    model = build(load_config("dfaster_demo").model)
    samples = [detection_sample(*sample) for sample in BATCHES["lesions"]]
    with torch.autocast("cpu", dtype):
        loss, _ = model.parse_losses(model.loss(torch.randn(3, 3, *SHAPE), samples))
    loss.backward()
    assert all(gradient.isfinite().all() for gradient in gradients(model).values())

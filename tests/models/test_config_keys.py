"""A config key takes effect, or is an error."""

import pytest
import torch
from mmengine.registry import DATASETS, HOOKS, METRICS, MODELS, DefaultScope
from support import build, training_batch
from torch import nn

from mmbus.engine.settings import load_config, walk
from mmbus.errors import MmbusError
from mmbus.models.losses.dice import LesionDiceLoss
from mmbus.workflows.ucapsnet import assemble

FPN = dict(type="PooledFPN", in_channels=[4, 4], out_channels=4, num_outs=3)


@pytest.mark.parametrize("name", ["dfaster_demo", "ucapsnet_seg_demo", "ucapsnet_cls_busi"])
def test_every_module_of_ours_refuses_an_unknown_key(name):
    cfg, tried = load_config(name), 0
    with DefaultScope.overwrite_default_scope(cfg.default_scope):
        for node in (node for node in walk(cfg.to_dict()) if "type" in node):
            for registry in (MODELS, HOOKS, METRICS, DATASETS):
                with registry.switch_scope_and_registry(cfg.default_scope) as scoped:
                    kind = scoped.get(node["type"])
                if kind and kind.__module__.startswith("mmbus"):
                    tried += 1
                    with pytest.raises(TypeError, match=r"no_such_key|takes no arguments"):
                        registry.build(node | {"no_such_key": 1})
    assert tried >= 15


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (FPN | dict(add_extra_convs=True), "type='FPN'"),
        (dict(type="ScanDetPreprocessor", std=[1.0] * 3), "together with mean"),
        (dict(type="mmseg.UCapsNet", segmenter={}, classifier={}, neck={}), "neck"),
        (dict(type="mmseg.UCapsNet", segmenter={}, classifier={}, pretrained="a"), "in a stage"),
    ],
)
def test_a_key_that_would_do_nothing_is_refused(settings, message):
    with pytest.raises((MmbusError, TypeError), match=message):
        build(settings)


def test_a_neck_does_not_return_more_levels_than_asked():
    with pytest.raises(MmbusError, match="num_outs is 1"):
        build(FPN | dict(num_outs=1))([torch.rand(1, 4, 8, 8), torch.rand(1, 4, 4, 4)])


@pytest.mark.parametrize(
    "option",
    [
        {"model.train_cfg.rpn_proposal.nms.type": "soft_nms"},
        {"model.rpn_head.bbox_coder.clip_border": False},
        {"model.train_cfg.rcnn.assigner.iou_calculator.type": "BboxOverlaps2D_GLIP"},
    ],
)
def test_the_fast_heads_refuse_what_only_the_stock_ones_do(option, data):
    with pytest.raises(MmbusError, match="Use type="):
        model, batch = training_batch(load_config("dfaster_demo", option), data)
        model(**model.data_preprocessor(batch, training=True), mode="loss")


def test_a_pipeline_refuses_a_model_key_without_its_stage():
    with pytest.raises(MmbusError, match=r"seg\.model or cls\.model"):
        assemble(load_config("ucapsnet_demo", {"model.backbone.base_channels": 4}))


def test_the_decoders_activation_and_the_attentions_kernel_are_used():
    head = build(
        dict(type="EnhancedUNetHead", in_channels=[4, 8], act_cfg=dict(type="GELU")), "mmseg"
    )
    kinds = {type(module) for module in head.modules()}
    assert nn.GELU in kinds and nn.ReLU not in kinds
    assert build(dict(type="ECA", channels=512)).conv.kernel_size == (5,)
    assert build(dict(type="ECA", channels=512, kernel_size=9)).conv.kernel_size == (9,)


def test_dice_counts_only_the_pixels_that_a_sampler_chose():
    logits, target = torch.tensor([[[[20.0, 20.0]]]]), torch.tensor([[[1, 0]]])
    assert LesionDiceLoss()(logits, target) == pytest.approx(1 / 3)
    assert LesionDiceLoss()(logits, target, weight=torch.tensor([[[1.0, 0.0]]])) == 0

import pytest
import torch
from support import build, figures, square

from mmbus.engine.optim import FusedAdamW
from mmbus.findings.decoding import decide
from mmbus.inference.backends.checkpoint import CheckpointModel
from mmbus.io.images import read_scan, to_bgr
from mmbus.models.heads.lesion import Logits


def test_it_learns_phantoms_and_is_calibrated(lesionnet):
    run, tested = lesionnet
    model = CheckpointModel(run)
    assert figures(tested)["dice"] > 0.6
    assert model.network.model.head.temperature != 1 and 0 < model.threshold < 1


def test_perfect_logits_lose_nothing_and_a_normal_scan_has_no_diagnosis():
    head = build(dict(type="LesionHead", in_channels=[4], smoothing=0), "mmseg")
    masks = torch.zeros(2, 1, 16, 16)
    masks[0, 0] = torch.from_numpy(square(16, 2, 2, 9, 9))
    logits = Logits(60 * masks - 30, torch.full((2, 1, 4, 4), 30.0), torch.tensor([30.0, -30.0]))
    assert sum(head.loss(logits, masks, torch.tensor([1.0, 0.0])).values()) < 1e-4
    wrong = head.loss(logits, masks, torch.tensor([0.0, 0.0]))
    assert wrong["loss_diagnosis"] == pytest.approx(30 * head.weights[0], rel=1e-3)


def test_a_faint_mask_does_not_pass_the_bar():
    head = build(dict(type="LesionHead", in_channels=[4], bar=2.0), "mmseg")
    mask = torch.from_numpy(square(16, 2, 2, 9, 9))
    lesion = torch.stack([torch.where(mask, value, -5.0) for value in (4.0, 1.0, -1.0)])[:, None]
    presence = head.calibrated(Logits(lesion, lesion, torch.ones(3))).presence
    assert (presence > 0).tolist() == [True, False, False]


def test_gain_changes_nothing(lesionnet, data):
    model, scan = CheckpointModel(lesionnet[0]), to_bgr(read_scan(data.records[0].image))
    bright, dark = (decide(model(each)).mask for each in (scan, scan // 2))
    assert (bright ^ dark).sum() < 0.1 * bright.sum()


def test_only_the_later_blocks_learn():
    settings = dict(type="TimmViT", name="vit_small_patch14_dinov2", embed_dim=12, img_size=42)
    vit = build(dict(settings, out_indices=[2], frozen_blocks=2)).model
    learning = {name for name, weight in vit.named_parameters() if weight.requires_grad}
    assert learning == {f"blocks.2.{name}" for name, _ in vit.blocks[2].named_parameters()}


def test_pretrained_weights_fit_another_size_and_depth(tmp_path):
    settings = dict(type="TimmViT", name="vit_small_patch14_dinov2", embed_dim=12)
    whole = build(dict(settings, img_size=70, out_indices=[2])).model
    torch.save(whole.state_dict(), tmp_path / "vit.pth")
    init = dict(type="StrictPretrained", checkpoint=str(tmp_path / "vit.pth"))
    cut = build(dict(settings, img_size=42, out_indices=[0, 1], init_cfg=init))
    cut.init_weights()
    torch.testing.assert_close(cut.model.blocks.state_dict(), whole.blocks[:2].state_dict())
    assert [level.shape for level in cut(torch.zeros(1, 3, 42, 42))] == [(1, 12, 3, 3)] * 2


def test_equal_parameter_groups_are_joined():
    groups = [{"params": [torch.nn.Parameter(torch.ones(1))], "lr": lr} for lr in (1, 2, 1)]
    joined = FusedAdamW(groups).param_groups
    assert [(group["lr"], len(group["params"])) for group in joined] == [(1, 2), (2, 1)]

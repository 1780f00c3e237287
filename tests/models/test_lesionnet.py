import numpy as np
import pytest
import torch
from scipy.special import logit
from sklearn.metrics import roc_auc_score
from support import build, figures, square, training_batch

import mmbus
from mmbus.data.phantoms import phantom
from mmbus.engine.hooks.calibration import calibrate
from mmbus.engine.optim import FusedAdamW
from mmbus.engine.settings import load_config
from mmbus.errors import MmbusError
from mmbus.findings.decoding import decide
from mmbus.inference.backends.checkpoint import CheckpointModel
from mmbus.io.images import read_scan, to_bgr
from mmbus.models.heads.lesion import Logits
from mmbus.workflows.training import TrainFlags, train


def test_it_learns_phantoms_and_tells_their_classes_apart(lesionnet):
    found = figures(lesionnet[1])
    assert found["dice"] > 0.6 and found["cancers_unmarked"] == 0
    rng, labels = np.random.default_rng(1), ["benign", "malignant"] * 20
    results = mmbus.load(lesionnet[0])([phantom(label, rng)[0] for label in labels])
    scores = [result.p_malignant or 0 for result in results]
    assert roc_auc_score([label == "malignant" for label in labels], scores) > 0.75


def test_a_handful_of_validation_scans_fits_nothing_and_the_report_says_so(lesionnet):
    run, tested = lesionnet
    model = CheckpointModel(run)
    assert (model.network.model.head.temperature, model.threshold) == (1, 0.5)
    assert "validation had too few scans" in (tested / "report.html").read_text("utf-8")


def test_calibrating_moves_the_probabilities_and_the_lesion_threshold(lesionnet, data):
    model, scan = CheckpointModel(lesionnet[0]), to_bgr(read_scan(data.records[0].image))
    before = decide(model(scan))
    fitted = {"temperature": 2.0, "best_threshold": 0.2, "lesion_threshold": before.lesion_score}
    assert calibrate(model.network.model, fitted) == pytest.approx(1 / 3)
    after = decide(model(scan))
    assert after.lesion_score == pytest.approx(0.5, abs=1e-3)
    p_malignant = after.p_malignant or after.p_if_missed
    assert logit(p_malignant) == pytest.approx(logit(before.p_malignant) / 2, abs=1e-3)


def test_a_neck_and_other_losses_come_from_the_config(data):
    neck = dict(type="mmdet.ChannelMapper", in_channels=[48], out_channels=8)
    mine = dict(type="LesionDiceLoss", loss_name="loss_mine")
    options = {"model.neck": neck, "model.head.in_channels": [8], "model.head.loss_decode": mine}
    model, batch = training_batch(load_config("lesionnet_demo", options), data)
    losses = model(**model.data_preprocessor(batch, training=True), mode="loss")
    assert "loss_mine" in losses and "loss_dice" not in losses
    losses["loss_mine"].backward()
    assert all(weight.grad is not None for weight in model.neck.parameters())


@pytest.mark.parametrize(
    ("key", "owner"),
    [("model.nekc", "ZoomLesionNet"), ("optim_wrapper.optimizer.nekc", "FusedAdamW")],
)
def test_an_unknown_key_is_named(key, owner, data, tmp_path):
    with pytest.raises(MmbusError, match=f"'nekc' is no setting of {owner}"):
        train(load_config("lesionnet_demo", {key: 1}), TrainFlags(data.root, work_dir=tmp_path))


def test_any_size_vit_is_timms_at_its_own_size():
    settings = dict(name="vit_small_patch14_dinov2", embed_dim=12, img_size=42, out_indices=[0, 1])
    own, timms = (build(dict(settings, type=kind)) for kind in ("AnySizeViT", "TimmViT"))
    own.load_state_dict(timms.state_dict())
    images = torch.randn(2, 3, 42, 42)
    torch.testing.assert_close(own(images), timms(images))
    assert own(torch.zeros(1, 3, 70, 70))[0].shape == (1, 12, 5, 5)


def test_perfect_logits_lose_nothing_and_a_normal_scan_has_no_diagnosis():
    head = build(dict(type="LesionHead", in_channels=[4], smoothing=0), "mmseg")
    masks = torch.zeros(2, 1, 16, 16)
    masks[0, 0] = torch.from_numpy(square(16, 2, 2, 9, 9))
    logits = Logits(60 * masks - 30, torch.full((2, 1, 4, 4), 30.0), torch.tensor([30.0, -30.0]))
    assert sum(head.loss(logits, masks, torch.tensor([1.0, 0.0])).values()) < 1e-4
    wrong = head.loss(logits, masks, torch.tensor([0.0, 0.0]))
    assert wrong["loss_diagnosis"] == pytest.approx(30 * head.diagnosis_weight, rel=1e-3)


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

import math

import pytest
import torch
from support import build
from torch import nn

from mmbus.engine.settings import load_config
from mmbus.models import CapsuleHead, DenseNetTrunk, LesionDiceLoss, MarginLoss
from mmbus.models.heads.routing import AgreementRouting, DenseRouting, squash


def count(module):
    return sum(parameter.numel() for parameter in module.parameters())


def test_equation_1_squash():
    # |(3, 4)| = 5, so the length becomes 25/26. At |s| = ε, the ε halves the unit vector.
    assert squash(torch.tensor([3.0, 4.0])).tolist() == pytest.approx([15 / 26, 20 / 26])
    assert squash(torch.tensor([1e-7])).item() == pytest.approx(0.5e-14, rel=1e-4, abs=0)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("huge", [False, True])
def test_squash_stays_finite_in_half_precision(dtype, huge):
    vectors = torch.full((2, 8), torch.finfo(dtype).max * huge, dtype=dtype, requires_grad=True)
    squashed = squash(vectors)
    squashed.sum().backward()
    assert squashed.norm(dim=1).tolist() == pytest.approx([float(huge)] * 2)
    assert vectors.grad.isfinite().all()


def test_equation_2_softmax_gives_the_dense_routings_coefficients():
    routing = DenseRouting(count=1, dims=2, classes=2, rounds=3, width=3).eval()
    nn.init.zeros_(routing.predict[2].weight)
    routing.predict[2].bias.data = torch.tensor([0.0, math.log(2), math.log(5)])
    _, coefficients = routing.route(torch.randn(1, 1, 2))
    assert coefficients[0][0].tolist() == pytest.approx([1 / 8, 2 / 8, 5 / 8])
    assert [c.sum().item() for c in coefficients] == pytest.approx([1, 1, 1])


def test_equation_3_margin_loss():
    scores = torch.tensor([[0.6, 0.3], [0.05, 0.95]])
    by_hand = (0.3**2 + 0.5 * 0.2**2 + 0) / 2
    assert MarginLoss()(scores, torch.tensor([0, 1])).item() == pytest.approx(by_hand)


def test_agreement_raises_the_coefficients():
    routing = AgreementRouting(count=2, dims=1, classes=2, rounds=3, width=2)
    # Both capsules vote alike for class 0, and against each other for class 1.
    routing.weight.data = torch.tensor([[[1.0, 0], [0, 1]], [[1, 0], [0, -1]]])[..., None]
    _, coefficients = routing.route(torch.ones(1, 2, 1))
    first, second, third = (c[0, 0, 0].item() for c in coefficients)
    assert (first, second) == pytest.approx((0.5, 1 / (1 + math.exp(-0.5))))
    assert third > second
    assert all(torch.allclose(c.sum(2), torch.ones(1, 2)) for c in coefficients)


def test_the_trunk_has_the_papers_shapes_and_parameter_counts():
    features = DenseNetTrunk().features
    layer, images = features.denseblock1.denselayer1, torch.randn(1, 3, 128, 128)
    assert (count(features.conv0), count(layer.conv1), count(layer.conv2)) == (9408, 8192, 36864)
    assert count(layer.norm2) + 2 * len(layer.norm2.running_mean) == 512
    assert features[:1](images).shape == (1, 64, 64, 64)
    assert features[:3](images).shape == (1, 64, 32, 32)
    assert features(images).shape == (1, 192, 32, 32)


@pytest.mark.parametrize("routing", ["dense", "agreement"])
def test_the_capsule_head_trains_on_one_image_and_gives_probabilities(routing):
    head, features = CapsuleHead(routing=routing), (torch.randn(1, 192, 32, 32),)
    assert head.pre_logits(features).shape == (1, 12 * 12 * 32, 8)
    assert head(features).isfinite().all()
    (sample,) = head.eval().predict(features)
    scores = head(features)[0]
    torch.testing.assert_close(sample.pred_score, scores / scores.sum())


def test_the_unet_has_the_papers_shapes():
    model = build(load_config("ucapsnet_seg_busi").model, "mmseg").eval()
    with torch.no_grad():
        levels = model.backbone(torch.randn(1, 3, 256, 256))
        assert model.decode_head(levels).shape == (1, 1, 256, 256)
    assert [x.shape[1:3] for x in levels] == [(64 * 2**i, 256 // 2**i) for i in range(5)]
    assert sum(isinstance(m, nn.BatchNorm2d) for m in model.modules()) == 5
    assert model.decode_head.threshold == 0.5


def test_the_decoder_takes_a_pyramid_of_odd_sizes():
    head = build(dict(type="EnhancedUNetHead", in_channels=[4, 8, 8]), "mmseg")
    levels = [torch.randn(1, c, h, w) for c, h, w in [(4, 13, 18), (8, 7, 9), (8, 4, 5)]]
    assert head(levels).shape == (1, 1, 13, 18)


def test_dice_loss_scores_the_lesion():
    target = torch.tensor([[[1, 1, 0, 0, 0, 255]]])
    logits = torch.tensor([[[[20.0, 20, -20, -20, -20, 20]]]])
    loss = LesionDiceLoss()
    assert loss(logits, target).item() == pytest.approx(0, abs=1e-6)
    assert loss(-logits, target).item() == pytest.approx(1, abs=1e-6)
    assert loss(0 * logits, target).item() == pytest.approx(1 - 2 * 1 / (2.5 + 2))
    assert loss(logits, 0 * target).item() == 0

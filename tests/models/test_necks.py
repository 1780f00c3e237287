import pytest
import torch
from support import build
from torch.nn import functional as F

from mmbus.models.necks.afpn import AdaptiveFusion

RESNET = [256, 512, 1024, 2048]


def pyramid(channels, height, width):
    sizes = [(-(-height // 2**i), -(-width // 2**i)) for i in range(len(channels))]
    return [torch.randn(2, c, *size) for c, size in zip(channels, sizes, strict=True)]


def test_afpn_has_the_size_of_the_authors_code():
    neck = build(dict(type="AFPN", in_channels=RESNET, out_channels=256))
    assert sum(p.numel() for p in neck.parameters()) == pytest.approx(11.4e6, rel=0.02)


@pytest.mark.parametrize("scope", ["mmdet", "mmseg", "mmpretrain"])
@pytest.mark.parametrize("levels", [2, 3, 5])
def test_afpn_takes_any_number_of_levels_of_odd_sizes_in_any_host(scope, levels):
    inputs = pyramid([8] * levels, 37, 50)
    settings = dict(in_channels=[8] * levels, out_channels=4, num_outs=levels, num_blocks=1)
    outputs = build(dict(type="AFPN", pooled_weights=levels == 3, **settings), scope)(inputs)
    assert [out.shape for out in outputs] == [(2, 4, *x.shape[2:]) for x in inputs]


@pytest.mark.parametrize("zero_init", [False, True])
def test_afpn_can_start_as_if_it_had_no_residual_blocks(zero_init):
    settings = dict(type="AFPN", in_channels=[8, 8], out_channels=4, num_outs=2)
    deep = build(dict(settings, zero_init_residual=zero_init))
    deep.init_weights()
    shallow = build(dict(settings, num_blocks=0))
    shallow.load_state_dict(deep.state_dict(), strict=False)
    inputs = pyramid([8, 8], 16, 16)
    assert torch.allclose(deep(inputs)[0], shallow(inputs)[0]) == zero_init


@pytest.mark.parametrize("pooled", [False, True])
def test_fusion_weights_sum_to_one(pooled):
    fusion = AdaptiveFusion([4, 4], target=0, num_blocks=0, pooled=pooled)
    fusion.refine = fusion.resize[1].conv = torch.nn.Identity()
    level = torch.randn(2, 4, 6, 6)
    torch.testing.assert_close(fusion([level, level]), level)


@pytest.mark.parametrize("kind", ["AFPN", "PooledFPN"])
def test_the_fifth_level_is_the_fourth_max_pooled(kind):
    neck = build(dict(type=kind, in_channels=[8] * 4, out_channels=4, num_outs=5))
    *_, fourth, fifth = neck(pyramid([8] * 4, 40, 32))
    assert torch.equal(fifth, F.max_pool2d(fourth, 2, ceil_mode=True))


def test_concat_fuse_is_a_convolution_of_both_necks_levels():
    part = dict(type="PooledFPN", in_channels=[8] * 2, out_channels=4, num_outs=3)
    neck = build(dict(type="ConcatFuse", first=part, second=part, out_channels=6))
    a, b = pyramid([8] * 2, 8, 12), pyramid([8] * 2, 8, 12)
    joined = [torch.cat(pair, 1) for pair in zip(neck.first(a), neck.second(b), strict=True)]
    expected = tuple(conv(x) for conv, x in zip(neck.fuse, joined, strict=True))
    torch.testing.assert_close(neck((a, b)), expected)

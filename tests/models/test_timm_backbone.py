import pytest
import torch
from support import build

SWIN = dict(
    name="swin_tiny_patch4_window7_224", embed_dim=6, depths=(1, 1, 1, 1), num_heads=(1, 1, 1, 1)
)


@pytest.mark.parametrize(
    ("pyramid", "shapes"),
    [(True, [(6, 16, 24), (12, 8, 12), (24, 4, 6), (48, 2, 3)]), (False, [(48, 2, 3)])],
)
def test_swins_maps_have_their_channels_first(pyramid, shapes):
    backbone = build(dict(type="TimmBackbone", pyramid=pyramid, strict_img_size=False, **SWIN))
    assert [each.shape[1:] for each in backbone(torch.rand(2, 3, 64, 96))] == shapes

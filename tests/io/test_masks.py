import numpy as np
import pytest
from PIL import Image
from support import square

from mmbus.io.masks import read_mask

MASK = square(32, 8, 8, 24, 16)


def palette(colours):
    image = Image.fromarray(MASK.astype(np.uint8)).convert("P")
    image.putpalette(colours)
    return image


def rgba(colour, alpha):
    return Image.fromarray(np.dstack([colour] * 3 + [alpha]).astype(np.uint8))


MASKS = {
    "1-bit": Image.fromarray(MASK),
    "0 and 1": Image.fromarray(MASK.astype(np.uint8)),
    "numbered": Image.fromarray((MASK * (1 + np.arange(32) // 8)).astype(np.uint8)),
    "0 and 255": Image.fromarray(MASK.astype(np.uint8) * 255),
    "16-bit 0 and 1": Image.fromarray(MASK.astype(np.uint16)),
    "palette": palette([0, 0, 0, 0, 0, 128]),
    "rgb": Image.fromarray(MASK).convert("RGB"),
    "opaque rgba": rgba(MASK * 255, np.full(MASK.shape, 255)),
    "white on transparent": rgba(np.full(MASK.shape, 255), MASK * 255),
}


@pytest.mark.parametrize("kind", MASKS)
def test_every_kind_of_mask_gives_the_same_lesion(kind, tmp_path):
    MASKS[kind].save(tmp_path / "mask.png")
    assert np.array_equal(read_mask(tmp_path / "mask.png"), MASK)


def test_a_dim_lesion_beside_a_bright_one_is_kept_but_not_a_smoothed_edge(tmp_path):
    dim, edge = square(32, 8, 20, 24, 30), square(32, 7, 7, 25, 17) & ~MASK
    Image.fromarray((MASK * 255 + dim * 100 + edge * 64).astype(np.uint8)).save(tmp_path / "a.png")
    assert np.array_equal(read_mask(tmp_path / "a.png"), MASK | dim)

"""Label maps: masks in which a pixel's value is the number of its class, with 0 for none."""

import re
from pathlib import Path

import numpy as np

from mmbus.errors import MmbusError
from mmbus.io.files import read_json
from mmbus.io.images import read_upright
from mmbus.io.masks import MaskImage
from mmbus.io.volume_masks import read_onto
from mmbus.io.volumes import is_volume

# A value, its colour, three numbers on how it is shown, and its name.
_ITKSNAP_LABEL = re.compile(r'^\s*(\d+)(?:[ \t]+[\d.]+){6}[ \t]+"(.*)"\s*$', re.MULTILINE)


def read_label_map(path: Path, shape: tuple[int, int], scan: Path | None = None) -> np.ndarray:
    """Return the values for a scan of that (H, W): a palette's indices, or colours as 0xRRGGBB."""
    if is_volume(path):
        return MaskImage.of_values(path.name, read_onto(path, shape, scan)[1]).codes()
    image = read_upright(path)
    if image.mode in ("1", "L", "P"):
        return np.asarray(image).astype(np.uint8)
    return MaskImage.read(path).codes()


def itksnap_classes(path: Path) -> dict[int, str]:
    """Return the name of each value but 0, if a file holds ITK-SNAP's label descriptions."""
    rows = _ITKSNAP_LABEL.findall(path.read_text("utf-8", errors="replace"))
    return {int(value): name for value, name in rows if int(value)}


def nnunet_classes(path: Path) -> dict[int, str]:
    """Return the name of each value by nnU-Net's ``dataset.json``, without the background."""
    try:
        labels = read_json(path)["labels"]
        if all(key.isdecimal() for key in labels):  # as version 1 has them
            labels = {name: int(key) for key, name in labels.items()}
        # A region lists several values. The smallest that holds a value says most about it.
        regions = {name: np.ravel(values).astype(int) for name, values in labels.items()}
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise MmbusError(f"{path} has no labels as nnU-Net lists them: {error!r}") from error
    largest_first = sorted(regions, key=lambda name: -len(regions[name]))
    return {int(value): name for name in largest_first for value in regions[name] if value}

"""BUS-UCLM (Vallez et al., 2025): ``INFO.csv``, ``images``, and ``masks`` in green and red."""

from functools import partial
from pathlib import Path

from mmbus.io.images import read_scan, to_rgb
from mmbus.prepare.audit import Kind
from mmbus.prepare.cases import Case, Outline, Shape
from mmbus.prepare.source import Source

HEADER = {"image", "resolution", "label", "doppler"}
CHANNELS = {"benign": 1, "malignant": 0}


def read(source: Source) -> list[Case] | None:
    if (rows := source.table(HEADER.issubset)) is None:
        return None
    cases = []
    for row in rows:
        name, label = row["image"], source.label(row["label"], row.place)
        image, mask = (source.find(f"{kind}/{name}", row.place) for kind in ("images", "masks"))
        if not image or image.parent.name.lower() == "masks":
            source.note(Kind.MISSING, name, row.place)
            continue
        drawings = [partial(_by_colour, mask)] if mask and mask != image else []
        details = {"doppler": row["doppler"].lower(), "marks": row["marks"].lower()}
        cases.append(Case(image, label, [*drawings], name[:4].upper(), details=details))
    return cases


def _by_colour(path: Path, _: Shape) -> list[Outline]:
    pixels = to_rgb(read_scan(path))
    masks = {label: pixels[..., channel] > 127 for label, channel in CHANNELS.items()}
    drawn = [Outline(path.name, mask, label=label) for label, mask in masks.items() if mask.any()]
    return drawn or [Outline(path.name, masks["benign"])]

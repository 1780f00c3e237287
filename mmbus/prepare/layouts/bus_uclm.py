"""BUS-UCLM (Vallez et al., 2025): ``INFO.csv``, ``images``, and ``masks`` in green and red."""

from functools import partial
from pathlib import Path

from mmbus.io.images import flattened, read_upright, to_rgb
from mmbus.prepare.audit import Kind
from mmbus.prepare.cases import Case, Outline, Shape
from mmbus.prepare.columns import by_role, details_of
from mmbus.prepare.source import Source

HEADER = {"image", "resolution", "label", "doppler"}
COLUMNS = {name: [name] for name in ("image", "label", "doppler", "marks")}
CHANNELS = {"benign": 1, "malignant": 0}


def read(source: Source) -> list[Case] | None:
    if not (table := source.table(HEADER.issubset)):
        return None
    cases = []
    for row in by_role(table, COLUMNS, source):
        name, label = row["image"], source.labels.of_cell(row["label"], row.place)
        image = source.find_scan(f"images/{name}", row.place, table.path)
        mask = source.find_mask(f"masks/{name}", row.place, table.path, image)
        if not image:
            source.note(Kind.MISSING, name, row.place)
            continue
        drawings = [partial(_by_colour, mask)] if mask else []
        details = details_of(row, source) | {key: row[key].lower() for key in ("doppler", "marks")}
        cases.append(Case(image, label, [*drawings], name[:4].upper(), details=details))
    return cases


def _by_colour(path: Path, _: Shape) -> list[Outline]:
    pixels = to_rgb(flattened(read_upright(path)))
    masks = {label: pixels[..., channel] > 127 for label, channel in CHANNELS.items()}
    drawn = [Outline(path.name, mask, label=label) for label, mask in masks.items() if mask.any()]
    return drawn or [Outline(path.name, masks["benign"])]

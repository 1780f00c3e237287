"""The layouts of sources. Each is a module whose ``read(source)`` lists the cases, if it fits."""

from collections.abc import Callable

from mmbus.errors import MmbusError
from mmbus.prepare.cases import Case
from mmbus.prepare.layouts import breast, bus_bra, bus_uclm, coco, folders, table
from mmbus.prepare.source import Source

# The first that fits is taken, so the particular come before the general.
LAYOUTS: dict[str, Callable[[Source], list[Case] | None]] = {
    "breast": breast.read,
    "bus-bra": bus_bra.read,
    "bus-uclm": bus_uclm.read,
    "coco": coco.read,
    "table": table.read,
    "folders": folders.read,
}
EXPECTED = """Expected one of:
  folders named benign, malignant and normal, with NAME_mask.png beside NAME.png or in masks/
  a CSV or Excel table with the columns image, mask and label
  COCO JSON beside its images
  BrEaST, BUS-BRA or BUS-UCLM as published"""


def read_cases(source: Source, layout: str | None) -> tuple[str, list[Case]]:
    """Return a source's layout, which is recognised unless given, and its cases."""
    if layout and layout not in LAYOUTS:
        raise MmbusError(f"There is no format {layout}. Choose from: {', '.join(LAYOUTS)}")
    for name in [layout] if layout else LAYOUTS:
        if (cases := LAYOUTS[name](source)) is not None:
            source.note_unused()
            for case in cases:
                case.source = source.name(case.image)
            return name, cases
    raise MmbusError(f"No scans found in {(source.index or source.folder).name}. {EXPECTED}")

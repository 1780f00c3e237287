"""The layouts of sources. Each is a module whose ``read(source)`` lists the cases, if it fits."""

from collections.abc import Callable

from mmbus.errors import MmbusError
from mmbus.prepare.audit import Kind
from mmbus.prepare.cases import Case
from mmbus.prepare.drawings import MaskFile, find_classes
from mmbus.prepare.layouts import breast, bus_bra, bus_uclm, coco, folders, table
from mmbus.prepare.path_patients import add_path_patients
from mmbus.prepare.side_tables import add_side_tables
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
  a CSV or Excel table with the columns image, mask and label (other names: --columns)
  COCO JSON beside its images
  BrEaST, BUS-BRA or BUS-UCLM as published"""


def read_cases(source: Source, layout: str | None) -> tuple[str, list[Case]]:
    """Return a source's layout, which is recognised unless given, and its cases."""
    if layout and layout not in LAYOUTS:
        raise MmbusError(f"There is no format {layout}. Choose from: {', '.join(LAYOUTS)}")
    for name in [layout] if layout else LAYOUTS:
        if (cases := LAYOUTS[name](source)) is not None:
            # Naming the format is the way to ignore tables, unless another flag asks for them.
            if not layout or source.choices.patient or source.choices.keep:
                add_side_tables(source, cases)
            add_path_patients(source, cases)
            _set_up_masks(source, cases)
            source.note_unused()
            for case in cases:
                case.source = source.name(case.image)
            return name, cases
    raise MmbusError(f"No scans found in {(source.index or source.folder).name}. {EXPECTED}")


def _set_up_masks(source: Source, cases: list[Case]) -> None:
    """Tell each mask file what holds for all of the source's."""
    plain = source.choices.plain_masks
    classes = {} if plain else find_classes(cases)
    for code, label in sorted(classes.items()):
        source.note(Kind.CLASS_VALUES, f"{code if code < 255 else f'#{code:06x}'} is {label}")
    for drawing in (drawing for case in cases for drawing in case.drawings):
        if isinstance(drawing, MaskFile):
            drawing.plain, drawing.classes = plain, classes

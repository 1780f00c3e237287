"""The layouts of sources. Each is a module whose ``read(source)`` lists the cases, if it fits."""

from collections.abc import Callable, Iterator
from itertools import chain

from mmbus.data.dataset import CLASSES
from mmbus.errors import MmbusError
from mmbus.io.scans import holds_scan
from mmbus.io.volume_masks import is_segmentation
from mmbus.prepare.audit import Kind
from mmbus.prepare.cases import AS_DRAWN, Case
from mmbus.prepare.checks import label_as_drawn
from mmbus.prepare.dicom_masks import drawn_cases
from mmbus.prepare.drawings import MaskFile
from mmbus.prepare.layouts import (
    breast,
    bus_bra,
    bus_uclm,
    coco,
    folders,
    labelme,
    nnunet,
    table,
    voc,
    yolo,
)
from mmbus.prepare.mask_classes import mask_classes
from mmbus.prepare.named_masks import Segmentation
from mmbus.prepare.path_patients import add_path_patients
from mmbus.prepare.side_tables import add_side_tables
from mmbus.prepare.source import Source

# The first that fits is taken, so the particular come before the general.
LAYOUTS: dict[str, Callable[[Source], list[Case] | None]] = {
    "breast": breast.read,
    "bus-bra": bus_bra.read,
    "bus-uclm": bus_uclm.read,
    "coco": coco.read,
    "nnunet": nnunet.read,
    "voc": voc.read,
    "yolo": yolo.read,
    "labelme": labelme.read,
    "table": table.read,
    "folders": folders.read,
}
EXPECTED = """Expected one of:
  folders named benign, malignant and normal, with NAME_mask.png beside NAME.png or in masks/
  a CSV or Excel table with the columns image, mask and label (other names: --columns)
  scans and masks without diagnoses, as images/NAME.png and masks/NAME.png
  DICOM scans with their DICOM Segmentations
  COCO JSON, or the files of YOLO, nnU-Net, LabelMe or Pascal VOC, with their images
  BrEaST, BUS-BRA or BUS-UCLM as published"""


def read_cases(source: Source, layout: str | None) -> tuple[str, list[Case]]:
    """Return a source's layout, which is recognised unless given, and its cases."""
    if layout and layout not in LAYOUTS:
        raise MmbusError(f"There is no format {layout}. Choose from: {', '.join(LAYOUTS)}")
    for name in [layout] if layout else _candidates(source):
        if (cases := LAYOUTS[name](source)) is not None:
            # Naming the format is the way to ignore tables, unless another flag asks for them.
            if not layout or source.choices.patient or source.choices.keep:
                add_side_tables(source, cases)
            add_path_patients(source, cases)
            cases = [each for case in cases for each in _with_dicom_masks(source, case)]
            _set_up_masks(source, cases)
            _label_by_masks(source, cases)
            source.note_unused()
            for case in cases:
                case.source = source.name(case.image)
                case.source += "" if case.frame is None else f", frame {case.frame}"
            return name, cases
    raise MmbusError(f"No scans found in {(source.index or source.folder).name}. {EXPECTED}")


def _candidates(source: Source) -> Iterator[str]:
    for name in LAYOUTS:
        if name not in ("voc", "yolo", "labelme") or not _has_labelled_masks(source):
            yield name


def _has_labelled_masks(source: Source) -> bool:
    """Masks with a table or class folders go before the shapes that may lie beside them."""
    if source.index or not any(map(holds_scan, chain(*source.pairing.scans.values()))):
        return False
    if table.find(source):
        return True
    labels = source.labels.of_paths(list(source.pairing.scans), source.folder)
    return bool(set(labels.values()) & set(CLASSES))


def _with_dicom_masks(source: Source, case: Case) -> list[Case]:
    """Read its masks as DICOM Segmentations if they are such. A loop may give several cases."""
    paths = [drawing.path for drawing in case.drawings if isinstance(drawing, MaskFile)]
    if not paths or not set(paths) <= source.segmentations:
        return [case]
    cases, chosen = drawn_cases(case, paths, source.dicom, source.labels)
    for path in paths:
        if path != chosen:
            source.note(Kind.REPLACED, path, f"by {chosen.name}")
    return cases


def _set_up_masks(source: Source, cases: list[Case]) -> None:
    """Tell each mask file what holds for all of the source's."""
    plain, classes = source.choices.plain_masks, mask_classes(source, cases)
    for code, label in sorted(classes.items()):
        source.note(Kind.CLASS_VALUES, f"{code if code < 255 else f'#{code:06x}'} is {label}")
    for case in cases:
        for number, drawing in enumerate(case.drawings):
            if isinstance(drawing, MaskFile) and is_segmentation(drawing.path):
                case.drawings[number] = Segmentation(drawing.path, case.image, source.labels)
            elif isinstance(drawing, MaskFile):
                drawing.plain, drawing.classes, drawing.scan = plain, classes, case.image


def _label_by_masks(source: Source, cases: list[Case]) -> None:
    for case in cases:
        if case.label == AS_DRAWN:
            case.label = label_as_drawn(case)
            if case.label == "normal":
                source.note(Kind.UNANNOTATED, case.image)

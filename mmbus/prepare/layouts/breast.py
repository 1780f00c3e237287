"""BrEaST (Pawłowska et al., 2024): a clinical table beside a folder of images and masks."""

from dataclasses import replace

from mmbus.prepare.cases import Case
from mmbus.prepare.columns import by_role
from mmbus.prepare.layouts.table import read_rows
from mmbus.prepare.source import Source

HEADER = {"caseid", "image_filename", "mask_tumor_filename", "classification"}
COLUMNS = {
    "image": ["image_filename"],
    "mask": ["mask_tumor_filename", "mask_other_filename"],
    "label": ["classification"],
    "patient": ["caseid"],
    "birads": ["birads"],
    "pixel_cm": ["pixel_size"],
}
DESCRIPTORS = (
    *("age", "tissue_composition", "signs", "symptoms", "shape", "margin", "echogenicity"),
    *("posterior_features", "halo", "calcifications", "skin_thickening", "interpretation"),
    *("verification", "diagnosis"),
)


def read(source: Source) -> list[Case] | None:
    if not (table := source.table(HEADER.issubset)):
        return None
    # Its masks are known to be white, and a few of them do cover half of the border.
    keep = [*DESCRIPTORS, *source.choices.keep]
    source.choices = replace(source.choices, keep=keep, plain_masks=True)
    rows = by_role(table, COLUMNS, source)
    for row in rows:
        if row["pixel_cm"][:1].isdigit():
            row.cells["pixel_mm"] = f"{10 * float(row['pixel_cm'].replace(',', '.')):.6g}"
    return read_rows(source, table, rows)

"""BrEaST (Pawłowska et al., 2024): a clinical table beside a folder of images and masks."""

from mmbus.io.tables import Row
from mmbus.prepare.cases import Case
from mmbus.prepare.layouts.table import read_rows
from mmbus.prepare.source import Source

HEADER = {"caseid", "image_filename", "mask_tumor_filename", "classification"}


def read(source: Source) -> list[Case] | None:
    rows = source.table(HEADER.issubset)
    return None if rows is None else read_rows(source, map(_plain, rows))


def _plain(row: Row) -> Row:
    centimetres = row["pixel_size"].replace(",", ".")
    cells = {
        "image": row["image_filename"],
        "mask": f"{row['mask_tumor_filename']}&{row['mask_other_filename']}",
        "label": row["classification"],
        "patient": row["caseid"],
        "birads": row["birads"],
        "pixel_mm": f"{10 * float(centimetres):.6g}" if centimetres[:1].isdigit() else "",
    }
    return Row(row.place, cells)

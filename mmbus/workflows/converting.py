"""``mmbus convert``: write a data set and its folds for another tool."""

from pathlib import Path

import pandas as pd

from mmbus.data.dataset import Dataset
from mmbus.io.files import write_json
from mmbus.io.output_kinds import CONVERSION
from mmbus.io.outputs import OutputFolder
from mmbus.prepare.convert import nnunet, yolo
from mmbus.prepare.convert.selection import Selection

TOOLS = {"nnunet": nnunet, "yolo": yolo}


def convert(
    data: Path, tool: str, out: Path, fold: int | None = None, overwrite: bool = False
) -> str:
    """Write all folds, or one. Return what the user should know."""
    selection = Selection.of(Dataset(data), fold)
    with OutputFolder(out, CONVERSION, overwrite).writing() as draft:
        images = TOOLS[tool].write(selection, draft)
        _write_scans(draft / "scans.csv", selection, images)
        content = {"to": tool, "folds": list(selection.parts), "classes": selection.classes}
        write_json(draft / CONVERSION.index, content)
    folds = ", ".join(map(str, selection.parts))
    classes = " and ".join(selection.classes)
    if len(selection.classes) == 1:
        classes += " alone, since some lesions have no diagnosis"
    lines = [f"{out}: {len(selection.records)} scans. Folds: {folds}. Classes: {classes}."]
    return "\n".join([*lines, *TOOLS[tool].advice(selection, out)])


def _write_scans(path: Path, selection: Selection, images: dict[str, str]) -> None:
    """Neither layout can say which scans belong together. ``mmbus prepare`` reads this table."""
    rows = [
        {"image": images[r.id], "patient": r.group, "site": r.site, "pixel_mm": r.pixel_mm}
        for r in selection.records
    ]
    pd.DataFrame(rows).to_csv(path, index=False)

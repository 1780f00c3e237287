"""BUS-BRA (Gómez-Flores et al., 2024): ``bus_data.csv``, ``Images`` and ``Masks``."""

from mmbus.prepare.cases import Case
from mmbus.prepare.columns import by_role
from mmbus.prepare.layouts.table import read_rows
from mmbus.prepare.source import Source

HEADER = {"id", "case", "histology", "pathology", "device"}
# The table's sizes and boxes are not read: some of its heights are wrong.
COLUMNS = {
    "image": ["id"],
    "label": ["pathology"],
    "patient": ["case"],
    "birads": ["birads"],
    "device": ["device"],
}


def read(source: Source) -> list[Case] | None:
    if not (table := source.table(HEADER.issubset)):
        return None
    rows = by_role(table, COLUMNS, source)
    for row in rows:
        row.cells["mask"] = row["image"].replace("bus_", "mask_")
    return read_rows(source, table, rows)

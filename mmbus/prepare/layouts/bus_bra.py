"""BUS-BRA (Gómez-Flores et al., 2024): ``bus_data.csv``, ``Images`` and ``Masks``."""

from mmbus.io.tables import Row
from mmbus.prepare.cases import Case
from mmbus.prepare.layouts.table import read_rows
from mmbus.prepare.source import Source

HEADER = {"id", "case", "histology", "pathology", "device"}


def read(source: Source) -> list[Case] | None:
    # The table's sizes and boxes are not read: some of its heights are wrong.
    rows = source.table(HEADER.issubset)
    return None if rows is None else read_rows(source, map(_plain, rows))


def _plain(row: Row) -> Row:
    files = {"image": row["id"], "mask": row["id"].replace("bus_", "mask_")}
    return Row(row.place, row.cells | files | {"label": row["pathology"], "patient": row["case"]})

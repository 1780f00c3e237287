import pandas as pd
import pytest

from mmbus.errors import MmbusError
from mmbus.io.tables import read_table

ROWS = [{"file": "a.png", "size_mm": "1,5"}, {"file": "b.png", "size_mm": "2,5"}]


@pytest.mark.parametrize(
    "text",
    [
        'File,Size (mm)\na.png,"1,5"\nb.png,"2,5"',
        "\ufeffOur scans, 2024\r\n\r\nFile;Size (mm)\r\na.png;1,5\r\n;\r\nb.png;2,5\r\n",
        "File\tSize (mm)\na.png\t1,5\nFile\tSize (mm)\nb.png\t2,5",
    ],
)
def test_the_header_and_the_separator_are_found(text, tmp_path):
    (tmp_path / "a.csv").write_text(text, "utf-8", newline="")
    assert [row.cells for row in read_table(tmp_path / "a.csv").rows] == ROWS


def test_sheets_with_one_header_are_one_table_and_the_others_are_named(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": ["our scans"]}).to_excel(book, sheet_name="Cover", index=False)
        pd.DataFrame(ROWS).to_excel(book, sheet_name="2023", index=False, startrow=2)
        pd.DataFrame([{"file": "c", "size_mm": "#N/A"}]).to_excel(book, sheet_name="B", index=False)
    table = read_table(tmp_path / "a.xlsx")
    assert table.values("size_mm") == ["1,5", "2,5", "#N/A"]
    assert table.other_sheets == ["a.xlsx, sheet Cover"]


def test_a_format_that_is_not_read_is_named(tmp_path):
    with pytest.raises(MmbusError, match=r"a\.ods. Save it as \.xlsx"):
        read_table(tmp_path / "a.ods")

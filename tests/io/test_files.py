import pytest

from mmbus.errors import MmbusError
from mmbus.io.files import read_json, staged, write_json


def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path):
    write_json(tmp_path / "a.json", {"x": 1})
    with pytest.raises(KeyboardInterrupt), staged(tmp_path / "a.json") as draft:
        draft.write_text("{")
        raise KeyboardInterrupt
    assert read_json(tmp_path / "a.json") == {"format": 1, "x": 1}
    assert [path.name for path in tmp_path.iterdir()] == ["a.json"]


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "a.json").write_text('{"format": 2}')
    with pytest.raises(MmbusError, match="Upgrade mmbus"):
        read_json(tmp_path / "a.json")

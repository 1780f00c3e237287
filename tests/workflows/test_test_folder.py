import pytest

from mmbus.engine.settings import load_config
from mmbus.errors import MmbusError
from mmbus.workflows import testing


def test_a_test_replaces_only_its_own_files(lesionnet, data, tmp_path):
    def run():
        flags = testing.TestFlags(work_dir=tmp_path, show_dir="pictures")
        testing.test(load_config("lesionnet_demo"), lesionnet[0], flags)

    (tmp_path / "lesionnet_demo.py").write_text("mine")
    run()
    assert (tmp_path / "lesionnet_demo.py").read_text() == "mine"
    assert len(list(tmp_path.glob("pictures/*.png"))) == len(data.part(1, "test"))
    (log,) = tmp_path.glob("logs/*/*.log")
    assert "cancers_unmarked" in log.read_text() and "normals_marked" in log.read_text()
    next(tmp_path.glob("masks/*.png")).write_text("corrected")
    with pytest.raises(MmbusError, match="changed after mmbus wrote them: masks/"):
        run()

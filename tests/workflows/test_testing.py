import shutil

import pytest
import torch
from support import figures, logged_figures, predictions, python, run_stock_tool, stock_tool

from mmbus import config_path
from mmbus.engine.settings import load_config
from mmbus.errors import MmbusError
from mmbus.io.images import read_scan, write_png
from mmbus.models.weights import read_checkpoint
from mmbus.prepare.build import prepare
from mmbus.workflows import testing


def run_test(checkpoint, options=None, **flags):
    return testing.test(
        load_config("dfaster_demo", options), checkpoint, testing.TestFlags(**flags)
    )


def test_the_test_follows_the_checkpoints_fold_into_a_subfolder(detector, detector_test, data):
    assert detector_test == detector / "test/best_phantoms_fold2"
    ids = [record.id for record in data.part(2, "test")]
    assert [image["id"] for image in predictions(detector_test)] == ids
    assert sorted(path.stem for path in detector_test.glob("pictures/*.png")) == sorted(ids)
    assert "Training" in (detector_test / "report.html").read_text()


def test_another_fold_is_refused_unless_allowed(detector):
    with pytest.raises(MmbusError, match=r"trained on \d+ of the 10 test scans"):
        run_test(detector, fold=0)
    assert figures(run_test(detector, {"default_hooks.provenance.allow_seen": True}, fold=0))


def test_a_duplicate_of_a_training_scan_is_refused_in_another_data_set(detector, data, tmp_path):
    for record in data.part(2, "train"):
        scan, mask = read_scan(record.image), record.mask()
        for name, cut in ((record.id, 0), (f"{record.id} cropped", 9)):
            write_png(tmp_path / f"scans/{record.label}/{name}.png", scan[cut:])
            write_png(tmp_path / f"scans/{record.label}/{name}_mask.png", mask[cut:])
    other = prepare(tmp_path / "scans", tmp_path / "other")
    crop = next(i for i, r in enumerate(other.part(2, "test")) if r.id.endswith("cropped"))
    with pytest.raises(MmbusError, match="trained on 1 of the 1 test scans"):
        run_test(detector, {"test_dataloader.dataset.indices": [crop]}, data=other.root)


def test_the_report_says_if_the_input_is_not_the_checkpoints(detector, detector_test, tmp_path):
    run_test(detector, {"test_dataloader.dataset.pipeline.1.scale": (64, 64)}, work_dir=tmp_path)
    assert "prepares scans differently" in (tmp_path / "report.html").read_text()
    assert "prepares scans differently" not in (detector_test / "report.html").read_text()


def test_a_checkpoint_of_another_model_is_refused(detector, tmp_path):
    with pytest.raises(MmbusError, match="not of this config's model"):
        run_test(detector, {"model.neck.first.num_blocks": 2}, work_dir=tmp_path)


def test_missing_broken_and_newer_checkpoints_get_a_message(detector, tmp_path):
    with pytest.raises(MmbusError, match="no checkpoint at"):
        run_test(tmp_path / "absent.pth")
    (tmp_path / "cut.pth").write_bytes((detector / "best.pth").read_bytes()[:9000])
    with pytest.raises(MmbusError, match=r"Cannot read .*cut\.pth"):
        run_test(tmp_path / "cut.pth")
    checkpoint = read_checkpoint(detector / "best.pth")
    checkpoint["meta"]["mmbus"]["format"] = 2
    torch.save(checkpoint, tmp_path / "new.pth")
    with pytest.raises(MmbusError, match="Upgrade mmbus"):
        run_test(tmp_path / "new.pth")


def test_tta_and_out_work_and_leave_the_runs_config_alone(detector, tmp_path):
    run = shutil.copytree(detector, tmp_path / "run")
    folder = run_test(run, work_dir=run, tta=True, out=str(tmp_path / "out.pkl"))
    assert figures(folder)["ap50"] > 0 and (tmp_path / "out.pkl").exists()
    assert (run / "dfaster_demo.py").read_text() == (detector / "dfaster_demo.py").read_text()


def test_mmdets_own_tool_gives_the_same_figures_from_elsewhere(detector, detector_test, tmp_path):
    tool, config = stock_tool("mmdet", "test.py"), detector / "dfaster_demo.py"
    result = python(tool, config, detector / "best.pth", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert figures(detector_test)["ap50"] > 0
    names = "cancers_unmarked", "normals_marked", "ap", "ap50", "ap75", "image_sensitivity"
    expected = {name: figures(detector_test)[name] for name in names}
    assert logged_figures(tmp_path / "work_dirs/dfaster_demo") == pytest.approx(expected)


def test_mmdets_own_tool_refuses_the_wrong_fold(detector, data, tmp_path):
    option = f"test_dataloader.dataset.data_root={data.root}"
    words = config_path("dfaster_demo"), detector / "best.pth", "--work-dir", tmp_path
    with pytest.raises(MmbusError, match="This model trained on"):
        run_stock_tool("mmdet", "test.py", [*words, "--cfg-options", option])

"""``prepare``, training, testing and predicting see the same areas of a screen."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from support import audited, predictions

from mmbus.cli.main import main
from mmbus.data.phantoms import phantom
from mmbus.datasets.scans import SegScanDataset
from mmbus.io.images import write_png
from mmbus.io.masks import read_mask
from mmbus.prepare.build import PrepareFlags, prepare

CONFIGS = {"detector": "dfaster_demo.py", "lesionnet": "lesionnet_demo.py"}
CONFIGS["ucapsnet"] = "ucapsnet_demo.py"
MARGIN = (40, 30), (60, 50)
LEFT, RIGHT = (60, 40, 290, 220), (290, 40, 520, 220)


@pytest.fixture(scope="module")
def screens(tmp_path_factory):
    """A tidy scan, one in a white margin, and a dual view with a lesion on its right."""
    folder, rng = tmp_path_factory.mktemp("screens"), np.random.default_rng(7)
    labels = "benign", "benign", "normal", "malignant"
    tidy, single, left, right = (np.array(phantom(each, rng))[:, :180, :230] for each in labels)
    pictures = {"benign/single": single, "malignant/dual": np.dstack([left, right])}
    for name, (scan, mask) in pictures.items():
        write_png(folder / f"scans/{name}.png", np.pad(scan, MARGIN, constant_values=255))
        write_png(folder / f"scans/{name}_mask.png", np.pad(mask, MARGIN) > 0)
    write_png(folder / "scans/benign/tidy.png", tidy[0])
    write_png(folder / "scans/benign/tidy_mask.png", tidy[1] > 0)
    return prepare(folder / "scans", folder / "screens", PrepareFlags(test_only=True)), right


def test_prepare_keeps_the_screens_and_notes_their_areas(screens, tmp_path):
    dataset, _ = screens
    assert {record.id: (record.width, record.areas) for record in dataset.records} == {
        "benign_single": (340, [LEFT]),
        "benign_tidy": (230, []),
        "malignant_dual": (570, [LEFT, RIGHT]),
    }
    assert ("screen", "benign/single.png") in audited(dataset)

    copy = shutil.copytree(dataset.root, tmp_path / "copy")
    prepare(dataset.root.parent / "scans", copy, PrepareFlags(test_only=True, overwrite=True))


def test_training_loads_the_view_in_which_the_lesion_is_drawn(screens):
    dataset, (scan, mask) = screens
    pipeline = [{"type": "LoadImageFromFile"}, {"type": "mmseg.LoadLesionMask"}]
    loaded = SegScanDataset(str(dataset.root), 0, "all", test_mode=False, pipeline=pipeline)
    assert len(loaded) == 3
    assert np.array_equal(loaded[2]["img"][..., 0], scan)
    assert np.array_equal(loaded[2]["gt_seg_map"], mask)
    rows, columns = np.nonzero(mask)
    box = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    assert [each["bbox"] for each in loaded[2]["instances"]] == [box]


@pytest.mark.parametrize("family", CONFIGS)
def test_a_test_gives_what_predict_gives_on_the_original_files(family, screens, stored):
    root = screens[0].root
    config, scans = f"{family}/{CONFIGS[family]}", str(root.parent / "scans")
    main(["test", config, family, "--data", str(root), "--work-dir", "tested", "--show-dir", "all"])
    main(["predict", scans, "--model", family, "--out", "predicted"])
    tested, predicted = predictions(Path("tested")), predictions(Path("predicted"))
    assert any(image["lesions"] for image in tested if image["id"] == "malignant_dual")
    for first, second in zip(tested, predicted, strict=True):
        assert first["hash"] == second["hash"]
        assert first["p_malignant"] == pytest.approx(second["p_malignant"], abs=1e-4)
        for lesion, same in zip(first["lesions"], second["lesions"], strict=True):
            assert lesion["box"] == pytest.approx(same["box"], abs=0.01)
        if first["mask"]:
            masks = Path("tested", first["mask"]), Path("predicted", second["mask"])
            assert np.array_equal(*map(read_mask, masks))

import numpy as np
import pytest
from mmcv.transforms import LoadImageFromFile
from mmengine.dataset import Compose
from support import square

from mmbus.data.phantoms import write_phantoms
from mmbus.datasets import (
    Cached,
    GaussianNoise,
    LesionInput,
    LoadLesionMask,
    MaskedScanDataset,
    ScanDataset,
)
from mmbus.errors import MmbusError
from mmbus.io.images import write_png
from mmbus.prepare.build import prepare


def scans(data, **kwargs):
    dataset = ScanDataset(str(data.root), fold=0, part="train", **kwargs)
    return [dataset.get_data_info(i) for i in range(len(dataset))]


def test_normal_scans_are_kept_unless_the_config_says_so_and_are_counted(data, monkeypatch):
    logged = []
    monkeypatch.setattr("mmbus.datasets.scans.print_log", lambda text, _: logged.append(text))
    assert len(scans(data)) - len(scans(data, normals=False)) == 7
    assert logged[0].endswith("7 normal") and "left out" in logged[1]


def test_a_set_without_lesions_can_be_tested_on_but_not_trained_on(tmp_path):
    write_phantoms(tmp_path / "scans", {"normal": 20})
    root = str(prepare(tmp_path / "scans", tmp_path / "data").root)
    for part, normals in [("train", True), ("train", False), ("val", False)]:
        with pytest.raises(MmbusError, match=f"{part} part .* no scan with a lesion"):
            ScanDataset(root, fold=0, part=part, normals=normals)
    assert len(ScanDataset(root, fold=0, part="test")) == 4


def test_a_filter_that_would_do_nothing_is_refused(data):
    with pytest.raises(MmbusError, match="no use for filter_cfg"):
        scans(data, filter_cfg=dict(filter_empty_gt=True))


def test_labels_go_by_name(data):
    labels = {
        (s["img_id"].split("_")[0], i["bbox_label"]) for s in scans(data) for i in s["instances"]
    }
    assert labels == {("benign", 0), ("malignant", 1)}


def test_the_inner_halves_divide_the_training_part(data):
    first, second = ({scan["img_id"] for scan in scans(data, inner=half)} for half in (0, 1))
    assert not first & second and abs(len(first) - len(second)) <= 1
    assert first | second == {record.id for record in data.part(0, "train")}


@pytest.mark.parametrize("white", [1, 255])
def test_masks_become_targets_of_zero_and_one(white, tmp_path):
    mask = square(8, 2, 2, 5, 5)
    write_png(tmp_path / "m.png", mask.astype(np.uint8) * white)
    loaded = LoadLesionMask()({"mask_paths": [tmp_path / "m.png"], "ori_shape": (8, 8)})
    assert np.array_equal(loaded["gt_seg_map"], mask.astype(int))


@pytest.mark.parametrize(
    ("kind", "inside", "outside"), [("mask", 255, 0), ("masked", 90, 0), ("crop", 90, 40)]
)
def test_the_three_inputs_of_stage_two(kind, inside, outside):
    mask = square(64, 24, 24, 40, 40)
    image = np.where(mask, 90, 40).astype(np.uint8)[..., None].repeat(3, 2)
    made = LesionInput(kind, 48)({"img": image, "gt_seg_map": mask.astype(np.uint8)})
    assert made["img"].shape == (48, 48, 3) and made["lesion_found"]
    assert (made["img"][24, 24, 0], made["img"][0, 0, 0]) == (inside, outside)
    assert (made["img"] == inside).mean() == pytest.approx(4 / 9 if kind == "crop" else 1 / 16)
    assert not LesionInput(kind)({"img": image, "gt_seg_map": np.zeros_like(mask, np.uint8)})[
        "lesion_found"
    ]


def test_noise_keeps_a_grey_scan_grey_and_does_not_wrap_around():
    noisy = GaussianNoise(max_std=10, prob=1)({"img": np.full((50, 50, 3), 253, np.uint8)})["img"]
    assert noisy.std() > 0 and noisy.min() > 200 and (noisy[..., 0] == noisy[..., 2]).all()


def test_the_cache_is_bounded_and_hands_out_copies():
    calls = []
    load = Cached([lambda r: calls.append(r["img_path"]) or r | {"img": np.zeros(1)}], max_scans=1)
    for path in "abab":
        image = load({"img_path": path})["img"]
        assert image == 0
        image += 1
    assert calls == ["a", "b", "b"]


@pytest.mark.parametrize("kind", ["mask", "masked"])
def test_stage_2_decodes_the_scan_only_if_its_input_shows_it(data, kind):
    steps = [LoadImageFromFile(), LoadLesionMask(), LesionInput(kind, 32)]
    dataset = MaskedScanDataset(
        "reference", data_root=str(data.root), fold=0, part="test", pipeline=steps
    )
    assert len(dataset.pipeline.transforms) == (2 if kind == "mask" else 3)
    expected = Compose(steps)(dataset.get_data_info(0))
    assert expected["img"].any() and np.array_equal(dataset[0]["img"], expected["img"])

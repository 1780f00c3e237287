import shutil
import tempfile
import zipfile

import numpy as np
import pandas as pd
import pytest
from pycocotools.coco import COCO
from support import square

from mmbus.data.dataset import Dataset
from mmbus.data.lesions import lesion_box
from mmbus.errors import MmbusError
from mmbus.io.images import read_scan, write_png
from mmbus.prepare.build import PrepareFlags, prepare


@pytest.fixture
def scans(source, tmp_path):
    return shutil.copytree(source, tmp_path / "scans")


def test_a_zip_with_an_outer_folder_and_litter_gives_the_same_data_set(source, data, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for path in sorted(source.glob("*/*"), reverse=True):
            archive.write(path, f"Données/GT/{path.relative_to(source)}")
        for litter in ("__MACOSX/GT/benign/._phantom 1.png", "Données/GT/benign/Thumbs.db"):
            archive.writestr(litter, "litter")
    manifest = prepare(tmp_path / "a.zip", tmp_path / "out").manifest
    assert manifest.drop(columns="site").equals(data.manifest.drop(columns="site"))


def test_each_mask_file_is_a_lesion_and_copies_share_a_fold(scans, tmp_path):
    scan = read_scan(scans / "benign/phantom 1.png")
    extra = np.zeros(scan.shape, bool)
    extra[5:15, 10:30] = True
    write_png(scans / "benign/phantom 1_mask_1.png", extra)
    for suffix in (".png", "_mask.png"):
        shutil.copy(scans / f"benign/phantom 1{suffix}", scans / f"malignant/copy{suffix}")
    dataset = prepare(scans, tmp_path / "out")
    assert dataset.records[0].boxes[1].tolist() == [10, 5, 30, 15]
    rows = dataset.manifest.set_index("id").loc[["benign_phantom_1", "malignant_copy"]]
    assert rows["label"].tolist() == ["benign", "malignant"]
    assert (rows.filter(regex="group|fold|part").nunique() == 1).all()


def test_specks_do_not_stretch_a_box():
    mask = square(60, 10, 20, 30, 35)
    mask[58, 57:] = True
    assert lesion_box(mask) == [10, 20, 30, 35]
    assert lesion_box(mask | square(60, 40, 40, 50, 50)) == [10, 20, 50, 50]


def test_statistics_are_of_the_training_scans(data):
    pixels = np.concatenate([read_scan(record.image).ravel() for record in data.part(3, "train")])
    assert data.statistics(3)["mean"] == pytest.approx([pixels.mean()] * 3, abs=1e-3)
    assert data.statistics(3)["std"] == pytest.approx([pixels.std()] * 3, abs=1e-3)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_coco_files_hold_the_same_lesions(data):
    coco = COCO(data.root / "coco/fold0_test.json")
    for image, record in zip(coco.dataset["images"], data.part(0, "test"), strict=True):
        annotations = coco.imgToAnns[image["id"]]
        assert len(annotations) == len(record.boxes)
        for annotation in annotations:
            assert coco.cats[annotation["category_id"]]["name"] == record.label
            assert np.array_equal(coco.annToMask(annotation), record.mask())


def test_a_data_set_can_be_moved(data, tmp_path):
    moved = Dataset(shutil.copytree(data.root, tmp_path / "moved"))
    assert moved.records[0].image.is_relative_to(tmp_path) and moved.records[0].mask().any()


def test_only_a_data_set_is_replaced_and_only_when_asked(source, data, tmp_path):
    out = shutil.copytree(data.root, tmp_path / "out")
    with pytest.raises(MmbusError, match="--overwrite"):
        prepare(source, out)
    assert prepare(source, out, PrepareFlags(split="paper", overwrite=True)).info["folds"] == 1
    with pytest.raises(MmbusError, match="does not hold a data set"):
        prepare(source, tmp_path / "out/images", PrepareFlags(overwrite=True))
    with pytest.raises(MmbusError, match="source is inside"):
        prepare(out / "images", out, PrepareFlags(overwrite=True))
    with pytest.raises(MmbusError, match="inside the source"):
        prepare(source, source / "prepared")


def test_an_interrupted_run_leaves_the_earlier_data_set(source, data, tmp_path):
    def interrupt(dataset, name):
        raise KeyboardInterrupt

    out = shutil.copytree(data.root, tmp_path / "out")
    with pytest.raises(KeyboardInterrupt):
        prepare(source / "benign", out, PrepareFlags(overwrite=True), interrupt)
    assert list(tmp_path.iterdir()) == [out] and Dataset(out).manifest.equals(data.manifest)


def test_a_zip_stays_in_its_folder_and_within_its_limits(source, tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for path in source.glob("benign/phantom [1-4][._]*"):
            archive.writestr(f"benign\\{path.name}", path.read_bytes())
        for name in ("../../../escaped.txt", f"{tmp_path}/absolute.txt"):
            archive.writestr(name, "text")
    assert len(prepare(tmp_path / "a.zip", tmp_path / "out").records) == 4
    assert not list(tmp_path.rglob("*.txt"))
    monkeypatch.setattr("mmbus.prepare.source.MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(MmbusError, match="unpacks to over"):
        prepare(tmp_path / "a.zip", tmp_path / "other")


def test_a_data_set_without_the_optional_columns_opens(data, tmp_path):
    root = shutil.copytree(data.root, tmp_path / "plain")
    data.manifest.drop(columns=["patient", "duplicates"]).to_csv(root / "manifest.csv", index=False)
    pd.read_csv(root / "lesions.csv").drop(columns="label").to_csv(
        root / "lesions.csv", index=False
    )
    assert [r.lesion_labels for r in Dataset(root).records] == [
        r.lesion_labels for r in data.records
    ]

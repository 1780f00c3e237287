"""``convert`` writes a data set for nnU-Net and YOLO, and ``score`` reads what they predict."""

import json
import shutil

import numpy as np
import pytest
import yaml
from PIL import Image
from volume_files import save_volume

from mmbus.cli.main import main
from mmbus.data.dataset import Dataset
from mmbus.data.polygons import fill_polygon, trace_polygon
from mmbus.errors import MmbusError
from mmbus.evaluation.bootstrap import plain
from mmbus.evaluation.readers import read_predictions
from mmbus.evaluation.scorer import Scorer
from mmbus.findings.predictions import Prediction
from mmbus.io.images import write_png
from mmbus.prepare.build import PrepareFlags, prepare
from mmbus.report.titles import TITLES
from mmbus.workflows.converting import convert


@pytest.fixture(scope="module")
def converted(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("converted")
    for tool in ("nnunet", "yolo"):
        main(["convert", str(data.root), "--to", tool, "--out", str(folder / tool)])
    return folder


def ids(records):
    return [record.id for record in records]


def metrics(data, folder):
    found, records = read_predictions(folder, data), data.part(0, "test")
    chosen = [found.by_id.get(record.id, Prediction(lesions=[])) for record in records]
    return plain(Scorer(records, chosen)), " ".join(found.notes)


def test_each_tool_gets_our_parts(data, converted):
    splits = json.loads((converted / "nnunet/splits_final.json").read_text())
    for fold in data.folds:
        assert splits[fold] == {part: ids(data.part(fold, part)) for part in ("train", "val")}
        tested = {path.name for path in (converted / f"nnunet/imagesTs_fold{fold}").iterdir()}
        assert tested == {f"{name}_0000.png" for name in ids(data.part(fold, "test"))}
        config = yaml.safe_load((converted / f"yolo/fold{fold}.yaml").read_text())
        for part in ("train", "val", "test"):
            lines = (converted / "yolo" / config[part]).read_text().split()
            assert lines == [f"./images/{name}.png" for name in ids(data.part(fold, part))]


def test_one_fold_keeps_its_number_and_its_test_part_apart(data, tmp_path):
    convert(data.root, "nnunet", tmp_path, fold=2)
    splits = json.loads((tmp_path / "splits_final.json").read_text())
    assert [bool(split["train"]) for split in splits] == [False, False, True]
    trained = {path.stem for path in (tmp_path / "labelsTr").iterdir()}
    assert trained == set(ids(data.part(2, "train+val")))
    with pytest.raises(MmbusError, match="--overwrite"):
        convert(data.root, "yolo", tmp_path)


@pytest.mark.parametrize("tool", ["nnunet", "yolo"])
def test_prepare_reads_it_back(data, converted, tmp_path, tool):
    again = prepare(converted / tool, tmp_path / "again", PrepareFlags(test_only=True))
    by_hash = {record.hash: record for record in again.records}
    assert len(again.records) == len(data.records)
    for record in data.records:
        assert by_hash[record.hash].label == record.label
        assert np.array_equal(by_hash[record.hash].mask(), record.mask())
    assert again.manifest["patient"].nunique() == data.manifest["group"].nunique()


def test_a_polygon_holds_every_piece_of_a_lesion():
    mask = np.zeros((20, 40), bool)
    mask[2:10, 2:10] = mask[2:10, 25:35] = True
    drawn = fill_polygon(trace_polygon(mask), mask.shape)
    assert drawn[mask].all()
    assert drawn[:, 10:25].sum() == 15  # the line between them
    assert len(trace_polygon(np.ones((1, 1), bool))) == 3


def test_yolo_polygons(data, converted):
    found, notes = metrics(data, converted / "yolo")
    assert found["dice"] == found["ap"] == found["accuracy"] == 1
    assert "save_conf" in notes


def test_yolo_boxes_with_confidences_and_without_empty_files(data, tmp_path):
    labels = tmp_path / "predict/labels"
    labels.mkdir(parents=True)
    assert read_predictions(labels.parent, data).sparse
    for record in data.part(0, "test"):
        for box, label in zip(record.boxes, record.lesion_labels, strict=True):
            first, last = box.reshape(2, 2) / [record.width, record.height]
            place = " ".join(map(str, [*(first + last) / 2, *(last - first)]))
            right = int(label == "malignant")
            text = f"{right} {place} 0.6\n{1 - right} {place} 0.2\n0 0.05 0.05 0.1 0.1 0.01\n"
            (labels / f"{record.id}.txt").write_text(text)
    found, _ = metrics(data, labels.parent)
    assert found["ap"] == found["auc"] == found["accuracy"] == 1
    assert found["brier"] == pytest.approx(0.25**2)
    assert "dice" not in found

    (labels.parent / "classes.txt").write_text("malignant\nbenign\n")
    assert metrics(data, labels.parent)[0]["accuracy"] == 0
    next(labels.iterdir()).write_text("2 0.5 0.5 0.1 0.1 0.9")
    with pytest.raises(MmbusError, match=r"labels/.*, line 1 has the unknown class 2"):
        metrics(data, labels.parent)


def test_yolo_that_is_never_confident_has_a_sensitivity_of_0(data, tmp_path):
    (tmp_path / f"{data.part(0, 'test')[0].id}.txt").write_text("1 0.5 0.5 0.2 0.2 0.1")
    assert metrics(data, tmp_path)[0]["sensitivity"] == 0


def test_yolo_has_a_finding_from_its_own_default_confidence(data, tmp_path):
    sure, unsure = data.part(0, "test")[:2]
    (tmp_path / f"{sure.id}.txt").write_text("1 0.5 0.5 0.2 0.2 0.3")
    (tmp_path / f"{unsure.id}.txt").write_text("1 0.5 0.5 0.2 0.2 0.2")
    found = read_predictions(tmp_path, data).by_id
    assert (found[sure.id].label, found[unsure.id].label) == ("malignant", "no lesion found")


def test_yolo_with_one_class_calls_no_cancer_benign(data, tmp_path):
    (tmp_path / f"{data.part(0, 'test')[0].id}.txt").write_text("0 0.5 0.5 0.2 0.2 0.9")
    found, notes = metrics(data, tmp_path)
    assert "sensitivity" not in found
    assert "no diagnosis" in notes


@pytest.mark.parametrize("kind", ["grey", "palette", "nifti"])
def test_label_maps_keep_their_classes(data, converted, tmp_path, kind):
    for path in (converted / "nnunet/labelsTs_fold0").iterdir():
        image = Image.open(path)
        if kind == "palette":
            image.putpalette([0, 0, 0, 0, 200, 0, 200, 0, 0])
        if kind == "nifti":
            save_volume(tmp_path / f"{path.stem}.nii.gz", np.asarray(image))
        else:
            image.save(tmp_path / path.name)
    found, _ = metrics(data, tmp_path)
    assert found["dice"] == found["ap"] == found["sensitivity"] == found["specificity"] == 1


def test_nnunets_names_and_probabilities_are_used(data, converted, tmp_path):
    folder = shutil.copytree(converted / "nnunet/labelsTs_fold0", tmp_path / "predicted")
    labels = {"background": 0, "malignant": 1, "benign": 2}
    (folder / "dataset.json").write_text(json.dumps({"labels": labels}))
    assert metrics(data, folder)[0]["accuracy"] == 0

    record = next(record for record in data.part(0, "test") if record.label == "benign")
    shares = np.reshape([0.2, 0.6, 0.2], (3, 1, 1, 1)) * np.ones((record.height, record.width))
    np.savez(folder / f"{record.id}.npz", probabilities=shares)
    (lesion,) = read_predictions(folder, data).by_id[record.id].lesions
    assert (lesion.score, lesion.p_malignant) == pytest.approx((0.8, 0.75))


def test_a_prediction_on_nifti_scans_follows_their_name_and_order(tmp_path):
    scan = np.random.default_rng(0).integers(0, 256, (30, 40), np.uint8)
    values = np.pad(np.full((8, 12), 2, np.uint8), ((2, 20), (3, 25)))
    header = dict(mm=0.1, origin=(7, 7, 7), axes=((-1, 0, 0), (0, -1, 0)))
    save_volume(tmp_path / "raw/imagesTr/a_0000.nii.gz", scan, **header)
    for folder in ("raw/labelsTr", "predicted"):
        save_volume(tmp_path / folder / "a.nii.gz", values, **header)
    (tmp_path / "raw/dataset.json").write_text('{"labels": {"benign": 1, "malignant": 2}}')
    data = prepare(tmp_path / "raw", tmp_path / "data", PrepareFlags(test_only=True))
    found, _ = metrics(data, tmp_path / "predicted")
    assert found["dice"] == found["sensitivity"] == 1


def test_numbered_lesions_are_no_classes(data, tmp_path):
    for record in data.part(0, "test"):
        values = record.mask().astype(np.uint8)
        values[:3, :3] = 2 * values.max()
        write_png(tmp_path / f"{record.id}.png", values)
    assert "sensitivity" not in metrics(data, tmp_path)[0]


@pytest.fixture
def undiagnosed(data, tmp_path):
    """The phantoms, with the diagnosis of every cancer lost."""
    root = shutil.copytree(data.root, tmp_path / "undiagnosed")
    for table in (root / "manifest.csv", root / "lesions.csv"):
        table.write_text(table.read_text().replace(",malignant,", ",lesion,"))
        table.write_text(table.read_text().replace(",malignant\n", ",lesion\n"))
    return Dataset(root)


def test_a_lesion_without_a_diagnosis_is_neither_benign_nor_normal(undiagnosed, converted):
    """The predictions mark these lesions and call them malignant, which is no mistake."""
    found, _ = metrics(undiagnosed, converted / "yolo")
    assert found["specificity"] == found["ap"] == found["agnostic_ap"] == found["dice"] == 1
    assert found["normals_marked"] == 0
    assert np.isnan([found["cancers_unmarked"], found["sensitivity"], found["auc"]]).all()


def test_the_report_says_so_and_shows_the_misses(undiagnosed, converted, tmp_path, capsys):
    predicted = str(converted / "nnunet/labelsTs_fold0")
    main(["score", str(undiagnosed.root), predicted, "--fold", "0", "--out", str(tmp_path / "s")])
    printed = capsys.readouterr().out
    assert "4 scans have a lesion without a diagnosis" in printed
    assert "1 is taken as benign and 2 as malignant" in printed
    assert TITLES["lesions_unmarked"] in printed


def test_it_is_converted_as_one_class(undiagnosed, tmp_path):
    assert "no diagnosis" in convert(undiagnosed.root, "yolo", tmp_path / "yolo", fold=0)
    assert yaml.safe_load((tmp_path / "yolo/data.yaml").read_text())["names"] == {0: "lesion"}

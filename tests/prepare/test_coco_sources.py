"""COCO JSON as annotation tools export it."""

import json

import pytest
from support import audited, small_scan

from mmbus.errors import MmbusError
from mmbus.io.images import pixel_hash, write_png
from mmbus.prepare.build import PrepareFlags, prepare

TEST_ONLY = PrepareFlags(test_only=True)


def write_coco(path, images, annotation=None):
    box = {"id": 1, "image_id": 0, "category_id": 1, "bbox": [10, 16, 20, 8]}
    content = {
        "categories": [{"id": 1, "name": "benign"}],
        "images": [{"id": n} | image for n, image in enumerate(images)],
        "annotations": [box | (annotation or {})],
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


@pytest.mark.parametrize(
    ("annotation", "box"),
    [
        ({"segmentation": [[]]}, [10, 16, 30, 24]),
        ({"segmentation": [[10, 16, 30, 24]]}, [10, 16, 30, 24]),
        ({"segmentation": [2, 2, 12, 2, 12, 9, 2, 9]}, [2, 2, 12, 9]),
        ({"attributes": {"rotation": 0.0}}, [10, 16, 30, 24]),
        ({"attributes": {"rotation": 270}}, [16, 10, 24, 30]),
        ({"attributes": {"rotation": 30}}, [9.34, 11.54, 30.66, 28.46]),
    ],
)
def test_boxes(annotation, box, tmp_path):
    write_png(tmp_path / "in/a b.png", small_scan(0)[0])
    write_coco(tmp_path / "in/a.json", [{"file_name": "upload/a%20b.png"}], annotation)
    (record,) = prepare(tmp_path / "in", tmp_path / "out", TEST_ONLY).records
    assert record.boxes[0] == pytest.approx(box, abs=0.01)


def test_one_name_in_two_subsets_and_one_file_as_the_source(tmp_path):
    hashes = []
    for seed, subset in enumerate(["train", "val"]):
        write_png(tmp_path / f"in/images/{subset}/1.png", scan := small_scan(seed)[0])
        image = {"file_name": "1.png", "PatientID": subset}
        write_coco(tmp_path / f"in/annotations/instances_{subset}.json", [image])
        hashes.append(pixel_hash(scan))
    both = prepare(tmp_path / "in", tmp_path / "both", TEST_ONLY).manifest
    assert both["hash"].tolist() == hashes and both["patient"].tolist() == ["train", "val"]
    one = prepare(tmp_path / "in/annotations/instances_val.json", tmp_path / "one", TEST_ONLY)
    assert one.manifest["hash"].tolist() == hashes[1:]
    write_coco(tmp_path / "in/annotations/all.json", [{"file_name": "1.png"}])
    with pytest.raises(MmbusError, match=r"1.png could be train/1.png or val/1.png"):
        prepare(tmp_path / "in", tmp_path / "all", TEST_ONLY)


def test_an_unannotated_image_in_a_folder_of_cancers_is_not_normal(tmp_path):
    names = ["benign/1.png", "malignant/2.png"]
    for seed, name in enumerate(names):
        write_png(tmp_path / "in" / name, small_scan(seed)[0])
    write_coco(tmp_path / "in/a.json", [{"file_name": name} for name in names])
    dataset = prepare(tmp_path / "in", tmp_path / "out", TEST_ONLY)
    assert len(dataset.records) == 1 and audited(dataset) == {("no_mask", "malignant/2.png")}

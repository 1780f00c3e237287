"""Sources as YOLO, nnU-Net, LabelMe, Pascal VOC, 3D Slicer and ITK-SNAP write them."""

import json

import numpy as np
import pytest
from PIL import Image
from volume_files import save_segments, save_volume

from mmbus.errors import MmbusError
from mmbus.io.images import write_png
from mmbus.prepare.build import PrepareFlags, prepare

SHAPE = 50, 100
LEFT, RIGHT = [10, 5, 30, 25], [60, 20, 90, 40]


def picture(seed):
    return np.random.default_rng(seed).integers(0, 256, SHAPE, np.uint8)


def filled(box, value=1):
    mask = np.zeros(SHAPE, np.uint8)
    mask[box[1] : box[3], box[0] : box[2]] = value
    return mask


def corners(box):
    x1, y1, x2, y2 = box
    return [[x1, y1], [x2 - 1, y1], [x2 - 1, y2 - 1], [x1, y2 - 1]]


def write(folder, files):
    for seed, (name, content) in enumerate(files.items()):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None or isinstance(content, np.ndarray):
            write_png(path, picture(seed) if content is None else content)
        else:
            path.write_text(content if isinstance(content, str) else json.dumps(content))


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "source"


@pytest.fixture
def read(folder, tmp_path):
    """Prepare the folder. Return each scan's label and lesions, and the audit's lines."""

    def run(**flags):
        data = prepare(
            folder, tmp_path / "out", PrepareFlags(test_only=True, overwrite=True, **flags)
        )
        scans = {
            r.source: (r.label, sorted(zip(r.lesion_labels, r.boxes.tolist(), strict=True)))
            for r in data.records
        }
        findings = json.loads((data.root / "audit.json").read_text())["findings"]
        run.data = data
        return scans, "\n".join(" ".join(each.values()) for each in findings)

    return run


BOTH = ("malignant", [("benign", LEFT), ("malignant", RIGHT)])
NORMAL = ("normal", [])


def test_yolo(folder, read):
    polygon = " ".join(map(str, (np.array(corners(RIGHT)) / [100, 50]).ravel()))
    files = {
        "data.yaml": "names: [Malignant, benign_mass]",
        "images/train/a.png": None,
        "labels/train/a.txt": f"1 0.2 0.3 0.2 0.4\r\n0 {polygon}\n\n",
        "images/train/b.png": None,
        "images/val/c.png": None,
        "labels/val/c.txt": "",
        "images/test/unlabelled.png": None,
    }
    write(folder, files)
    scans, audit = read()
    assert scans == {"train/a.png": BOTH, "train/b.png": NORMAL, "val/c.png": NORMAL}
    assert np.array_equal(read.data.records[0].mask(), filled(RIGHT))
    assert "unlisted test/unlabelled.png" in audit

    (folder / "data.yaml").unlink()
    with pytest.raises(MmbusError, match=r"labels/train/a.txt, line 1.*--labels"):
        read()
    assert read(labels=["0=malignant", "1=benign"])[0] == scans
    write(folder, {"labels/val/c.txt": "0 50 20 10 10"})
    with pytest.raises(MmbusError, match=r"labels/val/c.txt, line 1 .* not shares"):
        read(labels=["0=malignant", "1=benign"])


def test_one_class_takes_its_diagnosis_from_folders_or_a_table(folder, read):
    write(folder, {"classes.txt": "tumor\n", "malignant/a.png": None, "other/b.png": None})
    write(folder, dict.fromkeys(["malignant/a.txt", "other/b.txt"], "0 0.2 0.3 0.2 0.4"))
    assert read()[0] == {
        "malignant/a.png": ("malignant", [("malignant", LEFT)]),
        "other/b.png": ("lesion", [("lesion", LEFT)]),
    }
    write(folder, {"pathology.csv": "image,diagnosis\nb.png,Benign"})
    assert read()[0]["other/b.png"] == ("benign", [("benign", LEFT)])


@pytest.mark.parametrize("ending", [".png", ".nii.gz"])
def test_nnunet(folder, read, ending):
    labels = {"background": 0, "malignant": 1, "benign": 2, "skin": 3}
    write(folder, {"dataset.json": {"labels": labels}})
    maps = {"a": filled(LEFT, 2) + filled(RIGHT, 1), "b": filled(LEFT, 3), "c": filled(LEFT, 4)}
    save = write_png if ending == ".png" else save_volume
    for seed, (name, values) in enumerate(maps.items()):
        save(folder / f"imagesTr/{name}_0000{ending}", picture(seed))
        save(folder / f"labelsTr/{name}{ending}", values)
    with pytest.raises(MmbusError, match=r"dataset.json: the class 'skin'"):
        read()
    scans, audit = read(labels=["skin=normal"])
    assert scans == {f"imagesTr/a_0000{ending}": BOTH, f"imagesTr/b_0000{ending}": NORMAL}
    assert f"the mask c{ending} has the value 4" in audit

    write(folder, {"cases.csv": "name,patient\na,7\nb,7"})
    read(labels=["skin=normal"])
    assert read.data.manifest["patient"].tolist() == ["7", "7"]


def test_labelme(folder, read):
    def shape(label, kind, points, **more):
        return {"label": label, "shape_type": kind, "points": points} | more

    drawn = {
        "a": [
            shape("benign", "rectangle", [LEFT[2:], LEFT[:2]]),
            shape("mass", "polygon", corners(RIGHT), flags={"malignant": True}),
            shape("diameter", "line", [[0, 0], [9, 9]]),
        ],
        "b": [],
        "c": [shape("benign", "circle", [[20, 20], [20, 25]])],
        "d": [shape("malignant", "point", [[20, 20]])],
    }
    write(folder, {f"{name}.png": None for name in "abcde"})
    for name, shapes in drawn.items():
        write(folder, {f"{name}.json": {"shapes": shapes, "imagePath": "..\\old name.png"}})
    scans, audit = read()
    circle = ("benign", [("benign", [15, 15, 26, 26])])
    assert scans == {"a.png": BOTH, "b.png": NORMAL, "c.png": circle}
    assert "d.json, shape 1 cannot be read: it is a point" in audit
    assert "unlisted e.png" in audit


def voc_xml(objects, width=100):
    text = f"<annotation><size><width>{width}</width><height>50</height></size>"
    for name, (x1, y1, x2, y2) in objects:
        ends = f"<xmin>{x1 + 1}</xmin><ymin>{y1 + 1}</ymin><xmax>{x2}</xmax><ymax>{y2}</ymax>"
        text += f"<object><name>{name}</name><bndbox>{ends}</bndbox></object>"
    return text + "</annotation>"


def test_pascal_voc(folder, read):
    write(folder, {f"JPEGImages/{name}.png": None for name in "abcd"})
    texts = voc_xml(BOTH[1]), voc_xml([]), voc_xml(BOTH[1], width=200), voc_xml(BOTH[1])
    write(folder, {f"Annotations/{n}.xml": text for n, text in zip("abcd", texts, strict=True)})
    values = filled(LEFT, 1) + filled([58, 18, 92, 42], 255) - filled(RIGHT, 253)
    write(folder, {"SegmentationClass/a.png": values, "SegmentationObject/a.png": values})
    write(folder, {"patients.csv": "image,patient\na.png,1\nb.png,1\nd.png,2"})
    scans, audit = read()
    assert list(scans.values()) == [BOTH, NORMAL, BOTH]
    assert np.array_equal(read.data.records[0].mask(), filled(LEFT) + filled(RIGHT))
    assert "100×50, but annotated as 200×50" in audit

    write(folder, {"Annotations/b.xml": "<annotation><object>"})
    with pytest.raises(MmbusError, match=r"Annotations/b.xml is not valid as Pascal VOC"):
        read()


def test_voc_masks_with_a_label_map(folder, read):
    legend = "# label:color_rgb\nbackground:0,0,0::\nmalignant:0,9,0::\nbenign:200,0,0::\n"
    write(folder, {"JPEGImages/a.png": None, "labelmap.txt": legend})
    (folder / "SegmentationClass").mkdir()
    colours = np.dstack([filled(LEFT, 200), filled(RIGHT, 9), filled(LEFT, 0)])
    Image.fromarray(colours).save(folder / "SegmentationClass/a.png")
    assert read()[0] == {"JPEGImages/a.png": BOTH}


def test_slicer_segments_give_the_classes(folder, read):
    left, right = filled(LEFT) > 0, filled(RIGHT) > 0
    drawn = {
        "a": {"Benign mass": left, "malignant": right},
        "b": {"Segment_1": left & right},
        "c": {"benign": left, "Segment_2": right},
        "d": {"tumor": left, "shadow": right},
    }
    for seed, (name, segments) in enumerate(drawn.items()):
        save_volume(folder / name / "us.nrrd", picture(seed), 0.08, (3, 4, 5))
        save_segments(folder / name / "Segmentation.seg.nrrd", segments, 0.08, (3, 4, 5))
    write(folder, {"a/Scene.mrml": "<MRML/>", "a/Scene.png": None})
    scans, audit = read()
    assert list(scans.values()) == [BOTH, NORMAL, ("lesion", [("benign", LEFT), ("lesion", RIGHT)])]
    assert read.data.records[0].pixel_mm == 0.08
    assert "Segmentation.seg.nrrd: the class 'shadow'" in audit
    assert read(labels=["shadow=normal"])[0]["d/us.nrrd"] == ("lesion", [("lesion", LEFT)])


def test_itksnap_label_descriptions_give_the_classes(folder, read):
    names = {0: "Clear Label", 1: "malignant", 2: "Benign", 3: "benign mass", 4: "Label 4"}
    lines = [f'  {value}  255  0  0  1  1  1  "{name}"' for value, name in names.items()]
    write(folder, {"labels.txt": "\n".join(["# ITK-SnAP Label Description File", *lines])})
    for seed in (2, 3):
        save_volume(folder / f"{seed}.nii.gz", picture(seed))
        save_volume(folder / f"{seed}_seg.nii.gz", filled(LEFT, seed) + filled(RIGHT, 1))
    assert read()[0] == {"2.nii.gz": BOTH, "3.nii.gz": BOTH}
    assert read(labels=["1=normal"])[0]["2.nii.gz"] == ("benign", [("benign", LEFT)])


def test_masks_without_diagnoses(folder, read):
    write(folder, {f"images/{name}.png": None for name in "abc"})
    save_volume(folder / "masks/a.nii.gz", filled(LEFT, 1) + filled(RIGHT, 2))
    write(folder, {"masks/b.png": filled(LEFT, 0)})
    scans, audit = read()
    undiagnosed = ("lesion", [("lesion", LEFT), ("lesion", RIGHT)])
    assert scans == {"images/a.png": undiagnosed, "images/b.png": NORMAL}
    assert "no_diagnosis images/a.png" in audit
    assert "no_mask images/c.png" in audit
    assert read(labels=["1=benign", "2=malignant"])[0]["images/a.png"] == BOTH

    write(folder, {"list.csv": "image,mask\na.png,a.nii.gz\nb.png,masks/b.png"})
    assert read()[0] == scans
    assert read.data.info["sources"] == {"source": "table"}


def test_labelled_masks_go_before_the_shapes_beside_them(folder, read):
    shapes = {"shapes": [{"label": "x", "points": corners(RIGHT)}]}
    write(
        folder, {"benign/a.png": None, "benign/a_mask.png": filled(LEFT), "benign/a.json": shapes}
    )
    assert read()[0] == {"benign/a.png": ("benign", [("benign", LEFT)])}

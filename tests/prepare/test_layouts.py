import json
import unicodedata

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import audited, dicom_region, small_scan, square, write_dicom

from mmbus.data.rle import encode_mask
from mmbus.datasets import ScanDataset, SegScanDataset
from mmbus.errors import MmbusError
from mmbus.io.images import pixel_hash, write_png
from mmbus.prepare.build import PrepareFlags, prepare

LABELS = ["benign", "malignant", "benign", "malignant", "normal", "benign"]
SCANS = [(label, *small_scan(seed, label)) for seed, label in enumerate(LABELS)]


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels * np.uint8(255) if pixels.dtype == bool else pixels).save(path)


def write(folder, image="images/{n}.png", mask="masks/{n}.png"):
    for n, (label, scan, drawn) in enumerate(SCANS):
        names = {"n": n, "label": label, "Label": label.upper()}
        save(folder / image.format(**names), scan)
        if mask and label != "normal":
            save(folder / mask.format(**names), drawn)
    return folder


def assert_whole(dataset):
    found = {record.hash: record for record in dataset.records}
    assert len(found) == len(SCANS)
    for label, scan, mask in SCANS:
        assert found[pixel_hash(scan)].label == label
        assert np.array_equal(found[pixel_hash(scan)].mask(), mask)


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("Dataset_with_GT/{label}/{n}.png", "Dataset_with_GT/{label}/{n}_mask.png"),
        ("{Label}/échographie {n}.PNG", "{Label}/échographie {n}_MASK.JPG"),
        ("images/{label}/{n}.bmp", "masks/{label}/{n}.png"),
        ("{label}/images/{n}.png", "{label}/masks/{n}_mask.tif"),
        ("{label}/{n}.png", "{label}_masks/{n}.png"),
        ("{label}/{n}.png", "masks/{n}.png"),
        ("Original/{label} ({n}).png", "Ground Truth/{label} ({n}).png"),
        ("{label}/{n}.png", "masks/0/{n}.png"),
        ("{label}/{n}.png", "{label}/{n}_tumor.png"),
        ("{label}/{n}_img.png", "{label}/{n}-gt.gif"),
        ("{label}/lesion_{n}.png", "tumour masks/lesion_{n}.png"),
        ("Oslo {label}/{n}.png", "Oslo {label}/{n}.mask.png"),
        ("train/{label}/{n}.png", "train/{label}/mask_{n}.png"),
    ],
)
def test_class_folders_in_any_arrangement(image, mask, tmp_path):
    assert_whole(prepare(write(tmp_path / "scans", image, mask), tmp_path / "out"))


ROWS = [
    [f"images/é {n}.png", f"masks/é {n}.png" * (label != "normal"), label, f"p{n % 4}"]
    for n, label in enumerate(LABELS)
]
CLEAN = "\n".join(map(",".join, [["image", "mask", "label", "patient"], *ROWS]))
TABLES = {
    "clean": CLEAN,
    "from Excel": "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n") + "\r\n;;;\r\n",
    "titled": "Our scans, 2024\n\n" + CLEAN.replace("\n", "\n\n"),
    "from Windows": CLEAN.upper().replace("IMAGES/", "C:\\Scans\\IMAGES\\").replace("/", "\\"),
    "from a Mac": unicodedata.normalize("NFD", CLEAN).replace(",", " , "),
    "bare names": CLEAN.replace("images/", "").replace("masks/", ""),
    "from a browser": CLEAN.replace("é ", "%C3%A9%20"),
    "other headers": CLEAN.replace("image,mask,label,patient", "File name,Mask path,Class,Case ID"),
}


@pytest.fixture
def scans(tmp_path):
    return write(tmp_path / "scans", "images/é {n}.png", "masks/é {n}.png")


def from_table(scans, text, **flags):
    (scans / "list.csv").write_text(text, "utf-8", newline="")
    return prepare(scans, scans.parent / "out", PrepareFlags(**flags))


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_as_people_save_it(kind, scans):
    dataset = from_table(scans, TABLES[kind])
    assert_whole(dataset)
    assert dataset.manifest["group"].nunique() == 4 and not audited(dataset)


def test_a_workbook_can_be_the_source(scans, tmp_path):
    table = pd.DataFrame(ROWS, columns=["Image", "Mask", "Label", "Patient"])
    table.to_excel(scans / "list.xlsx", startrow=2, index=False)
    assert_whole(prepare(scans / "list.xlsx", tmp_path / "out"))


def test_scans_without_masks_or_classes_are_no_source(scans):
    with pytest.raises(MmbusError, match=r"No scans found.*Expected"):
        prepare(scans / "images", scans.parent / "out")


def test_numbers_as_labels_must_be_explained(scans):
    text = CLEAN.replace("benign", "0").replace("malignant", "1")
    with pytest.raises(MmbusError, match=r"list.csv, row 2: the label '0'.*--labels"):
        from_table(scans, text)
    assert_whole(from_table(scans, text, labels=["0=benign", "1=Malignant"]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "\nimages/é 0.png,,normal,p0", "row 8: .* listed before with another label"),
        (CLEAN.replace("p1", "Smith, J"), "row 3 has more cells than the header"),
        (CLEAN.replace(",malignant", ",", 1), "row 3 has no label"),
        (CLEAN.replace("label", "what"), "no label column"),
    ],
)
def test_an_unclear_table_is_named_with_its_row(text, message, scans):
    with pytest.raises(MmbusError, match=message):
        from_table(scans, text)


def test_a_missing_file_is_not_replaced_by_its_namesake(scans):
    (scans / "masks/é 0.png").unlink()
    (scans / "images/é 1.png").unlink()
    dataset = from_table(scans, CLEAN)
    assert len(dataset.records) == 4
    assert audited(dataset) == {("bad_mask", "images/é 0.png"), ("missing", "images/é 1.png")}


def with_folds(folds):
    return "\n".join(map(",".join, zip(CLEAN.split("\n"), ["fold", *folds], strict=True)))


def test_a_tables_own_folds_are_kept(scans):
    dataset = from_table(scans, with_folds("123412"))
    assert "".join(dataset.manifest["fold"]) == "123412" and dataset.folds == [1, 2, 3, 4]
    assert dataset.statistics(4)
    parts = ["train", "val", "test", "train", "train", "val"]
    assert from_table(scans, with_folds(parts), overwrite=True).manifest["part_0"].tolist() == parts


def test_own_folds_that_divide_a_patient_are_refused(scans):
    with pytest.raises(MmbusError, match=r"leak.*0.png \(1\) and .*4.png \(2\).*--split folds"):
        from_table(scans, with_folds("123422"))
    assert_whole(from_table(scans, with_folds("123422"), split="folds"))


def coco(folder, shape):
    content = {
        "categories": [{"id": 1, "name": "Malignant"}, {"id": 2, "name": "benign"}],
        "images": [{"id": n, "file_name": f"/data/upload/{n}.png"} for n in range(len(SCANS))],
        "annotations": [
            {"id": n, "image_id": n, "category_id": 1 + (label == "benign")} | shape(mask)
            for n, (label, _, mask) in enumerate(SCANS)
            if mask.any()
        ],
    }
    (write(folder, mask=None) / "result.json").write_text(json.dumps(content))
    return prepare(folder, folder.parent / "out")


def corners(mask):
    rows, columns = np.nonzero(mask)
    return [int(side) for side in (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)]


def polygon(mask):
    x1, y1, x2, y2 = corners(mask)
    return [[x1, y1, x2, y1, x2, y2, x1, y2]]


def plain_runs(mask):
    edges = np.flatnonzero(np.diff(mask.T.ravel())) + 1
    return {"size": mask.shape, "counts": np.diff([0, *edges, mask.size]).tolist()}


@pytest.mark.parametrize("encode", [polygon, plain_runs, encode_mask])
def test_coco_masks(encode, tmp_path):
    dataset = coco(tmp_path / "scans", lambda mask: {"segmentation": encode(mask)})
    assert_whole(dataset)
    assert audited(dataset) == {("unannotated", "4.png")}


def test_coco_boxes_serve_a_detector_and_not_a_segmenter(tmp_path):
    dataset = coco(
        tmp_path / "scans", lambda m: {"segmentation": [], "bbox": [*corners(m)[:2], 16, 10]}
    )
    first = ScanDataset(str(dataset.root), 0, "all").get_data_info(1)
    assert first["instances"] == [{"bbox": corners(SCANS[1][2]), "bbox_label": 1, "ignore_flag": 0}]
    with pytest.raises(MmbusError, match=r"a box but no mask.*Train a detector"):
        SegScanDataset(str(dataset.root), 0, "train")


def write_breast(folder):
    write(folder, "pictures/case{n}.png", "pictures/case{n}_tumor.png")
    rows = [
        [n + 1, f"case{n}.png", f"case{n}_tumor.png" * (label != "normal"), "", 0.0078, "4a", label]
        for n, label in enumerate(LABELS)
    ]
    columns = "CaseID Image_filename Mask_tumor_filename Mask_other_filename Pixel_size BIRADS"
    return pd.DataFrame(rows, columns=[*columns.split(), "Classification"])


def test_breast(tmp_path):
    table = write_breast(tmp_path / "scans").assign(Margin="circumscribed")
    table.loc[0, "Mask_other_filename"] = "case0_other1.png&case0_other2.png"
    for n in (1, 2):
        write_png(tmp_path / f"scans/pictures/case0_other{n}.png", square(40, 35, n, 39, 9))
    table.to_excel(tmp_path / "scans/clinical.xlsx", index=False)
    dataset = prepare(tmp_path / "scans", tmp_path / "out")
    assert [len(record.boxes) for record in dataset.records] == [3, 1, 1, 1, 0, 1]
    assert dataset.manifest.loc[0, ["patient", "birads", "pixel_mm"]].tolist() == [
        "1",
        "4a",
        "0.078",
    ]
    assert dataset.manifest["margin"][0] == "circumscribed"


def write_bus_bra(folder, first_seed=0):
    rows = ["ID,Case,Histology,Pathology,BIRADS,Device,Height"]
    for n in range(8):
        scan, mask = small_scan(first_seed + n)
        name = f"{n // 2 + 1:04d}-{'lr'[n % 2]}"
        write_png(folder / f"Images/bus_{name}.png", scan)
        write_png(folder / f"Masks/mask_{name}.png", mask)
        rows.append(f"bus_{name},{n // 2 + 1},cyst,benign,2,Scanner,999")
    (folder / "bus_data.csv").write_text("\n".join(rows))
    return folder


def test_bus_bra(tmp_path):
    manifest = prepare(write_bus_bra(tmp_path / "scans"), tmp_path / "out").manifest
    assert "".join(manifest["patient"]) == "11223344" and set(manifest["device"]) == {"Scanner"}
    assert (manifest.groupby("patient")["fold"].nunique() == 1).all()


def test_bus_uclm(tmp_path):
    green, red = square(40, 2, 2, 12, 12), square(40, 20, 20, 36, 30)
    none = green & False
    drawn = {"Benign": (none, green | red), "Malignant": (red, green), "Normal": (none, none)}
    rows = ["\ufeffImage;Resolution;Label;Doppler;Marks;Combined"]
    for n, (label, colours) in enumerate(drawn.items()):
        name = f"ABC{'DEF'[n]}_000.png"
        save(tmp_path / "scans/images" / name, small_scan(n)[0])
        save(tmp_path / "scans/masks" / name, np.dstack([*colours, none]))
        rows.append(f"{name};40x40;{label};No;No;No")
    (tmp_path / "scans/INFO.csv").write_text("\n".join(rows), "utf-8")
    dataset = prepare(tmp_path / "scans", tmp_path / "out")
    assert [r.lesion_labels for r in dataset.records] == [
        ["benign"] * 2,
        ["benign", "malignant"],
        [],
    ]
    assert dataset.manifest["patient"].tolist() == ["ABCD", "ABCE", "ABCF"]


def test_dicom_patients_are_grouped_under_pseudonyms(tmp_path):
    for n, (label, scan, mask) in enumerate(SCANS):
        tags = {"PatientID": f"secret{n % 4}", "PatientName": "Secret^Name"}
        tags["SequenceOfUltrasoundRegions"] = [dicom_region((0, 0, 39, 39), 0.01)]
        write_dicom(tmp_path / f"scans/{label}/1.2.840.{n}", scan, **tags)
        write_png(tmp_path / f"scans/{label}/1.2.840.{n}_mask.png", mask)
    dataset = prepare(tmp_path / "scans", tmp_path / "out")
    assert_whole(dataset)
    assert dataset.manifest["patient"].nunique() == dataset.manifest["group"].nunique() == 4
    assert {record.pixel_mm for record in dataset.records} == {0.1}
    stored = b"".join(path.read_bytes() for path in dataset.root.rglob("*.*")).lower()
    assert b"secret" not in stored and b"secret".hex().encode() not in stored


def test_merged_sources_share_duplicates_but_not_patient_numbers(tmp_path):
    write_breast(tmp_path / "one").to_excel(tmp_path / "one/clinical.xlsx", index=False)
    sources = [tmp_path / "one", write_bus_bra(tmp_path / "two", first_seed=5)]
    manifest = prepare(sources, tmp_path / "out").manifest.set_index("source")
    assert (len(manifest), manifest["patient"].nunique(), manifest["group"].nunique()) == (
        14,
        10,
        9,
    )
    assert manifest["group"]["one/case5.png"] == manifest["group"]["two/Images/bus_0001-r.png"]


def test_a_set_for_testing_only_and_an_exclusion_list(scans, tmp_path):
    (tmp_path / "skip.txt").write_text("\ufeffimages\\É 1.png\r\n\r\né 2\r\n", "utf-8")
    dataset = from_table(scans, CLEAN, test_only=True, exclude=tmp_path / "skip.txt")
    assert len(dataset.part(3, "test")) == 4
    assert audited(dataset) == {("excluded", f"images/é {n}.png") for n in (1, 2)}
    with pytest.raises(MmbusError, match="for testing only"):
        dataset.part(0, "train")
    (tmp_path / "skip.txt").write_text("typo.png")
    with pytest.raises(MmbusError, match=r"typo.png \(row 1\)"):
        from_table(scans, CLEAN, exclude=tmp_path / "skip.txt", overwrite=True)

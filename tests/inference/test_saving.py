"""``predict --save``, corrections as the tools make them, and ``prepare`` on the result."""

import json
import shutil
import subprocess
import zipfile
from pathlib import Path

import highdicom as hd
import nrrd
import numpy as np
import pydicom
import pytest
from dark_spots import BENIGN, MALIGNANT, SHAPE, DarkSpots, spotted
from pycocotools.coco import COCO
from pydicom.pixels import pack_bits
from pydicom.sr.codedict import codes

from mmbus.cli.main import main
from mmbus.data.dataset import Dataset
from mmbus.io.images import read_scan, write_png
from mmbus.io.masks import read_mask

NAME = "Müller^Zoë"
SWEEP = [[], [], *([(40 + step, 26)] for step in range(9)), [], [BENIGN], []]


def write_scan(path, pixels, patient, **tags):
    region = pydicom.Dataset()
    region.RegionLocationMinX0 = region.RegionLocationMinY0 = 0
    region.RegionLocationMaxY1, region.RegionLocationMaxX1 = (side - 1 for side in SHAPE)
    region.PhysicalUnitsXDirection = region.PhysicalUnitsYDirection = 3
    region.PhysicalDeltaX, region.PhysicalDeltaY = 0.02, 0.03
    scan = pydicom.Dataset()
    is_loop = isinstance(pixels, list)
    scan.SOPClassUID = f"1.2.840.10008.5.1.4.1.1.{3 if is_loop else 6}.1"
    scan.set_pixel_data(np.array(pixels), "MONOCHROME2", 8)
    scan.SpecificCharacterSet, scan.PatientName, scan.PatientID = "ISO_IR 100", NAME, patient
    scan.StudyInstanceUID, scan.SeriesInstanceUID = hd.UID(), hd.UID()
    scan.update({"Modality": "US", "SequenceOfUltrasoundRegions": [region], **tags})
    path.parent.mkdir(parents=True, exist_ok=True)
    scan.save_as(path, enforce_file_format=True)


def predict(*words):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("mmbus.inference.predictor._open", DarkSpots)
        main(["predict", *map(str, words)])


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A scan with two lesions and a speck, a benign and a normal one, and a loop with a flicker."""
    folder = tmp_path_factory.mktemp("saved")
    two = spotted(0, MALIGNANT, BENIGN)
    two[80:82, 20:22] = 0
    write_scan(folder / "scans/two.dcm", two, "secret-a")
    write_scan(folder / "scans/one.dcm", spotted(1, BENIGN), "secret-a")
    write_scan(folder / "scans/none.dcm", spotted(2), "secret-b")
    frames = [spotted(10 + number, *centres) for number, centres in enumerate(SWEEP)]
    frames[5][22, 18:30] = 0  # so that the lesion is longest here
    write_scan(folder / "scans/loop.dcm", frames, "secret-c")
    predict(folder / "scans", "--out", folder / "out", "--save", "dicom", "nrrd", "coco")
    return folder


@pytest.fixture
def out(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(saved / "out", tmp_path / "out")


def prepared(source):
    """Return the data set, its records by name, and the names of the model-labelled ones."""
    main(["prepare", str(source), "--out", "data", "--test-only", "--overwrite"])
    dataset = Dataset("data")
    names = [Path(r.source).name.split(".")[0].split("_")[0] for r in dataset.records]
    labelled_by = dataset.manifest.get("labelled_by", [""] * len(names))
    by_model = {name for name, by in zip(names, labelled_by, strict=True) if by == "model"}
    return dataset, dict(zip(names, dataset.records, strict=True)), by_model


@pytest.mark.parametrize("kind", ["dicom", "nrrd", "coco"])
def test_untouched_files_read_back_as_model_labelled(kind, out, capsys):
    dataset, records, by_model = prepared(out / kind)
    labels = {name: sorted(record.lesion_labels) for name, record in records.items()}
    two = ["benign", "malignant"]
    assert labels == {"two": two, "one": ["benign"], "none": [], "loop": ["malignant"]}
    assert by_model == set(records)
    assert "4 of the scans are model-labelled" in capsys.readouterr().out
    assert "Model-labelled scans (4)" in (dataset.root / "audit.html").read_text("utf-8")
    assert records["one"].group == records["two"].group != records["none"].group
    for name, record in records.items():
        mask = read_mask(out / "masks" / f"{name.replace('loop', 'loop_frame0005')}.png")
        assert (record.mask() != mask).sum() <= (0.05 * mask.sum() if kind == "coco" else 0)
    assert np.array_equal(read_scan(records["one"].image), spotted(1, BENIGN))


def test_only_the_dicom_folder_has_the_patient(out):
    for path in filter(Path.is_file, out.rglob("*")):
        assert (b"secret" in path.read_bytes()) == (path.parent.name == "dicom")
        assert "secret" not in str(path.relative_to(out))


def test_the_segmentation_and_the_report_join_the_study(saved):
    scan = pydicom.dcmread(saved / "scans/two.dcm")
    drawn = hd.seg.segread(saved / "out/dicom/two.seg.dcm")
    report = hd.sr.srread(saved / "out/dicom/two.sr.dcm")
    for each in drawn, report:
        assert (each.PatientName, each.StudyInstanceUID) == (NAME, scan.StudyInstanceUID)
        assert each.ContentQualification == "RESEARCH" and "automatic" in each.SeriesDescription
    assert {each.SegmentAlgorithmType for each in drawn.SegmentSequence} == {"AUTOMATIC"}
    masks = drawn.get_pixels_by_source_instance([scan.SOPInstanceUID])[0]
    assert np.array_equal(masks.any(2), read_mask(saved / "out/masks/two.png"))

    images = json.loads((saved / "out/predictions.json").read_text())["images"]
    lesions = next(image["lesions"] for image in images if image["source"].endswith("two.dcm"))
    groups = report.content.get_volumetric_roi_measurement_groups()
    assert report.ContentTemplateSequence[0].TemplateIdentifier == "1500"
    for group, lesion, segment in zip(groups, lesions, drawn.SegmentSequence, strict=True):
        assert group.tracking_uid == segment.TrackingUID
        values = {
            each.name.meaning: (each.value, each.unit.value) for each in group.get_measurements()
        }
        assert values["Long axis"] == (lesion["diameter_mm"], "mm")
        assert values["Short axis"] == (lesion["short_axis_mm"], "mm")
        assert values["Distance from skin"] == (lesion["depth_mm"], "mm")
        assert values["Probability of cancer"][0] == pytest.approx(
            100 * lesion["p_malignant"], 0.02
        )


def test_a_loops_segmentation_has_each_frame_of_its_track_and_no_flicker(saved):
    scan = pydicom.dcmread(saved / "scans/loop.dcm")
    drawn = hd.seg.segread(saved / "out/dicom/loop.seg.dcm")
    assert drawn.number_of_segments == 1 and drawn.NumberOfFrames == 9
    masks = drawn.get_pixels_by_source_frame(scan.SOPInstanceUID, list(range(3, 12)))
    for frame, mask in enumerate(masks[..., 0], 2):
        assert np.array_equal(mask, read_mask(saved / f"out/masks/loop_frame{frame:04d}.png"))
    assert drawn.SourceImageSequence[0].ReferencedSOPClassUID == scan.SOPClassUID


def dciodvfy_errors(path):
    said = subprocess.run(["dciodvfy", path], capture_output=True, text=True, errors="replace")
    assert "Segmentation" in said.stderr or "ComprehensiveSR" in said.stderr
    return [line for line in said.stderr.splitlines() if line.startswith("Error")]


@pytest.mark.skipif(not shutil.which("dciodvfy"), reason="dicom3tools is not installed")
def test_dciodvfy_finds_no_error(saved, tmp_path):
    write_scan(tmp_path / "empty.dcm", [spotted(1), spotted(2)], "a")
    odd = {"StudyTime": "11:20:00", "PatientBirthDate": "00000000", "PatientSex": "U"}
    odd["SOPClassUID"] = "1.2.840.10008.5.1.4.1.1.6"  # retired
    with pytest.warns(UserWarning, match="Invalid value"):
        write_scan(tmp_path / "spaced.dcm", spotted(1, BENIGN), "a", PixelSpacing=[0.1, 0.1], **odd)
    predict(*tmp_path.glob("*.dcm"), "--out", tmp_path / "masks", "--save", "dicom")
    boxes = "--model", "boxes", "--out", tmp_path / "boxes", "--save", "dicom"
    predict(tmp_path / "spaced.dcm", *boxes)
    files = [*saved.glob("out/dicom/*.s*.dcm"), *tmp_path.glob("*/dicom/*.s*.dcm")]
    assert len(files) == 13
    assert {path.name: found for path in files if (found := dciodvfy_errors(path))} == {}


def corrected_mask():
    mask = np.zeros(SHAPE, bool)
    mask[10:40, 30:90] = True
    return mask


@pytest.mark.parametrize("kind", ["BINARY", "FRACTIONAL", "LABELMAP"])
def test_a_correction_in_a_dicom_viewer(kind, out):
    by_hand = hd.seg.SegmentDescription(
        1, "Malignant mass", codes.SCT.Tissue, codes.SCT.Mass, "MANUAL"
    )
    scan = pydicom.dcmread(out / "dicom/none.dcm")
    for (
        keyword
    ) in "PatientBirthDate PatientSex AccessionNumber StudyID StudyDate StudyTime".split():  # noqa: SIM905
        scan.setdefault(keyword)
    series = hd.UID(), 5, hd.UID(), 1, "viewer", "viewer", "1", "1"
    new = hd.seg.Segmentation([scan], corrected_mask(), kind, [by_hand], *series)
    new.ContentDate = "20200101"  # a person's goes before a model's, even a later one
    new.save_as(out / "dicom/IM0007")
    edited = pydicom.dcmread(out / "dicom/one.seg.dcm")  # it still says AUTOMATIC
    edited.PixelData = pack_bits(corrected_mask())
    edited.save_as(out / "dicom/one.seg.dcm")
    (out / "dicom/two.dcm").unlink()

    dataset, records, by_model = prepared(out / "dicom")
    assert by_model == {"loop"}
    for name, label in ("none", "malignant"), ("one", "benign"):
        assert records[name].label == label
        assert np.array_equal(records[name].mask(), corrected_mask())
    found = json.loads((dataset.root / "audit.json").read_text())["findings"]
    noted = {(each["kind"], each["source"]) for each in found}
    assert noted >= {("replaced", "none.seg.dcm"), ("no_image", "two.seg.dcm")}


def test_another_programs_automatic_segmentation_is_model_labelled(out):
    edited = pydicom.dcmread(out / "dicom/one.seg.dcm")
    del edited.SegmentSequence[0].SegmentDescription
    edited.SegmentSequence[0].SegmentLabel = "Segment 1"
    edited.save_as(out / "dicom/one.seg.dcm")
    (out / "dicom/list.csv").write_text("image,label\none.dcm,malignant\n")
    _, records, by_model = prepared(out / "dicom")
    assert by_model == {"one"} and records["one"].lesion_labels == ["malignant"]


def test_scans_that_share_a_uid_never_get_each_others_masks(out):
    uid = pydicom.dcmread(out / "dicom/one.dcm").SOPInstanceUID
    write_scan(out / "dicom/other.dcm", spotted(30, MALIGNANT), "other", SOPInstanceUID=uid)
    _, records, _ = prepared(out / "dicom")
    assert "one" in records and "other" not in records
    (out / "dicom/one.seg.dcm").rename(out / "dicom/IM1")
    with pytest.raises(SystemExit, match="one SOP Instance UID"):
        prepared(out / "dicom")


def test_a_correction_in_3d_slicer(out):
    scan, scan_header = nrrd.read(str(next(out.rglob("one.nrrd"))))
    path = str(next(out.rglob("one.seg.nrrd")))
    voxels, header = nrrd.read(path)
    assert np.array_equal(voxels[..., 0] > 0, scan[..., 0] < 50)
    assert np.array_equal(header["space directions"], np.diag([0.2, 0.3, 1]))
    for key in ("space", "space directions", "space origin", "sizes"):
        assert np.array_equal(header[key], scan_header[key])
    assert header["Segment0_Name"] == "benign 1"
    nrrd.write(path, voxels, header | {"Segment0_Name": "malignant 1"})

    path = str(next(out.rglob("none.seg.nrrd")))
    drawn = corrected_mask().T[..., None].astype(np.uint8)
    nrrd.write(path, drawn, nrrd.read_header(path) | {"Segment0_Name": "benign"})

    _, records, by_model = prepared(out / "nrrd")
    assert by_model == {"two", "loop"}
    assert (records["one"].label, records["none"].label) == ("malignant", "benign")
    assert np.array_equal(records["none"].mask(), corrected_mask())


def test_a_correction_in_cvat(out):
    path = out / "coco/annotations/instances_default.json"
    coco = COCO(path)
    assert all((out / "coco/images/default" / i["file_name"]).is_file() for i in coco.imgs.values())
    (one,) = (number for number, image in coco.imgs.items() if "/one.png" in image["file_name"])
    exported = {key: coco.dataset[key] for key in ("categories", "images")}
    exported["annotations"] = [
        each | {"attributes": {"occluded": False}}
        for each in reversed(coco.dataset["annotations"])
        if each["image_id"] != one
    ]
    path.write_text(json.dumps(exported))
    with zipfile.ZipFile("task.zip", "w") as archive:
        for file in (out / "coco").rglob("*.*"):
            archive.write(file, file.relative_to(out / "coco"))
    _, records, by_model = prepared("task.zip")
    assert by_model == {"two", "none", "loop"} and records["one"].label == "normal"


def test_colour_pictures_and_boxes(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    colour = np.dstack([spotted(seed, BENIGN) for seed in range(3)])
    write_png(tmp_path / "scans/benign/patient_7/a.png", colour)
    write_png(tmp_path / "scans/benign/patient_8/a.png", spotted(4, BENIGN))
    predict("scans", "--out", "out", "--save", "nrrd")
    dataset, *_ = prepared("out/nrrd")
    assert [record.source for record in dataset.records] == [
        "patient_7/a.nrrd",
        "patient_8/a~2.nrrd",
    ]
    assert np.array_equal(read_scan(dataset.records[0].image), colour)

    predict("scans", "--out", "boxes", "--model", "boxes", "--save", "coco")
    dataset, _, by_model = prepared("boxes/coco")
    assert len(by_model) == 2 and not dataset.has_masks
    for kind, cause in ("nrrd", "needs masks"), ("dicom", "needs DICOM inputs"):
        with pytest.raises(SystemExit, match=cause):
            predict("scans", "--out", "refused", "--model", "boxes", "--save", kind)
    assert not Path("refused").exists()


def test_saved_files_are_no_inputs_and_a_corrected_one_is_never_replaced(tmp_path, capsys):
    write_scan(tmp_path / "dicom/a.dcm", spotted(1, BENIGN), "a")
    words = tmp_path, "--out", tmp_path, "--save", "nrrd", "coco", "--overwrite"
    predict(*words)
    predict(*words)
    assert capsys.readouterr().out.count("1 scan: 1 benign") == 2
    next(tmp_path.rglob("a.seg.nrrd")).write_text("corrected")
    with pytest.raises(SystemExit, match="changed after mmbus wrote them"):
        predict(*words)

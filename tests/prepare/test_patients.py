"""Patients, labels and further columns, from tables, folders and DICOM tags."""

from pathlib import Path

import pandas as pd
import pytest
import xlwt
from support import audited, small_scan, square, write_dicom

from mmbus.errors import MmbusError
from mmbus.io.images import write_png
from mmbus.prepare.build import PrepareFlags, prepare

LABELS = ["benign", "benign", "malignant", "malignant"] * 2
PATIENTS = list("11223344")
UNIQUE = list("12345678")
PAIRED = [0, 0, 1, 1, 2, 2, 3, 3]


def write(folder, pattern="{label}/{n}", **tags):
    """Write eight scans, as DICOM if there are tags, and return a table of them."""
    rows = []
    for n, label in enumerate(LABELS):
        scan, mask = small_scan(n)
        name = pattern.format(label=label, n=n, patient=PATIENTS[n])
        image = f"{name}.dcm" if tags else f"{name}.png"
        if tags:
            write_dicom(folder / image, scan, **{tag: values[n] for tag, values in tags.items()})
        else:
            write_png(folder / image, scan)
        write_png(folder / f"{name}_mask.png", mask)
        rows.append({"image": image, "mask": f"{name}_mask.png", "label": label})
    return pd.DataFrame(rows)


@pytest.fixture
def scans(tmp_path):
    return tmp_path / "scans"


def prepared(scans, **flags):
    return prepare(scans, scans.parent / "out", PrepareFlags(overwrite=True, **flags))


def listed(scans, columns, **flags):
    write(scans).assign(**columns).to_csv(scans / "list.csv", index=False)
    return prepared(scans, **flags)


def in_order(dataset):
    return dataset.manifest.sort_values("source", key=lambda c: c.map(lambda s: Path(s).name))


def groups(dataset):
    return pd.factorize(in_order(dataset)["group"])[0].tolist()


@pytest.mark.parametrize(
    "columns",
    [
        {"patient_id": PATIENTS, "case_id": UNIQUE},
        {"Case": UNIQUE, "Patient No.": PATIENTS, "Patient age": [50] * 8},
        {"PatientNumber": PATIENTS},
        {"ID paciente": PATIENTS},
        {"MRN": PATIENTS, "id": UNIQUE, "pT": list("12312312")},
        {"patient": ["1", "001", "2.0", "2", "P-03", "p3", "A 4", "a_04"]},
    ],
)
def test_the_patient_is_recognised(columns, scans):
    assert groups(listed(scans, columns)) == PAIRED


@pytest.mark.parametrize(
    ("columns", "right"),
    [
        ({"study_id": PATIENTS}, "study_id"),
        ({"case": UNIQUE, "Accession": PATIENTS}, "Accession"),
        ({"subject": UNIQUE, "patient": PATIENTS}, "patient"),
    ],
)
def test_an_unclear_patient_column_is_asked_for(columns, right, scans):
    with pytest.raises(MmbusError, match=f"{right} could be the patient.*--patient"):
        listed(scans, columns)
    assert groups(prepared(scans, patient=right)) == PAIRED
    assert groups(prepared(scans, patient="none")) == list(range(8))
    with pytest.raises(MmbusError, match=r"--patient: no table .* has typo"):
        prepared(scans, patient="typo")


def test_a_patient_that_is_named_only_in_its_first_row_is_asked_for(scans):
    with pytest.raises(MmbusError, match=r"blank in list.csv, row 3.*the patient above"):
        listed(scans, {"patient": ["1", "", "2", "", "3", "", "4", ""]})


def test_peoples_names_are_not_stored(scans):
    dataset = listed(scans, {"Patient name": [f"Secret {n}" for n in PATIENTS]})
    assert groups(dataset) == PAIRED
    assert b"ecret" not in b"".join(path.read_bytes() for path in dataset.root.glob("*.*"))


def test_one_id_at_two_sites_is_two_patients_but_not_in_two_breasts(scans):
    dataset = listed(scans, {"patient": list("11221122"), "Site": list("AAaABBBB")})
    assert groups(dataset) == PAIRED and "".join(in_order(dataset)["site"]) == "AAAABBBB"
    assert dataset.manifest["patient"].nunique() == 4
    dataset = listed(scans, {"patient": PATIENTS, "site": ["Left", "Right"] * 4})
    assert groups(dataset) == PAIRED and ("column", "site") in audited(dataset)


def test_columns_are_kept_or_named(scans):
    columns = {"Age (years)": UNIQUE, "Width": UNIQUE, "Notes": "x"}
    dataset = listed(scans, columns, keep=["Age (years)", "width"])
    assert dataset.manifest["age_years"].tolist() == dataset.manifest["table_width"].tolist()
    assert dataset.manifest["age_years"].tolist() == UNIQUE and dataset.records[0].width == 40
    assert audited(dataset) == {("column", "Notes")}
    with pytest.raises(MmbusError, match=r"--keep: no table .* has weight"):
        prepared(scans, keep=["weight"])


def test_label_columns_that_differ_are_asked_for(scans):
    table = write(scans).rename(columns={"label": "pathology"})
    table.assign(diagnosis="cyst").to_csv(scans / "list.csv", index=False)
    assert prepared(scans).manifest["label"].tolist() == LABELS
    table.assign(diagnosis="benign").to_csv(scans / "list.csv", index=False)
    with pytest.raises(MmbusError, match=r"pathology, diagnosis.*--columns label="):
        prepared(scans)
    assert prepared(scans, columns=["label=Pathology"]).manifest["label"].tolist() == LABELS


@pytest.mark.parametrize("sign", ["&", "; ", ",", " "])
def test_a_cell_may_hold_several_paths(sign, scans):
    table = write(scans)
    write_png(scans / "benign/extra.png", square(40, 5, 32, 15, 38))
    table.loc[0, "mask"] += f"{sign}benign/extra.png"
    pd.concat([table, table[1:2]]).to_csv(scans / "list.csv", index=False)
    assert [len(record.boxes) for record in prepared(scans).records] == [2] + [1] * 7


def write_xls(table, path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Patients")
    for y, row in enumerate([table.columns, *table.to_numpy()]):
        for x, cell in enumerate(row):
            sheet.write(y, x, int(cell) if cell.isdecimal() else cell)
    book.save(path)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.xls", write_xls),
        ("a.txt", lambda table, path: table.to_csv(path, sep="\t", index=False)),
        ("b.txt", lambda table, path: table.to_csv(path, sep=" ", index=False)),
    ],
)
@pytest.mark.parametrize("key", ["file", "Bild"])
def test_a_table_beside_class_folders_gives_the_patients(name, save, key, scans):
    write(scans)
    save(pd.DataFrame({key: [f"{n}.png" for n in range(8)], "Patient": PATIENTS}), scans / name)
    (scans / "notes.txt").write_text("Each patient has an image and a label\nThanks\nto you all")
    dataset = prepared(scans)
    assert groups(dataset) == PAIRED and audited(dataset) == {("table", "notes.txt")}
    assert ("table", name) in audited(prepared(scans, format="folders"))


def test_patients_that_cannot_be_joined_to_scans_stop_the_command(scans):
    write(scans)
    (scans / "people.csv").write_text("patient,age\nX1,50\nX2,60")
    with pytest.raises(MmbusError, match=r"people.csv has the column patient.*--patient none"):
        prepared(scans)
    assert ("table", "people.csv") in audited(prepared(scans, patient="None"))


@pytest.mark.parametrize(
    ("pattern", "flag"),
    [
        ("{label}/Patient_{patient}/{n}", None),
        ("{label}/P0{patient}_{n}", None),
        ("{label} cases/00{patient}/{n}", None),
        ("Smith {patient}/{label}/view {n}/{n}", "folder"),
    ],
)
def test_patients_in_the_names_of_folders_and_files(pattern, flag, scans):
    write(scans, pattern)
    assert groups(prepared(scans, patient=flag)) == PAIRED
    assert groups(prepared(scans, patient="none")) == list(range(8))


def test_folders_of_hospitals_are_not_patients(scans):
    write(scans, "Hospital {patient}/{label}/{n}")
    assert groups(prepared(scans)) == list(range(8))


def test_one_patient_id_in_every_dicom_file(scans):
    studies = [f"1.2.{n}" for n in PATIENTS]
    table = write(scans, PatientID=["secret"] * 8, StudyInstanceUID=studies)
    with pytest.raises(MmbusError, match=r"same PatientID.*--patient") as error:
        prepared(scans)
    assert "secret" not in str(error.value)
    assert groups(prepared(scans, patient="StudyInstanceUID")) == PAIRED
    table.assign(patient=PATIENTS).to_csv(scans / "list.csv", index=False)
    assert groups(prepared(scans)) == PAIRED


@pytest.mark.parametrize(
    "name", ["non-malignant", "NonMalignant", "not_malignant", "ruled out malignant"]
)
def test_a_folder_name_that_may_deny_its_label_is_asked_for(name, scans):
    write(scans)
    (scans / "benign").rename(scans / name)
    with pytest.raises(MmbusError, match=r"does not say clearly.*--labels"):
        prepared(scans)
    assert in_order(prepared(scans, labels=[f"{name}=benign"]))["label"].tolist() == LABELS

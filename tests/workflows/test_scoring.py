import json
import re

import numpy as np
import pandas as pd
import pytest
from support import figures, python, small_scan

from mmbus.data.lesions import Lesion
from mmbus.errors import MmbusError
from mmbus.findings.predictions import Prediction
from mmbus.findings.serialiser import write_predictions
from mmbus.io.files import read_json
from mmbus.io.images import write_png
from mmbus.prepare.build import PrepareFlags, prepare
from mmbus.report.results import describe
from mmbus.report.tables import write_table
from mmbus.workflows.predicting import PredictFlags, predict
from mmbus.workflows.scoring import ScoreFlags, score

NASTY = "=<script>a|b_c%$x^2$\\</script>"


@pytest.fixture
def scored(data, tmp_path):
    def run(predictions, **flags):
        score(data.root, predictions, tmp_path / "out", ScoreFlags(overwrite=True, **flags))
        return figures(tmp_path / "out")

    return run


@pytest.fixture
def perfect(data, tmp_path):
    """Exact boxes and masks, and probabilities that only a threshold near 0.2 separates."""
    found = [
        Prediction(
            [Lesion(box, 0.9, record.label) for box in record.boxes.tolist()],
            record.mask(),
            {"benign": 0.1, "malignant": 0.3}.get(record.label),
        )
        for record in data.records
    ]
    write_predictions(tmp_path / "ours", data.records, found)
    return tmp_path / "ours/predictions.json"


def edit(path, change):
    content = read_json(path)
    change(content["images"])
    path.write_text(json.dumps(content))


def test_the_command_writes_a_self_contained_report_without_torch(data, perfect, tmp_path):
    words = ["score", str(data.root), str(perfect), "--out", str(tmp_path / "out")]
    code = (
        f"import sys, mmbus.cli.main as cli; cli.main({words}); assert 'torch' not in sys.modules"
    )
    result = python("-c", code)
    assert (result.returncode, result.stderr) == (0, "")
    metrics = read_json(tmp_path / "out/metrics.json")["metrics"]
    assert all(metrics[name] == dict(value=1, low=1, high=1) for name in ("ap", "dice", "auc"))
    page = (tmp_path / "out/report.html").read_text()
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)', page))
    assert len(list(tmp_path.glob("out/plots/*.svg"))) == 7
    assert len(list(tmp_path.glob("out/tables/*"))) == 5 * 3
    with pytest.raises(MmbusError, match="--overwrite"):
        score(data.root, perfect, tmp_path / "out", ScoreFlags())


def test_a_detectors_missed_cancers_head_the_report_beside_its_marked_normals(
    scored, data, tmp_path
):
    scores = {"malignant": [0.3] * 5 + [0.9] * 15, "benign": [0.9] * 20, "normal": [0.6] + [0] * 9}
    images = []
    for record in data.records:
        box = {"box": [1, 1, 9, 9], "score": scores[record.label].pop(), "p_malignant": 0.9}
        images.append({"id": record.id, "lesions": [box]})
    (tmp_path / "theirs.json").write_text(json.dumps({"images": images}))
    result = scored(tmp_path / "theirs.json")
    assert (result["cancers_unmarked"], result["normals_marked"]) == (5 / 20, 1 / 10)
    assert re.search(
        r"Missed cancers +25.0 .*\nFalse-positive scans +10.0", describe(tmp_path / "out")
    )
    cases = pd.read_csv(tmp_path / "out/cases.csv")
    assert set(cases["lesion_score"]) == {0, 0.3, 0.6, 0.9}
    assert cases["marked"].equals(cases["lesion_score"] >= 0.5)
    assert (tmp_path / "out/plots/missed_cancers.svg").exists()


def test_the_threshold_is_fitted_on_validation_or_given(scored, perfect, monkeypatch):
    assert scored(perfect, fold=0)["accuracy"] == 0.5  # four scans fit nothing
    monkeypatch.setattr("mmbus.evaluation.calibration.MIN_PER_CLASS", 1)
    assert scored(perfect)["accuracy"] == 0.5
    assert scored(perfect, fold=0)["accuracy"] == 1
    assert scored(perfect, fold=0, threshold=0.05)["specificity"] == 0


def test_scoring_a_tests_predictions_gives_its_figures(scored, detector_test, pair):
    assert scored(detector_test, fold=2) == figures(detector_test)
    assert scored(pair[1], fold=1) == figures(pair[1])
    assert (pair[1] / "plots/stage_1_curve_dice.svg").exists()
    with pytest.raises(MmbusError, match="add --fold 2"):
        scored(detector_test)


def test_coco_results_with_masks(scored, data, tmp_path):
    annotations = read_json(data.root / "coco/fold3_test.json")["annotations"]
    (tmp_path / "coco.json").write_text(json.dumps([a | {"score": 0.9} for a in annotations[1:]]))
    result = scored(tmp_path / "coco.json", fold=3)
    assert (result["image_sensitivity"], result["dice"], result["malignant_ap"]) == (
        7 / 8,
        7 / 8,
        1,
    )
    assert "3 scans have no result" in read_json(tmp_path / "out/metrics.json")["notes"][0]
    with pytest.raises(MmbusError, match="without a prediction"):
        scored(tmp_path / "coco.json", fold=1)


def test_a_data_set_prepared_again_from_other_pixels_is_refused(tmp_path):
    def prepared(seeds):
        for number, seed in enumerate(seeds):
            for ending, pixels in zip(("", "_mask"), small_scan(seed), strict=True):
                write_png(tmp_path / f"scans/benign/{number}{ending}.png", pixels)
        flags = PrepareFlags(test_only=True, overwrite=True)
        return prepare(tmp_path / "scans", tmp_path / "set", flags).root

    predict([prepared([1, 2])], tmp_path / "out", PredictFlags())
    root = prepared([1, 3])
    for predictions in ("out", "out/masks"):
        with pytest.raises(MmbusError, match=r"1 predictions were made on other pixels.*/1\.png"):
            score(root, tmp_path / predictions, tmp_path / "scores", ScoreFlags())
    score(root, tmp_path / "out", tmp_path / "scores", ScoreFlags(allow_other_pixels=True))
    assert "other pixels" in read_json(tmp_path / "scores/metrics.json")["notes"][0]


def test_a_folder_of_masks_by_id_or_by_source(scored, data, tmp_path):
    for number, record in enumerate(data.records):
        name = f"{record.id}.PNG" if number % 2 else record.source.replace(".png", "_mask.png")
        write_png(tmp_path / "masks" / name, record.mask())
    assert scored(tmp_path / "masks")["dice"] == 1
    write_png(tmp_path / "masks/phantom 1.png", np.zeros((9, 9), bool))  # in three classes
    write_png(tmp_path / f"masks/{data.records[1].id}.PNG", np.zeros((9, 9), bool))
    with pytest.raises(MmbusError, match=r"(?s)no single scan.*phantom 1\.png.*size.*9×9 for"):
        scored(tmp_path / "masks")


def test_masks_on_white_and_a_workbook_are_read_as_prepare_reads_them(scored, data, tmp_path):
    for record in data.records:
        write_png(tmp_path / f"masks/{record.id}-seg.png", ~record.mask())
    table = pd.DataFrame({"File": data.manifest["source"][:7], "Has marks": "yes"})
    table.to_excel(tmp_path / "a.xlsx", startrow=2, index=False)
    assert scored(tmp_path / "masks", table=tmp_path / "a.xlsx", exclude=["Has marks"])["dice"] == 1
    assert read_json(tmp_path / "out/metrics.json")["scans"] == 43


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda images: images.pop(0), r"without a prediction \(1\): benign/phantom 1\.png"),
        (lambda images: images.append(images[0]), "predicted twice.*benign_phantom_1"),
        (lambda images: images.append({"source": "other.png"}), r"no single scan.*other\.png"),
        (lambda images: images[0].update(width=256, height=256), "256×256 for"),
        (lambda images: images[0].update(hash="0" * 16), "made on other pixels.*phantom 1"),
        (lambda images: images[0].update(p_malignant=87), "outside 0 to 1"),
        (lambda images: images[0]["lesions"][0].update(box=[9, 9, 5, 5]), "x1, y1, x2, y2"),
        (lambda images: images[0]["lesions"][0].update(label="cyst"), "classes are benign"),
        (lambda images: images[0]["lesions"][0].pop("score"), "'score' is missing"),
    ],
)
def test_faulty_predictions_are_named(change, message, scored, perfect, tmp_path):
    edit(perfect, change)
    with pytest.raises(MmbusError, match=message):
        scored(perfect)
    assert not (tmp_path / "out").exists()


def test_a_joined_table_stratifies_and_excludes_and_its_text_stays_text(scored, perfect, tmp_path):
    rows = ["No;File;Flag", "1;{benign/phantom 1&benign\\Phantom 2.PNG};needle&Axilla", ";;"]
    rows += [f"2;malignant_phantom_3;{NASTY}", "3;unknown;needle"]
    (tmp_path / "flags.csv").write_text("\r\n".join(rows), encoding="utf-8-sig")
    scored(perfect, table=tmp_path / "flags.csv", by=["flag"])
    content = read_json(tmp_path / "out/metrics.json")
    sizes = {each["value"]: each["scans"] for each in content["strata"] if each["by"] == "flag"}
    assert sizes == {"(blank)": 47, "axilla": 2, "needle": 2, NASTY: 1}
    assert "match no scan: unknown" in content["notes"][0]
    assert "<script>" not in (tmp_path / "out/report.html").read_text()
    scored(perfect, table=tmp_path / "flags.csv", exclude=["Flag=axilla", "label=normal"])
    assert read_json(tmp_path / "out/metrics.json")["scans"] == 38
    with pytest.raises(MmbusError, match="No scan has Flag=neddle"):
        scored(perfect, table=tmp_path / "flags.csv", exclude=["Flag=neddle"])


def test_a_figure_of_one_class_says_that_it_is_undefined(scored, perfect, tmp_path):
    assert scored(perfect, exclude=["label=malignant"])["auc"] is None
    assert "| AUC | undefined |" in (tmp_path / "out/tables/diagnosis.md").read_text()
    assert scored(perfect, exclude=["label=malignant", "label=benign"])["dice"] is None


def test_tables_escape_text_but_not_numbers(tmp_path):
    write_table(tmp_path / "t", pd.DataFrame({"a": [NASTY, "-1.5 (-3.0 to +0.2)", "-1+cmd"]}))
    assert pd.read_csv(tmp_path / "t.csv")["a"].tolist() == [
        f"'{NASTY}",
        "-1.5 (-3.0 to +0.2)",
        "'-1+cmd",
    ]
    assert (
        r"a\textbar{}b\_c\%\$x\textasciicircum{}2\$\textbackslash{}"
        in (tmp_path / "t.tex").read_text()
    )
    assert r"\<script\>a\|b\_c" in (tmp_path / "t.md").read_text()

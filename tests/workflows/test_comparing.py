import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import python

from mmbus.data.lesions import Lesion
from mmbus.errors import MmbusError
from mmbus.findings.predictions import Prediction
from mmbus.findings.serialiser import write_predictions
from mmbus.io.files import read_json
from mmbus.io.images import write_png
from mmbus.workflows.comparing import CompareFlags, compare, paths_by_name
from mmbus.workflows.scoring import ScoreFlags, score

NASTY = r"[*<script>a|b_c%$x^2$\input{x}~# & Łódź α--β ≥"


def predicted(record, is_missed=False):
    if is_missed or record.label == "normal":
        return Prediction([], np.zeros((record.height, record.width), bool))
    lesions = [Lesion(box, 0.9, record.label) for box in record.boxes.tolist()]
    return Prediction(lesions, record.mask(), 0.9 if record.label == "malignant" else 0.1)


@pytest.fixture(scope="module")
def models(data, tmp_path_factory):
    """A perfect model, one that misses six cancers, a segmenter, and a classifier of lesions."""
    folder = tmp_path_factory.mktemp("models")
    missed = [record.id for record in data.records if record.label == "malignant"][:6]
    write_predictions(folder / "good", data.records, [predicted(r) for r in data.records])
    poor = [predicted(record, record.id in missed) for record in data.records]
    write_predictions(folder / "poor", data.records, poor)
    for record in data.records:
        write_png(folder / f"unet/{record.id}.png", np.roll(record.mask(), 4, 1))
    calls = [{"id": r.id, "p_malignant": 0.7} for r in data.records if r.label != "normal"]
    (folder / "calls.json").write_text(json.dumps({"images": calls}))
    return folder


@pytest.fixture(scope="module")
def report(data, models):
    words = ["compare", str(data.root), "good", f"{NASTY}=poor", "unet", "calls.json"]
    words += ["--out", "out", "--metrics", "dice", "hd95", "auc", "--by", "label"]
    code = f"import sys, mmbus.cli.main as m; m.main({words}); assert 'torch' not in sys.modules"
    result = python("-c", code, cwd=models)
    assert (result.returncode, result.stderr) == (0, "")
    return models / "out"


def test_metrics_are_those_of_score_with_differences_and_corrected_p_values(report, data, models):
    good, poor, unet, calls = read_json(report / "comparison.json")["models"]
    score(data.root, models / "poor", models / "scores", ScoreFlags())
    assert poor["metrics"] == read_json(models / "scores/metrics.json")["metrics"]
    assert poor["difference"]["cancers_unmarked"]["value"] == pytest.approx(6 / 20)
    assert poor["p_values"]["cancers_unmarked"] == {"p": 2 / 2**6, "holm": 3 * 2 / 2**6}
    assert not good["difference"] and "auc" not in unet["difference"]
    assert calls["difference"]["auc"]["value"] == -0.5
    assert calls["p_values"]["normals_marked"]["p"] is None


def test_the_tables_lead_with_missed_cancers_and_mark_the_best(report):
    table = pd.read_csv(report / "tables/metrics.csv", index_col="Model")
    assert list(table) == ["Missed cancers", "False-positive scans", "Dice", "HD95 (px)", "AUC"]
    assert table["AUC"]["unet"] == "not measured"
    assert pd.read_csv(report / "tables/significance.csv")["Metric"][0] == "Missed cancers"
    assert "Specificity" in pd.read_csv(report / "tables/strata.csv")
    lines = (report / "tables/metrics.tex").read_text().splitlines()
    assert [line.count(r"\textbf") for line in lines[4:8]] == [5, 1, 2, 1]


def test_the_report_shows_the_missed_cancers_and_keeps_names_as_text(report):
    page = (report / "report.html").read_text()
    assert "<script>" not in page and page.count("<h3>malignant/") == 4
    assert {path.stem for path in report.glob("plots/*")} == {"missed_cancers", "froc", "roc"}
    cases = pd.read_csv(report / "cases.csv")
    widest = cases.drop_duplicates("id").nlargest(6, "disagreement")["id"]
    assert set(widest) == set(cases.query("label == 'malignant' and not marked")["id"])


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX with booktabs")
def test_the_latex_compiles(report, tmp_path):
    tables = "\n\n".join(path.read_text("utf-8") for path in report.glob("tables/*.tex"))
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(preamble + tables + r"\end{document}", "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda content, data: content.update(trained_on=[data.records[0].hash]), "trained on 1"),
        (lambda content, _: content["images"].pop(), "without a prediction"),
        (lambda content, _: content["images"][0].update(hash="0" * 16), "other pixels"),
        (lambda content, _: content["images"][0].update(width=9), "scan's size"),
    ],
)
def test_what_score_refuses_is_refused_by_the_models_name(change, message, data, models, tmp_path):
    faulty = shutil.copytree(models / "good", tmp_path / "faulty") / "predictions.json"
    content = read_json(faulty)
    change(content, data)
    faulty.write_text(json.dumps(content))
    with pytest.raises(MmbusError, match=f"(?s)^faulty: .*{message}"):
        compare(
            data.root, [str(models / "calls.json"), str(faulty)], tmp_path / "out", CompareFlags()
        )
    assert not (tmp_path / "out").exists()


def test_a_models_folds_are_joined_and_each_is_checked_for_its_own_leak(data, models, tmp_path):
    def write(fold, trained_on):
        images = [{"id": r.id, "p_malignant": 0.7} for r in data.part(fold, "test")]
        content = {"images": images, "trained_on": [r.hash for r in data.part(fold, trained_on)]}
        (tmp_path / f"{fold}.json").write_text(json.dumps(content))
        return f"ours={tmp_path / f'{fold}.json'}"

    words = [str(models / "calls.json"), *(write(fold, "train") for fold in data.folds)]
    compare(data.root, words, tmp_path / "out", CompareFlags())
    _, ours = read_json(tmp_path / "out/comparison.json")["models"]
    assert ours["difference"]["accuracy"] == {"value": 0, "low": 0, "high": 0}
    with pytest.raises(MmbusError, match="predicted twice"):
        compare(data.root, [*words, words[1]], tmp_path / "again", CompareFlags())
    write(2, "all")
    with pytest.raises(MmbusError, match="ours: The model trained on 10 "):
        compare(data.root, words, tmp_path / "again", CompareFlags())


def test_models_are_named_by_what_tells_their_paths_apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a/test", "b/test", "lr=0.1"):
        Path(name).mkdir(parents=True)
    assert list(paths_by_name(["a/test", "b/test", "lr=0.1"])) == ["a/test", "b/test", "lr=0.1"]
    faults = {"given twice": ["a", "./a"], "no predictions at x=c": ["a", "x=c"], "two": ["a"]}
    for message, words in faults.items():
        with pytest.raises(MmbusError, match=message):
            paths_by_name(words)
    with pytest.raises(MmbusError, match="no metric dise"):
        compare(tmp_path, ["a", "b"], tmp_path / "out", CompareFlags(metrics=["dise"]))

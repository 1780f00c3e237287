"""A study's report, on jobs whose results are written here, so that nothing trains."""

import numpy as np
import pandas as pd
import pytest
from support import small_scan

from mmbus.errors import MmbusError
from mmbus.findings.predictions import Prediction
from mmbus.findings.serialiser import write_predictions
from mmbus.io.files import read_json, write_json
from mmbus.io.images import write_png
from mmbus.prepare.build import PrepareFlags, prepare
from mmbus.study.papers import Row
from mmbus.study.plan import DONE, Study, plan
from mmbus.study.running import run_study
from mmbus.study.summary import ReportFlags

SITES = ["Lyon", "Oslo", "Rome"]


@pytest.fixture
def study(tmp_path):
    for seed in range(27):
        label = ["benign", "malignant", "normal"][seed % 3]
        for ending, pixels in zip(("", "_mask"), small_scan(seed, label), strict=True):
            write_png(tmp_path / SITES[seed // 9] / label / f"{seed}{ending}.png", pixels)
    sources = [tmp_path / site for site in SITES]
    data = prepare(sources, tmp_path / "data", PrepareFlags(split="site"))
    rows = [Row("good", "lesionnet_demo", {"dice": 90.0}), Row("poor", "ucapsnet_seg_demo")]
    return Study(rows, data, tmp_path / "out", data.folds, seeds=[0, 1], external=data)


def finish(job, folder, records):
    """The poor model finds nothing in Oslo with seed 0."""
    found = []
    for record in records:
        fails = (job.row.label, record.site, job.seed) == ("poor", "Oslo", 0)
        mask = np.zeros_like(record.mask()) if fails else record.mask()
        p = {"benign": 0.1, "malignant": 0.9}[record.label] if mask.any() else None
        found.append(Prediction(mask=mask, p_malignant=p))
    write_predictions(folder, records, found)
    write_json(folder / "metrics.json", {"metrics": {}})
    write_json(folder / DONE, {"test": ".", "parameters": 1, "macs": 1, "seconds": 1})


def test_a_study_split_by_site_gives_the_leave_one_hospital_out_table(study, capsys):
    with pytest.raises(MmbusError, match="no column age"):
        run_study(study, flags=ReportFlags(by=["age"]))
    assert str(plan(study)[2]) == "good, fold 1 (Oslo), seed 0"
    for job in plan(study):
        finish(job, job.folder, study.data.part(job.fold, "test"))
        finish(job, job.external_folder, study.data.records)
    run_study(study, flags=ReportFlags(by=["label"]))

    for name in ("sites", "external_sites"):
        table = pd.read_csv(study.out / f"tables/{name}.csv", index_col=["Site", "Model"])
        assert list(table)[:3] == ["Scans", "Missed cancers", "False-positive scans"]
        poor = table.xs("poor", level="Model")
        assert list(poor.index) == SITES and set(poor["Scans"]) == {9}
        assert [cell.split()[0] for cell in poor["Sensitivity"]] == ["100.0", "50.0", "100.0"]
    assert list(pd.read_csv(study.out / "tables/pooled.csv"))[2] == "Missed cancers"
    assert len(pd.read_csv(study.out / "tables/strata.csv")) == 3 * 2
    _, poor = read_json(study.out / "study.json")["rows"]
    assert [run["site"] for run in poor["runs"]] == SITES * 2
    assert poor["difference"]["cancers_unmarked"]["value"] == pytest.approx(1 / 6)
    assert poor["p_values"]["cancers_unmarked"]["p"] == 2 / 2**3
    assert "Leave one hospital out" in (study.out / "report.html").read_text()
    assert "\nOslo " in capsys.readouterr().out

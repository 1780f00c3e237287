import numpy as np
import pandas as pd
import pytest
from support import small_scan

from mmbus.cli.main import main
from mmbus.findings.predictions import Prediction
from mmbus.findings.serialiser import write_predictions
from mmbus.io.files import read_json
from mmbus.io.images import write_png
from mmbus.prepare.build import PrepareFlags, prepare
from mmbus.report.results import describe
from mmbus.workflows.scoring import ScoreFlags, score


def strata(folder, by):
    found = read_json(folder / "metrics.json")["strata"]
    return {
        each["value"]: {name: figure["value"] for name, figure in each["metrics"].items()}
        for each in found
        if each["by"] == by
    }


def test_sites_are_scored_apart_and_in_millimetres_where_they_are_known(tmp_path):
    rows = []
    for seed in range(12):
        site, pixel_mm = [("Oslo", 0.25), ("Rome", None)][seed // 6]
        label = ["benign", "malignant", "normal"][seed % 3]
        for ending, pixels in zip(("", "_mask"), small_scan(seed, label), strict=True):
            write_png(tmp_path / f"scans/{seed}{ending}.png", pixels)
        rows.append(dict(image=f"{seed}.png", label=label, site=site, pixel_mm=pixel_mm))
    pd.DataFrame(rows).to_csv(tmp_path / "scans/scans.csv", index=False)
    data = prepare(tmp_path / "scans/scans.csv", tmp_path / "data", PrepareFlags(test_only=True))
    found = [
        Prediction(mask=np.roll(r.mask(), 2, 1), p_malignant=0.9 if r.site == "Oslo" else 0.1)
        for r in data.records
    ]
    write_predictions(tmp_path / "found", data.records, found)
    out = tmp_path / "out"
    score(data.root, tmp_path / "found", out, ScoreFlags())

    oslo, rome = strata(out, "site").values()
    assert (oslo["sensitivity"], oslo["specificity"], oslo["hd95_mm"]) == (1, 0, 0.5)
    assert (rome["sensitivity"], rome["specificity"], rome["hd95_mm"]) == (0, 1, None)
    assert read_json(out / "metrics.json")["metrics"]["hd95_mm"]["value"] is None
    assert list(strata(out, "lesion size")) == ["4.0 to 4.0 mm", "16 to 16 px"]
    columns = list(pd.read_csv(out / "tables/strata.csv"))
    assert columns[3:5] == ["Missed cancers", "False-positive scans"]
    assert columns[-2:] == ["Sensitivity", "Specificity"]
    assert "\nOslo " in describe(out) and "\nRome " in describe(out)


def test_a_test_takes_strata_and_checks_them_first(stored):
    command = "test lesionnet/lesionnet_demo.py lesionnet --work-dir out --table ages.csv --by"
    ids = pd.read_csv("data/manifest.csv")["id"]
    pd.DataFrame({"id": ids, "age": ["old", "young"] * 20}).to_csv("ages.csv", index=False)
    with pytest.raises(SystemExit, match="no column weight"):
        main([*command.split(), "weight"])
    assert not (stored / "out").exists()
    main([*command.split(), "age"])
    assert list(strata(stored / "out", "age")) == ["old", "young"]

import shutil
import subprocess
import sys
import time
import zlib
from dataclasses import replace

import pandas as pd
import pytest
from mmengine.config import Config
from support import ONE_EPOCH, figures
from toys import toy_config

from mmbus import config_path
from mmbus.cli.main import main
from mmbus.data.phantoms import write_phantoms
from mmbus.engine.settings import walk
from mmbus.errors import MmbusError
from mmbus.io.files import read_json
from mmbus.prepare.build import prepare
from mmbus.study.papers import STUDIES, Row
from mmbus.study.plan import Study, plan
from mmbus.study.running import run_study
from mmbus.study.schedule import run_jobs

DEMO = Row("demo", "dfaster_demo")


@pytest.fixture(scope="module")
def toys(tmp_path_factory):
    """The folder of all tables' configs and jobs, so that a model in two tables trains once."""
    return tmp_path_factory.mktemp("toys")


def toy(name, folder):
    """Save a shipped config with its structure, but narrow, short and from random weights.

    Configs that differ only in depth or pretrained weights then have the same file.
    """
    cfg = toy_config(name)
    short = dict(init_cfg=None, max_epochs=1, num_workers=0, batch_size=4)
    for node in list(walk(cfg._cfg_dict)):
        kind = node.get("type", "")
        node.update({key: value for key, value in short.items() if key in node})
        if node.get("part") == "train":
            node["indices"] = 4
        if kind == "TimmBackbone":  # test_configs.py trains the real ones
            node["name"], cfg.model.head.in_channels = "test_resnet", 96
        if kind == "EnhancedUNetHead":
            node["threshold"] = 0.0  # so that an untrained stage 1 leaves stage 2 something
    essence = repr([cfg.model, cfg.test_dataloader]).encode()
    path = folder / f"toy_{zlib.crc32(essence)}.py"
    if not path.exists():
        Config(cfg._cfg_dict, format_python_code=False).dump(path)
    return str(path)


@pytest.mark.parametrize("name", STUDIES)
def test_every_table_of_the_papers_runs_at_a_toy_size(name, data, toys):
    rows = [replace(row, config=toy(row.config, toys)) for row in STUDIES[name]]
    study = Study(rows, data, toys / "out", [0], stage1=toy("ucapsnet_busi", toys))
    one_per_file = list({row.config: row for row in rows}.values())
    assert not run_jobs(plan(replace(study, rows=one_per_file)), at_once=2)
    run_study(study)
    table = (study.out / "tables/pooled.csv").read_text()
    cells = pd.read_csv(study.out / "tables/pooled.csv", index_col="Model", dtype=str).stack()
    # An untrained DETR may detect nothing, and then it has made no diagnosis.
    assert set(cells.index[cells == "not measured"]) <= {("DETR", "AUC"), ("DETR", "Accuracy")}
    assert ", paper" in table
    for row, result in zip(rows, read_json(study.out / "study.json")["rows"], strict=True):
        assert row.published.keys() <= result["pooled"].keys()
        assert all(str(value) in table for value in row.published.values())
        assert result["parameters"] > 0 and result["macs"] > 0 and result["seconds"] > 0


def test_a_killed_study_resumes_to_the_table_of_an_unbroken_one(data, tmp_path):
    def words(out):
        options = "--folds 0 1 --jobs 2 --cfg-options train_cfg.max_epochs=6"
        options += " train_dataloader.dataset.indices=16"
        folders = ["--data", str(data.root), "--out", str(tmp_path / out)]
        return ["study", "ucapsnet_seg_demo", *folders, *options.split()]

    main(words("whole"))
    command = [sys.executable, "-c", "from mmbus.cli.main import main; main()"]
    victim = subprocess.Popen(command + words("killed"))
    while victim.poll() is None and not any(tmp_path.glob("killed/runs/*/*/last.pth")):
        time.sleep(0.02)
    victim.kill()
    victim.wait()
    main(words("killed"))
    assert any(
        "resumed epoch" in log.read_text() for log in tmp_path.glob("killed/runs/*/*/job.log")
    )
    for name in ("pooled.csv", "runs.csv"):
        killed, whole = (
            (tmp_path / out / "tables" / name).read_text() for out in ("killed", "whole")
        )
        assert killed == whole


def test_failures_reuse_pairing_and_the_external_test(data, tmp_path):
    base = f"_base_ = {config_path('ucapsnet_seg_demo')!r}\n"
    (tmp_path / "broken.py").write_text(base + "model = dict(backbone=dict(base_channels=3))")
    (tmp_path / "same.py").write_text(base)
    rows = [Row("<a>", "ucapsnet_seg_demo"), Row("broken", str(tmp_path / "broken.py"))]
    rows.append(Row("same", str(tmp_path / "same.py")))
    study = Study(rows, data, tmp_path / "out", folds=[0, 1], options=ONE_EPOCH)
    with pytest.raises(MmbusError, match="2 of 6 jobs failed"):
        run_study(study, at_once=2)
    assert "failed: RuntimeError: " in (study.out / "report.html").read_text()
    first, broken, same = read_json(study.out / "study.json")["rows"]
    assert not broken["pooled"] and "not measured" in (study.out / "tables/runs.md").read_text()
    assert same["difference"]["dice"] == {"value": 0, "low": 0, "high": 0}
    per_fold = [figures(next(job.folder.glob("test/*")))["dice"] for job in plan(study)[::3]]
    assert first["pooled"]["dice"]["value"] == pytest.approx(sum(per_fold) / 2)
    assert "<a>" not in (study.out / "report.html").read_text()

    write_phantoms(tmp_path / "scans", {"benign": 12, "malignant": 12}, seed=9)
    study = replace(study, rows=rows[:1], external=prepare(tmp_path / "scans", tmp_path / "other"))
    trained = {path: path.stat().st_mtime_ns for path in study.out.rglob("*.pth")}
    run_study(study, at_once=2)
    assert {path: path.stat().st_mtime_ns for path in study.out.rglob("*.pth")} == trained
    assert read_json(study.out / "study.json")["rows"][0]["external"]["dice"]["value"] is not None


def test_a_job_is_reused_only_while_its_config_and_data_are_unchanged(data, tmp_path):
    study = Study([DEMO], data, tmp_path, [0])
    copy = type(data)(shutil.copytree(data.root, tmp_path / "copy"))
    (folder,) = [job.folder for job in plan(study)]
    assert plan(replace(study, data=copy))[0].folder == folder
    shutil.copy(copy.records[0].masks[0], copy.records[1].masks[0])
    changes = [{"data": copy}, {"options": ONE_EPOCH}, {"amp": True}, {"seeds": [1]}]
    assert all(plan(replace(study, **change))[0].folder != folder for change in changes)


def test_the_time_limit_stops_cleanly(data, tmp_path, capsys):
    run_study(
        Study([DEMO], data, tmp_path, [0, 1], options={"train_cfg.max_epochs": 999}), seconds=1
    )
    assert "The time limit left 2 of 2 jobs" in capsys.readouterr().out
    assert "0 of 2" in (tmp_path / "report.html").read_text()

import json
import re
import shutil

import numpy as np
import pytest
from support import ROOT, predictions, python, write_dicom

import mmbus
from mmbus.catalog import SHIPPED, WEIGHTS
from mmbus.cli.main import main
from mmbus.data.dataset import CLASSES, LABELS
from mmbus.data.phantoms import phantom
from mmbus.engine.provenance import provenance
from mmbus.engine.settings import load_config
from mmbus.errors import MmbusError
from mmbus.findings.decoding import decide
from mmbus.inference.backends.checkpoint import CheckpointModel
from mmbus.io.files import read_json
from mmbus.io.images import read_scan, to_bgr
from mmbus.models.weights import read_checkpoint
from mmbus.workflows.training import TrainFlags, train


def test_it_is_small_and_names_no_machine():
    assert sum(path.stat().st_size for path in WEIGHTS.iterdir()) < 26e6
    assert not re.search('"/', json.dumps(read_json(WEIGHTS / "model.json") | {"fingerprints": 0}))


def test_it_predicts_offline_from_anywhere(data, tmp_path):
    record = data.records[0]
    code = "from mmbus.cli.main import main; main()"
    result = python("-c", code, "predict", record.image, "--out", "out", cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    box = predictions(tmp_path / "out")[0]["lesions"][0]["box"]
    assert box == pytest.approx(record.boxes[0].tolist(), abs=12)


def test_it_gives_the_expected_probabilities():
    rng, predict = np.random.default_rng(0), mmbus.load()
    benign, malignant, normal = (predict(phantom(label, rng)[0]) for label in LABELS)
    assert (benign.label, malignant.label, normal.label) == (*CLASSES, "no lesion found")
    assert (benign.p_malignant, malignant.p_malignant) == pytest.approx((0.11, 0.94), abs=0.05)
    assert predict.threshold == pytest.approx(0.2337, abs=1e-4)


def test_it_is_the_same_model_in_pytorch(data):
    scan = read_scan(data.records[0].image)
    first, second = mmbus.load()(scan), decide(CheckpointModel(SHIPPED)(to_bgr(scan)))
    assert (first.mask ^ second.mask).sum() < 0.1 * first.mask.sum()
    assert first.p_malignant == pytest.approx(second.p_malignant, abs=0.1)


def test_fine_tuning_takes_one_line_and_remembers_what_was_trained_on(data, tmp_path):
    def tune(folder, scans=8):
        short = {"train_cfg.max_epochs": 1, "train_dataloader.dataset.indices": scans}
        cfg = load_config("lesionnet_busi", short | {"val_dataloader.dataset.indices": 2})
        cfg.load_from = SHIPPED
        return train(cfg, TrainFlags(folder, work_dir=tmp_path / f"run_{folder.name}"))

    with pytest.raises(MmbusError, match="7 training scans don't fill one batch"):
        tune(data.root, scans=7)
    busi = mmbus.load().about["trained_on"]
    assert set(provenance(read_checkpoint(tune(data.root) / "last.pth"))["trained_on"]) > set(busi)

    seen = shutil.copytree(data.root, tmp_path / "seen")
    manifest = (seen / "manifest.csv").read_text().replace(data.part(0, "val")[0].hash, busi[0])
    (seen / "manifest.csv").write_text(manifest)
    with pytest.raises(MmbusError, match="trained on 1 of the 2 validation scans"):
        tune(seen)
    main(["predict", str(seen), "--fold", "0", "--part", "val", "--out", str(tmp_path / "p")])
    flags = ["--allow-other-pixels"]  # since the manifest's hash is forged
    with pytest.raises(SystemExit, match="trained on 1 of these"):
        main(f"score {seen} {tmp_path}/p --fold 0 --part val --out {tmp_path}/s".split() + flags)


def test_the_examples_in_the_manual_run(data, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    scan = read_scan(shutil.copy(data.records[0].image, "scan.png"))
    write_dicom(tmp_path / "loop.dcm", [scan] * 2)
    page, names = (ROOT / "docs/predicting.md").read_text("utf-8"), {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["first"].lesions == names["second"].lesions and names["heat"].shape == scan.shape
    assert (tmp_path / "findings/findings.csv").is_file() and "\n1 " in capsys.readouterr().out

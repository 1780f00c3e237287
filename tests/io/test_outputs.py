import json
import shutil

import pytest

from mmbus.errors import MmbusError
from mmbus.findings.predictions import Prediction
from mmbus.findings.serialiser import write_predictions
from mmbus.io import output_kinds as kinds
from mmbus.io.files import draft_folder
from mmbus.io.outputs import OutputFolder
from mmbus.workflows.predicting import PredictFlags, predict
from mmbus.workflows.scoring import ScoreFlags, score

KINDS = [each for each in vars(kinds).values() if isinstance(each, kinds.OutputKind)]
every_kind = pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def write(folder, kind, files, overwrite=True):
    with OutputFolder(folder, kind, overwrite).writing() as draft:
        put(draft, files)


def contents(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@every_kind
def test_its_own_files_go_when_asked_and_the_users_stay(kind, tmp_path):
    write(tmp_path, kind, {kind.index: "1", "masks/a.png": "a", "stale/deep/b.png": "b"})
    put(tmp_path, {"masks/a_corrected.png": "mine", "my_run/best.pth": "mine"})
    with pytest.raises(MmbusError, match="--overwrite"):
        write(tmp_path, kind, {kind.index: "2"}, overwrite=False)
    write(tmp_path, kind, {kind.index: "2"})
    mine = {"masks/a_corrected.png": b"mine", "my_run/best.pth": b"mine"}
    assert contents(tmp_path) == mine | {kind.index: b"2"}
    assert not (tmp_path / "stale").exists()


@every_kind
@pytest.mark.parametrize(
    ("mine", "reason"),
    [
        ("masks/a.png", "changed after mmbus wrote them: masks/a.png"),
        ("masks/b.png", "did not write: masks/b.png"),
        ("plots", "did not write: plots/c.svg"),
    ],
)
def test_a_users_file_in_the_way_stops_all_replacing(kind, mine, reason, tmp_path):
    write(tmp_path, kind, {kind.index: "1", "masks/a.png": "a"})
    put(tmp_path, {mine: "mine"})
    before = contents(tmp_path)
    with pytest.raises(MmbusError, match=reason):
        write(tmp_path, kind, {kind.index: "2", "masks/b.png": "b", "plots/c.svg": "c"})
    assert contents(tmp_path) == before


@every_kind
@pytest.mark.parametrize("text", ["mine", "[]", '{"accuracy": 0.9}', '{"format": 1}'])
def test_a_users_file_with_the_indexs_name_is_refused_before_any_work(kind, text, tmp_path):
    put(tmp_path, {kind.index: text})
    with pytest.raises(MmbusError, match="another folder"):
        OutputFolder(tmp_path, kind, overwrite=True)


def test_outputs_of_two_kinds_share_a_folder_but_no_file(tmp_path):
    write(tmp_path, kinds.PREDICTIONS, {"predictions.json": "1"})
    write(tmp_path, kinds.SCORES, {"metrics.json": "2", "report.html": "3"})
    write(tmp_path, kinds.PREDICTIONS, {"predictions.json": "4"})
    assert contents(tmp_path).keys() == {"predictions.json", "metrics.json", "report.html"}
    with pytest.raises(MmbusError, match=r"did not write: report\.html"):
        write(tmp_path, kinds.STUDY, {"study.json": "5", "report.html": "6"})


def test_a_failure_leaves_the_earlier_output_or_no_folder(tmp_path):
    write(tmp_path / "used", kinds.SCORES, {"metrics.json": "1"})
    for name in ("used", "new"):
        target = OutputFolder(tmp_path / name, kinds.SCORES, overwrite=True)
        with pytest.raises(KeyboardInterrupt), target.writing() as draft:
            put(draft, {"metrics.json": "2"})
            raise KeyboardInterrupt
    assert contents(tmp_path) == {"used/metrics.json": b"1"} and not (tmp_path / "new").exists()


def test_drafts_of_killed_runs_are_cleared_and_those_in_use_are_not(tmp_path):
    out = tmp_path / "out"
    put(tmp_path, {"out/.partial-killed/a.png": "", ".partial-older/out/a.png": ""})
    with draft_folder(out) as in_use:
        write(out, kinds.EXPORT, {"model.json": "1"})
        assert list(tmp_path.rglob(".partial-*")) == [in_use]


def test_a_record_cannot_reach_out_of_its_folder(tmp_path):
    write(tmp_path / "out", kinds.SCORES, {"metrics.json": "mine"})
    put(tmp_path, {"thesis.tex": "mine"})
    record = tmp_path / "out/.mmbus-scores.json"
    digest = json.loads(record.read_text())["files"]["metrics.json"]
    names = "../thesis.tex", str(tmp_path / "thesis.tex"), "metrics.json"
    record.write_text(json.dumps({"files": dict.fromkeys(names, digest)}))
    write(tmp_path / "out", kinds.SCORES, {"metrics.json": "new"})
    assert (tmp_path / "thesis.tex").exists()


def made_by_command(kind, data, folder):
    if kind is kinds.DATA_SET:
        shutil.copytree(data.root, folder, ignore=shutil.ignore_patterns("stage1"))
    elif kind is kinds.PREDICTIONS:
        predict([data.records[0].image], folder, PredictFlags())
    else:
        tested = folder if kind is kinds.TEST_PREDICTIONS else folder.with_name("tested")
        records = data.part(0, "test")
        write_predictions(tested, records, [Prediction(mask=r.mask()) for r in records])
        if kind is kinds.SCORES:
            score(data.root, tested, folder, ScoreFlags(fold=0))


@pytest.mark.parametrize(
    "kind",
    [kinds.DATA_SET, kinds.PREDICTIONS, kinds.TEST_PREDICTIONS, kinds.SCORES],
    ids=lambda kind: kind.name,
)
def test_a_folder_without_a_record_is_overwritten_without_loss(kind, data, tmp_path):
    out = tmp_path / "out"
    made_by_command(kind, data, out)
    (out / f".mmbus-{kind.name}.json").unlink(missing_ok=True)
    earlier = {f"old-{kind.name}-1/{name}": content for name, content in contents(out).items()}
    put(out, {"masks/corrected.png": "mine"})
    with pytest.raises(MmbusError, match="--overwrite"):
        write(out, kind, {kind.index: "new"}, overwrite=False)
    write(out, kind, {kind.index: "new"})
    assert contents(out) == earlier | {"masks/corrected.png": b"mine", kind.index: b"new"}


def test_score_leaves_a_users_report_alone(data, tmp_path):
    put(tmp_path, {"report.html": "mine"})
    with pytest.raises(MmbusError, match=r"did not write: report\.html"):
        score(data.root, data.root / "masks", tmp_path, ScoreFlags(overwrite=True))

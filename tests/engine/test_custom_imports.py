"""A user's module beside their config, by the example in docs/contributing.md."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from mmengine.registry import MODELS
from support import ROOT, figures, predictions

import mmbus
from mmbus.cli.main import main
from mmbus.engine.settings import config_from, load_config
from mmbus.errors import MmbusError
from mmbus.study.papers import Row
from mmbus.study.plan import Study, plan
from mmbus.workflows.ucapsnet import assemble

MODULE, CONFIG = re.findall(
    r"```python\n(.*?)```",
    (ROOT / "docs/contributing.md").read_text("utf-8").partition("## Add a model family")[2],
    re.DOTALL,
)[:2]


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The user's folder. Commands run from another."""
    folder = tmp_path / "my project"
    folder.mkdir()
    (folder / "plain_net.py").write_text(MODULE)
    (folder / "plain.py").write_text(CONFIG)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield folder
    forget(folder)


def forget(folder):
    """Leave no more of the user's module than a new process has."""
    sys.modules.pop("plain_net", None)
    sys.path[:] = [entry for entry in sys.path if not entry.startswith(str(folder.parent))]
    for registry in MODELS.children.values():
        registry.module_dict.pop("PlainNet", None)


def test_every_command_finds_the_module_and_says_when_it_is_gone(project, data):
    config = str(project / "plain.py")
    for words in (
        ["train", config, "--data", str(data.root), "--work-dir", "run"],
        ["test", "run/plain.py", "run", "--work-dir", "tested"],
        ["masks", "run", "--out", "masks"],
        ["export", "run", "--out", "exported"],
        ["predict", str(data.root), "--fold", "0", "--model", "run", "--out", "out"],
    ):
        forget(project)
        main(words)
    assert figures(Path("tested"))["dice"] > 0.3
    assert [image["result"] for image in predictions(Path("out"))] == [
        image["result"] for image in predictions(Path("tested"))
    ]

    forget(project)
    shutil.move(project, "moved")
    with pytest.raises(MmbusError, match=r"my project.plain_net\.py is gone"):
        mmbus.load("run")
    mmbus.load("exported")
    sys.path.append(str(Path("moved").resolve()))
    mmbus.load("run")


def test_the_module_may_lie_beside_a_base_config(project):
    (project / "ablations").mkdir()
    (project / "ablations/wide.py").write_text('_base_ = "../plain.py"\nmodel = dict(width=16)')
    cfg = load_config(project / "ablations/wide.py")
    assert cfg.custom_files == [str(project / "plain_net.py")]


@pytest.mark.parametrize(
    "line",
    [
        'seg = dict(config="{{ fileDirname }}/plain.py")',
        'custom_imports = dict(imports=["plain_net"])',
    ],
)
def test_a_pipelines_stage_finds_the_module_on_its_own(line, project):
    (project / "pair.py").write_text(f"_base_ = {mmbus.config_path('ucapsnet_demo')!r}\n{line}")
    stage = assemble(load_config(project / "pair.py")).seg.to_dict()
    forget(project)
    config_from(stage, "seg.py")
    assert "plain_net" in sys.modules


def test_a_job_is_redone_when_the_module_changes_but_not_when_it_moves(project, data):
    def job_folder(place):
        forget(project)
        return plan(Study([Row("plain", str(place / "plain.py"))], data, project, [0]))[0].folder

    first = job_folder(project)
    assert job_folder(shutil.copytree(project, project.parent / "copy")) == first
    (project / "plain_net.py").write_text(MODULE.replace("ReLU", "GELU"))
    assert job_folder(project) != first


def test_two_modules_of_one_name_are_not_confused(project):
    other = shutil.copytree(project, project.parent / "other")
    (other / "plain_net.py").write_text(MODULE.replace("ReLU", "GELU"))
    load_config(project / "plain.py")
    with pytest.raises(MmbusError, match="another module is named plain_net"):
        load_config(other / "plain.py")


def test_a_module_that_is_missing_or_broken_is_named(project):
    (project / "plain_net.py").write_text("import a_library_that_is_missing")
    with pytest.raises(MmbusError, match=r"Cannot import plain_net.*a_library_that_is_missing"):
        load_config(project / "plain.py")
    (project / "plain_net.py").unlink()
    with pytest.raises(MmbusError, match=r"Put plain_net\.py beside the config"):
        load_config(project / "plain.py")

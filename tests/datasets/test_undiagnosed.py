import pytest
from mmengine.registry import DATASETS, DefaultScope

from mmbus.data.phantoms import write_phantoms
from mmbus.engine.settings import load_config
from mmbus.errors import MmbusError
from mmbus.prepare.build import prepare
from mmbus.report.audit import describe, write_audit
from mmbus.workflows.training import TrainFlags
from mmbus.workflows.ucapsnet import train_pipeline


@pytest.fixture(scope="module")
def undiagnosed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undiagnosed")
    write_phantoms(folder / "source", {"malignant": 5})
    (folder / "source/malignant").rename(folder / "source/scans")
    return prepare(folder / "source", folder / "data", draw=write_audit)


def build(config, loader, data):
    cfg = load_config(config)
    with DefaultScope.overwrite_default_scope(cfg.default_scope):
        return DATASETS.build(cfg[loader].dataset | {"data_root": str(data.root)})


def test_a_segmenter_learns_from_masks_alone(undiagnosed):
    assert "5 undiagnosed" in describe(undiagnosed)
    sample = build("ucapsnet_seg_demo", "train_dataloader", undiagnosed)[0]
    assert sample["data_samples"].gt_sem_seg.data.any()


@pytest.mark.parametrize("config", ["lesionnet_demo", "dfaster_demo"])
def test_a_model_that_diagnoses_is_only_tested_on_them(undiagnosed, config):
    with pytest.raises(MmbusError, match=r"without a diagnosis: phantom .*\nTrain a segmenter"):
        build(config, "train_dataloader", undiagnosed)
    assert len(build(config, "test_dataloader", undiagnosed)) == 1


def test_ucapsnet_stops_before_its_first_stage(undiagnosed, tmp_path):
    with pytest.raises(MmbusError, match="without a diagnosis"):
        train_pipeline(
            load_config("ucapsnet_demo"), TrainFlags(undiagnosed.root, work_dir=tmp_path)
        )
    assert not any(tmp_path.iterdir())

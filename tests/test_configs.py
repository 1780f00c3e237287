import pytest
import torch
from mmengine.config import Config
from mmengine.dataset import pseudo_collate
from mmengine.registry import DATASETS, MODELS, DefaultScope
from support import build
from toys import toy_config

import mmbus
from mmbus.catalog import shipped_configs
from mmbus.engine.settings import choose_data, load_config
from mmbus.workflows.ucapsnet import assemble, is_pipeline


def frozen(cfg, model):
    """The parameters that ``frozen_blocks`` names: those blocks, and the embeddings before them."""
    count = cfg.model.backbone.get("frozen_blocks", 0)
    parts = ["cls_token", "pos_embed", "patch_embed.", *(f"blocks.{i}." for i in range(count))]
    starts = tuple(f"backbone.model.{part}" for part in parts if count)
    return [name for name, _ in model.named_parameters() if name.startswith(starts)]


def first_batch(loader, picks):
    dataset = DATASETS.build(loader.dataset)
    return pseudo_collate([dataset[i] for i in picks])


@pytest.mark.parametrize("name", shipped_configs())
def test_every_config_trains_all_its_parameters_and_predicts(name, data):
    cfg = toy_config(name)
    cfg.masks = "reference"
    choose_data(cfg, data.root, 0)
    with DefaultScope.overwrite_default_scope(cfg.default_scope):
        model = MODELS.build(cfg.model)
        if not is_pipeline(cfg):
            batches = [first_batch(cfg.train_dataloader, [0, 1])]
            if cfg.default_scope != "mmpretrain":
                cfg.train_dataloader.dataset.normals = True
                batches.append(first_batch(cfg.train_dataloader, [-1]))  # one normal image
            for batch in batches:
                model.zero_grad()
                losses = model(**model.data_preprocessor(batch, training=True), mode="loss")
                loss, _ = model.parse_losses(losses)
                loss.backward()
                assert loss.isfinite()
                idle = [n for n, p in model.named_parameters() if p.grad is None]
                assert idle == frozen(cfg, model)
        with torch.no_grad():
            (sample,) = model.eval().test_step(first_batch(cfg.test_dataloader, [0]))
    assert {"pred_instances", "pred_sem_seg", "pred_score"} & set(sample.keys())


def test_the_headline_detector_is_the_papers():
    cfg = load_config("dfaster_busi")
    model = build(cfg.model).train()
    assert sum(p.numel() for p in model.parameters()) == pytest.approx(113e6, rel=0.02)
    assert all(p.requires_grad for p in model.parameters())
    assert all(module.training for module in model.modules())
    assert (cfg.train_cfg.max_epochs, cfg.train_dataloader.batch_size) == (30, 4)


@pytest.mark.parametrize("name", shipped_configs())
def test_a_config_validates_and_tests_on_the_right_parts_in_one_way(name):
    cfg = load_config(name)
    stages = [assemble(cfg)[stage] for stage in ("seg", "cls")] if is_pipeline(cfg) else [cfg]
    for stage in stages:
        train, val, test = (stage[f"{part}_dataloader"] for part in ("train", "val", "test"))
        if name == "lesionnet_shipped_busi":
            assert (train.dataset.part, val) == ("train+val+test", None)
            continue
        assert [each.dataset.part for each in (train, val, test)] == ["train", "val", "test"]
        assert val.dataset.pipeline == test.dataset.pipeline
        assert stage.get("test_pipeline", test.dataset.pipeline) == test.dataset.pipeline


def test_a_users_config_inherits_from_an_installed_one(tmp_path):
    (tmp_path / "mine.py").write_text(
        '_base_ = __import__("mmbus").config_path("dfaster_busi")\ntrain_cfg = dict(max_epochs=7)\n'
    )
    cfg = Config.fromfile(tmp_path / "mine.py")
    assert cfg.train_cfg.max_epochs == 7
    assert cfg.model == Config.fromfile(mmbus.config_path("dfaster_busi")).model

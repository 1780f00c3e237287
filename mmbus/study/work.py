"""What one job does, in a process of its own."""

import gc
import multiprocessing
import os
import sys
import threading
from pathlib import Path

import torch
from mmengine.config import Config

import mmbus.plugin  # noqa: F401
from mmbus.data.dataset import Dataset
from mmbus.engine.hooks.checkpoint import LAST
from mmbus.engine.settings import config_from
from mmbus.errors import MmbusError
from mmbus.inference.backends.checkpoint import CheckpointModel
from mmbus.io.files import write_json
from mmbus.io.images import read_scan, to_bgr
from mmbus.models.weights import read_checkpoint
from mmbus.study.macs import count_macs
from mmbus.study.plan import DONE, Job
from mmbus.study.status import recording_failure
from mmbus.workflows.masks import make_masks
from mmbus.workflows.testing import TestFlags, test
from mmbus.workflows.training import TrainFlags, train
from mmbus.workflows.ucapsnet import is_pipeline, make_stage_one, train_pipeline

LOG = "job.log"


def work(job: Job, threads: int, gpu: int | None) -> None:
    """Run a job with its output in its log. It ends when the study does, however that ends."""
    threading.Thread(target=_end_with_parent, daemon=True).start()
    multiprocessing.set_start_method("spawn" if sys.platform == "win32" else "fork", force=True)
    torch.set_num_threads(threads)
    gc.freeze()  # or each of MMEngine's collections searches, and so copies, the parent's memory
    with (job.folder / LOG).open("a", encoding="utf-8") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    if gpu is not None:
        torch.cuda.set_device(gpu)
    try:
        with recording_failure(job.folder):
            if not (job.folder / DONE).exists():
                _train(job)
            if job.external_folder:
                _test_elsewhere(job, job.external_folder)
    except MmbusError as error:
        sys.exit(f"error: {error}")


def _train(job: Job) -> None:
    flags = TrainFlags(job.data, job.fold, job.seed, job.folder, "auto", job.amp)
    if not job.row:
        make_stage_one(_config(job), flags, job.folder)
        write_json(job.folder / DONE, {})
        return
    if is_pipeline(_config(job)):
        _, tested = train_pipeline(_config(job), flags)
    else:
        train(_config(job, job.masks_from.folder if job.masks_from else None), flags)
        tested = test(_config(job), job.folder, TestFlags(job.data, job.fold))
    write_json(job.folder / DONE, {"test": tested.relative_to(job.folder).as_posix()} | _cost(job))


def _test_elsewhere(job: Job, folder: Path) -> None:
    if job.row:
        cfg = _config(job, job.masks_from.external_folder if job.masks_from else None)
        test(cfg, job.folder, TestFlags(job.external, 0, "all", folder))
    else:
        make_masks([job.folder / "seg"], folder / "masks", job.external, overwrite=True)
    write_json(folder / DONE, {"test": "."})


def _config(job: Job, masks_in: Path | None = None) -> Config:
    cfg = config_from(job.config, f"{job.name}.py")
    if masks_in:
        cfg.masks = str(masks_in / "masks")
    return cfg


def _cost(job: Job) -> dict[str, float]:
    """Parameters, multiply-adds for one test scan, and seconds spent in training steps."""
    network = CheckpointModel(job.folder, "cpu").network  # the same count on every machine
    scan = Dataset(job.data).part(job.fold, "test")[0]
    macs = count_macs(lambda: network(to_bgr(read_scan(scan.image)), lesion_mask=scan.mask()))
    logs = [read_checkpoint(file)["message_hub"]["log_scalars"] for file in job.folder.rglob(LAST)]
    return {
        "parameters": sum(parameter.numel() for parameter in network.parameters()),
        "macs": macs,
        "seconds": float(sum(log["train/time"].data[0].sum() for log in logs)),
    }


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)

"""Run a study's jobs, several at once, until they are done or the time is up."""

import math
import multiprocessing
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from multiprocessing.connection import wait
from typing import Any

import torch

from mmbus.compat.device import describe_device
from mmbus.study.plan import Job
from mmbus.study.status import clear_status, read_failure, read_progress
from mmbus.study.work import LOG, work

REPORT_EVERY = 60


@dataclass(frozen=True)
class _Running:
    job: Job
    process: Any
    start: float


def run_jobs(jobs: Sequence[Job], at_once: int = 1, seconds: float = math.inf) -> dict[Job, str]:
    """Run the jobs that are not done. Return why each that failed did."""
    deadline = time.monotonic() + seconds
    waiting = [job for job in jobs if not job.is_done]
    running: dict[int, _Running] = {}
    failures: dict[Job, str] = {}
    durations: list[float] = []

    def say(text: str) -> None:
        done = sum(job.is_done for job in jobs)
        left = _time_left(durations, list(running.values()), len(waiting), at_once)
        print(f"[{done}/{len(jobs)} done{left}] {text}", flush=True)

    if waiting:
        print(f"The jobs run on {describe_device()}", flush=True)
    try:
        while (waiting or running) and time.monotonic() < deadline:
            for job in list(waiting):
                free = sorted(set(range(at_once)) - running.keys())
                if job.masks_from in failures:
                    waiting.remove(job)
                    failures[job] = "its stage 1 failed"
                elif free and (not job.masks_from or job.masks_from.is_done):
                    waiting.remove(job)
                    running[free[0]] = _start(job, free[0], at_once)
                    say(f"Started {job}")
            timeout = min(REPORT_EVERY, max(deadline - time.monotonic(), 0)) if running else 0
            ended = wait([each.process.sentinel for each in running.values()], timeout)
            for slot, each in list(running.items()):
                if each.process.sentinel in ended:
                    running.pop(slot).process.join()
                    if each.job.is_done:
                        durations.append(time.monotonic() - each.start)
                        say(f"Finished {each.job}")
                    else:
                        failures[each.job] = _reason(each)
                        say(f"Failed {each.job}: {failures[each.job]}")
                elif not ended:
                    say(f"{each.job}: {read_progress(each.job.folder)}")
    finally:
        for each in running.values():
            each.process.kill()  # its checkpoints are whole at any moment
            each.process.join()
    return failures


def _start(job: Job, slot: int, at_once: int) -> _Running:
    """On a CPU, fork from a server that has done the imports. CUDA does not survive a fork."""
    # torch counts GPUs that it cannot use too, as with a driver that is too old.
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    forks = not gpus and "forkserver" in multiprocessing.get_all_start_methods()
    context: Any = multiprocessing.get_context("forkserver" if forks else "spawn")
    if forks:
        context.set_forkserver_preload(["mmbus.study.work"])
    job.folder.mkdir(parents=True, exist_ok=True)
    clear_status(job.folder)
    threads = max(1, torch.get_num_threads() // at_once)
    process = context.Process(target=work, args=(job, threads, slot % gpus if gpus else None))
    process.start()
    return _Running(job, process, time.monotonic())


def _time_left(durations: list[float], running: list[_Running], waiting: int, at_once: int) -> str:
    """Assume that the jobs to come take as long as those so far."""
    spent = [time.monotonic() - each.start for each in running]
    etas = [read_progress(each.job.folder).seconds_left for each in running]
    known = durations or [s + eta for s, eta in zip(spent, etas, strict=True) if eta is not None]
    if not known or not (running or waiting):
        return ""
    usual = sum(known) / len(known)
    left = (
        sum(max(usual - s, eta or 0) for s, eta in zip(spent, etas, strict=True)) + waiting * usual
    )
    return f", about {timedelta(seconds=round(left / min(at_once, len(running) + waiting)))} left"


def _reason(ended: _Running) -> str:
    reason = read_failure(ended.job.folder) or f"exit code {ended.process.exitcode}"
    return f"{reason} (see {ended.job.folder / LOG})"

"""A study from its plan to its report."""

import math

import mmbus.plugin  # noqa: F401
from mmbus.errors import MmbusError
from mmbus.evaluation.strata import by_flags
from mmbus.io.files import locked
from mmbus.io.output_kinds import STUDY
from mmbus.io.outputs import OutputFolder
from mmbus.report.titles import check_metrics
from mmbus.study.plan import Study, plan
from mmbus.study.schedule import run_jobs
from mmbus.study.summary import ReportFlags, summarise


def run_study(
    study: Study, at_once: int = 1, seconds: float = math.inf, flags: ReportFlags | None = None
) -> None:
    """Do what is left of a study, and report on all that is finished. Raise if a job failed."""
    flags = flags or ReportFlags()
    check_metrics(flags.metrics)
    strata, notes = by_flags(study.data, flags.by, flags.table)
    jobs = plan(study)
    with locked(study.out, f"Another study is running in {study.out}."):
        target = OutputFolder(study.out, STUDY, overwrite=True)
        failures = run_jobs(jobs, at_once, seconds)
        notes += [f"{job} failed: {reason}" for job, reason in failures.items()]
        if left := sum(not job.is_done and job not in failures for job in jobs):
            notes.append(
                f"The time limit left {left} of {len(jobs)} jobs. The same command resumes."
            )
        with target.writing() as draft:
            summary = summarise(draft, study, jobs, notes, strata, flags.metrics)
    print("\n".join([summary, *notes, f"The report is {study.out / 'report.html'}"]))
    if failures:
        raise MmbusError(
            f"{len(failures)} of {len(jobs)} jobs failed. The same command retries them."
        )

"""``mmbus score``: choose the scans, check that each has its prediction, and report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mmbus.data.dataset import CLASSES, Dataset, Record
from mmbus.errors import MmbusError
from mmbus.evaluation.calibration import fit
from mmbus.evaluation.columns import Columns
from mmbus.evaluation.names import refuse
from mmbus.evaluation.readers import Predictions, read_predictions
from mmbus.evaluation.strata import by_columns
from mmbus.findings.predictions import Prediction
from mmbus.io.names import listed
from mmbus.io.output_kinds import SCORES
from mmbus.io.outputs import OutputFolder
from mmbus.report.results import Scoring, write_report


@dataclass(frozen=True)
class ScoringFlags:
    """The flags that ``mmbus score`` and ``mmbus compare`` share."""

    fold: int | None = None
    part: str | None = None
    threshold: float | None = None
    table: Path | None = None
    by: Sequence[str] = ()
    exclude: Sequence[str] = ()
    image_ids: str | None = None
    allow_seen: bool = False
    allow_other_pixels: bool = False
    overwrite: bool = False


@dataclass(frozen=True)
class ScoreFlags(ScoringFlags):
    """The flags of ``mmbus score``."""

    run: Path | None = None


def score(data: Path, predictions: Path, out: Path, flags: ScoreFlags) -> None:
    target = OutputFolder(out, SCORES, flags.overwrite)
    scoring, records = choose_scans(data, predictions.resolve().name, flags)
    scoring.run = flags.run
    found = read_with_flags(predictions, scoring.dataset, flags)
    records, chosen = check_predictions(scoring, records, found, flags)
    with target.writing() as draft:
        write_report(draft, scoring, records, chosen)


def choose_scans(data: Path, name: str, flags: ScoringFlags) -> tuple[Scoring, list[Record]]:
    if flags.part not in (None, "all") and flags.fold is None:
        raise MmbusError("--part needs --fold.")
    if flags.threshold is not None and not 0 <= flags.threshold <= 1:
        raise MmbusError("--threshold is a probability, from 0 to 1.")
    dataset = Dataset(data)
    part = flags.part or ("all" if flags.fold is None else "test")
    scoring = Scoring(dataset, flags.fold, part, name)
    return scoring, _narrow(scoring, dataset.part(flags.fold or 0, part), flags)


def read_with_flags(path: Path, dataset: Dataset, flags: ScoringFlags) -> Predictions:
    return read_predictions(path, dataset, flags.image_ids)


def check_predictions(
    scoring: Scoring, records: list[Record], found: Predictions, flags: ScoringFlags
) -> tuple[list[Record], list[Prediction]]:
    """Return the scans to score and their predictions. Raise if the scores would mislead."""
    records, chosen = _pair(scoring, records, found)
    scoring.notes += found.notes
    _check_pixels(scoring, records, found, flags.allow_other_pixels)
    if seen := [record.source for record in records if record.twins & found.trained_on]:
        leak = f"The model trained on {len(seen)} of these scans or on their duplicates"
        if not flags.allow_seen:
            raise MmbusError(
                f"{leak}, so its metrics would be too high: {listed(seen)}.\n"
                "Score scans that it has not seen. To go on anyway, add --allow-seen."
            )
        scoring.notes.append(f"{leak}, so the metrics are too high.")
    if any(each.probability is not None for each in chosen):
        chosen = _with_threshold(scoring, chosen, found, flags.threshold)
    return records, chosen


def _check_pixels(
    scoring: Scoring, records: list[Record], found: Predictions, is_allowed: bool
) -> None:
    """A data set that was prepared again may have other scans under the same names."""
    changed = [record.source for record in records if record.id in found.other_pixels]
    if not changed:
        return
    fault = f"{len(changed)} predictions were made on other pixels than their scan in the data set"
    if not is_allowed:
        raise MmbusError(
            f"{fault}: {listed(changed)}.\nPredict on this data set again. "
            "If they are of copies that you altered on purpose, add --allow-other-pixels."
        )
    scoring.notes.append(f"{fault}.")


def _narrow(scoring: Scoring, records: list[Record], flags: ScoringFlags) -> list[Record]:
    """Note the strata of ``--by``, and return the scans that ``--exclude`` leaves."""
    columns = Columns(scoring.dataset)
    if flags.table:
        scoring.notes += columns.join(flags.table)
    scoring.strata = by_columns(columns, flags.by)
    for condition in flags.exclude:
        excluded = columns.matching(condition)
        kept = [record for record in records if record.id not in excluded]
        scoring.notes.append(f"{len(records) - len(kept)} scans are excluded by {condition}.")
        records = kept
    if not records:
        raise MmbusError("No scan is left to score.")
    return records


def _pair(
    scoring: Scoring, records: list[Record], found: Predictions
) -> tuple[list[Record], list[Prediction]]:
    """Return the scans to score, and each one's prediction.

    Only a diagnosis needs no normal scans, and only COCO and YOLO may leave a scan out.
    """
    by_id, manifest = found.by_id, scoring.dataset.manifest
    if by_id and not any(each.has_mask or each.lesions is not None for each in by_id.values()):
        records = [record for record in records if record.label != "normal" or record.id in by_id]
    missing = [record.source for record in records if record.id not in by_id]
    folds = set(manifest["fold"][manifest["id"].isin(by_id)])
    if missing and scoring.fold is None and scoring.part == "all" and len(folds) == 1:
        raise MmbusError(
            f"{len(missing)} scans have no prediction: {listed(missing)}.\n"
            f"All predictions are of one fold. To score that, add --fold {folds.pop()}"
        )
    if not found.sparse or (by_id and len(missing) == len(records)):
        refuse({"Scans without a prediction": missing})
    if missing:
        scoring.notes.append(
            f"{len(missing)} scans have no result, so nothing was found in them: {listed(missing)}."
        )
    scored = {record.id for record in records}
    if outside := [name for name in by_id if name not in scored]:
        scoring.notes.append(
            f"{len(outside)} predictions are of scans outside the chosen ones: {listed(outside)}."
        )
    return records, [by_id.get(record.id, Prediction(lesions=[])) for record in records]


def _with_threshold(
    scoring: Scoring, chosen: list[Prediction], found: Predictions, threshold: float | None
) -> list[Prediction]:
    """Take the flag's threshold, the predictions' own, or one fitted on the fold's validation."""
    if threshold is not None:
        scoring.threshold_source = "as given by --threshold"
    elif any(each.diagnoses for each in chosen):
        scoring.threshold_source = "as stored with the predictions"
    elif scoring.fold is not None and scoring.part == "test":
        part = [r for r in scoring.dataset.part(scoring.fold, "val") if r.label in CLASSES]
        if all(record.id in found.by_id for record in part):
            threshold = fit(part, [found.by_id[r.id] for r in part]).get("best_threshold")
            if threshold is None:
                scoring.notes.append("The validation part has too few scans to fit a threshold on.")
    return chosen if threshold is None else [replace(p, threshold=threshold) for p in chosen]

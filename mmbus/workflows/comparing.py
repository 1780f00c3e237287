"""``mmbus compare``: several models' predictions on the same scans, in one report."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from mmbus.data.dataset import Dataset, Record
from mmbus.errors import MmbusError
from mmbus.evaluation.comparison import Resamples, ScoredModel
from mmbus.evaluation.names import refuse
from mmbus.evaluation.readers import Predictions
from mmbus.evaluation.scorer import Scorer
from mmbus.evaluation.strata import by_site
from mmbus.io.files import write_json
from mmbus.io.output_kinds import COMPARISON
from mmbus.io.outputs import OutputFolder
from mmbus.report.comparison import SECTIONS, Comparison, with_best
from mmbus.report.disagreement import all_cases, most_different
from mmbus.report.page import describe_split, write_page
from mmbus.report.results import Scoring, describe_threshold
from mmbus.report.tables import to_text, write_csv
from mmbus.report.titles import LEADING, check_metrics
from mmbus.workflows.scoring import ScoringFlags, check_predictions, choose_scans, read_with_flags

DEFAULT_METRICS = ("ap", "agnostic_ap", "froc", "dice", "auc", "sensitivity", "specificity")


@dataclass(frozen=True)
class CompareFlags(ScoringFlags):
    """The flags of ``mmbus compare``."""

    metrics: Sequence[str] = ()


def compare(data: Path, predictions: Sequence[str], out: Path, flags: CompareFlags) -> str:
    """Write the report, and return its summary for a terminal.

    Each of ``predictions`` is a path, or ``NAME=PATH``. Paths of one name are one model.
    """
    target = OutputFolder(out, COMPARISON, flags.overwrite)
    check_metrics(flags.metrics)
    paths = paths_by_name(predictions)
    scoring, records = choose_scans(data, out.resolve().name, flags)
    resamples = Resamples(records)
    scorings = [replace(scoring, name=name, notes=[]) for name in paths]
    models = [
        ScoredModel(own.name, {0: _scorer(own, paths[own.name], records, flags)}, resamples)
        for own in scorings
    ]
    scoring.notes += [f"{own.name}: {note}" for own in scorings for note in own.notes]
    thresholds = [
        f"{own.name}: {describe_threshold(own, model.first.predictions)}"
        for own, model in zip(scorings, models, strict=True)
        if model.first.diagnosis
    ]
    comparison = Comparison(models, by_site(records) | scoring.strata)
    with target.writing() as draft:
        tables = _write(draft, scoring, comparison, flags.metrics, thresholds)
    shown = [to_text(tables[name]) for name in ("sites", "significance") if name in tables]
    return "\n".join([*scoring.notes, "\n\n".join(shown), f"The report is {out / 'report.html'}"])


def paths_by_name(words: Sequence[str]) -> dict[str, list[Path]]:
    """A model without a name gets as much of the end of its path as tells it from the others."""
    unnamed = [Path(word) for word in words if Path(word).exists() or "=" not in word]
    if twice := [path for path, n in Counter(p.resolve() for p in unnamed).items() if n > 1]:
        raise MmbusError(f"{twice[0]} is given twice.")
    paths = defaultdict(list)
    for word in words:
        if Path(word) in unnamed:
            name, path = _short_name(Path(word), unnamed), word
        else:
            name, _, path = word.partition("=")
        if not name or not path or not Path(path).expanduser().exists():
            raise MmbusError(f"There are no predictions at {word}. Give a PATH, or NAME=PATH.")
        paths[name].append(Path(path).expanduser())
    if len(paths) < 2:
        raise MmbusError("Give the predictions of two models or more. For one, use mmbus score.")
    return dict(paths)


def _short_name(path: Path, among: Sequence[Path]) -> str:
    parts = path.resolve().parts
    others = [other.resolve().parts for other in among if other != path]
    length = 2 if path.name == "predictions.json" else 1
    while any(other[-length:] == parts[-length:] for other in others):
        length += 1
    return Path(*parts[-length:]).as_posix().removesuffix("/predictions.json")


def _scorer(
    scoring: Scoring, paths: list[Path], records: list[Record], flags: CompareFlags
) -> Scorer:
    try:
        parts = [read_with_flags(path, scoring.dataset, flags) for path in paths]
        found = _joined(parts, scoring.dataset)
        return Scorer(*check_predictions(scoring, records, found, flags))
    except MmbusError as error:
        raise MmbusError(f"{scoring.name}: {error}") from error


def _joined(parts: Sequence[Predictions], dataset: Dataset) -> Predictions:
    """Join a model's folds. Each is held only against the scans that its own run trained on."""
    if len(parts) == 1:
        return parts[0]
    counts = Counter(name for part in parts for name in part.by_id)
    refuse({"Scans that are predicted twice": [name for name, n in counts.items() if n > 1]})
    seen = [
        record.twins & part.trained_on
        for part in parts
        for record in dataset.records
        if record.id in part.by_id
    ]
    return Predictions(
        {name: prediction for part in parts for name, prediction in part.by_id.items()},
        sparse=all(part.sparse for part in parts),
        trained_on=frozenset().union(*seen),
        other_pixels=frozenset().union(*(part.other_pixels for part in parts)),
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
    )


def _write(
    folder: Path,
    scoring: Scoring,
    comparison: Comparison,
    chosen: Sequence[str],
    thresholds: list[str],
) -> dict[str, pd.DataFrame]:
    metrics = list(dict.fromkeys([*LEADING, *(chosen or comparison.measured(DEFAULT_METRICS))]))
    tables = {"metrics": comparison.table(with_best(comparison.metrics, metrics))}
    tables |= comparison.details(metrics)
    models = [{"name": name} | comparison.as_json(n) for n, name in enumerate(comparison.names)]
    write_json(folder / "comparison.json", {"models": models, "notes": scoring.notes})
    cases = all_cases(comparison.models)
    write_csv(folder / "cases.csv", cases)
    write_page(
        folder,
        "comparison.html",
        comparison.plots(),
        tables,
        title=scoring.name,
        subtitle=scoring.describe(comparison.models[0].resamples.records),
        notes=scoring.notes,
        split=describe_split(scoring.dataset),
        sections={"metrics": ("All scans", " ".join(["The best value is bold.", *thresholds]))}
        | SECTIONS,
        different=most_different(comparison.models, cases),
    )
    return tables

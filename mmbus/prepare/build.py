"""Write a data set from its sources."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from mmbus.data.dataset import BOX, Dataset
from mmbus.data.folds import given_folds, grouped_folds, paper_split, site_folds, site_strata
from mmbus.errors import MmbusError
from mmbus.io.files import write_json
from mmbus.io.names import listed
from mmbus.io.output_kinds import DATA_SET
from mmbus.io.outputs import OutputFolder
from mmbus.io.tables import column_name
from mmbus.prepare.audit import Kind, Problem
from mmbus.prepare.choices import Choices, parse_columns, parse_labels, parse_patient
from mmbus.prepare.coco import write_coco
from mmbus.prepare.duplicates import find_pairs, pairs_by_name
from mmbus.prepare.groups import join
from mmbus.prepare.listing import Listing, listing
from mmbus.prepare.patients import Patients, identify
from mmbus.prepare.store import Stored, statistics, store_all


@dataclass(frozen=True)
class PrepareFlags:
    """The flags of ``mmbus prepare``. ``labels`` are words such as ``0=benign``."""

    format: str | None = None
    labels: Sequence[str] = field(default_factory=list)
    exclude: Path | None = None
    split: str | None = None
    test_only: bool = False
    seed: int = 0
    overwrite: bool = False
    patient: str | None = None
    columns: Sequence[str] = field(default_factory=list)
    keep: Sequence[str] = field(default_factory=list)
    plain_masks: bool = False

    def choices(self) -> Choices:
        return Choices(
            labels=parse_labels(self.labels),
            columns=parse_columns(self.columns),
            patient=parse_patient(self.patient),
            keep=[column_name(heading) for heading in self.keep],
            plain_masks=self.plain_masks,
        )


def prepare(
    sources: Path | Sequence[Path],
    out: Path,
    flags: PrepareFlags | None = None,
    draw: Callable[[Dataset, str], None] | None = None,
) -> Dataset:
    """Check and copy the scans, group them by patients and duplicates, and split them.

    ``draw`` is given the data set and its name, to add pages before it takes its place.
    """
    flags, out = flags or PrepareFlags(), out.resolve()
    sources = [sources] if isinstance(sources, Path) else sources
    _check_apart(sources, out)
    target = OutputFolder(out, DATA_SET, flags.overwrite)
    with listing(sources, flags.format, flags.choices()) as found:
        if flags.exclude:
            found.exclude(flags.exclude)
        with target.writing() as draft:
            _write(found, draft, flags)
            if draw:
                draw(Dataset(draft), out.name)
    return Dataset(out)


def _write(found: Listing, root: Path, flags: PrepareFlags) -> None:
    scans, faults = store_all(found.cases, root)
    problems = found.problems + faults
    _check_usable(found, scans, problems)
    patients = identify(
        [scan.case for scan in scans], parse_patient(flags.patient), flags.test_only
    )
    problems += patients.problems
    manifest = _grouped(scans, patients)
    manifest["site"] = [_site(scan, found) for scan in scans]
    own_folds = [scan.case.fold for scan in scans]
    split = _kind_of_split(flags, own_folds)
    folds = _folds(split, manifest, own_folds, flags.seed)
    lesions = [lesion for scan in scans for lesion in scan.lesions]

    _add_parts(manifest, folds)
    manifest.to_csv(root / "manifest.csv", index=False)
    table = pd.DataFrame(lesions, columns=["id", "mask", *BOX, "area", "label"])
    table.to_csv(root / "lesions.csv", index=False)
    info = {"split": split, "seed": flags.seed, "folds": len(folds), "sources": found.layouts}
    write_json(root / "dataset.json", info | {"statistics": _training_statistics(scans, folds)})
    _write_problems(root / "audit.json", problems + _group_problems(manifest), found.folders)
    write_coco(Dataset(root), lesions)


def _kind_of_split(flags: PrepareFlags, own_folds: list[str]) -> str:
    if flags.test_only:
        return "test-only"
    if flags.split:
        return flags.split
    return "given" if any(own_folds) else "folds"


def _add_parts(manifest: pd.DataFrame, folds: dict[int, np.ndarray]) -> None:
    """Add each scan's part in every fold, and the ``fold`` that tests it: -1 if none does."""
    manifest.insert(4, "fold", -1)
    for fold, parts in folds.items():
        manifest.loc[parts == "test", "fold"] = fold
        manifest[f"part_{fold}"] = parts


def _training_statistics(
    scans: Sequence[Stored], folds: dict[int, np.ndarray]
) -> list[dict[str, list[float]]]:
    """Return the pixels' mean and deviation in each fold that has training scans."""
    training = [list(compress(scans, parts == "train")) for parts in folds.values()]
    return [statistics(members) for members in training if members]


def _write_problems(path: Path, problems: Sequence[Problem], folders: Sequence[Path]) -> None:
    entries = []
    for kind, source, detail in problems:
        # Messages name files by their whole path, which for a zip is a temporary one.
        for folder in folders:
            detail = detail.replace(f"{folder}{os.sep}", "")
        entries.append({"kind": kind.name.lower(), "source": source, "detail": detail})
    write_json(path, {"findings": entries})


def _grouped(scans: Sequence[Stored], patients: Patients) -> pd.DataFrame:
    """Return the manifest, with each scan's ``patient``, ``duplicates`` and ``group``."""
    manifest = pd.DataFrame([scan.row for scan in scans]).fillna("")
    hashes = manifest["hash"].tolist()
    pairs = find_pairs([scan.signature for scan in scans])
    pairs += pairs_by_name(manifest["source"].tolist(), manifest["label"].tolist())
    manifest.insert(3, "group", join(hashes, pairs, patients.named, patients.tagged))
    manifest["duplicates"] = join(hashes, pairs)
    manifest["patient"] = patients.shown
    return manifest


def _site(scan: Stored, found: Listing) -> str:
    """The site that its table gives, or else the name of its source."""
    details = scan.case.details
    return details.get("site") or details.get("collection") or next(iter(found.layouts))


def _folds(split: str, manifest: pd.DataFrame, own: list[str], seed: int) -> dict[int, np.ndarray]:
    columns = "label", "group", "hash", "site"
    labels, groups, hashes, sites = (manifest[name].to_numpy(str) for name in columns)
    names = manifest["source"].tolist()
    if split == "test-only":
        return {0: np.full(len(labels), "test")}
    if split == "given":
        return given_folds(own, labels, groups, names, seed)
    if split == "site":
        return dict(enumerate(site_folds(labels, groups, sites, names, seed)))
    if split == "paper":
        return dict(enumerate(paper_split(labels, hashes, seed)))
    return dict(enumerate(grouped_folds(site_strata(labels, groups, sites), groups, seed)))


def _group_problems(manifest: pd.DataFrame) -> list[Problem]:
    problems = [
        Problem(Kind.CONFLICT, " = ".join(copies["source"]), ", ".join(copies["label"]))
        for _, copies in manifest.groupby("duplicates", sort=False)
        if copies["label"].nunique() > 1
    ]
    unknown = manifest["source"][manifest["patient"] == ""]
    if len(unknown) < len(manifest):
        problems += [Problem(Kind.NO_PATIENT, source) for source in unknown]
    return problems


def _check_usable(found: Listing, scans: Sequence[Stored], problems: Sequence[Problem]) -> None:
    had_lesions = any(case.label != "normal" for case in found.cases)
    if scans and (not had_lesions or any(scan.lesions for scan in scans)):
        return
    lines = []
    for kind in Kind:
        if names := [each.describe() for each in problems if each.kind is kind]:
            lines.append(f"{kind.heading} ({len(names)}): {listed(names)}")
    raise MmbusError("\n  ".join(["No lesion image is usable, so nothing was written.", *lines]))


def _check_apart(sources: Sequence[Path], out: Path) -> None:
    for source in (source.resolve() for source in sources):
        if source.is_relative_to(out):
            raise MmbusError(f"The source is inside {out}. Choose another --out.")
        if out.is_relative_to(source):
            raise MmbusError(f"{out} is inside the source, which is never changed. Choose another.")

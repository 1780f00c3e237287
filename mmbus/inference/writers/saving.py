"""``predict --save``: the results in the formats of viewers and labelling tools.

A format's library is imported only if that format is asked for.
"""

import os
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from pathlib import Path, PurePosixPath

from mmbus.errors import MmbusError
from mmbus.inference.inputs import Item
from mmbus.inference.writers.annotated import Annotated, of_loop, of_scan
from mmbus.inference.writers.cvat import CocoWriter
from mmbus.inference.writers.folder import Outputs
from mmbus.io.dicom import is_dicom
from mmbus.io.names import listed
from mmbus.io.scans import stem
from mmbus.prepare.cases import Case
from mmbus.prepare.labels import Labels
from mmbus.prepare.patients import identify


def check_dicom_inputs(items: Sequence[Item]) -> None:
    """Say before the work starts which inputs can get no DICOM files."""
    paths = [(item.source, Path(str(item.content))) for item in items]
    others = [source for source, path in paths if path.is_file() and not is_dicom(path)]
    if len(others) == len(items):
        raise MmbusError("--save dicom needs DICOM inputs to refer to. Use --save nrrd or coco.")
    if others:
        print(f"Not DICOM, so not saved as DICOM ({len(others)}): {listed(others)}")


def save(outputs: Outputs, items: Sequence[Item], formats: Collection[str]) -> None:
    """Write a folder for each format, from the entries that ``outputs`` has collected."""
    failed = {error["source"] for error in outputs.errors}
    items = [item for item in items if item.source not in failed]
    subfolders = dict(zip((item.source for item in items), _subfolders(items), strict=True))
    coco = CocoWriter(outputs.folder / "coco")
    for annotated in _annotated(outputs, items):
        if not annotated.found.locates:
            raise MmbusError("--save needs a model that says where lesions are.")
        subfolder = subfolders[annotated.item.source]
        if "nrrd" in formats:
            from mmbus.inference.writers.slicer import write_nrrd

            write_nrrd(annotated, outputs.folder / "nrrd" / subfolder)
        if "coco" in formats:
            coco.add(annotated, subfolder)
        if "dicom" in formats:
            _save_dicom(annotated, outputs)
    if "coco" in formats:
        coco.finish()


def _annotated(outputs: Outputs, items: Sequence[Item]) -> Iterator[Annotated]:
    by_source = {item.source: item for item in items}
    loops = {loop["source"]: loop for loop in outputs.loops()}
    for source, images in groupby(outputs.images(), key=lambda image: image["source"]):
        if not (item := by_source.get(source)):
            continue
        if source in loops:
            yield of_loop(item, images, loops[source], outputs.folder)
        else:
            for scan, image in zip(item.scans(), images, strict=True):
                yield of_scan(item, scan, image, outputs.folder)


def _save_dicom(annotated: Annotated, outputs: Outputs) -> None:
    from mmbus.inference.writers.dicom import write_dicom

    path = Path(str(annotated.item.content))
    if not is_dicom(path):
        return
    name = annotated.names.get(None) or outputs.name(stem(path), None)
    try:
        write_dicom(annotated, path, name, outputs.folder / "dicom")
    except MmbusError as error:
        outputs.errors.append({"source": annotated.item.source, "reason": str(error)})


def _subfolders(items: Sequence[Item]) -> list[PurePosixPath]:
    """Keep each patient's scans in one folder, so that ``prepare`` keeps them in one fold.

    A DICOM file's patient gets a running number. Other files keep their folders, but for those
    that name a class, which would contradict a corrected label.
    """
    if not items:
        return []
    cases = [Case(Path(str(item.content)), "normal") for item in items]
    patients = identify(cases, choice=None, test_only=True).shown
    parents = [Path(item.source).resolve().parent for item in items]
    top, labels = os.path.commonpath(parents), Labels({})
    subfolders = []
    for patient, parent in zip(patients, parents, strict=True):
        names = [name for name in parent.relative_to(top).parts if not labels.is_generic(name)]
        subfolders.append(PurePosixPath(patient.replace("dicom-", "patient_") or "/".join(names)))
    return subfolders

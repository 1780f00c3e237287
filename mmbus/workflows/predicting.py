"""``mmbus predict``: files become a folder of results. A bad file does not stop the others."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from tqdm import tqdm

from mmbus.errors import MmbusError
from mmbus.findings.predictions import NOTICE
from mmbus.inference.inputs import Item, find_items
from mmbus.inference.loops import follow
from mmbus.inference.predictor import Predictor
from mmbus.inference.results import Result
from mmbus.inference.user_boxes import parse_boxes, read_boxes
from mmbus.inference.writers.folder import GALLERY, Outputs, writing
from mmbus.inference.writers.saving import check_dicom_inputs, save
from mmbus.io.names import listed
from mmbus.io.output_kinds import PREDICTIONS
from mmbus.io.outputs import OutputFolder
from mmbus.io.scans import Scan, stem
from mmbus.io.threads import ahead


@dataclass(frozen=True)
class PredictFlags:
    """The flags of ``mmbus predict``."""

    model: Sequence[str] = ()
    fold: int | None = None
    part: str | None = None
    pixel_mm: float | None = None
    threshold: float | None = None
    min_score: float | None = None
    box: Sequence[Sequence[float]] = ()
    boxes: Path | None = None
    save: Sequence[str] = ()
    explain: bool = False
    overwrite: bool = False


def predict(inputs: Sequence[Path], out: Path, flags: PredictFlags) -> None:
    """Write the results, and then raise if any file could not be read."""
    target = OutputFolder(out, PREDICTIONS, flags.overwrite)
    skipped: list[str] = []
    found = find_items(inputs, flags.fold, flags.part, flags.pixel_mm, skipped)
    items = list({Path(str(item.content)).absolute(): item for item in found}.values())
    if skipped:
        print(f"Skipped, as masks or not images ({len(skipped)}): {listed(skipped)}")
    if not items:
        raise MmbusError(f"There are no scans in {listed(inputs)}.")
    if "dicom" in flags.save:
        check_dicom_inputs(items)
    predictor = Predictor(flags.model, flags.threshold, flags.min_score)
    if flags.box or flags.boxes:
        predictor.require_boxes()
        items = _with_boxes(items, flags)

    with writing(target, predictor.about) as outputs:
        outputs.skipped = skipped

        def jobs() -> Iterator[tuple[Item, Scan, str]]:
            bar = tqdm(
                items,
                unit="file",
                mininterval=0.5,
                miniters=0,
                leave=False,
                delay=0.5,
                file=sys.stdout,
            )
            for item in bar:
                try:
                    for scan in item.scans():
                        bar.set_postfix_str(f"frame {scan.frame}" if scan.frame else "", False)
                        bar.update(0)  # a cine loop is one file, but many scans
                        yield (
                            item,
                            scan,
                            outputs.name(item.id or stem(Path(item.source)), scan.frame),
                        )
                except MmbusError as error:
                    outputs.errors.append({"source": item.source, "reason": str(error)})

        def work(item: Item, scan: Scan, name: str) -> tuple[Result, dict[str, Any]]:
            result = predictor.result(item, scan, flags.explain)
            return result, result.write(outputs, name)

        _collect(ahead(work, jobs()), outputs)
        if flags.save:
            save(outputs, items, flags.save)
        reasons = [error["reason"] for error in outputs.errors]
        if not outputs.counts:
            raise MmbusError(
                "\n  ".join(["No file could be read, so nothing was written:", *reasons])
            )

    print(f"{_summary(outputs)}\nThe gallery is {out / GALLERY}\n{NOTICE}")
    if reasons:
        done = "read or saved" if flags.save else "read"
        heading = f"{len(reasons)} of {len(items)} files could not be {done}:"
        raise MmbusError("\n  ".join([heading, *reasons]))


def _collect(done: Iterable[tuple[Result, dict[str, Any]]], outputs: Outputs) -> None:
    """Add each scan's entry, and after the frames of a loop its one result."""

    def frames_of_loops() -> Iterator[Result]:
        for result, entry in done:
            outputs.add(entry, result.in_loop)
            if result.in_loop:
                yield result

    for _, frames in groupby(frames_of_loops(), key=lambda result: result.source):
        outputs.add_loop(follow(frames))


def _summary(outputs: Outputs) -> str:
    """Such as "3 scans and 1 loop: 3 benign, 1 malignant"."""
    loops = len(outputs.loop_sources)
    totals = {"scan": outputs.counts.total() - loops, "loop": loops}
    inputs = [f"{total} {kind}{'s' * (total > 1)}" for kind, total in totals.items() if total]
    counts = [f"{count} {result}" for result, count in outputs.counts.most_common()]
    return f"{' and '.join(inputs)}: {', '.join(counts)}"


def _with_boxes(items: list[Item], flags: PredictFlags) -> list[Item]:
    if not flags.boxes:
        if len(items) > 1:
            raise MmbusError("--box is for one file. For several, give a table with --boxes.")
        return [replace(items[0], boxes=parse_boxes(flags.box))]
    names = [[item.source, item.id] if item.id else [item.source] for item in items]
    boxes = read_boxes(flags.boxes, names)
    if others := [item.source for index, item in enumerate(items) if index not in boxes]:
        print(f"Without a box, so searched whole ({len(others)}): {listed(others)}")
    return [replace(item, boxes=boxes.get(index, ())) for index, item in enumerate(items)]

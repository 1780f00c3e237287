"""Dice on made-up scanner screens, against that on the bare scans.

    python benchmarks/screens.py DATA --fold 0 --model RUN

The scans are lesion scans from the fold's test part, so give a model that was trained on that fold.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from screen_designs import DESIGNS, HELD_OUT, Design, Screen

import mmbus
from mmbus.data.areas.area import Area
from mmbus.data.dataset import Dataset, Record
from mmbus.findings.predictions import Prediction
from mmbus.inference.predictor import Predictor
from mmbus.io.images import read_scan, to_rgb


class Outcome(NamedTuple):
    """``area_iou`` is the scan's with the nearest area that was found."""

    dice: float
    result: str
    area_iou: float


def bare(scan: np.ndarray, other: np.ndarray) -> Screen:
    return scan, [Area.whole(scan.shape)]


def examine(predict: Predictor, design: Design, record: Record, other: Record) -> Outcome:
    """What is found in another view is left out, since that is another patient's scan."""
    screen, (view, *others) = design(*(to_rgb(read_scan(each.image)) for each in (record, other)))
    found = predict(screen)
    mask = found.mask.copy()
    for area in others:
        mask[area.window] = False
    reference = np.zeros_like(mask)
    shares = cv2.resize(record.mask().astype(np.float32), (view.width, view.height))
    reference[view.window] = shares > 0.5
    dice = 2 * np.sum(mask & reference) / (mask.sum() + reference.sum())

    own = [each for each in found.lesions if (mask & each.mask.in_scan(mask.shape)).any()]
    result = Prediction(lesions=own, threshold=found.threshold).label
    ious = [a.overlap(view) / (a.size + view.size - a.overlap(view)) for a in found.areas]
    return Outcome(float(dice), result, max(ious))


def row(name: str, outcomes: Sequence[Outcome], on_bare: Sequence[Outcome]) -> str:
    dice, bare_dice = (100 * np.mean([each.dice for each in some]) for some in (outcomes, on_bare))
    changed = sum(a.result != b.result for a, b in zip(outcomes, on_bare, strict=True))
    iou = 100 * np.mean([each.area_iou for each in outcomes])
    return f"| {name} | {dice:.1f} | {dice - bare_dice:+.1f} | {changed} | {iou:.1f} |"


def main(words: Sequence[str] | None = None) -> None:
    designs = DESIGNS | HELD_OUT
    parser = argparse.ArgumentParser(description="Dice on screens against that on bare scans.")
    parser.add_argument("data", type=Path, help="a prepared data set of tidy scans")
    parser.add_argument("--fold", type=int, default=0)
    parser.add_argument("--model", required=True, help="a run or an export that gives masks")
    parser.add_argument("--scans", type=int, default=40)
    parser.add_argument("--designs", nargs="+", choices=designs, default=list(designs))
    args = parser.parse_args(words)

    records = [each for each in Dataset(args.data).part(args.fold, "test") if each.lesions]
    order = np.random.default_rng(0).permutation(len(records))[: args.scans]
    pairs = [(records[index], records[index - len(records) // 2]) for index in order]
    predict = mmbus.load(args.model)
    on_bare = [examine(predict, bare, *pair) for pair in pairs]
    print(f"| Screen | Dice | Change | Results changed, of {len(pairs)} | IoU of the area |")
    print("|---|---|---|---|---|")
    print(row("bare", on_bare, on_bare))
    for name in args.designs:
        outcomes = [examine(predict, designs[name], *pair) for pair in pairs]
        print(row(name, outcomes, on_bare), flush=True)


if __name__ == "__main__":
    main()

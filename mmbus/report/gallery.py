"""The page of ``mmbus predict``. Python words each tile, and ``gallery.js`` shows them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import quote

from mmbus.data.lesions import Lesion
from mmbus.findings.predictions import NONE, Prediction
from mmbus.findings.serialiser import Entry, read_entry, read_lesion
from mmbus.report.drawing import axes_text, verdict
from mmbus.report.page import render

Tile = dict[str, Any]


@dataclass(frozen=True)
class Gallery:
    """``images`` and ``loops`` yield those entries of ``predictions.json`` anew at each call."""

    images: Callable[[], Iterable[Entry]]
    loops: Callable[[], Iterable[Entry]]
    models: Sequence[str]
    counts: Counter[str]
    errors: Sequence[dict[str, str]] = ()
    skipped: Sequence[str] = ()

    def write(self, path: Path) -> None:
        _, first = read_entry(next(iter(self.images())), path.parent)
        looped = {loop["source"] for loop in self.loops()}
        stills = (image for image in self.images() if image["source"] not in looped)
        scan_tiles = (_scan_tile(image, path.parent) for image in stills)
        render(
            path,
            "gallery.html",
            title="Findings",
            thresholds=_thresholds(first),
            items=chain(scan_tiles, map(_loop_tile, self.loops())),
            frames=(_frame(image) for image in self.images() if image["source"] in looped),
            models=self.models,
            counts=self.counts,
            errors=self.errors,
            skipped=self.skipped,
        )


def _thresholds(found: Prediction) -> str:
    threshold = 0.5 if found.threshold is None else found.threshold
    return (
        f"A place counts as a lesion from a score of {found.min_score:g}. A lesion is called "
        f"malignant from a probability of malignancy, p, of {threshold:.3g}."
    )


def _scan_tile(image: Entry, folder: Path) -> Tile:
    scan, found = read_entry(image, folder)
    if found.findings:
        lines = [verdict(found)]
        lines += [f"{n}. {_describe(lesion)}" for n, lesion in enumerate(found.findings, 1)]
    else:
        lines = [_without_finding(image["result"], found.lesion_score)]
    pictures = {key: image[key] and quote(image[key]) for key in ("preview", "overlay", "heatmap")}
    return {
        "name": scan.source if scan.frame is None else f"{scan.source}, frame {scan.frame}",
        "result": image["result"],
        "suspicion": _suspicion(image["result"], found.probability, found.lesion_score),
        "lines": lines,
        "width": scan.width,
        "height": scan.height,
        **pictures,
    }


def _loop_tile(loop: Entry) -> Tile:
    """It shows the key frame of its most suspicious track."""
    found = Prediction(p_malignant=loop["p_malignant"], threshold=loop["threshold"])
    result = loop["result"] if found.probability is None else verdict(found)
    lines, tracks = [f"Loop of {loop['frames']} frames: {result}"], []
    for number, track in enumerate(loop["tracks"], 1):
        boxes = {each["frame"]: [round(side) for side in each["box"]] for each in track["boxes"]}
        frames = f"frames {min(boxes)} to {max(boxes)}, key frame {track['key_frame']}"
        lines.append(f"{number}. {_describe(read_lesion(track, loop['source']))}; {frames}")
        tracks.append(
            {
                "caption": f"{number}: {track['label']}",
                "result": track["label"],
                "key_frame": track["key_frame"],
                "boxes": boxes,
            }
        )
    worst: Entry = max(
        loop["tracks"], key=lambda t: (t["p_malignant"] or 0, t["score"]), default={}
    )
    return {
        "name": loop["source"],
        "result": loop["result"],
        "suspicion": _suspicion(loop["result"], loop["p_malignant"], worst.get("score")),
        "lines": lines,
        "key_frame": worst.get("key_frame"),
        "tracks": tracks,
    }


def _frame(image: Entry) -> dict[str, Any]:
    return {
        "loop": image["source"],
        "number": image["frame"],
        "width": image["width"],
        "height": image["height"],
        "preview": quote(image["preview"]),
    }


def _suspicion(result: str, p_malignant: float | None, score: float | None) -> float:
    """Rank the findings by probability, and below them the others by how near they came to one."""
    if p_malignant is not None:
        return p_malignant
    return (score or 0) - (2 if result == NONE else 0)


def _without_finding(result: str, score: float | None) -> str:
    return f"{result}, highest score {score:.2f}" if result == NONE and score else result


def _describe(lesion: Lesion) -> str:
    parts = [lesion.label]
    if lesion.p_malignant is not None:
        parts.append(f"p {lesion.p_malignant:.2f}")
    parts.append(f"score {lesion.score:.2f}")
    if axes := axes_text(lesion, "×"):
        parts.append(axes)
    if lesion.depth_mm is not None:
        parts.append(f"{lesion.depth_mm:.1f} mm deep")
    elif lesion.depth_px is not None:
        parts.append(f"{lesion.depth_px:.0f} px deep")
    if lesion.parallel is not None:
        parts.append("parallel" if lesion.parallel else "not parallel")
    return ", ".join(parts)

"""The folder that ``predict`` writes. Entries wait on disk, so memory does not grow with them."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mmbus.findings.loops import Loop, write_loop
from mmbus.findings.predictions import NOTICE
from mmbus.findings.serialiser import write_index
from mmbus.io.outputs import OutputFolder
from mmbus.report.gallery import Gallery
from mmbus.report.tables import not_formula

TABLE, GALLERY = "findings.csv", "gallery.html"
_MEASUREMENTS = (
    *("diameter_px", "area_px", "diameter_mm", "area_mm2"),
    *("short_axis_px", "short_axis_mm", "depth_px", "depth_mm", "parallel"),
)
_LONGEST_NAME = 50


class Outputs:
    """Collects the results in ``folder``. ``counts`` are by result, with a loop as one."""

    def __init__(self, folder: Path, about: dict[str, Any]) -> None:
        self.folder, self.about = folder, about
        self.counts = Counter[str]()
        self.errors: list[dict[str, str]] = []
        self.skipped: list[str] = []
        self._taken = Counter[str]()
        self._spool = folder / "entries.jsonl"
        self._spool.touch()
        self._loop_spool = folder / "loops.jsonl"
        self._loop_spool.touch()
        self.loop_sources: set[str] = set()

    def name(self, wanted: str, frame: int | None) -> str:
        """Return a file name that no other scan has, on a system that ignores case too."""
        name = re.sub(r"[^\w.()-]+", "_", wanted)[-_LONGEST_NAME:].lstrip(".") or "scan"
        name += "" if frame is None else f"_frame{frame:04d}"
        self._taken[name.casefold()] += 1
        count = self._taken[name.casefold()]
        return name if count == 1 else f"{name}~{count}"

    def picture(self, kind: str, name: str, pixels: np.ndarray) -> str:
        (self.folder / kind).mkdir(exist_ok=True)
        path = self.folder / kind / f"{name}.jpg"
        Image.fromarray(pixels).save(path, quality=92, subsampling=0)
        return f"{kind}/{name}.jpg"

    def add(self, entry: dict[str, Any], in_loop: bool = False) -> None:
        """A frame that is ``in_loop`` does not count, since ``add_loop`` follows."""
        if not in_loop:
            self.counts[entry["result"]] += 1
        _append(self._spool, entry)

    def add_loop(self, loop: Loop) -> None:
        self.counts[loop.label] += 1
        self.loop_sources.add(loop.source)
        _append(self._loop_spool, write_loop(loop))

    def finish(self) -> None:
        about = self.about | {"errors": self.errors, "skipped": self.skipped}
        write_index(self.folder, about, images=self.images(), loops=self.loops())
        path = self.folder / TABLE
        with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            table = csv.writer(file, lineterminator="\n")
            table.writerows(map(not_formula, row) for row in self._rows())
        gallery = Gallery(
            images=self.images,
            loops=self.loops,
            models=self.about["models"],
            counts=self.counts,
            errors=self.errors,
            skipped=self.skipped,
        )
        gallery.write(self.folder / GALLERY)
        self._spool.unlink()
        self._loop_spool.unlink()

    def images(self) -> Iterator[dict[str, Any]]:
        """Yield the entries that were added."""
        return _entries(self._spool)

    def loops(self) -> Iterator[dict[str, Any]]:
        return _entries(self._loop_spool)

    def _rows(self) -> Iterator[list[Any]]:
        """A row per lesion or track, and one for each scan or loop without any."""
        columns = [
            "lesion",
            "label",
            "p_malignant",
            "score",
            "x1",
            "y1",
            "x2",
            "y2",
            *_MEASUREMENTS,
        ]
        yield ["source", "frame", *columns, "notice"]
        stills = (entry for entry in self.images() if entry["source"] not in self.loop_sources)
        for entry in chain(stills, self.loops()):
            frame = entry.get("frame")
            lesions = entry.get("lesions") or entry.get("tracks") or []
            rows = [
                [lesion.get("key_frame", frame), *_cells(number, lesion)]
                for number, lesion in enumerate(lesions, 1)
            ]
            for row in rows or [[frame, None, entry["result"], *[None] * (len(columns) - 2)]]:
                cells = [round(cell, 4) if isinstance(cell, float) else cell for cell in row]
                yield [entry["source"], *cells, NOTICE]


def _append(spool: Path, entry: dict[str, Any]) -> None:
    with spool.open("a") as file:
        file.write(json.dumps(entry) + "\n")


def _entries(spool: Path) -> Iterator[dict[str, Any]]:
    with spool.open() as file:
        yield from map(json.loads, file)


def _cells(number: int, lesion: dict[str, Any]) -> list[Any]:
    diagnosis = [lesion["label"], lesion["p_malignant"], lesion["score"]]
    return [number, *diagnosis, *lesion["box"], *(lesion[key] for key in _MEASUREMENTS)]


@contextmanager
def writing(out: OutputFolder, about: dict[str, Any]) -> Iterator[Outputs]:
    """Yield ``Outputs`` that reach ``out`` only when they are whole."""
    with out.writing() as draft:
        outputs = Outputs(draft, about)
        yield outputs
        outputs.finish()

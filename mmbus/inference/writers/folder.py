"""The folder that ``predict`` writes. Entries wait on disk, so memory does not grow with them."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mmbus.findings.predictions import NOTICE
from mmbus.findings.serialiser import write_index
from mmbus.io.outputs import OutputFolder
from mmbus.report.page import render
from mmbus.report.tables import not_formula

TABLE, GALLERY = "findings.csv", "gallery.html"
_SIZES = ("diameter_px", "area_px", "diameter_mm", "area_mm2")
_LONGEST_NAME = 50


class Outputs:
    """Collects the results in ``folder``. ``counts`` are by result."""

    def __init__(self, folder: Path, about: dict[str, Any]) -> None:
        self.folder, self.about = folder, about
        self.counts = Counter[str]()
        self.errors: list[dict[str, str]] = []
        self._taken = Counter[str]()
        self._spool = folder / "entries.jsonl"
        self._spool.touch()

    def name(self, wanted: str, frame: int | None) -> str:
        """Return a file name that no other scan has, on a system that ignores case too."""
        name = re.sub(r"[^\w.()-]+", "_", wanted)[-_LONGEST_NAME:].lstrip(".") or "scan"
        name += "" if frame is None else f"_frame{frame:04d}"
        self._taken[name.casefold()] += 1
        count = self._taken[name.casefold()]
        return name if count == 1 else f"{name}~{count}"

    def picture(self, kind: str, name: str, rgb: np.ndarray) -> str:
        (self.folder / kind).mkdir(exist_ok=True)
        Image.fromarray(rgb).save(self.folder / kind / f"{name}.jpg", quality=92, subsampling=0)
        return f"{kind}/{name}.jpg"

    def add(self, entry: dict[str, Any]) -> None:
        self.counts[entry["result"]] += 1
        with self._spool.open("a") as spool:
            spool.write(json.dumps(entry) + "\n")

    def finish(self) -> None:
        about = self.about | {"errors": self.errors}
        write_index(self.folder, about, images=map(json.loads, self._lines()))
        path = self.folder / TABLE
        with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            table = csv.writer(file, lineterminator="\n")
            table.writerows(map(not_formula, row) for row in self._rows())
        content = {"counts": self.counts, "errors": self.errors, "models": self.about["models"]}
        entries = map(json.loads, self._lines())
        render(self.folder / GALLERY, "gallery.html", title="Findings", entries=entries, **content)
        self._spool.unlink()

    def _lines(self) -> Iterator[str]:
        with self._spool.open() as spool:
            yield from spool

    def _rows(self) -> Iterator[list[Any]]:
        """A row per lesion, and one for each scan without any."""
        columns = ["lesion", "label", "p_malignant", "score", "x1", "y1", "x2", "y2", *_SIZES]
        yield ["source", "frame", *columns, "notice"]
        for entry in map(json.loads, self._lines()):
            rows = [
                [n, e["label"], e["p_malignant"], e["score"], *e["box"], *(e[k] for k in _SIZES)]
                for n, e in enumerate(entry["lesions"] or [], 1)
            ]
            for row in rows or [[None, entry["result"], *[None] * (len(columns) - 2)]]:
                cells = [round(cell, 4) if isinstance(cell, float) else cell for cell in row]
                yield [entry["source"], entry["frame"], *cells, NOTICE]


@contextmanager
def writing(out: OutputFolder, about: dict[str, Any]) -> Iterator[Outputs]:
    """Yield ``Outputs`` that reach ``out`` only when they are whole."""
    with out.writing() as draft:
        outputs = Outputs(draft, about)
        yield outputs
        outputs.finish()

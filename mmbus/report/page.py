"""A report as one HTML file that needs no other."""

import base64
import io
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from PIL import Image

import mmbus
from mmbus.data.dataset import Dataset
from mmbus.data.sites import site_names
from mmbus.io.files import staged, write_text
from mmbus.report.tables import write_table


def write_page(
    folder: Path,
    template: str,
    plots: dict[str, str],
    tables: dict[str, pd.DataFrame],
    **content: Any,
) -> None:
    """Write ``report.html``, and beside it each of its plots and tables."""
    for name, svg in plots.items():
        write_text(folder / "plots" / f"{name}.svg", svg)
    for name, table in tables.items():
        write_table(folder / "tables" / name, table)
    render(folder / "report.html", template, plots=plots, tables=tables, **content)


def render(path: Path, template: str, **content: Any) -> None:
    """Write a page piece by piece, so that ``content`` may hold generators."""
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    pages.filters.update(svg=_svg, jpeg=_jpeg)
    with staged(path) as draft:
        page = pages.get_template(template).stream(version=mmbus.__version__, **content)
        page.dump(str(draft), "utf-8", "backslashreplace")


def describe_split(dataset: Dataset) -> str:
    groups, seed = dataset.manifest["group"].nunique(), dataset.info["seed"]
    scans = f"The {len(dataset.records)} scans form {groups} groups"
    validation = "A fold's validation part is a grouped eighth of the other folds."
    sites = site_names(dataset)
    strata = "label and site" if len(sites) > 1 and "site" in dataset.manifest else "label"
    tested = ", ".join(f"{site} in fold {fold}" for fold, site in enumerate(sites))
    how = {
        "folds": f"Whole groups were split into {len(dataset.folds)} folds, stratified by {strata} "
        f"(seed {seed}). {validation}",
        "site": f"Each fold tests one site: {tested}. {validation}",
        "paper": f"They were split 85/15 at random (seed {seed}), as in the D-Faster R-CNN paper. "
        "Duplicates cross from training to test, so the metrics are too high.",
        "given": "The source's own folds were kept, and no group crosses them.",
        "test-only": "They are for testing only.",
    }[dataset.info["split"]]
    return f"{scans} once each patient, and duplicates found from the pixels, count as one. {how}"


def _svg(text: str) -> str:
    return _data_url("image/svg+xml", text.encode())


def _jpeg(picture: np.ndarray) -> str:
    encoded = io.BytesIO()
    Image.fromarray(picture).save(encoded, "JPEG", quality=85, subsampling=0)
    return _data_url("image/jpeg", encoded.getvalue())


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"

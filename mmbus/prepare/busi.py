"""BUSI's layout: class folders in which ``NAME.png`` has ``NAME_mask.png``, ``NAME_mask_1.png``."""

import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from mmbus.errors import MmbusError
from mmbus.io.images import SUFFIXES
from mmbus.prepare.dataset import LABELS

MASK_NAME = re.compile(r"(.+)_mask(?:_\d+)?", re.IGNORECASE)
LANDMARK = "benign (1)_mask.png"
WHERE_TO_GET = """Download BUSI from either of
  https://scholar.cu.edu.eg/?q=afahmy/pages/dataset
  https://www.kaggle.com/datasets/aryashah2k/breast-ultrasound-images-dataset"""


@dataclass(frozen=True)
class Case:
    """A scan in a source, with one mask file per lesion."""

    source: str
    label: str
    image: Path
    masks: list[Path]


def read_cases(folder: Path) -> list[Case]:
    """List the scans below ``folder``, in the order of their classes and numbers."""
    files = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES
        and path.parent.name.lower() in LABELS
        and not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
    ]
    roots = sorted({str(path.parent.parent.relative_to(folder.parent)) for path in files})
    if not roots:
        raise MmbusError(
            "No scans found. Expected folders named benign, malignant and normal, "
            "with NAME.png beside NAME_mask.png."
        )
    if len(roots) > 1:
        raise MmbusError(f"Class folders were found in {' and '.join(roots)}. Give one of them.")

    images, masks = [], defaultdict(list)
    for path in sorted(files, key=_natural_order):
        if match := MASK_NAME.fullmatch(path.stem):
            masks[path.parent / match[1]].append(path)
        else:
            images.append(path)
    cases = [
        Case(
            source=f"{path.parent.name}/{path.name}",
            label=path.parent.name.lower(),
            image=path,
            masks=masks.pop(path.parent / path.stem, []),
        )
        for path in images
    ]
    if masks:
        names = ", ".join(path.name for paths in masks.values() for path in paths)
        raise MmbusError(f"These masks have no image: {names}")
    return cases


def find_download(folder: Path) -> Path | None:
    """Return BUSI's folder or zip, under any name, if ``folder`` holds it."""
    for path in sorted(folder.glob("[!.]*")):
        if path.is_dir():
            if any(path.rglob(LANDMARK)):
                return path.parent if path.name == "benign" else path
        elif zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if any(name.endswith(LANDMARK) for name in archive.namelist()):
                    return path
        elif path.suffix.lower() == ".zip":
            raise MmbusError(f"{path} is not a whole zip file. Download it again.")
    return None


def _natural_order(path: Path) -> tuple[str, str]:
    return path.parent.name.lower(), re.sub(r"\d+", lambda n: n[0].zfill(12), path.name.lower())

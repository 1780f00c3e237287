"""Recognise BUSI's download."""

import zipfile
from pathlib import Path

from mmbus.data.dataset import LABELS
from mmbus.errors import MmbusError

LANDMARK = "benign (1)_mask.png"  # a file that every copy of the download has
WHERE_TO_GET = """Download BUSI from either of
  https://scholar.cu.edu.eg/?q=afahmy/pages/dataset
  https://www.kaggle.com/datasets/aryashah2k/breast-ultrasound-images-dataset"""


def find_download(folder: Path) -> list[Path]:
    """Return BUSI's folder, zip or class folders, under any name, if ``folder`` holds it."""
    for path in sorted(folder.glob("[!.]*")):
        if path.is_dir():
            if not any(path.rglob(LANDMARK)):
                continue
            if path.name == "benign":  # the download was unpacked without its own folder
                return [folder / label for label in LABELS if (folder / label).is_dir()]
            return [path]
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if any(name.endswith(LANDMARK) for name in archive.namelist()):
                    return [path]
        elif path.suffix.lower() == ".zip":
            raise MmbusError(f"{path} is not a whole zip file. Download it again.")
    return []

"""Recognise BUSI's download."""

import zipfile
from pathlib import Path

from mmbus.data.dataset import LABELS
from mmbus.errors import MmbusError

LANDMARK = "benign (1)_mask.png"
WHERE_TO_GET = """Download BUSI from either of
  https://scholar.cu.edu.eg/?q=afahmy/pages/dataset
  https://www.kaggle.com/datasets/aryashah2k/breast-ultrasound-images-dataset"""


def find_download(folder: Path) -> list[Path]:
    """Return BUSI's folder, zip or class folders, under any name, if ``folder`` holds it."""
    for path in sorted(folder.glob("[!.]*")):
        if path.is_dir():
            if any(path.rglob(LANDMARK)):
                classes = [folder / label for label in LABELS if (folder / label).is_dir()]
                return classes if path.name == "benign" else [path]
        elif zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if any(name.endswith(LANDMARK) for name in archive.namelist()):
                    return [path]
        elif path.suffix.lower() == ".zip":
            raise MmbusError(f"{path} is not a whole zip file. Download it again.")
    return []

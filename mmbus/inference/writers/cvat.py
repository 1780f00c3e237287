"""Pre-annotations as CVAT imports them: COCO 1.0 with polygons, beside the scans as PNG."""

import json
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import cv2
import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from mmbus.data.dataset import CLASSES
from mmbus.data.lesion_masks import LesionMask
from mmbus.data.lesions import Lesion
from mmbus.data.rle import decode_mask
from mmbus.data.stamps import stamp
from mmbus.findings.predictions import NOTICE
from mmbus.inference.writers.annotated import Annotated
from mmbus.io.files import write_text

TOLERANCE = 0.9  # pixels by which a polygon may leave the outline, for fewer points to drag


class CocoWriter:
    """Writes each scan as it is added, and the annotations of all at the end."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.categories: list[str] = list(CLASSES)
        self.images: list[dict[str, Any]] = []
        self.annotations: list[dict[str, Any]] = []

    def add(self, annotated: Annotated, subfolder: PurePosixPath) -> None:
        height, width = annotated.shape
        for scan in annotated.scans:
            name = str(subfolder / f"{annotated.names[scan.frame]}.png")
            image = {"id": len(self.images) + 1, "file_name": name}
            self.images.append(image | {"width": width, "height": height})
            lesions = annotated.lesions_in(scan.frame)
            drawn = [self._annotate(lesion, annotated.shape) for lesion in lesions]
            # CVAT writes its own JSON, so only the picture can carry the stamp back.
            text = PngInfo()
            text.add_text("Comment", stamp(drawn))
            path = self.folder / "images/default" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(scan.pixels).save(path, pnginfo=text, compress_level=1)

    def finish(self) -> None:
        categories = enumerate(self.categories, 1)
        content = {
            "info": {"description": f"Model-labelled by mmbus. {NOTICE}"},
            "licenses": [],
            "categories": [{"id": n, "name": name, "supercategory": ""} for n, name in categories],
            "images": self.images,
            "annotations": self.annotations,
        }
        write_text(self.folder / "annotations/instances_default.json", json.dumps(content))

    def _annotate(self, lesion: Lesion, shape: tuple[int, int]) -> Lesion:
        """Annotate the latest image, and return the lesion as it will be read back."""
        x1, y1, x2, y2 = [round(side) for side in lesion.box]
        polygons = _polygons(lesion.mask) if lesion.mask else []
        mask = LesionMask.cropped(decode_mask(polygons, shape)) if polygons else None
        if lesion.label not in self.categories:
            self.categories.append(lesion.label)
        self.annotations.append(
            {
                "id": len(self.annotations) + 1,
                "image_id": len(self.images),
                "category_id": self.categories.index(lesion.label) + 1,
                "segmentation": polygons,
                "bbox": [x1, y1, x2 - x1, y2 - y1],
                "area": int(mask.pixels.sum()) if mask else (x2 - x1) * (y2 - y1),
                "iscrowd": 0,
            }
        )
        return replace(lesion, box=[x1, y1, x2, y2], mask=mask)


def _polygons(mask: LesionMask) -> list[list[int]]:
    """Outline each piece along the corners of its pixels, where COCO's coordinates lie."""
    padded = np.pad(mask.pixels, ((0, 1), (0, 1))).astype(np.uint8)
    corners = cv2.dilate(padded, np.ones((2, 2), np.uint8), anchor=(1, 1))
    contours, _ = cv2.findContours(corners, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    polygons = []
    for contour in contours:
        points = cv2.approxPolyDP(contour, TOLERANCE, closed=True)
        points = points if len(points) > 3 else contour
        polygons.append((points[:, 0] + mask.corner).ravel().tolist())
    return polygons

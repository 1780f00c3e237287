"""What the Segmentation and the measurement report say alike."""

from typing import Any

import highdicom as hd
from pydicom.sr.codedict import codes
from pydicom.uid import generate_uid

import mmbus
from mmbus.findings.predictions import Prediction
from mmbus.inference.writers.annotated import Segment

NAME = "mmbus"
CATEGORY, FINDING = codes.SCT.MorphologicallyAbnormalStructure, codes.SCT.Lesion


def new_series(number: int, contents: str) -> dict[str, Any]:
    """Return highdicom's arguments for an object in a series of its own."""
    return {
        "series_instance_uid": hd.UID(),
        "series_number": number,
        "series_description": f"{NAME} {contents}, automatic, for research only",
        "sop_instance_uid": hd.UID(),
        "instance_number": 1,
        "manufacturer": NAME,
        "manufacturer_model_name": NAME,
        "software_versions": mmbus.__version__,
        "device_serial_number": "none",
    }


def mark_as_research(dataset: Any) -> None:
    dataset.ContentQualification = "RESEARCH"


def thresholds(found: Prediction) -> dict[str, str]:
    threshold = 0.5 if found.threshold is None else found.threshold
    return {"threshold": f"{threshold:.4g}", "min_score": f"{found.min_score:.4g}"}


def tracking_uid(segment: Segment, source: Any) -> str:
    """Return the UID by which a viewer links a segment to its measurements."""
    return generate_uid(entropy_srcs=[source.SOPInstanceUID, segment.name, str(segment.lesion.box)])

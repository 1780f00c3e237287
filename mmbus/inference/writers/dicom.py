"""A DICOM input with a Segmentation and a measurement report that join its study.

These are the only files of mmbus that carry a patient's identity.
"""

import shutil
import warnings
from pathlib import Path
from typing import Any

import pydicom
from pydicom import uid
from pydicom.valuerep import DA, TM

from mmbus.errors import MmbusError
from mmbus.inference.writers.annotated import Annotated
from mmbus.inference.writers.dicom_report import report
from mmbus.inference.writers.dicom_segmentation import segmentation

# A new object must have these, if only empty. Anonymisers often remove them.
_MAY_BE_EMPTY = ("PatientID", "PatientName", "AccessionNumber", "StudyID")
_DATES_AND_TIMES: dict[str, type] = {"PatientBirthDate": DA, "StudyDate": DA, "StudyTime": TM}
_OF_VOLUMES = (
    *("ImagePositionPatient", "FrameOfReferenceUID", "NumberOfFrames"),
    *("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"),
)


def write_dicom(annotated: Annotated, source: Path, name: str, folder: Path) -> None:
    """Write ``NAME.seg.dcm`` if the model gives masks, ``NAME.sr.dcm``, and the scan's copy."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # those about odd values quote the patient's
            tags = _source_tags(source)
            own_class = tags.SOPClassUID
            _present_as_still(tags)
            drawn = segmentation(annotated, tags) if annotated.found.has_mask else None
            measured = report(annotated, tags, drawn)
            folder.mkdir(exist_ok=True)
            for kind, dataset in (("seg", drawn), ("sr", measured)):
                if dataset is not None:
                    _refer_to_class(dataset, own_class)
                    dataset.save_as(folder / f"{name}.{kind}.dcm")
    except (ValueError, TypeError, AttributeError, KeyError) as error:
        raise MmbusError(f"Cannot save the findings of {source} as DICOM: {error}") from error
    shutil.copyfile(source, folder / f"{name}.dcm")


def _source_tags(path: Path) -> Any:
    """Read the header, and complete it so that other objects can refer to it."""
    tags = pydicom.dcmread(path, stop_before_pixels=True, force=True)
    if not tags.get("SOPInstanceUID") or not tags.get("SOPClassUID"):
        raise ValueError("it has no SOP Instance UID or SOP Class UID to refer to")
    tags.decode()
    for keyword in ("StudyInstanceUID", "SeriesInstanceUID"):
        if not tags.get(keyword):
            setattr(tags, keyword, uid.generate_uid(entropy_srcs=[keyword, tags.SOPInstanceUID]))
    for keyword in _MAY_BE_EMPTY:
        tags.setdefault(keyword)
    for keyword, kind in _DATES_AND_TIMES.items():
        setattr(tags, keyword, _valid_or_empty(kind, str(tags.get(keyword) or "")))
    if tags.get("PatientSex") not in ("M", "F", "O"):
        tags.PatientSex = None
    tags.Modality = "US"
    return tags


def _present_as_still(tags: Any) -> None:
    """highdicom knows no retired classes, and takes several frames only as slices of a volume."""
    tags.SOPClassUID = uid.UltrasoundImageStorage
    for keyword in _OF_VOLUMES:
        tags.pop(keyword, None)


def _refer_to_class(dataset: Any, own_class: str) -> None:
    """Put the source's own class back in every reference to it."""
    for element in dataset.iterall():
        is_class = element.keyword == "ReferencedSOPClassUID"
        if is_class and element.value == uid.UltrasoundImageStorage:
            element.value = own_class


def _valid_or_empty(kind: type, text: str) -> str | None:
    """Old scanners write 11:20:00 and 1997.04.24, and anonymisers may write anything."""
    text = text.replace(":" if kind is TM else ".", "")
    try:
        return text if kind(text) is not None else None
    except ValueError:
        return None

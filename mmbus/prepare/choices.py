"""What the user has settled about the sources, by the flags of ``mmbus prepare``."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mmbus.data.dataset import LABELS
from mmbus.data.labels import UNDIAGNOSED
from mmbus.errors import MmbusError
from mmbus.io.tables import column_name

ROLES = ("image", "mask", "label", "fold", "site", "birads", "device", "pixel_mm")
NO_PATIENT, BY_FOLDER = "none", "folder"
DICOM_TAGS = ("PatientID", "PatientName", "StudyInstanceUID", "AccessionNumber")


@dataclass(frozen=True)
class Choices:
    """``labels`` is by class name, and ``columns`` by role."""

    labels: dict[str, str] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    patient: str | None = None
    keep: Sequence[str] = ()
    plain_masks: bool = False


def parse_labels(pairs: Sequence[str]) -> dict[str, str]:
    """Read words such as ``0=benign``."""
    meanings = {}
    for pair in pairs:
        name, _, label = pair.lower().rpartition("=")
        meanings[name] = label
    if "" in meanings or not set(meanings.values()) <= {*LABELS, UNDIAGNOSED}:
        raise MmbusError(
            "--labels takes NAME=benign, NAME=malignant or NAME=normal, or NAME=lesion for a "
            "lesion without a diagnosis."
        )
    return meanings


def parse_patient(text: str | None) -> str | None:
    """Return a DICOM tag or a keyword in its own spelling, and a column as it was typed."""
    known = {name.lower(): name for name in (NO_PATIENT, BY_FOLDER, *DICOM_TAGS)}
    return known.get(text.lower(), text) if text else None


def parse_columns(pairs: Sequence[str]) -> dict[str, str]:
    """Read words such as ``label=Biopsy``. With ``site=``, no column is the site."""
    parts = [pair.partition("=") for pair in pairs]
    if not all(equals and role.lower() in ROLES for role, equals, _ in parts):
        raise MmbusError(
            f"--columns takes ROLE=COLUMN, with these roles: {', '.join(ROLES)}. "
            "The patient's column is given with --patient."
        )
    return {role.lower(): column_name(heading) for role, _, heading in parts}

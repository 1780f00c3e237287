"""Lesions without a diagnosis, and the label that a scan gets from its lesions."""

from collections.abc import Iterable

UNDIAGNOSED = "lesion"
# A scan is not known to be benign while one of its lesions has no diagnosis.
_BY_CONCERN = ("normal", "benign", UNDIAGNOSED, "malignant")


def scan_label(lesion_labels: Iterable[str]) -> str:
    """Return the label of the most worrying lesion, or "normal" without any."""
    return max(lesion_labels, key=_BY_CONCERN.index, default="normal")

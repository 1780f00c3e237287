"""What ``prepare`` can find wrong in a source, and what it does about each."""

from enum import Enum
from typing import NamedTuple

LEFT_OUT = "left out"


class Kind(Enum):
    """A kind of finding: its heading, and what is done."""

    UNREADABLE = "Unreadable files", LEFT_OUT
    MISSING = "Listed images that are not there", LEFT_OUT
    CINE = "Files with several frames", LEFT_OUT
    NO_MASK = "Lesion images without a mask", LEFT_OUT
    BAD_MASK = "Images whose mask cannot be read as a lesion", LEFT_OUT
    EMPTY_MASK = "Lesion images whose masks are empty", LEFT_OUT
    MARKED_NORMAL = "Normal images with a lesion in their mask", LEFT_OUT
    SIZE = "Images that are not the size of their mask", LEFT_OUT
    OTHER_CLASS = "Images whose label contradicts their mask", LEFT_OUT
    EXCLUDED = "Images on the exclusion list", LEFT_OUT
    NO_IMAGE = "Masks without an image", "not used"
    UNLISTED = "Images without a label", "not used"
    REPLACED = "DICOM Segmentations that a later or corrected one replaces", "not used"
    SPARE_MASK = "Empty masks beside filled ones", "not used"
    TABLE = "Tables that were skipped", "not used"
    COLUMN = "Columns that were skipped", "not used; see --keep, --columns and --patient"
    BACKGROUND = "Masks whose background is not black", "the lesion is what differs from it"
    RIM = "Masks with a rim of 255", "the rim is not part of the lesion"
    OUTLINE = "Masks that are outlines", "filled"
    CLASS_VALUES = "Values that give the class in masks", "held against each label"
    SEVERAL = "Masks with separate lesions", "split into one mask each"
    SCREEN = "Screens, dual views and very wide scans", "a model sees each scan area apart"
    OUTSIDE = "Lesions that reach outside the scan area", "a model does not see that part"
    MODEL_LABELLED = "Model-labelled scans", "kept, though no one has corrected their labels"
    UNANNOTATED = "Images without annotations", "taken as normal"
    NO_DIAGNOSIS = "Lesion images without a diagnosis", "kept, for segmenters; see --labels"
    NO_PATIENT = "Images without a patient, where others have one", "grouped by their pixels only"
    SPELLING = "Images whose patient is also written in another way", "taken as one patient"
    PATH_PATIENT = "Names of folders or files that were taken as patients", "see --patient"
    ONE_TAG = "DICOM tags with one value in every file", "not used for patients"
    FOLDERS = "Folders named for a split", "pooled, and split into leak-free folds"
    CONFLICT = "Groups of duplicates with conflicting labels", "kept as labelled"

    def __init__(self, heading: str, action: str) -> None:
        self.heading, self.action = heading, action


class Problem(NamedTuple):
    kind: Kind
    source: str
    detail: str = ""

    def describe(self) -> str:
        """Return its file, with the cause if that is in a mask."""
        in_mask = self.kind in (Kind.BAD_MASK, Kind.OTHER_CLASS)
        return f"{self.source} ({self.detail})" if in_mask else self.source


class Fault(Exception):
    """Why a scan is left out."""

    def __init__(self, kind: Kind, detail: str = "") -> None:
        self.kind, self.detail = kind, detail

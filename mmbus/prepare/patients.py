"""Who is one patient: by a table's ids, by sites, and by DICOM tags."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from mmbus.errors import MmbusError
from mmbus.io.dicom import is_dicom
from mmbus.io.names import words
from mmbus.prepare.audit import Kind, Problem
from mmbus.prepare.cases import Case
from mmbus.prepare.choices import DICOM_TAGS, NO_PATIENT


@dataclass(frozen=True)
class Patients:
    """Scans that share a key of ``named`` or of ``tagged`` are one patient's.

    The keys may identify people. Only ``shown`` is for the manifest.
    """

    named: list[str]
    tagged: list[str]
    shown: list[str]
    problems: list[Problem]


def identify(cases: Sequence[Case], choice: str | None, test_only: bool) -> Patients:
    """Return the patients of cases that could be read. ``choice`` is the flag ``--patient``."""
    sites = [patient_key(case.details.get("site", "")) for case in cases]
    ids = [patient_key(case.patient) for case in cases]
    named = _within_sites(ids, sites)
    tags = [_tag(case, choice) for case in cases]
    tagged = _within_sites(tags, sites)

    pseudonyms = _pseudonyms(cases, named, tagged)

    first_spelling: dict[str, str] = {}
    shown, problems = [], []
    for case, plain, name, tag in zip(cases, ids, named, tagged, strict=True):
        spelling = first_spelling.setdefault(name, case.patient)
        recurs_at_other_site = name != plain
        site = f"{case.details['site']}:" if recurs_at_other_site else ""
        shown.append(pseudonyms.get(name or tag, site + spelling))
        if case.patient != spelling:
            problems.append(Problem(Kind.SPELLING, case.source, shown[-1]))

    if placeholder := _placeholder_tag(tags, choice):
        names_under_it = {name for name, tag in zip(named, tags, strict=True) if name and tag}
        if len(names_under_it) > 1:  # the table tells them apart, so the tag can be dropped
            tagged = [""] * len(cases)
            problems.append(Problem(Kind.ONE_TAG, placeholder))
        elif not test_only:
            raise MmbusError(
                f"Every DICOM file has the same {placeholder}, as after some anonymisers, so they "
                "would all be one patient. List the patients in a table, or say what tells them "
                "apart: --patient PatientName, StudyInstanceUID, AccessionNumber, folder or none."
            )
    return Patients(named, tagged, shown, problems)


def _pseudonyms(cases: Sequence[Case], named: list[str], tagged: list[str]) -> dict[str, str]:
    """Number the patients whose keys must not be stored: DICOM tags, and people's names.

    A table's name for a patient with a tag may be that very tag, so it is replaced too. Unlike a
    hash, a running number can't be traced back by guessing.
    """
    pseudonyms: dict[str, str] = {}
    for case, name, tag in zip(cases, named, tagged, strict=True):
        if tag or (name and case.patient_is_secret):
            prefix = "dicom" if tag else "patient"
            pseudonyms.setdefault(name or tag, f"{prefix}-{len(pseudonyms) + 1:04d}")
    return pseudonyms


def patient_key(text: str) -> str:
    """Return what is the same in ``P-001``, ``p 1`` and ``P1``."""
    if re.fullmatch(r"[1-9]\d{0,2}([,. ]\d{3})+", text):  # a spreadsheet's 1,002
        text = re.sub(r"\D", "", text)
    without_leading_zeros = [re.sub(r"^0+(?=\d)", "", word) for word in words(text)]
    return " ".join(without_leading_zeros) or text


def _within_sites(keys: list[str], sites: list[str]) -> list[str]:
    """Tell apart an id at two sites. Where one of its scans has no site, it stays one patient."""
    seen_at = defaultdict(set)
    for key, site in zip(keys, sites, strict=True):
        seen_at[key].add(site)
    recurring = {key for key, seen in seen_at.items() if key and len(seen) > 1 and "" not in seen}
    return [
        f"{site}/{key}" if key in recurring else key for key, site in zip(keys, sites, strict=True)
    ]


def _tag(case: Case, choice: str | None) -> str:
    """Return the name and value of the first DICOM tag that tells this patient from others."""
    if choice == NO_PATIENT or not is_dicom(case.image):
        return ""
    import pydicom

    names = [choice] if choice in DICOM_TAGS else DICOM_TAGS[:3]
    tags = pydicom.dcmread(case.image, stop_before_pixels=True, force=True)
    for name in (name for name in names if name in tags):
        # Raw bytes: pydicom's warnings about an odd value would quote it.
        if value := bytes(tags.get_item(name).value or b"").strip(b"\0 "):
            return f"{name}:{patient_key(value.decode()) if value.isascii() else value.hex()}"
    return ""


def _placeholder_tag(tags: list[str], choice: str | None) -> str | None:
    """Return the name of a tag with one value in all DICOM files, if those are most of the set."""
    counts = Counter(filter(None, tags))
    if len(counts) != 1 or counts.total() <= max(1, len(tags) / 2) or choice in DICOM_TAGS:
        return None
    (tag,) = counts
    name, _, _ = tag.partition(":")
    return name

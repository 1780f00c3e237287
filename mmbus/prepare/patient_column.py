"""Which column of a table names the patient. A wrong choice puts a patient in two folds."""

import re
from collections import defaultdict
from collections.abc import Collection

from mmbus.data.folds import MIN_GROUPS
from mmbus.errors import MmbusError
from mmbus.io.names import listed
from mmbus.io.tables import Table, column_name
from mmbus.prepare.choices import BY_FOLDER, NO_PATIENT
from mmbus.prepare.source import Source

_ID = r"(id|ids|uid|no|nr|n|num|number|code|key|index|idx|identifier|ref|name|hash|pseudonym)"
_ANON = r"(anon[a-z]*|pseudo[a-z]*|unique|original|new|hospital|study|de)"
_PERSON = r"(pa[tcz]i[eë]nt(e|s|in|en)?|(pat|pt)(?=_?(id|n|c))|subj(ect)?|participant|person|woman)"
# Headings that name the patient for certain, such as patient_id, id_paciente and anon_subject.
_PATIENT = re.compile(rf"({_ANON}_?|{_ID}_(de_|of_)?)?{_PERSON}(_?({_ID}|{_ANON}))*|mrn|p_?id")
_CASE = re.compile(rf"case(_?{_ID})?")
# Headings of other ids, which might stand for the patient.
_GROUPING = re.compile(
    rf"(.*_)?{_ID}|.*[a-z]{{3}}id|study|exam(ination)?|accession|record|lesion|nodule|video|group"
    r"|pat|pt"
)
_MENTION = re.compile(r"pa[tcz]i[eë]nt|subject")
_ABOUT_PATIENT = re.compile(r"age|sex|gender|birth|weight|height|size|position|history|consent")
_NOT_PEOPLE = re.compile(
    r"class|categor|label|site|device|scanner|probe|hospital|cent(er|re)|frame|slice|view|fold"
    r"|reader|rater|annotator|solid|valid|fluid"
)
_CODE = re.compile(r"[^\W\d]+[-_ ]?\d+")  # a value such as P-012
_IDENTIFYING = re.compile(r"name|mrn")


def names_patients(column: str) -> bool:
    return bool(_PATIENT.fullmatch(column))


def identifies(column: str) -> bool:
    """Whether a column holds people's names or hospital numbers, which are never stored."""
    return bool(_IDENTIFYING.search(column))


def patient_column(table: Table, source: Source, taken: Collection[str]) -> str | None:
    """Return the patient's column, if there is one, from those that are not ``taken``."""
    if given := source.choices.patient:
        if given in (NO_PATIENT, BY_FOLDER) or column_name(given) not in table.headings:
            return None
        source.columns_found.add(column_name(given))
        return column_name(given)
    free = [name for name in table.headings if name not in taken and any(table.values(name))]
    named = [name for name in free if names_patients(column_name(table.headings[name]))]
    if named:
        chosen = min(named, key=identifies)  # an id rather than a name, if there is one
        rivals = named
    else:
        chosen = next(filter(_CASE.fullmatch, free), "")
        rivals = [name for name in free if _could_group(name, table.values(name))]
    # A rival matters only if it joins scans that the chosen column keeps apart.
    if rivals := [name for name in rivals if _joins_more(table, name, chosen)]:
        headings = [table.headings[name] for name in (chosen, *rivals) if name]
        raise MmbusError(
            f"In {table.path.name}, {' or '.join(headings)} could be the patient, whose scans must "
            f"stay in one fold. Say which, as in --patient {rivals[0]}, or add --patient none."
        )
    if chosen:
        _check_filled(table, chosen)
    return chosen or None


def _could_group(name: str, values: list[str]) -> bool:
    """Whether a column looks like an id, by its name or by its values."""
    distinct = set(values) - {""}
    if len(distinct) < MIN_GROUPS:
        return False
    if _MENTION.search(name):
        return not _ABOUT_PATIENT.search(name)
    if _NOT_PEOPLE.search(name):
        return False
    are_codes = len(distinct) > max(4, len(values) / 50) and all(map(_CODE.fullmatch, distinct))
    return are_codes or bool(_GROUPING.fullmatch(name) or _CASE.fullmatch(name))


def _joins_more(table: Table, rival: str, chosen: str) -> bool:
    """Whether one value of the ``rival`` column has several patients of the ``chosen`` one."""
    patients_of: dict[str, set[object]] = defaultdict(set)
    for number, row in enumerate(table.rows):
        if row[rival]:
            patient = row[chosen] if chosen else ""
            patients_of[row[rival]].add(patient or number)  # a row without a patient is its own
    return any(len(patients) > 1 for patients in patients_of.values())


def _check_filled(table: Table, column: str) -> None:
    """Merged cells, and tables that name each patient once, leave the rows below blank."""
    values = table.values(column)
    filled = [value for value in values if value]
    each_named_once = len(set(filled)) == len(filled)
    if values[0] and each_named_once and len(filled) < len(values):
        blank = [row.place for row in table.rows if not row[column]]
        raise MmbusError(
            f"{table.headings[column]} is blank in {listed(blank[:3])}, which could mean the "
            f"patient above. Fill in each row, or if they are unknown add --patient {column}."
        )

"""What the values in a source's mask files mean."""

from collections.abc import Sequence

from mmbus.errors import MmbusError
from mmbus.io.label_maps import itksnap_classes
from mmbus.io.names import listed
from mmbus.prepare.cases import AS_DRAWN, Case
from mmbus.prepare.drawings import find_classes
from mmbus.prepare.source import Source


def mask_classes(source: Source, cases: Sequence[Case]) -> dict[int, str]:
    """Return each value's label: by ITK-SNAP's names, by ``--labels``, or by the scans' labels."""
    if described := _described(source):
        return described
    if any(case.label == AS_DRAWN for case in cases):
        given = source.choices.labels
        return {int(name): label for name, label in given.items() if name.isdecimal()}
    return {} if source.choices.plain_masks else find_classes(cases)


def _described(source: Source) -> dict[int, str]:
    texts = [path for path in source.lists({".txt", ".label"}) if path not in source.used]
    files = {path: names for path in texts if (names := itksnap_classes(path))}
    if not files:
        return {}
    source.used.update(files)
    path, names = next(iter(files.items()))
    if any(other != names for other in files.values()):
        places = [source.name_from_top(each) for each in files]
        raise MmbusError(f"{listed(places)} name the values in the masks differently. Keep one.")
    return {value: source.labels.of_number(value, names, path.name) for value in names}

"""Find the areas of a picture that a model should see. In doubt, a margin is kept."""

from collections.abc import Sequence

import numpy as np

from mmbus.data.areas import seams
from mmbus.data.areas.area import Area
from mmbus.data.areas.edges import Outline, outline
from mmbus.data.areas.tissue import Tissue
from mmbus.data.keypoints import to_grey
from mmbus.io.spacing import Region

TIDY_SHARE = 0.7  # a scan that fills this much of a black picture is tidy
THIN = 0.02  # so is one with borders of any shade up to this share of a side
DARK = 24  # a margin that is brighter than this is not black
LEAST_DEPTH = 0.6  # of a scan that fades into black, as a share of its width
WIDEST = 3.3  # a view that is more times as wide as it is high is tiled
TILE = 1.5  # a tile's width over its height
REGION_SHARE = 0.8  # of the tissue, which valid regions hold


def find_areas(pixels: np.ndarray, regions: Sequence[Region] = ()) -> list[Area]:
    """Return each view of a scan, or the tiles of a very wide one. A tidy scan is one whole area.

    ``regions`` are those of a DICOM file. They are the views, unless the pixels contradict them.
    """
    grey = to_grey(pixels)
    tissue = Tissue(grey)
    views = _views(grey, tissue)
    stated = _stated_views(regions, Area.whole(grey.shape))
    if stated and tissue.amount(stated) >= REGION_SHARE * tissue.amount(views):
        views = [part for view in stated for part in _divided(grey, view)]
    return [tile for view in sorted(views) for tile in _tiles(view)]


def _stated_views(regions: Sequence[Region], whole: Area) -> list[Area]:
    """A region that covers the screen says nothing, and one within another is a Doppler box."""
    areas = set()
    for region in regions:
        x1, y1, x2, y2 = region.box  # x2 and y2 lie within the region
        if 0 <= x1 < x2 <= whole.x2 and 0 <= y1 < y2 <= whole.y2:
            areas.add(Area.around([(x1, y1, min(x2 + 1, whole.x2), min(y2 + 1, whole.y2))]))
    return _joined([area for area in areas if area.size < 0.9 * whole.size])


def _views(grey: np.ndarray, tissue: Tissue) -> list[Area]:
    whole = Area.whole(grey.shape)
    outlines = [outline(grey, core) for core in tissue.cores()]
    areas = _joined([_deepened(each, whole) for each in outlines])
    views = _without_thumbnails(areas, [each.core for each in outlines])
    if not views or (len(views) == 1 and _is_tidy(views[0], outlines, whole)):
        views = [whole]
    return [part for view in views for part in _divided(grey, view)]


def _deepened(found: Outline, whole: Area) -> Area:
    """Where a scan fades into a black margin, give it a usual depth."""
    area, bottom = found.area, found.edges[3]
    if bottom.is_sharp:
        return area
    usual = area.y1 + round(LEAST_DEPTH * min(area.width, 3 * area.height))
    return area._replace(y2=min(max(area.y2, usual), whole.y2))


def _joined(areas: list[Area]) -> list[Area]:
    """Make one of areas that overlap by more than their rims."""
    joined: list[Area] = []
    for area in sorted(areas, key=lambda each: -each.size):
        same = [other for other in joined if other.overlap(area) > 0.1 * area.size]
        joined = [other for other in joined if other not in same]
        joined.append(Area.around([area, *same]))
    return joined


def _without_thumbnails(areas: list[Area], cores: list[Area]) -> list[Area]:
    """Keep the areas that are about as large as the main one, or whose tissue is.

    A narrow one at the main one's height is a part of it, which a shadow has cut off.
    """
    if not areas:
        return []
    main, *_ = large = _large(areas)
    large_cores = _large(cores)
    parts, others = [main], []
    for area in areas:
        is_level = abs(area.y1 - main.y1) < 0.03 * main.height and area.height > main.height / 2
        if area != main and (area in large or any(map(area.overlap, large_cores))):
            others.append(area)
        elif is_level:
            parts.append(area)
    return _joined([Area.around(parts), *others])


def _large(areas: list[Area]) -> list[Area]:
    """Return the broadest area, and then those of about its size. A strip is long, but narrow."""
    main, *others = sorted(areas, key=lambda area: -min(area.width, area.height))
    return [main] + [
        area
        for area in others
        if (area.width >= 0.7 * main.width or area.height >= 0.7 * main.height)
        and min(area.width, area.height) >= 0.5 * min(main.width, main.height)
    ]


def _is_tidy(view: Area, outlines: list[Outline], whole: Area) -> bool:
    """Whether all that lies around a view is a narrow border, or may be its own shadow."""
    left, _, right, _ = edges = outlines[0].edges
    shares = [
        view.x1 / whole.width,
        view.y1 / whole.height,
        1 - view.x2 / whole.width,
        1 - view.y2 / whole.height,
    ]
    if any(share > THIN and edge.level > DARK for share, edge in zip(shares, edges, strict=True)):
        return False
    if min(shares[:3]) > 3 * THIN:  # a margin all round
        return False
    width = 1 - shares[0] * left.is_sharp - shares[2] * right.is_sharp
    return width * (1 - shares[1]) >= TIDY_SHARE and shares[1] < 5 * THIN


def _divided(grey: np.ndarray, view: Area) -> list[Area]:
    """Split a dual view. Its halves may differ in size, so each is searched again."""
    if columns := seams.between_columns(grey[view.window]):
        end, start = (view.x1 + column for column in columns)
        halves = view._replace(x2=end), view._replace(x1=start)
    elif rows := seams.between_rows(grey[view.window]):
        end, start = (view.y1 + row for row in rows)
        halves = view._replace(y2=end), view._replace(y1=start)
    else:
        return [view]
    return [
        Area(*half.to_picture(part))
        for half in halves
        for part in _views(grey[half.window], Tissue(grey[half.window]))
    ]


def _tiles(view: Area) -> list[Area]:
    """Tiles overlap by half or more, so a lesion on the edge of one is in the middle of another."""
    if view.width <= WIDEST * view.height:
        return [view]
    width = round(TILE * view.height)
    count = int(np.ceil(2 * (view.width - width) / width)) + 1
    starts = np.linspace(view.x1, view.x2 - width, count).round().astype(int).tolist()
    return [view._replace(x1=start, x2=start + width) for start in starts]

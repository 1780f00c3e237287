"""Tell tissue from the rest of a screen, by its texture. It works on a sample of the pixels."""

import cv2
import numpy as np

from mmbus.data.areas.area import Area

SAMPLES = 260  # along the side of a square picture
MIN_PATCH = 0.005  # of the picture
MINOR_PATCH = 0.15  # of the largest patch
INK = 100  # the least contrast of text
_ROW, _COLUMN, _SQUARE = (np.ones(shape, np.uint8) for shape in ((1, 7), (7, 1), (7, 7)))


class Tissue:
    """``mask`` says for every ``step``-th pixel of a grey picture whether it surely is tissue.

    A median filter wipes out text and lines. What then still varies both across and downwards is
    tissue: a margin varies in neither direction, and a grey bar or a panel's edge in only one.
    """

    def __init__(self, grey: np.ndarray) -> None:
        self.step = max(1, round(np.sqrt(grey.size) / SAMPLES))
        samples = np.ascontiguousarray(grey[:: self.step, :: self.step])
        smooth = cv2.medianBlur(samples, 5)
        across = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, _ROW)
        down = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, _COLUMN)
        varies = ((np.minimum(across, down) > 1) & ~_is_text(samples)).view(np.uint8)
        self.mask = cv2.morphologyEx(varies, cv2.MORPH_OPEN, _SQUARE)

    def cores(self) -> list[Area]:
        """Return the solid middle of each large patch of tissue, the largest first."""
        _, numbers, stats, _ = cv2.connectedComponentsWithStats(self.mask, connectivity=4)
        sizes = stats[1:, cv2.CC_STAT_AREA]
        least = max(MIN_PATCH * self.mask.size, MINOR_PATCH * sizes.max(initial=0))
        large = [index for index in np.argsort(-sizes) if sizes[index] >= least]
        return [self._core(numbers == index + 1) for index in large]

    def amount(self, areas: list[Area]) -> int:
        """Count the samples of tissue that lie in any of these areas."""
        inside = np.zeros_like(self.mask)
        for area in areas:
            inside[Area(*(side // self.step for side in area)).window] = 1
        return int(np.count_nonzero(inside & self.mask))

    def _core(self, patch: np.ndarray) -> Area:
        x1, x2 = self._solid_span(np.count_nonzero(patch, axis=0))
        y1, y2 = self._solid_span(np.count_nonzero(patch, axis=1))
        return Area(x1, y1, x2, y2)

    def _solid_span(self, counts: np.ndarray) -> tuple[int, int]:
        """Leave out thin offshoots, and the rim by which the filters may have widened a patch."""
        solid = np.flatnonzero(counts >= counts.max() / 4)
        first, last = int(solid[0]), int(solid[-1])
        rim = min(3, (last - first) // 3)
        return (first + rim) * self.step, (last - rim) * self.step + 1


def _is_text(samples: np.ndarray) -> np.ndarray:
    """Dense text survives a median filter. But it has two far shades, and little between them."""
    darkest, brightest = cv2.erode(samples, _SQUARE), cv2.dilate(samples, _SQUARE)
    contrast = brightest - darkest
    is_extreme = np.minimum(samples - darkest, brightest - samples) <= contrast // 6
    is_ink_or_paper = (is_extreme & (contrast >= INK)).view(np.uint8)
    return cv2.boxFilter(is_ink_or_paper, -1, (9, 9), normalize=False) > 0.55 * 9 * 9

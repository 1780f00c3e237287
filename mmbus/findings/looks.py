"""A scan's evidence from several looks of one network, on PyTorch or on ONNX Runtime."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mmbus.findings import places
from mmbus.findings.evidence import Evidence, mean_map, resized

Maps = tuple[np.ndarray, np.ndarray, float]
# From a grey square and its box planes to the log-odds of lesion, malignancy and presence.
Look = Callable[[np.ndarray, np.ndarray], Maps]
_OUTSIDE = -20.0  # the log-odds of a lesion away from the user's box
_BOX_SLACK = 0.25  # how far a lesion may reach past that box, as a share of its sides


@dataclass(frozen=True)
class Looks:
    """The sides, in pixels, at which the network sees a scan. They are multiples of 56.

    Args:
        sizes: For a still. These looks are averaged, and every second one is mirrored.
        close_up_size: For a further look at the best place that they find, or ``None``.
        quick_size: The one look at a frame of a cine loop.
        box_sizes: For the close-up of a user's box, averaged as ``sizes`` are.
    """

    sizes: Sequence[int]
    close_up_size: int | None
    quick_size: int
    box_sizes: Sequence[int]

    def examine(
        self,
        look: Look,
        square: np.ndarray,
        shape: Sequence[int],
        box: Sequence[float] | None = None,
        quick: bool = False,
    ) -> Evidence:
        """``square`` is a scan of this (H, W), squeezed. ``box`` is in the scan's own pixels."""
        if box is not None:
            maps = self._boxed(look, square, np.divide(box, np.tile(shape[1::-1], 2)))
        elif quick:
            maps = _averaged(look, square, [self.quick_size])
        else:
            maps = self._still(look, square)
        return replace(Evidence.of_maps(shape, *maps), presence_decides=True)

    def _still(self, look: Look, square: np.ndarray) -> Maps:
        """The close-up has half of the say within its window, and half of that on presence."""
        lesion, malignancy, presence = _averaged(look, square, self.sizes)
        if self.close_up_size is None:
            return lesion, malignancy, presence
        window = places.window(places.surroundings(places.best_place(lesion)), len(square))
        crop = square[window]
        *close_maps, close_presence = _averaged(look, crop, [self.close_up_size])
        lesion, malignancy = resized(lesion, square.shape), resized(malignancy, square.shape)
        for whole, close in zip((lesion, malignancy), close_maps, strict=True):
            whole[window] = (whole[window] + resized(close, crop.shape)) / 2
        return lesion, malignancy, (presence + close_presence) / 2

    def _boxed(self, look: Look, square: np.ndarray, box: np.ndarray) -> Maps:
        """Return the maps of a close-up of the box, laid into maps of the whole square."""
        rows, columns = window = places.window(places.surroundings(box), len(square))
        crop = square[window]
        corner, sides = np.tile([columns.start, rows.start], 2), np.tile(crop.shape[::-1], 2)
        inner_box = (box * len(square) - corner) / sides
        close_lesion, close_malignancy, presence = _averaged(look, crop, self.box_sizes, inner_box)

        lesion = np.full(square.shape, _OUTSIDE, np.float32)
        lesion[window] = resized(close_lesion, crop.shape)
        slack = _BOX_SLACK * (box[2:] - box[:2])
        away = np.ones(square.shape, bool)
        away[places.window((box + np.append(-slack, slack)).clip(0, 1), len(square))] = False
        lesion[away] = _OUTSIDE
        malignancy = np.full(square.shape, close_malignancy.mean(), np.float32)
        malignancy[window] = resized(close_malignancy, crop.shape)
        return lesion, malignancy, presence


def _averaged(
    look: Look, square: np.ndarray, sizes: Sequence[int], box: np.ndarray | None = None
) -> Maps:
    seen = []
    for number, size in enumerate(sizes):
        run = _mirrored(look) if number % 2 else look
        seen.append(run(places.view(square, size), places.box_planes(box, size)))
    lesions, malignancies, presences = zip(*seen, strict=True)
    return mean_map(lesions), mean_map(malignancies), float(np.mean(presences))


def _mirrored(look: Look) -> Look:
    def flipped(values: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(values[..., ::-1])

    def run(view: np.ndarray, planes: np.ndarray) -> Maps:
        lesion, malignancy, presence = look(flipped(view), flipped(planes))
        return flipped(lesion), flipped(malignancy), presence

    return run

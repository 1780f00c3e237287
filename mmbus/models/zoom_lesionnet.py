"""LesionNet at several sizes, and close up around a lesion that the user points at."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from mmbus.findings import places
from mmbus.findings.evidence import Evidence
from mmbus.findings.looks import Looks
from mmbus.models.heads.lesion import Logits
from mmbus.models.lesionnet import LesionNet
from mmbus.registry import register

# How far each side of a box is moved in training, as a share of the box.
_PLACE_JITTER, _BOX_JITTER = 0.25, 0.12


@register("MODELS", "mmseg")
class ZoomLesionNet(LesionNet):
    """Takes large grey squares, and resizes or crops them for each look.

    Its backbone takes any size, and its head has ``image_channels=3``: the scan and a box on it.
    A training step looks at each whole scan, and then closely at some. A close-up shows a true
    lesion, or the first look's best place, which on a normal scan is the hardest tissue in it.

    Args:
        sizes, close_up_sizes: A training step draws one of each.
        close_up_share: The share of a batch that gets a close-up.
        true_share: How often the close-up of a lesion scan is centred on a true lesion.
        presence_cut: The log-odds of presence from which a scan has a finding, until it is fitted.
        test_cfg: The fields of ``Looks``.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        close_up_sizes: Sequence[int],
        test_cfg: dict[str, Any],
        close_up_share: float = 0.5,
        true_share: float = 0.6,
        presence_cut: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.sizes, self.close_up_sizes = sizes, close_up_sizes
        self.close_up_share, self.true_share = close_up_share, true_share
        self.looks = Looks(**test_cfg)
        self.register_buffer("presence_cut", torch.tensor(float(presence_cut)))

    def logits(self, inputs: Tensor, planes: Tensor | None = None) -> Logits:
        """One look, with any box as ``places.box_planes`` gives it."""
        logits = self.head.calibrated(self._decode(*self.encode(inputs), planes))
        return logits._replace(presence=logits.presence - self.presence_cut)

    def evidence(self, scan: Tensor, sample: Any) -> Evidence:
        def look(view: np.ndarray, planes: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
            inputs = scan.new_tensor(view)[None, None]
            return self.logits(inputs, scan.new_tensor(planes)[None]).of_one_scan()

        square = _arrays(scan)[0].astype(np.uint8)
        box, quick = sample.get("box"), sample.get("quick", False)
        return self.looks.examine(look, square, sample.ori_shape, box, quick)

    def loss(self, inputs: Tensor, masks: Tensor, malignant: Tensor) -> dict[str, Tensor]:
        size = int(np.random.choice(self.sizes))
        whole = self._decode(*self.encode(_resized(inputs, size)))
        losses = self.head.loss(whole, _resized(masks, size).round(), malignant)
        if count := int(np.ceil(self.close_up_share * len(inputs))):
            chosen = (each[:count] for each in (inputs, masks, malignant, whole.lesion))
            losses |= self._close_up_loss(*chosen)
        return losses

    def _decode(
        self, scans: Tensor, maps: Sequence[Tensor], planes: Tensor | None = None
    ) -> Logits:
        if planes is None:
            planes = torch.zeros_like(scans).expand(-1, places.BOX_PLANES, -1, -1)
        return self.head(torch.cat([scans, planes], 1), maps)

    def _close_up_loss(
        self, inputs: Tensor, masks: Tensor, malignant: Tensor, found: Tensor
    ) -> dict[str, Tensor]:
        size = int(np.random.choice(self.close_up_sizes))
        windows = list(map(self._close_up_window, _arrays(found.nan_to_num()), _arrays(masks > 0)))
        scans, maps = self.encode(_cropped(inputs, windows, size))
        masks = _cropped(masks, windows, size).round()
        losses = self.head.loss(self._decode(scans, maps), masks, malignant)
        losses = {f"close_up.{name}": loss for name, loss in losses.items()}
        return losses | {"loss_box": self._box_loss(scans, maps, masks)}

    def _close_up_window(self, found: np.ndarray, mask: np.ndarray) -> places.Window:
        if mask.any() and np.random.rand() < self.true_share:
            _, box = places.pick_lesion(mask)
        else:
            box = places.best_place(found)
        return places.window(places.surroundings(_jittered(box, _PLACE_JITTER)), len(mask))

    def _box_loss(self, scans: Tensor, maps: Sequence[Tensor], masks: Tensor) -> Tensor:
        """The mask loss of one lesion in each close-up that has any, given its rough box."""
        arrays = _arrays(masks > 0)
        rows = [row for row, mask in enumerate(arrays) if mask.any()]
        if not rows:
            return masks.new_zeros(())
        pieces, boxes = zip(*(places.pick_lesion(arrays[row]) for row in rows), strict=True)
        planes = [places.box_planes(_jittered(box, _BOX_JITTER), masks.shape[2]) for box in boxes]
        maps = [each[rows] for each in maps]
        logits = self._decode(scans[rows], maps, masks.new_tensor(np.stack(planes)))
        targets = masks.new_tensor(np.stack(pieces))[:, None]
        return sum(self.head.mask_loss(logits, targets).values())


def _arrays(maps: Tensor) -> np.ndarray:
    """From (B, 1, H, W) on any device to (B, H, W)."""
    return maps[:, 0].detach().cpu().numpy()


def _jittered(box: np.ndarray, share: float) -> np.ndarray:
    return box + np.tile(box[2:] - box[:2], 2) * np.random.uniform(-share, share, 4)


def _cropped(images: Tensor, windows: Sequence[places.Window], size: int) -> Tensor:
    pairs = zip(images, windows, strict=True)
    return torch.cat([_resized(image[None, :, ys, xs], size) for image, (ys, xs) in pairs])


def _resized(images: Tensor, size: int) -> Tensor:
    return F.interpolate(images, (size, size), mode="bilinear", antialias=True)

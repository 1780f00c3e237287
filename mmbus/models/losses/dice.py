"""Dice loss on the lesion. With one output channel, mmseg's own scores the background."""

from torch import Tensor, nn

from mmbus.registry import register


@register("MODELS", "mmseg")
class LesionDiceLoss(nn.Module):
    """One minus the soft Dice of each image that has a lesion, averaged over those images.

    Dice is undefined on a normal image, so pair this with a cross-entropy.
    """

    def __init__(self, loss_weight: float = 1.0, loss_name: str = "loss_dice") -> None:
        super().__init__()
        self.loss_weight = loss_weight
        self.loss_name = loss_name

    def forward(
        self, logits: Tensor, target: Tensor, weight: Tensor | None = None, ignore_index: int = 255
    ) -> Tensor:
        """``logits`` is (B, 1, H, W), and ``target`` (B, H, W) with 1 for the lesion.

        ``weight`` is (B, H, W): how much each pixel counts, by mmseg's pixel ``sampler``.
        """
        target = target.flatten(1)
        lesion = (target == 1).float()
        predicted = logits.float().flatten(1).sigmoid() * (target != ignore_index)
        counts = 1 if weight is None else weight.flatten(1)
        area = (counts * lesion).sum(1)
        overlap = (counts * predicted * lesion).sum(1)
        dice = 2 * overlap / ((counts * predicted).sum(1) + area).clamp(min=1)
        has_lesion = area > 0
        return self.loss_weight * ((1 - dice) * has_lesion).sum() / has_lesion.sum().clamp(min=1)

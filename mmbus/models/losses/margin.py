"""The margin loss of UCapsNet (equation 3)."""

from torch import Tensor, nn
from torch.nn import functional as F

from mmbus.registry import register


@register("MODELS", "mmpretrain")
class MarginLoss(nn.Module):
    """Pushes the true class's score above ``upper``, and the others' below ``lower``."""

    def __init__(self, upper: float = 0.9, lower: float = 0.1, absent_weight: float = 0.5) -> None:
        super().__init__()
        self.upper, self.lower, self.absent_weight = upper, lower, absent_weight

    def forward(self, scores: Tensor, target: Tensor, avg_factor: int | None = None) -> Tensor:
        """``scores`` is (B, classes) in [0, 1]. ``target`` is (B,) labels, or one-hot."""
        present = F.one_hot(target, scores.shape[1]) if target.ndim == 1 else target
        too_low = (self.upper - scores).relu().square()
        too_high = (scores - self.lower).relu().square()
        losses = present * too_low + self.absent_weight * (1 - present) * too_high
        return losses.sum() / (avg_factor or len(scores))

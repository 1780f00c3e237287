"""The capsule block of UCapsNet (section 4.2.3)."""

from collections.abc import Sequence
from typing import Any

from mmpretrain.models import ClsHead
from torch import Tensor, nn

from mmbus.errors import MmbusError
from mmbus.models.heads.routing import EPSILON, AgreementRouting, DenseRouting, squash
from mmbus.registry import register

ROUTINGS = {"dense": DenseRouting, "agreement": AgreementRouting}
GLOROT_NORMAL = {"type": "Xavier", "layer": ["Conv2d", "Linear"], "distribution": "normal"}


@register("MODELS", "mmpretrain")
class CapsuleHead(ClsHead):
    """Primary capsules from a feature map, routed to a score in [0, 1] per class.

    Args:
        in_channels, feature_size: The feature map's width, and its side in pixels.
        filters, kernel_size, stride: The convolution that makes the primary capsules.
        capsule_dims: The length of a primary capsule's vector.
        routing: "dense" for the paper's step-by-step account, or "agreement".
        rounds: Rounds of routing.
        routing_cfg: Its ``width``, and for dense routing its ``dropout``.
    """

    def __init__(
        self,
        num_classes: int = 2,
        in_channels: int = 192,
        feature_size: int = 32,
        filters: int = 256,
        kernel_size: int = 9,
        stride: int = 2,
        capsule_dims: int = 8,
        routing: str = "dense",
        rounds: int = 3,
        routing_cfg: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        kwargs.setdefault("loss", {"type": "mmpretrain.MarginLoss"})
        kwargs.setdefault("init_cfg", GLOROT_NORMAL)
        super().__init__(**kwargs)
        if routing not in ROUTINGS:
            raise MmbusError(f"routing is {routing!r}, but must be one of {list(ROUTINGS)}.")
        self.capsule_dims = capsule_dims
        self.primary = nn.Conv2d(in_channels, filters, kernel_size, stride)
        side = (feature_size - kernel_size) // stride + 1
        num_capsules = side * side * filters // capsule_dims
        self.routing = ROUTINGS[routing](
            num_capsules, capsule_dims, num_classes, rounds, **(routing_cfg or {})
        )

    def pre_logits(self, feats: Sequence[Tensor]) -> Tensor:
        """Return the (B, N, D) primary capsules."""
        maps = self.primary(feats[-1]).permute(0, 2, 3, 1)
        return squash(maps.reshape(len(maps), -1, self.capsule_dims))

    def forward(self, feats: Sequence[Tensor]) -> Tensor:
        return self.routing(self.pre_logits(feats))

    def _get_predictions(self, cls_score: Tensor, data_samples: list[Any] | None) -> list[Any]:
        """Scale the scores to sum to 1: mmpretrain applies a softmax, so it gets logarithms."""
        return super()._get_predictions((cls_score + EPSILON).log(), data_samples)

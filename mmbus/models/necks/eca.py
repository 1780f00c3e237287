"""Efficient channel attention (Wang et al., 2020)."""

from typing import Any

from timm.layers import EcaModule

from mmbus.registry import register


@register("MODELS")
class ECA(EcaModule):
    """timm's module, registered for the ``attention`` of ``ConcatFuse``.

    ``kernel_size`` follows from ``channels`` unless it is given. timm would overrule it.
    """

    def __init__(self, channels: int, kernel_size: int | None = None, **kwargs: Any) -> None:
        if kernel_size is None:
            super().__init__(channels, **kwargs)
        else:
            super().__init__(None, kernel_size, **kwargs)

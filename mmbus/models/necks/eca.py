"""Efficient channel attention (Wang et al., 2020)."""

from timm.layers import EcaModule

from mmbus.registry import register


@register("MODELS")
class ECA(EcaModule):
    """timm's module, registered for the ``attention`` of ``ConcatFuse``."""

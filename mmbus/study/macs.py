"""Count a network's multiply-adds."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

# torch's counter knows fused attention on a GPU, but not this kernel, which came with torch 2.3.
_CPU_ATTENTION = getattr(torch.ops.aten, "_scaled_dot_product_flash_attention_for_cpu", None)


def count_macs(work: Callable[[], object]) -> float:
    """Return the multiply-adds of the convolutions, products and attention that ``work`` runs."""
    formulas = {_CPU_ATTENTION: _attention_flops}
    with FlopCounterMode(display=False, custom_mapping=formulas) as counter:
        work()
    return counter.get_total_flops() / 2


def _attention_flops(
    query: torch.Size, key: torch.Size, value: torch.Size, *_: Any, **__: Any
) -> int:
    """Each shape is (batch, heads, tokens, channels)."""
    pairs = math.prod(query[:3]) * key[2]
    return 2 * pairs * (query[3] + value[3])

"""Count what the host does in a detector's RPN and RoI stages. On a GPU that bounds the speed."""

from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

# Their result, or its shape, depends on values that the host has to wait for.
_WAITING = {"_local_scalar_dense", "nonzero", "masked_select", "_unique2", "nms", "equal"}
_INDEXING = {"index", "index_put_", "index_put"}


class HostWork(TorchDispatchMode):
    """Counts operations, and those among them that would make the host wait for a GPU."""

    def __init__(self) -> None:
        super().__init__()
        self.operations = self.synchronisations = 0

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = op.overloadpacket.__name__
        by_mask = name in _INDEXING and any(
            i is not None and i.dtype == torch.bool for i in args[1]
        )
        self.operations += not op.is_view
        self.synchronisations += name in _WAITING or by_mask
        return op(*args, **kwargs or {})


def head_work(model: Any, inputs: torch.Tensor, data_samples: list[Any]) -> HostWork:
    """Count the forward pass and losses of everything behind the neck."""
    with torch.no_grad():
        features = model.extract_feat(inputs)
    model.extract_feat = lambda _: features
    with HostWork() as work:
        model.loss(inputs, data_samples)
    del model.extract_feat
    return work

"""The stock module behind each faster one. A checkpoint loads in either."""

import copy
from typing import Any

STOCK = {
    "FusedPVT": "PVT",
    "SparseRPNHead": "RPNHead",
    "BatchedRoIHead": "StandardRoIHead",
    "GatherRoIExtractor": "SingleRoIExtractor",
    "WindowBBoxHead": "Shared2FCBBoxHead",
    "FusedAdam": "Adam",
}


def to_stock(settings: Any) -> Any:
    """Return a copy of part of a config, with the stock modules and the default memory layout."""
    if not isinstance(settings, dict):
        return copy.deepcopy(settings)
    stock = type(settings)({key: to_stock(value) for key, value in settings.items()})
    stock.pop("channels_last", None)
    if stock.get("type") in STOCK:
        stock["type"] = STOCK[stock["type"]]
    return stock

"""Find a metric among logged values, whose keys are ``PREFIX/NAME``."""

from mmbus.errors import MmbusError


def find_key(metrics: dict[str, float], name: str) -> str | None:
    """Return the key of a metric that is named with or without its prefix, or ``None``."""
    if name in metrics:
        return name
    keys = [key for key in metrics if key.endswith(f"/{name}")]
    if len(keys) > 1:
        raise MmbusError(f"Validation logs {name} more than once: {', '.join(keys)}.")
    return keys[0] if keys else None

"""Speckled phantom scans in BUSI's layout. They exercise the code, and resemble no patient."""

from pathlib import Path

import cv2
import numpy as np

from mmbus.io.images import write_png


def write_phantoms(folder: Path, counts: dict[str, int], seed: int = 0) -> None:
    """Write ``counts[label]`` scans of each label, with their masks."""
    rng = np.random.default_rng(seed)
    for label, count in counts.items():
        for number in range(1, count + 1):
            scan, mask = phantom(label, rng)
            write_png(folder / label / f"phantom {number}.png", scan)
            write_png(folder / label / f"phantom {number}_mask.png", mask)


def phantom(label: str, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return a scan and its mask.

    A benign lesion is smooth and brightens the tissue behind it. A malignant one is spiculated
    and casts a shadow.
    """
    shape = int(rng.integers(180, 220)), int(rng.integers(230, 270))
    echo = np.exp(
        0.3 * _blurred_noise(rng, shape, 16, 3) + 0.15 * _blurred_noise(rng, shape, 25, 25)
    )
    echo *= np.linspace(1.25, 0.6, shape[0])[:, None]
    mask = np.zeros(shape, bool)
    if label != "normal":
        mask = _outline(rng, shape, spiculated=label == "malignant")
        behind = cv2.GaussianBlur(mask.cumsum(0) / mask.sum(0).max(), (0, 0), 3)
        echo *= 1 + behind * (0.5 if label == "benign" else -0.4)
        echo *= 1 - rng.uniform(0.75, 0.92) * cv2.GaussianBlur(mask.astype(float), (0, 0), 1.2)
    speckle = np.hypot(_blurred_noise(rng, shape, 1.5, 0.7), _blurred_noise(rng, shape, 1.5, 0.7))
    return (105 * (echo * speckle) ** 0.65).clip(0, 255).astype(np.uint8), mask


def _outline(rng: np.random.Generator, shape: tuple[int, int], spiculated: bool) -> np.ndarray:
    centre = rng.uniform(0.3, 0.7, 2) * shape
    y, x = np.indices(shape) - centre[:, None, None]
    y /= rng.uniform(0.8, 1.1) if spiculated else rng.uniform(0.55, 0.8)
    angle = np.arctan2(y, x) + rng.uniform(0, 2 * np.pi)
    radius = 1 + 0.06 * np.sin(2 * angle)
    if spiculated:
        spikes = rng.integers(7, 12) * (angle + 0.2 * np.sin(3 * angle))
        radius = radius - 0.3 + 0.55 * ((1 + np.cos(spikes)) / 2) ** 2
    return np.hypot(y, x) < rng.uniform(26, 46) * radius


def _blurred_noise(
    rng: np.random.Generator, shape: tuple[int, int], x: float, y: float
) -> np.ndarray:
    noise = cv2.GaussianBlur(rng.standard_normal(shape, np.float32), (0, 0), sigmaX=x, sigmaY=y)
    return noise / noise.std()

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
    height, width = int(rng.integers(180, 220)), int(rng.integers(230, 270))
    shape = height, width
    layers = _blurred_noise(rng, shape, sigma_x=16, sigma_y=3)
    patches = _blurred_noise(rng, shape, sigma_x=25, sigma_y=25)
    echo = np.exp(0.3 * layers + 0.15 * patches)
    echo *= np.linspace(1.25, 0.6, height)[:, None]  # it fades with depth

    mask = np.zeros(shape, bool)
    if label != "normal":
        mask = _lesion_mask(rng, shape, spiculated=label == "malignant")
        # How much lesion the sound has passed through on its way down, from 0 to 1.
        behind = cv2.GaussianBlur(mask.cumsum(axis=0) / mask.sum(axis=0).max(), (0, 0), 3)
        echo *= 1 + behind * (0.5 if label == "benign" else -0.4)
        darkness = rng.uniform(0.75, 0.92)
        echo *= 1 - darkness * cv2.GaussianBlur(mask.astype(float), (0, 0), 1.2)

    # Speckle is the amplitude of a complex noise, and a scanner compresses the range for display.
    real = _blurred_noise(rng, shape, sigma_x=1.5, sigma_y=0.7)
    imaginary = _blurred_noise(rng, shape, sigma_x=1.5, sigma_y=0.7)
    grey = 105 * (echo * np.hypot(real, imaginary)) ** 0.65
    return grey.clip(0, 255).astype(np.uint8), mask


def _lesion_mask(rng: np.random.Generator, shape: tuple[int, int], spiculated: bool) -> np.ndarray:
    """Draw a flat oval, or a round star. Its ``outline`` is the radius at each angle."""
    centre = rng.uniform(0.3, 0.7, 2) * shape
    y, x = np.indices(shape) - centre[:, None, None]
    height_to_width = rng.uniform(0.8, 1.1) if spiculated else rng.uniform(0.55, 0.8)
    y /= height_to_width
    angle = np.arctan2(y, x) + rng.uniform(0, 2 * np.pi)
    outline = 1 + 0.06 * np.sin(2 * angle)
    if spiculated:
        spikes = rng.integers(7, 12)
        uneven_angle = angle + 0.2 * np.sin(3 * angle)
        outline = outline - 0.3 + 0.55 * ((1 + np.cos(spikes * uneven_angle)) / 2) ** 2
    radius = rng.uniform(26, 46)
    return np.hypot(y, x) < radius * outline


def _blurred_noise(
    rng: np.random.Generator, shape: tuple[int, int], sigma_x: float, sigma_y: float
) -> np.ndarray:
    """Return smooth noise with a standard deviation of 1."""
    white = rng.standard_normal(shape, np.float32)
    noise = cv2.GaussianBlur(white, (0, 0), sigmaX=sigma_x, sigmaY=sigma_y)
    return noise / noise.std()

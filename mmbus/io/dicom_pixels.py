"""The frames of a DICOM file as a viewer shows them. ``tags`` is its header, from pydicom."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
import pydicom
from PIL import Image
from pydicom import uid
from pydicom.encaps import generate_frames, parse_basic_offsets, parse_fragments
from pydicom.pixels import apply_color_lut, apply_modality_lut, convert_color_space, iter_pixels

from mmbus.io import video
from mmbus.io.levels import frames_to_8_bits

_LOSSY_JPEG = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit)
_ELEMENT_HEAD = 12  # bytes before the content of compressed pixel data
_CHUNK = 2**20
_SYNTAX_OF_ENCODING = {  # by implicit VR, and little endian
    (True, True): uid.ImplicitVRLittleEndian,
    (False, True): uid.ExplicitVRLittleEndian,
    (False, False): uid.ExplicitVRBigEndian,
}


def shown_frames(path: Path, tags: Any, count: int) -> Iterator[np.ndarray]:
    """Yield 8-bit grey or RGB frames."""
    kind = tags.PhotometricInterpretation
    decode = partial(_decode, path, tags, count)
    if tags.file_meta.get("TransferSyntaxUID") in uid.MPEGTransferSyntaxes:
        frames = _video_frames(path)
    elif kind == "PALETTE COLOR":
        palette = _palette(tags)
        frames = (palette[pixels] for pixels in decode())
    elif tags.SamplesPerPixel == 1 and _has_window(tags):
        frames = (_windowed(pixels, tags) for pixels in decode())
    else:
        frames = frames_to_8_bits(decode, count, tags.get("BitsStored"))
    for pixels in frames:
        yield 255 - pixels if kind == "MONOCHROME1" else pixels


def _decode(path: Path, tags: Any, count: int) -> Iterator[np.ndarray]:
    """Yield the stored values, with YBR as RGB. An ordinary file is read a frame at a time."""
    syntax = tags.file_meta.get("TransferSyntaxUID")
    is_partial = tags.PhotometricInterpretation == "YBR_PARTIAL_422"
    is_colour_jpeg = syntax in _LOSSY_JPEG and tags.SamplesPerPixel == 3
    is_streamable = tags.preamble and syntax and syntax != uid.DeflatedExplicitVRLittleEndian
    source: Any = path if is_streamable and not is_partial else _read_whole(path)
    if is_colour_jpeg and _decodes_to_rgb(path, count):
        return iter_pixels(source, raw=True, decoding_plugin="pillow")
    if is_partial:
        source.PhotometricInterpretation = "YBR_FULL_422"  # the same layout, which pydicom knows
        return map(_partial_to_rgb, iter_pixels(source, raw=True))
    return iter_pixels(source)


def _video_frames(path: Path) -> Iterator[np.ndarray]:
    """MPEG pixel data is one video in fragments. They are joined on disk, as it may be long."""
    with _compressed_pixels(path) as file, TemporaryFile() as joined:
        parse_basic_offsets(file)
        for start in parse_fragments(file)[1]:
            file.seek(start)
            _, length = struct.unpack("<II", file.read(8))
            for done in range(0, length, _CHUNK):
                joined.write(file.read(min(_CHUNK, length - done)))
        joined.seek(0)
        yield from (pixels for pixels, _ in video.decode(joined))


@contextmanager
def _compressed_pixels(path: Path) -> Iterator[Any]:
    """Open a file at the start of its pixel data's fragments."""
    with path.open("rb") as file:
        pydicom.dcmread(file, stop_before_pixels=True, force=True)
        file.seek(_ELEMENT_HEAD, io.SEEK_CUR)
        yield file


def _read_whole(path: Path) -> Any:
    """A file without a header names no transfer syntax, but its tags show their encoding."""
    dataset: Any = pydicom.dcmread(path, force=True)
    if not dataset.file_meta.get("TransferSyntaxUID"):
        if "PixelData" in dataset and dataset["PixelData"].is_undefined_length:
            raise ValueError("it is compressed, but has no file header to say how")
        dataset.file_meta.TransferSyntaxUID = _SYNTAX_OF_ENCODING[dataset.original_encoding]
    return dataset


def _decodes_to_rgb(path: Path, count: int) -> bool:
    """Pillow turns a JPEG with an Adobe marker into RGB, and pydicom would convert that again."""
    with _compressed_pixels(path) as file:
        first = next(generate_frames(file, number_of_frames=count))
    markers = Image.open(io.BytesIO(first)).info
    return "adobe_transform" in markers and (markers["adobe_transform"] == 1 or "jfif" in markers)


def _partial_to_rgb(pixels: np.ndarray) -> np.ndarray:
    """In YBR_PARTIAL, brightness runs from 16 to 235, and the two colours from 16 to 240."""
    full = (pixels - np.array([16, 128, 128])) * 255 / [219, 224, 224] + [0, 128, 128]
    return convert_color_space(full.round().clip(0, 255).astype(np.uint8), "YBR_FULL", "RGB")


def _palette(tags: Any) -> np.ndarray:
    """Return the 8-bit colour of each stored value. Some 16-bit palettes use fewer bits."""
    values = np.arange(2**tags.BitsAllocated).astype(f"u{tags.BitsAllocated // 8}")
    colours = apply_color_lut(values, tags)[..., :3]
    bits = next(count for count in (8, 10, 12, 16) if int(colours.max()) < 2**count)
    return (colours >> (bits - 8)).astype(np.uint8)


def _has_window(tags: Any) -> bool:
    return bool(tags.get("WindowWidth")) and tags.get("WindowCenter") is not None


def _windowed(pixels: np.ndarray, tags: Any) -> np.ndarray:
    centre, width = (float(np.ravel(each)[0]) for each in (tags.WindowCenter, tags.WindowWidth))
    shares = (apply_modality_lut(pixels, tags) - (centre - 0.5)) / max(width - 1, 1) + 0.5
    return (shares.clip(0, 1) * 255).round().astype(np.uint8)

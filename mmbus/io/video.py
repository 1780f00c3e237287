"""Cine loops that are saved as video. PyAV is imported on first use, which keeps others quick."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from mmbus.errors import MmbusError
from mmbus.io.images import Scan, check_size, without_idle_colour

SUFFIXES = {".mp4", ".m4v", ".mov", ".avi"}
# Only formats that hold their frames themselves. A playlist would open other files.
_FORMATS = "mov,mp4,avi,mpeg,mpegts,mpegvideo,h264,hevc"
_END_SLACK = 1.5  # frames by which a whole video may end before its header says


def read(path: Path) -> Iterator[Scan]:
    try:
        with path.open("rb") as file:
            for number, (pixels, aspect) in enumerate(decode(file)):
                yield Scan(without_idle_colour(pixels), number, pixel_aspect=aspect, in_loop=True)
    except (OSError, ValueError) as error:
        raise MmbusError(f"Cannot read {path}: {error}") from error


def decode(file: IO[bytes]) -> Iterator[tuple[np.ndarray, float]]:
    """Yield RGB frames as a player shows them, each with a pixel's height over its width."""
    import av

    count, end = 0, 0
    try:
        with av.open(file, "r", options={"format_whitelist": _FORMATS}) as container:
            if not container.streams.video:
                raise ValueError("it holds no video")
            stream = container.streams.video[0]
            check_size(stream.codec_context.width, stream.codec_context.height)
            for packet in container.demux(stream):
                end = max(end, (packet.pts or packet.dts or 0) + (packet.duration or 0))
                for frame in packet.decode():
                    yield _upright(frame, float(stream.sample_aspect_ratio or 1))
                    count += 1
            is_whole = count > 0 and _reaches_end(stream, end)
    except (av.FFmpegError, OSError) as error:
        if not count:
            raise ValueError("it is not a video, or is cut short") from error
        raise ValueError(f"it is damaged or cut short, after {count} frames") from error
    if not is_whole:
        raise ValueError(f"it is cut short, after {count} frames")


def _upright(frame: Any, pixel_width: float) -> tuple[np.ndarray, float]:
    turns = round(frame.rotation / 90)
    pixels = np.ascontiguousarray(np.rot90(frame.to_ndarray(format="rgb24"), turns))
    return pixels, pixel_width if turns % 2 else 1 / pixel_width


def _reaches_end(stream: Any, end: int) -> bool:
    """Times are compared, since a video that was trimmed or skips frames shows fewer than it lists.

    An AVI counts its time in frames.
    """
    if not stream.frames or not stream.duration:
        return True
    stated = stream.frames if stream.container.format.name == "avi" else stream.duration
    return end >= (stream.start_time or 0) + stated * (1 - _END_SLACK / stream.frames)

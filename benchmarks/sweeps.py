"""Results on cine loops that are made from still scans, against those on the stills.

    python benchmarks/sweeps.py DATA --fold 0 --model RUN

The scans are from the fold's test part, so give a model that was trained on that fold.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np

import mmbus
from mmbus.data.dataset import Dataset
from mmbus.data.keypoints import to_grey
from mmbus.findings.predictions import NONE
from mmbus.io.images import read_scan

FRAMES = 20
WINDOW = 0.7  # a frame's share of the scan's width


def sweep(scan: np.ndarray) -> Iterator[np.ndarray]:
    """Slide a window from one side of a scan to the other, so lesions come into view and go."""
    height, width = scan.shape[:2]
    window = round(WINDOW * width)
    size = window // 2 * 2, height // 2 * 2  # H.264 needs even sides
    for left in np.linspace(0, width - window, FRAMES):
        yield cv2.getRectSubPix(to_grey(scan), size, (left + window / 2, height / 2))


def write_mp4(path: Path, frames: Sequence[np.ndarray]) -> None:
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=30, options={"preset": "veryfast"})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape
        for pixels in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "gray")))
        container.mux(stream.encode())


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Results on sweeps against those on stills.")
    parser.add_argument("data", type=Path, help="a prepared data set")
    parser.add_argument("--fold", type=int, default=0)
    parser.add_argument("--model", required=True, help="a run or an export")
    parser.add_argument("--scans", type=int, default=12, help="of each label")
    args = parser.parse_args(words)

    records = Dataset(args.data).part(args.fold, "test")
    records = [records[index] for index in np.random.default_rng(0).permutation(len(records))]
    predict = mmbus.load(args.model)
    print("| Scans | Stills with a finding | Loops | Stills called malignant | Loops | Tracks |")
    print("|---|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        for label in ("malignant", "benign", "normal"):
            chosen = [record for record in records if record.label == label][: args.scans]
            stills, loops, tracks = Counter[str](), Counter[str](), 0
            for record in chosen:
                video = Path(folder, "sweep.mp4")
                write_mp4(video, list(sweep(read_scan(record.image))))
                loop = predict.loop(video)
                stills[predict(record.image).label] += 1
                loops[loop.label] += 1
                tracks += len(loop.tracks)
            found = [counts.total() - counts[NONE] for counts in (stills, loops)]
            cells = f"{loops.total()} {label}", *found, stills["malignant"], loops["malignant"]
            print(f"| {' | '.join(map(str, cells))} | {tracks} |", flush=True)


if __name__ == "__main__":
    main()

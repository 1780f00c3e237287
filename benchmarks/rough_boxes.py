"""Print a table for ``mmbus predict --boxes``: each true box, with each side off by up to 10%."""

import sys

import numpy as np

from mmbus.data.dataset import Dataset

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    print("image,x1,y1,x2,y2")
    for record in Dataset(sys.argv[1]).records:
        for box in record.boxes:
            rough = box + np.tile(box[2:] - box[:2], 2) * rng.uniform(-0.1, 0.1, 4)
            print(record.id, *(f"{side:.1f}" for side in rough), sep=",")

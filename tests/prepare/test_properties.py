"""Seeded random collections."""

import cv2
import numpy as np
import pytest
from pycocotools.coco import COCO

from mmbus.data.dataset import LABELS
from mmbus.data.folds import grouped_folds
from mmbus.data.lesions import lesion_box
from mmbus.data.phantoms import phantom
from mmbus.io.images import write_png
from mmbus.io.masks import read_mask
from mmbus.prepare.build import PrepareFlags, prepare
from mmbus.prepare.groups import join


@pytest.mark.parametrize("seed", range(40))
def test_no_patient_or_duplicate_crosses_a_split(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(12, 300)
    labels = rng.choice(LABELS, count, p=rng.dirichlet([1, 1, 1]))
    patients = [str(n or "") for n in rng.integers(0, count, count)]
    hashes = [str(n) for n in rng.integers(0, 5 * count, count)]
    pairs = rng.integers(0, count, (count // 8, 2)).tolist()
    folds = np.array(grouped_folds(labels, np.array(join(hashes, pairs, patients)), seed))
    assert ((folds == "test").sum(0) == 1).all()
    for parts in folds:
        assert set(parts) == {"train", "val", "test"}
        assert all(parts[a] == parts[b] for a, b in pairs)
        for keys in (patients, hashes):
            known = [(key, part) for key, part in zip(keys, parts, strict=True) if key]
            assert len(set(known)) == len(dict(known))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("seed", range(3))
def test_recropped_copies_stay_together_and_masks_survive_two_round_trips(seed, tmp_path):
    rng, rows, drawn = np.random.default_rng(seed), ["image,mask,label,patient"], {}
    for n in range(16):
        if n % 4 != 1:
            label = str(rng.choice(LABELS[:2]))
            scan, mask = phantom(label, rng)
        else:
            x, y = rng.integers(3, 15, 2)
            scan, mask = cv2.GaussianBlur(scan, (3, 3), 0.5)[y:, x:], mask[y:, x:]
        write_png(tmp_path / f"scans/{n}.png", scan)
        write_png(tmp_path / f"scans/m{n}.png", mask)
        rows.append(f"{n}.png,m{n}.png,{label},{rng.integers(40)}")
        drawn[f"{n}.png"] = mask
    (tmp_path / "scans/list.csv").write_text("\n".join(rows))
    first = prepare(tmp_path / "scans", tmp_path / "first", PrepareFlags(seed=seed))
    parts = first.manifest.filter(like="part_")
    assert (parts.groupby(first.manifest["patient"]).nunique() == 1).all(axis=None)
    assert np.array_equal(parts[::4], parts[1::4])
    for record in first.records:
        assert np.array_equal(record.mask(), drawn[record.source])
        assert record.boxes.tolist() == [lesion_box(read_mask(path)) for path in record.masks]

    listing = (first.root / "coco/fold0_train.json").rename(first.root / "train.json")
    second = prepare(listing, tmp_path / "second", PrepareFlags(test_only=True))
    assert len(COCO(listing).anns) == sum(len(record.boxes) for record in second.records)
    for a, b in zip(first.part(0, "train"), second.records, strict=True):
        assert np.array_equal(a.mask(), b.mask()) and np.array_equal(a.boxes, b.boxes)

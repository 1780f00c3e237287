import numpy as np
import pytest

from mmbus.data.folds import grouped_folds, paper_split
from mmbus.errors import MmbusError

LABELS = np.repeat(["benign", "malignant", "normal"], [440, 210, 130])
GROUPS = np.array([f"g{i // 2 if i % 6 < 2 else i + 1000}" for i in range(780)])


def test_folds_are_stratified_and_never_divide_a_group():
    folds = grouped_folds(LABELS, GROUPS, seed=0)
    assert (np.sum([parts == "test" for parts in folds], axis=0) == 1).all()
    for parts in folds:
        assert len(set(zip(GROUPS, parts, strict=True))) == len(set(GROUPS))
        for label in set(LABELS):
            assert (parts[label == LABELS] == "test").mean() == pytest.approx(0.2, abs=0.015)
            assert (parts[label == LABELS] == "val").mean() == pytest.approx(0.1, abs=0.015)


def test_the_seed_alone_decides_the_folds():
    order = np.random.permutation(780)
    folds = np.array(grouped_folds(LABELS, GROUPS, 0))
    assert np.array_equal(folds[:, order], grouped_folds(LABELS[order], GROUPS[order], 0))
    assert not np.array_equal(folds, grouped_folds(LABELS, GROUPS, 1))


def test_the_papers_split_tests_on_fifteen_percent_and_still_validates_apart():
    (parts,) = paper_split(LABELS, np.arange(780).astype(str), 0)
    assert (parts[LABELS != "normal"] == "test").sum() == round(0.15 * 650)
    assert set(parts) == {"train", "val", "test"}


def test_too_few_scans_are_refused():
    with pytest.raises(MmbusError, match="Too few distinct scans"):
        grouped_folds(LABELS[:3], GROUPS[:3], 0)

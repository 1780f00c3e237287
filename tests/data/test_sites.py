import numpy as np
import pytest
from support import small_scan

from mmbus.data.folds import grouped_folds, site_folds, site_strata
from mmbus.errors import MmbusError
from mmbus.io.images import write_png
from mmbus.prepare.build import PrepareFlags, prepare

LABELS = np.array(["benign", "malignant", "normal"] * 40)
GROUPS = np.arange(120).astype(str)
SITES = np.array(["b"] * 90 + ["a"] * 30)
NAMES = [f"{number}.png" for number in range(120)]


def test_each_fold_gets_its_share_of_each_site_and_label():
    for parts in grouped_folds(site_strata(LABELS, GROUPS, SITES), GROUPS, 0):
        assert ((parts == "test") & (SITES == "a") & (LABELS == "malignant")).sum() == 2


@pytest.mark.parametrize("sites", [np.full(120, "a"), GROUPS, LABELS])
def test_sites_that_say_nothing_leave_the_folds_alone(sites):
    folds = grouped_folds(site_strata(LABELS, GROUPS, sites), GROUPS, 0)
    assert np.array_equal(folds, grouped_folds(LABELS, GROUPS, 0))


def test_a_group_at_two_sites_is_named():
    groups = np.where(GROUPS == "119", "0", GROUPS)
    with pytest.raises(MmbusError, match=r"0.png \(b\) and 119.png \(a\)"):
        site_folds(LABELS, groups, SITES, NAMES, 0)
    with pytest.raises(MmbusError, match="two sites or more"):
        site_folds(LABELS, GROUPS, np.full(120, "a"), NAMES, 0)


def test_each_source_is_tested_in_a_fold_of_its_own(tmp_path):
    sources = [tmp_path / name for name in ("south", "east", "north")]
    for seed in range(12):
        for ending, pixels in zip(("", "_mask"), small_scan(seed), strict=True):
            write_png(sources[seed % 3] / "benign" / f"{seed}{ending}.png", pixels)
    dataset = prepare(sources, tmp_path / "out", PrepareFlags(split="site"))
    for fold, site in enumerate(["east", "north", "south"]):
        assert [record.site for record in dataset.part(fold, "test")] == [site] * 4
        assert dataset.part(fold, "val")

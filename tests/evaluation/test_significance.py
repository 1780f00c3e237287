"""The p-values against textbook tests, and their level on simulated models that are alike."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from mmbus.data.dataset import Record
from mmbus.evaluation.bootstrap import resample
from mmbus.evaluation.comparison import Resamples, ScoredModel
from mmbus.evaluation.diagnosis import Diagnosis
from mmbus.evaluation.scorer import Scorer
from mmbus.evaluation.significance import bootstrap_p, effective_groups, holm, sign_flip_p
from mmbus.findings.predictions import Prediction


def scans(malignant, groups):
    rest = dict(hash="", twins=frozenset(), width=9, height=9, image=Path(), pixel_mm=None)
    return [
        Record(str(n), str(n), "malignant" if cancer else "benign", str(group), lesions=[], **rest)
        for n, (cancer, group) in enumerate(zip(malignant, groups, strict=True))
    ]


def model(resamples, *seeds):
    repeats = {
        seed: Scorer(resamples.records, [Prediction(p_malignant=p) for p in probabilities])
        for seed, probabilities in enumerate(seeds)
    }
    return ScoredModel("model", repeats, resamples)


def delong_p(malignant, first, second):
    def wins(p):
        return (np.sign(p[malignant][:, None] - p[~malignant]) + 1) / 2

    gaps = wins(first) - wins(second)
    variance = sum(gaps.mean(axis).var(ddof=1) / gaps.shape[1 - axis] for axis in (0, 1))
    return 2 * stats.norm.sf(abs(gaps.mean()) / np.sqrt(variance))


def alike_models(rng, malignant, groups):
    """Two equally good models. Each errs on a whole patient at a time, and on another scale."""
    errors = rng.normal(size=(2, groups.max() + 1))[:, groups]
    odds = malignant - 0.5 + errors + 0.3 * rng.normal(size=errors.shape)
    return expit(odds[0]), expit(3 * odds[1])


@pytest.mark.parametrize("seed", range(3))
def test_independent_scans_give_the_p_values_of_delong_and_mcnemar(seed):
    rng, malignant = np.random.default_rng(seed), np.arange(300) < 100
    shared = 1.5 * malignant - 0.75 + rng.normal(size=300)
    first, second = (expit(shared + noise * rng.normal(size=300)) for noise in (0.5, 0.9))
    resamples = Resamples(scans(malignant, range(300)))
    found = model(resamples, second).minus(model(resamples, first))
    z_scores = stats.norm.isf([found["auc"].p / 2, delong_p(malignant, first, second) / 2])
    assert z_scores[0] == pytest.approx(z_scores[1], rel=0.07)
    changes = ((second >= 0.5) * 1 - (first >= 0.5))[malignant]
    mcnemar = stats.binomtest(np.sum(changes > 0), np.count_nonzero(changes)).pvalue
    assert found["sensitivity"].p == pytest.approx(mcnemar, abs=0.015)


def test_independent_scans_give_the_p_values_of_wilcoxon():
    rng = np.random.default_rng(0)
    samples = [rng.normal(0.2, 1, size) for size in (8, 13, *[80] * 20)]
    wilcoxon = [stats.wilcoxon(gaps).pvalue for gaps in samples]
    of_ranks = [sign_flip_p(np.sign(gaps) * stats.rankdata(abs(gaps))) for gaps in samples]
    assert of_ranks[:2] == pytest.approx(wilcoxon[:2])
    assert of_ranks == pytest.approx(wilcoxon, abs=0.015)
    assert stats.spearmanr([sign_flip_p(gaps) for gaps in samples], wilcoxon).statistic > 0.9


@pytest.mark.parametrize(
    ("sizes", "least"),
    [([1] * 60, 0.02), ([5] * 40, 0.02), ([5] * 12, 0), ([30, 20, 10] + [1, 2, 3] * 9, 0)],
    ids=["independent", "patients", "few patients", "unequal patients"],
)
def test_models_that_are_alike_differ_at_most_one_time_in_twenty(sizes, least):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    malignant = groups % 3 == 0
    labels = np.where(malignant, "malignant", "benign")
    weights = resample(groups, 200)
    count = min(effective_groups(groups[malignant]), effective_groups(groups[~malignant]))
    of_auc, of_accuracy = [], []
    for _ in range(300):
        first, second = (Diagnosis(labels, p) for p in alike_models(rng, malignant, groups))
        gaps = first._auc(first.p, weights) - second._auc(second.p, weights)
        of_auc.append(bootstrap_p(gaps, count) or 1)
        gaps = first.per_scan["accuracy"] - second.per_scan["accuracy"]
        of_accuracy.append(sign_flip_p(np.bincount(groups, gaps)))
    rates = np.mean(np.array([of_auc, of_accuracy]) <= 0.05, axis=1)
    assert rates.max() <= 0.075  # two standard errors above 5%
    assert rates[0] >= least


def test_more_scans_of_the_same_patients_and_more_seeds_add_no_certainty():
    rng, groups = np.random.default_rng(1), np.arange(30)
    malignant = groups % 2 == 0
    first, second = alike_models(rng, malignant, groups)
    once = Resamples(scans(malignant, groups))
    expected = model(once, second).minus(model(once, first))
    often = Resamples(scans(malignant.repeat(4), groups.repeat(4)))
    found = model(often, *[second.repeat(4)] * 2).minus(model(often, *[first.repeat(4)] * 3))
    for name in ("auc", "accuracy", "brier", "ppv"):
        assert found[name].p == pytest.approx(expected[name].p)


def test_a_clean_sweep_of_a_few_patients_is_not_significant():
    malignant = np.arange(8) < 4
    resamples = Resamples(scans(malignant, range(8)))
    found = model(resamples, malignant * 1.0).minus(model(resamples, np.zeros(8)))
    assert (found["sensitivity"].p, found["auc"].p, found["specificity"].p) == (1 / 8, 1 / 8, 1)
    assert found["normals_marked"].p is None


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert holm([0.6, 0.7]) == [1, 1]

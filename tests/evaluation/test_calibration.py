from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import expit

from mmbus.evaluation.calibration import fit
from mmbus.findings.predictions import Prediction


def held_out(count):
    """Scans of each label, whose log-odds of malignancy are twice too sure."""
    labels = np.repeat(["benign", "malignant", "normal"], count)
    odds = np.random.normal(np.where(labels == "malignant", 2, -2), 2)
    scores = expit(np.random.normal(np.where(labels == "normal", -2, 2)))
    predictions = [
        Prediction(p_malignant=p, lesion_score=score)
        for p, score in zip(expit(2 * odds), scores, strict=True)
    ]
    return [SimpleNamespace(label=label) for label in labels], predictions


def test_the_thresholds_keep_their_promise_on_new_scans():
    fitted = fit(*held_out(2000), sensitivity=0.9, cancers_unmarked=0.02)
    cancers = held_out(2000)[1][2000:4000]
    called = np.mean([each.p_malignant >= fitted["best_threshold"] for each in cancers])
    missed = np.mean([each.lesion_score < fitted["lesion_threshold"] for each in cancers])
    assert (called, missed) == (pytest.approx(0.9, abs=0.03), pytest.approx(0.02, abs=0.012))
    assert fitted["temperature"] == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize(
    ("count", "names"),
    [
        (14, []),
        (48, ["temperature", "best_threshold"]),
        (49, ["temperature", "best_threshold", "lesion_threshold"]),
    ],
)
def test_nothing_is_fitted_on_too_few_scans(count, names):
    assert list(fit(*held_out(count), sensitivity=0.9, cancers_unmarked=0.02)) == names

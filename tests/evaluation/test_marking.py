from dataclasses import astuple
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import binomtest

from mmbus.data.lesions import Lesion
from mmbus.evaluation.bootstrap import plain, resample
from mmbus.evaluation.intervals import estimates
from mmbus.evaluation.marking import Marking
from mmbus.findings.predictions import Prediction

LABELS = ["malignant"] * 4 + ["benign"] + ["normal"] * 2
SCORES = [0.9, 0.7, 0.6, 0.2, 0.1, 0.65, 0.0]


def test_missed_cancers_and_marked_normals_are_shares_of_their_own_scans():
    task = Marking(LABELS, [score >= 0.5 for score in SCORES], SCORES)
    assert plain(task) == pytest.approx(
        {"cancers_unmarked": 1 / 4, "normals_marked": 1 / 2, "lesions_unmarked": 2 / 5}
    )


def test_the_curve_follows_the_lesion_threshold():
    curve = Marking(LABELS, [score >= 0.5 for score in SCORES], SCORES).curve()
    assert curve["threshold"].tolist() == [np.inf, 0.9, 0.7, 0.65, 0.6, 0.2]
    assert curve["cancers_unmarked"].tolist() == [1, 0.75, 0.5, 0.5, 0.25, 0]
    assert curve["normals_marked"].tolist() == [0, 0, 0, 0.5, 0.5, 0.5]


def test_the_curve_needs_scores_cancers_and_normal_scans():
    assert Marking(["malignant", "normal"], [True, False], [0.9, None]).has_curve
    assert not Marking(["malignant", "normal"], [True, False], [None, None]).has_curve
    assert not Marking(["malignant", "benign"], [True, False], [0.9, 0.1]).has_curve


@pytest.mark.parametrize(
    ("prediction", "marked"),
    [
        (Prediction([Lesion([0, 0, 5, 5], 0.5, "benign")]), True),
        (Prediction([Lesion([0, 0, 5, 5], 0.49, "malignant")]), False),
        (Prediction(mask=np.eye(3, dtype=bool)), True),
        (Prediction(mask=np.zeros((3, 3), bool), p_malignant=0.2), False),
        (Prediction(p_malignant=0.2), True),
        (Prediction(threshold=0.5), False),
    ],
)
def test_every_kind_of_model_says_whether_it_marked_a_scan(prediction, marked):
    assert prediction.is_marked == marked


def test_no_missed_cancer_among_few_patients_is_not_certainty():
    labels = ["malignant"] * 20 + ["normal"] * 5
    records = [SimpleNamespace(label=label, group=str(n // 2)) for n, label in enumerate(labels)]
    task = Marking(labels, [True] * 25, [0.9] * 25)
    found = estimates(task.figures(resample([record.group for record in records])), records)
    assert astuple(found["cancers_unmarked"]) == pytest.approx(
        (0, *binomtest(0, 10).proportion_ci())
    )
    assert astuple(found["normals_marked"]) == pytest.approx((1, *binomtest(3, 3).proportion_ci()))

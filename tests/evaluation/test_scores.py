import contextlib
import io
import math

import cv2
import numpy as np
import pytest
import torch
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from scipy.stats import norm
from sklearn import metrics
from support import square

from mmbus.data.dataset import CLASSES
from mmbus.data.lesions import Lesion
from mmbus.evaluation.bootstrap import estimate, plain, resample
from mmbus.evaluation.detection import Detection
from mmbus.evaluation.diagnosis import Diagnosis
from mmbus.evaluation.segmentation import Segmentation
from mmbus.findings.predictions import Prediction

BENIGN = Lesion([0, 0, 10, 10], 1.0, "benign")
ELSEWHERE = [50, 50, 60, 60]
EMPTY = square(10, 0, 0, 0, 0)


def some(task, **expected):
    figures = plain(task)
    return {name: figures[name] for name in expected} == pytest.approx(expected, nan_ok=True)


def random_boxes(rng, images):
    truth, found = [], []
    for _ in range(images):
        corners = rng.uniform(0, 60, (rng.integers(1, 4), 2))
        boxes = np.hstack([corners, corners + rng.uniform(20, 40, corners.shape)])
        truth.append([Lesion(box.tolist(), 1, str(rng.choice(CLASSES))) for box in boxes])
        guesses = [
            (t, t.box + rng.normal(0, 2.5, 4)) for t in truth[-1] for _ in range(rng.integers(3))
        ]
        label = lambda t: t.label if rng.random() < 0.8 else str(rng.choice(CLASSES))  # noqa: E731
        found.append([Lesion(box.tolist(), rng.random(), label(t)) for t, box in guesses])
    return truth, found


def pycocotools_ap(truth, found, **params):
    def entries(images):
        return [
            dict(image_id=i, category_id=CLASSES.index(x.label), score=x.score, area=1, iscrowd=0)
            | dict(bbox=[*x.box[:2], x.box[2] - x.box[0], x.box[3] - x.box[1]])
            for i, lesions in enumerate(images)
            for x in lesions
        ]

    with contextlib.redirect_stdout(io.StringIO()):
        coco = COCO()
        coco.dataset = dict(
            info={},
            images=[{"id": i} for i in range(len(truth))],
            categories=[{"id": 0}, {"id": 1}],
            annotations=[entry | {"id": n} for n, entry in enumerate(entries(truth), 1)],
        )
        coco.createIndex()
        judge = COCOeval(coco, coco.loadRes(entries(found)), "bbox")
        vars(judge.params).update(params)
        judge.evaluate(), judge.accumulate(), judge.summarize()
    return judge.stats[:3]


@pytest.mark.parametrize("seed", range(5))
def test_ap_agrees_with_pycocotools(seed):
    truth, found = random_boxes(np.random.default_rng(seed), 40)
    figures = plain(Detection(truth, found))
    kinds = {"": {}, "malignant_": {"catIds": [1]}, "agnostic_": {"useCats": 0}}
    for prefix, params in kinds.items():
        ours = [figures[prefix + name] for name in ("ap", "ap50", "ap75")]
        assert ours == pytest.approx(pycocotools_ap(truth, found, **params))


@pytest.mark.parametrize("seed", range(3))
def test_ap_agrees_with_pycocotools_on_ties_and_crowds(seed):
    """Boxes on a coarse grid share overlaps and scores, and one image has over 100 of them."""
    rng = np.random.default_rng(seed)

    def boxes(count):
        corners = rng.integers(0, 4, (count, 2))
        on_grid = np.hstack([corners, corners + rng.integers(6, 9, (count, 2))]).tolist()
        return [Lesion(box, rng.integers(1, 6) / 5, "benign") for box in on_grid]

    truth = [boxes(4) for _ in range(25)]
    found = [boxes(130), *(boxes(rng.integers(8)) for _ in range(24))]
    figures = plain(Detection(truth, found))
    ours = [figures[name] for name in ("ap", "ap50", "ap75")]
    assert ours == pytest.approx(pycocotools_ap(truth, found))


def test_the_roc_curve_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    labels, p = rng.choice([*CLASSES, "normal"], 50), rng.random(50).round(1)
    lesion = labels != "normal"
    expected = metrics.roc_curve(labels[lesion] == "malignant", p[lesion], drop_intermediate=False)
    points = np.unique(np.transpose(Diagnosis(labels.tolist(), p.tolist()).roc_curve()), axis=0)
    np.testing.assert_allclose(points, np.transpose(expected[:2]))


def test_a_weight_counts_as_that_many_copies():
    rng = np.random.default_rng(0)
    truth, found = random_boxes(rng, 30)
    labels, p = rng.choice(CLASSES, 30).tolist(), rng.random(30).round(1).tolist()
    weights = rng.integers(0, 4, 30)
    for task, columns in ((Detection, (truth, found)), (Diagnosis, (labels, p))):
        copies = [[column[i] for i in np.repeat(range(30), weights)] for column in columns]
        weighted = {name: row[0] for name, row in task(*columns).figures(weights[None]).items()}
        assert weighted == pytest.approx(plain(task(*copies)))


def test_a_box_counts_up_to_its_iou():
    found = [[Lesion([0, 0, 10, 6.2], 0.9, "benign")]]
    assert some(Detection([[BENIGN]], found), ap=0.3, ap50=1, ap75=0, malignant_ap=math.nan)


def test_without_detections_every_figure_is_there_and_zero():
    assert some(Detection([[BENIGN]], [[]]), ap=0, ap50=0, ap75=0, image_sensitivity=0, froc=0)


def test_image_sensitivity_ignores_the_class_but_not_the_score():
    found = [[Lesion(BENIGN.box, 0.5, "malignant")], [Lesion(BENIGN.box, 0.49, "malignant")]]
    assert some(Detection([[BENIGN]] * 2, found), image_sensitivity=0.5, ap=0, agnostic_ap=1)


def test_normal_images_count_in_froc_but_not_in_ap():
    found = [[Lesion(ELSEWHERE, 0.9, "benign")], [Lesion(BENIGN.box, 0.8, "benign")]]
    # The lesion is found only past half a false detection per scan: at five of the seven rates.
    assert some(Detection([[], [BENIGN]], found), ap=1, froc=5 / 7)


def test_dice_is_per_image_and_the_papers_figures_are_pooled():
    truth = [square(10, 0, 0, 4, 4), square(10, 0, 0, 2, 2), EMPTY, EMPTY]
    found = [square(10, 0, 1, 4, 5), EMPTY, square(10, 0, 0, 1, 1), EMPTY]
    assert plain(Segmentation(zip(truth, found, strict=True))) == pytest.approx(
        {
            "dice": (24 / 32 + 0) / 2,
            "iou": (12 / 20 + 0) / 2,
            "hd95": (1 + 200**0.5) / 2,
            "surface_dice": (1 + 0) / 2,
            "pooled_accuracy": 188 / 200,
            "pooled_precision": 12 / 16,
            "pooled_dice": 24 / 36,
            "pooled_miou": (12 / 24 + 176 / 188) / 2,
        }
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(5))
def test_mask_figures_agree_with_monai(seed):
    monai = pytest.importorskip("monai.metrics")
    noise = np.random.default_rng(seed).standard_normal((2, 90, 120))
    truth, found = (cv2.GaussianBlur(x, (0, 0), 8) > 0.02 for x in (noise[0], noise.sum(0)))
    pair = [torch.tensor(mask)[None, None] for mask in (found, truth)]
    expected = {
        "dice": monai.compute_dice(*pair),
        "iou": monai.compute_iou(*pair),
        "hd95": monai.compute_hausdorff_distance(*pair, include_background=True, percentile=95),
        "surface_dice": monai.compute_surface_dice(*pair, [5], include_background=True),
    }
    figures = plain(Segmentation([(truth, found)]))
    assert all(figures[name] == pytest.approx(x.item(), rel=1e-5) for name, x in expected.items())


@pytest.mark.parametrize("seed", range(5))
def test_diagnosis_agrees_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    y = rng.random(80) < 0.35
    p = (0.3 * y + 0.7 * rng.random(80)).round(1)
    called = p >= 0.4
    assert some(
        Diagnosis([CLASSES[int(each)] for each in y], p.tolist(), 0.4),
        auc=metrics.roc_auc_score(y, p),
        accuracy=metrics.accuracy_score(y, called),
        balanced_accuracy=metrics.balanced_accuracy_score(y, called),
        sensitivity=metrics.recall_score(y, called),
        specificity=metrics.recall_score(~y, ~called),
        ppv=metrics.precision_score(y, called),
        npv=metrics.precision_score(~y, ~called),
        benign_f1=metrics.f1_score(~y, ~called),
        malignant_f1=metrics.f1_score(y, called),
        brier=metrics.brier_score_loss(y, p),
    )


def test_a_scan_in_which_nothing_was_found_is_wrong_even_if_benign():
    labels = ["benign", "benign", "benign", "malignant", "malignant", "normal"]
    assert some(
        Diagnosis(labels, [0.15, 0.65, None, 0.95, None, 0.95]),
        accuracy=2 / 5,
        auc=3.5 / 6,
        specificity=1 / 3,
        sensitivity=1 / 2,
        npv=1 / 2,
        benign_f1=2 / (3 + 2),
        no_lesion_found=2 / 5,
        calibration_error=(1 + 0.15 + 0.65 + 0.05) / 5,
    )


def test_the_best_threshold_separates_the_classes_and_stays_near_a_half():
    labels = ["benign", "benign", "malignant"]
    assert Diagnosis(labels, [0.0, 0.1, 0.3]).best_threshold() == pytest.approx(0.2)
    assert Diagnosis(labels, [0.0, 0.1, 0.7]).best_threshold() == 0.5


def test_an_images_probability_is_its_own_or_its_findings_highest():
    lesions = [Lesion(ELSEWHERE, s, "benign", p) for s, p in [(0.9, 0.2), (0.6, 0.4), (0.1, 0.9)]]
    assert Prediction(lesions).probability == 0.4
    assert Prediction(lesions, p_malignant=0.0).probability == 0
    assert Prediction(lesions[2:]).probability is None


def test_figures_with_nothing_to_count_are_undefined():
    assert some(Diagnosis(["benign"], [0.2]), auc=math.nan, sensitivity=math.nan, accuracy=1)
    assert some(Segmentation([(EMPTY, EMPTY)]), dice=math.nan, hd95=math.nan)
    assert some(Detection([[]], [[]]), ap=math.nan, froc=math.nan)


def test_intervals_cover_the_truth_about_95_percent_of_the_time_despite_duplicates():
    rng, trials = np.random.default_rng(0), 400
    true = {"auc": norm.cdf(1.2 / 2**0.5), "accuracy": norm.cdf(0.6)}
    covered = dict.fromkeys(true, 0)
    for trial in range(trials):
        y = rng.random(130) < 0.35
        p = norm.cdf(rng.standard_normal(130) + 1.2 * y - 0.6)
        groups = np.repeat(range(130), rng.integers(1, 5, 130))
        task = Diagnosis([CLASSES[int(each)] for each in y[groups]], p[groups].tolist())
        figures = task.figures(resample(groups.astype(str), 400, trial))
        for name, value in true.items():
            covered[name] += estimate(figures[name]).low <= value <= estimate(figures[name]).high
    assert all(0.92 <= count / trials <= 0.975 for count in covered.values()), covered

import math

import pytest
from support import square

from mmbus.evaluation.detection import detection_scores
from mmbus.evaluation.diagnosis import diagnosis_scores
from mmbus.evaluation.predictions import Lesion
from mmbus.evaluation.segmentation import segmentation_scores

BENIGN = Lesion([0, 0, 10, 10], 1.0, "benign")
EMPTY = square(10, 0, 0, 0, 0)


def test_a_box_counts_up_to_its_iou():
    scores = detection_scores([[BENIGN]], [[Lesion([0, 0, 10, 6.2], 0.9, "benign")]])
    assert scores == pytest.approx({"ap": 0.3, "ap50": 1, "ap75": 0, "sensitivity": 1})


def test_without_detections_every_figure_is_there_and_zero():
    assert detection_scores([[BENIGN]], [[]]) == {"ap": 0, "ap50": 0, "ap75": 0, "sensitivity": 0}


def test_sensitivity_ignores_the_class_but_not_the_score():
    found = [[Lesion(BENIGN.box, 0.5, "malignant")], [Lesion(BENIGN.box, 0.49, "malignant")]]
    scores = detection_scores([[BENIGN]] * 2, found)
    assert (scores["sensitivity"], scores["ap"]) == (0.5, 0)


def test_normal_images_do_not_count_in_ap():
    assert detection_scores([[], [BENIGN]], [[BENIGN], [BENIGN]])["ap"] == pytest.approx(1)


def test_dice_is_per_image_and_the_papers_figures_are_pooled():
    truth = [square(10, 0, 0, 4, 4), square(10, 0, 0, 2, 2), EMPTY, EMPTY]
    found = [square(10, 0, 1, 4, 5), EMPTY, square(10, 0, 0, 1, 1), EMPTY]
    assert segmentation_scores(truth, found) == pytest.approx(
        {
            "dice": (24 / 32 + 0) / 2,
            "iou": (12 / 20 + 0) / 2,
            "normals_marked": 1 / 2,
            "pooled_accuracy": 188 / 200,
            "pooled_precision": 12 / 16,
            "pooled_dice": 24 / 36,
            "pooled_miou": (12 / 24 + 176 / 188) / 2,
        }
    )


def test_a_scan_in_which_nothing_was_found_is_wrong_even_if_benign():
    labels = ["benign", "benign", "benign", "malignant", "malignant", "normal"]
    assert diagnosis_scores(labels, [0.1, 0.6, None, 0.9, None, 0.9]) == pytest.approx(
        {
            "accuracy": 2 / 5,
            "auc": 3.5 / 6,
            "benign_precision": 1,
            "benign_recall": 1 / 3,
            "benign_f1": 1 / 2,
            "malignant_precision": 1 / 2,
            "malignant_recall": 1 / 2,
            "malignant_f1": 1 / 2,
            "no_lesion_found": 2,
        }
    )


def test_figures_with_nothing_to_count_are_undefined():
    assert math.isnan(diagnosis_scores(["benign"], [0.2])["auc"])
    assert math.isnan(segmentation_scores([EMPTY], [EMPTY])["dice"])
    assert math.isnan(detection_scores([[]], [[]])["ap"])

"""A test does each piece of its work once, however many metrics and pictures need it."""

from collections import Counter

import pytest
from support import predictions

from mmbus.cli.main import main
from mmbus.engine import metrics
from mmbus.evaluation import scorer
from mmbus.findings import decoding

CASES = [
    ("detector/dfaster_demo.py", "_from_boxes", ["Detection", "Diagnosis"]),
    ("ucapsnet/ucapsnet_demo.py", "_from_maps", ["Detection", "Segmentation", "Diagnosis"]),
    ("lesionnet/lesionnet_demo.py", "_from_maps", ["Detection", "Segmentation", "Diagnosis"]),
]


@pytest.mark.parametrize(("config", "decoder", "tasks"), CASES)
def test_each_scan_is_decoded_and_scored_once(config, decoder, tasks, stored, monkeypatch):
    calls = Counter()

    def count(owner, attribute, name):
        original = getattr(owner, attribute)

        def counted(*args, **kwargs):
            calls[name] += 1
            return original(*args, **kwargs)

        monkeypatch.setattr(owner, attribute, counted)

    count(decoding, decoder, "decoded")
    count(metrics, "write_predictions", "written")
    for task in ("Marking", "Detection", "Segmentation", "Diagnosis"):
        count(getattr(scorer, task), "__init__", task)
    main(["test", config, config.partition("/")[0], "--work-dir", "out", "--show-dir", "pictures"])

    once = dict.fromkeys(["written", "Marking", *tasks], 1)
    assert calls == {"decoded": len(predictions(stored / "out")), **once}

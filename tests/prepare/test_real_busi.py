import hashlib
from itertools import combinations

import pandas as pd

from mmbus.prepare.build import prepare
from mmbus.report.audit import describe

FOLDS_DIGEST = "cf08d3a56afc"


def test_busi_gives_the_published_duplicates_and_the_settled_folds(busi, tmp_path):
    dataset = prepare(busi / "Dataset_BUSI_with_GT", tmp_path / "busi")
    group = {record.source.split("/")[1][:-4]: record.group for record in dataset.records}
    published = pd.read_csv(busi / "dataset_comment_list.csv", sep=";")["Filename"]
    pairs = [pair for row in published for pair in combinations(row.strip("{}").split("&"), 2)]
    assert sum(group[a.strip()] == group[b.strip()] for a, b in pairs) >= 0.98 * len(pairs) > 240
    assert dataset.manifest["group"].value_counts().max() <= 12
    assert sum(len(record.boxes) for record in dataset.records) == 665
    assert "conflicting labels (8, kept as labelled)" in describe(dataset)
    folds = dataset.manifest.filter(regex="^id|^part_").to_csv(index=False, lineterminator="\n")
    assert hashlib.sha256(folds.encode()).hexdigest()[:12] == FOLDS_DIGEST

"""The hospitals of a data set, and the folds that hold one of them out."""

from mmbus.data.dataset import Dataset


def site_names(dataset: Dataset) -> list[str]:
    return sorted({record.site for record in dataset.records})


def held_out_site(dataset: Dataset, fold: int) -> str | None:
    """Return the site that a fold tests, if the data set was prepared with ``--split site``."""
    return site_names(dataset)[fold] if dataset.info["split"] == "site" else None


def fold_name(dataset: Dataset, fold: int) -> str:
    site = held_out_site(dataset, fold)
    return f"fold {fold} ({site})" if site else f"fold {fold}"

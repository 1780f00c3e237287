"""A folder of stage 1's masks. ``masks.json`` says which model made each, and what it had seen."""

from pathlib import Path

from mmbus.data.dataset import Record
from mmbus.errors import MmbusError
from mmbus.io.files import read_json

REFERENCE = "reference"
INDEX = "masks.json"


def default_folder(data_root: str | Path, fold: int) -> Path:
    return Path(data_root, "stage1", f"fold{fold}")


class StageMasks:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        if not (self.folder / INDEX).is_file():
            raise MmbusError(
                f"Stage 2 needs stage 1's masks, and {folder} has none. To make them:\n"
                "  mmbus train ucapsnet_seg_busi\n"
                "  mmbus masks RUN     (the folder that this training names at its end)\n"
                "To use masks from elsewhere, add: --cfg-options masks=DIR\n"
                "To train both stages in one go, run: mmbus train ucapsnet_busi"
            )
        index = read_json(self.folder / INDEX)
        self.scans = index["scans"]
        self.trained_on = [set(model["trained_on"]) for model in index["models"]]

    def path(self, record: Record) -> Path:
        return self.folder / self._entry(record)["mask"]

    def is_empty(self, record: Record) -> bool:
        return self._entry(record)["empty"]

    def is_held_out(self, record: Record) -> bool:
        """Whether the model that made this mask never trained on the scan or its duplicates."""
        return not record.twins & self.trained_on[self._entry(record)["model"]]

    def _entry(self, record: Record) -> dict:
        if record.hash not in self.scans:
            raise MmbusError(f"{self.folder} has no mask for {record.id}. Is it of other data?")
        return self.scans[record.hash]

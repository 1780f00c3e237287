from types import SimpleNamespace

import pytest
from mmengine.logging import MessageHub

from mmbus.engine.hooks.progress import ProgressHook
from mmbus.errors import MmbusError
from mmbus.study import status


def test_a_stage_reports_its_progress_while_it_trains(tmp_path):
    hook, hub = ProgressHook(), MessageHub("progress")
    hub.update_info("eta", 90.5)
    runner = SimpleNamespace(work_dir=tmp_path / "seg", epoch=2, message_hub=hub)
    hook.after_train_iter(runner, batch_idx=0)
    assert status.read_progress(tmp_path) == status.Progress(epoch=3, seconds_left=90.5)
    hook.after_train(runner)
    assert status.read_progress(tmp_path) == status.Progress()


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (MmbusError("No weights.\nAdd an option."), "No weights."),
        (MemoryError("8 GB"), "MemoryError: 8 GB"),
        (OSError("Caught OSError in DataLoader.\nTraceback\nOSError: a.png\n"), "OSError: a.png"),
    ],
)
def test_a_failure_is_reported_until_the_job_is_tried_again(error, reason, tmp_path):
    with pytest.raises(type(error)), status.recording_failure(tmp_path):
        raise error
    assert status.read_failure(tmp_path) == reason
    status.clear_status(tmp_path)
    assert status.read_failure(tmp_path) is None

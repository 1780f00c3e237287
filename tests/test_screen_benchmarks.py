import pytest
import screens
import sweeps
from stand_in import tissue, use_stand_in

from mmbus.io.images import write_png
from mmbus.prepare.build import PrepareFlags, prepare


@pytest.fixture
def words(tmp_path, monkeypatch):
    """The arguments of a benchmark, for two cancers that the model outlines perfectly."""
    use_stand_in(monkeypatch)
    for number in range(2):
        scan = tissue(150, 200, (80, 40, 120, 90), seed=number)
        write_png(tmp_path / f"scans/malignant/{number}.png", scan)
        write_png(tmp_path / f"scans/malignant/{number}_mask.png", scan == 0)
    dataset = prepare(tmp_path / "scans", tmp_path / "data", PrepareFlags(test_only=True))
    return [str(dataset.root), "--model", "stand-in"]


def test_the_other_view_of_a_screen_does_not_count(words, capsys):
    screens.main([*words, "--designs", "dual_touching"])
    assert "| dual_touching | 100.0 | +0.0 | 0 |" in capsys.readouterr().out


def test_a_sweep_over_a_lesion_gives_one_track(words, capsys, monkeypatch):
    monkeypatch.setattr(sweeps, "FRAMES", 6)
    sweeps.main(words)
    assert "| 2 malignant | 2 | 2 | 2 | 2 | 2 |" in capsys.readouterr().out

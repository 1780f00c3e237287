from support import figures, python

HALF_THE_DEMO = """
from mmbus.cli.main import main
from mmbus.workflows import demo

demo.PHANTOMS = {label: count // 2 for label, count in demo.PHANTOMS.items()}
main(["demo"])
"""


def test_the_demo_learns_without_data_or_network(tmp_path):
    """Even from half of its phantoms, which take half the time."""
    result = python("-c", HALF_THE_DEMO, cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    assert "Phantoms are not patients" in result.stdout
    assert len(list(tmp_path.glob("work_dirs/demo/*/predictions/overlays/*"))) == 20
    assert len(list(tmp_path.glob("work_dirs/demo/*/shipped/overlays/*"))) == 20
    detection, diagnosis = sorted(tmp_path.glob("work_dirs/demo/*/*/test/*"))
    assert figures(detection)["ap50"] > 0.5
    assert figures(diagnosis)["dice"] > 0.7 and figures(diagnosis)["auc"] > 0.8
    assert (
        len(list(detection.glob("pictures/*.png"))) == len(list(diagnosis.glob("pictures/*"))) == 20
    )

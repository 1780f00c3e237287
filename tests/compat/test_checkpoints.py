import functools
import http.server
import threading

import pytest
import torch
from mmengine.logging import HistoryBuffer

from mmbus.errors import MmbusError
from mmbus.models.weights import read_checkpoint

pytestmark = pytest.mark.skipif(torch.__version__ < (2, 6), reason="older torch loads anything")


class Calls:
    def __init__(self, function, *args):
        self.call = function, args

    def __reduce__(self):
        return self.call


def test_mmengines_own_objects_load(tmp_path):
    torch.save({"history": HistoryBuffer([1.0, 3.0], [1, 1])}, tmp_path / "a.pth")
    assert torch.load(tmp_path / "a.pth")["history"].mean() == 2


@pytest.mark.parametrize("call", [Calls(print, "x"), Calls(getattr, HistoryBuffer, "__init__")])
def test_other_objects_are_refused(call, tmp_path):
    torch.save({"x": call}, tmp_path / "a.pth")
    with pytest.raises(MmbusError, match="unsafe"):
        read_checkpoint(tmp_path / "a.pth")


def test_a_url_is_as_restricted_as_a_file(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    torch.save({"x": torch.ones(1)}, tmp_path / "good.pth")
    torch.save({"x": Calls(print, "x")}, tmp_path / "bad.pth")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        assert read_checkpoint(f"{url}/good.pth")["x"] == 1
        with pytest.raises(MmbusError, match="unsafe"):
            read_checkpoint(f"{url}/bad.pth")
        server.shutdown()

"""Each family's loss on fake CUDA tensors, which have a device and a shape but no values."""

import numpy as np
import pytest
import torch
from support import training_batch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode

from mmbus.engine.settings import load_config
from mmbus.models import zoom_lesionnet
from mmbus.models.heads import sampling

pytestmark = pytest.mark.skipif(
    not hasattr(torch._C, "_ensureCUDADeviceGuardSet"),
    reason="this torch has no stand-in for CUDA's device guard",
)


class MadeUpValues(TorchDispatchMode):
    """Answers the few operations whose result depends on values: all is true, and all is kept."""

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        name = op.overloadpacket.__name__
        if name == "_local_scalar_dense":
            return True
        if name == "index" and all(i is not None and i.dtype == torch.bool for i in args[1]):
            return args[0].flatten()
        if name == "nms":
            boxes, scores, _ = args
            return (boxes[:, 0] + scores).argsort()
        return op(*args, **kwargs or {})


def loss_on_cuda(name, data):
    model, batch = training_batch(load_config(name), data)
    inputs = model.data_preprocessor(batch, training=True)
    with FakeTensorMode(allow_non_fake_inputs=True), MadeUpValues():
        model.to("cuda:0")
        return model(**model.data_preprocessor.cast_data(inputs), mode="loss")


@pytest.mark.parametrize(
    "name", ["dfaster_demo", "lesionnet_demo", "ucapsnet_seg_demo", "ucapsnet_cls_busi"]
)
def test_the_loss_stays_on_the_gpu(name, data, monkeypatch):
    # mmseg's pixel accuracy, which the head drops, has a shape that depends on values.
    monkeypatch.setattr("mmseg.models.decode_heads.decode_head.accuracy", lambda *_, **__: None)
    # LesionNet reads its maps on the host, to place its close-ups.
    monkeypatch.setattr(zoom_lesionnet, "_arrays", lambda maps: np.ones(maps[:, 0].shape, bool))
    assert {loss.device.type for loss in loss_on_cuda(name, data).values()} == {"cuda"}


def test_a_tensor_left_on_the_cpu_is_caught(data, monkeypatch):
    monkeypatch.setattr(sampling, "draw_lots", lambda match: torch.rand(match.shape))
    with pytest.raises(RuntimeError, match=r"(?i)device.*cpu"):
        loss_on_cuda("dfaster_demo", data)

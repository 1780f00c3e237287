from types import SimpleNamespace
from unittest.mock import Mock

import torch
from torch.nn import functional as F

from mmbus.study import schedule
from mmbus.study.macs import count_macs


def test_fused_attention_counts_as_its_two_products():
    query, key = torch.rand(1, 2, 10, 8), torch.rand(1, 2, 6, 8)
    fused = count_macs(lambda: F.scaled_dot_product_attention(query, key, key))
    assert fused == count_macs(lambda: (query @ key.mT).softmax(3) @ key) == 2 * (2 * 10 * 6 * 8)


def test_no_job_is_sent_to_a_gpu_that_torch_cannot_use(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    context = Mock()
    monkeypatch.setattr("multiprocessing.get_context", lambda _: context)
    schedule._start(SimpleNamespace(folder=tmp_path), 0, 1)
    *_, gpu = context.Process.call_args.kwargs["args"]
    assert gpu is None

import pytest
import timm
import torch
from mmengine.config import ConfigDict
from safetensors.torch import save_file
from support import build

from mmbus.models.weights import WeightsError


def started(settings, checkpoint):
    init_cfg = dict(type="StrictPretrained", checkpoint=str(checkpoint))
    module = build(ConfigDict(settings, init_cfg=init_cfg))
    module.init_weights()
    return module


def timm_file(name, folder):
    model = timm.create_model(name).eval()
    for tensor in model.state_dict().values():
        if tensor.ndim == 1:
            tensor.uniform_(0.5, 1)
    save_file(model.state_dict(), folder / "model.safetensors")
    return model, folder / "model.safetensors"


def authors_pvt():
    """Random tensors with the names and shapes of the PVT authors' files, one layer a stage."""
    shapes = {"cls_token": (1, 1, 512), "head.weight": (1000, 512), "norm.weight": (512,)}
    stages = [(3, 64, 4, 3136, 8, 8), (64, 128, 2, 784, 4, 8), (128, 320, 2, 196, 2, 4)]
    for n, (given, c, patch, tokens, sr, mlp) in enumerate([*stages, (320, 512, 2, 50, 1, 4)], 1):
        shapes[f"pos_embed{n}"] = (1, tokens, c)
        layers = {f"patch_embed{n}.proj": (c, given, patch, patch), f"patch_embed{n}.norm": (c,)}
        block = {"norm1": (c,), "attn.q": (c, c), "attn.kv": (2 * c, c), "attn.proj": (c, c)}
        block |= {"norm2": (c,), "mlp.fc1": (mlp * c, c), "mlp.fc2": (c, mlp * c)}
        block |= {"attn.sr": (c, c, sr, sr), "attn.norm": (c,)} if sr > 1 else {}
        for name, shape in (layers | {f"block{n}.0.{k}": v for k, v in block.items()}).items():
            shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    return {name: torch.randn(shape) for name, shape in shapes.items()}


def test_mmdets_resnet_equals_timms_after_init(tmp_path):
    reference, file = timm_file("resnet18", tmp_path)
    images = torch.randn(1, 3, 64, 64)
    resnet = started(dict(type="ResNet", depth=18), file)
    resnet.eval()
    torch.testing.assert_close(resnet(images)[-1], reference.forward_features(images))


@pytest.mark.parametrize("pyramid", [True, False])
def test_a_timm_backbone_equals_its_checkpoint(pyramid, tmp_path):
    reference, file = timm_file("densenet121", tmp_path)
    backbone = started(dict(type="TimmBackbone", name="densenet121", pyramid=pyramid), file).eval()
    images = torch.randn(1, 3, 64, 64)
    torch.testing.assert_close(backbone(images)[-1], reference.forward_features(images))


def test_the_trunk_is_the_start_of_densenet(tmp_path):
    reference, file = timm_file("densenet121", tmp_path)
    images = torch.randn(1, 3, 32, 32)
    (features,) = started(dict(type="DenseNetTrunk"), file).eval()(images)
    torch.testing.assert_close(features, reference.features[:4](images)[:, :192])


@pytest.mark.parametrize("size", [224, 448])
def test_pvt_takes_the_authors_file_with_its_position_embeddings(size, tmp_path):
    file = authors_pvt()
    file["pos_embed1"] = torch.full_like(file["pos_embed1"], 3.0)
    torch.save(file, tmp_path / "pvt.pth")
    settings = dict(type="FusedPVT", num_layers=[1] * 4, pretrain_img_size=size)
    loaded = started(settings, tmp_path / "pvt.pth").state_dict()
    qkv = torch.cat([file["block3.0.attn.q.weight"], file["block3.0.attn.kv.weight"]])
    assert torch.equal(loaded["layers.2.1.1.attn.attn.in_proj_weight"], qkv)
    assert torch.equal(loaded["layers.0.1.0.pos_embed"], torch.full((1, (size // 4) ** 2, 64), 3.0))
    if size == 224:
        assert torch.equal(loaded["layers.3.1.0.pos_embed"], file["pos_embed4"][:, 1:])


def test_weights_that_do_not_fit_or_are_missing_stop_the_run(tmp_path):
    _, file = timm_file("resnet18", tmp_path)
    with pytest.raises(WeightsError, match="don't fit ResNet"):
        started(dict(type="ResNet", depth=34), file)
    with pytest.raises(WeightsError, match=r"Cannot get.*absent\.pth"):
        started(dict(type="PVT", num_layers=[1] * 4), tmp_path / "absent.pth")

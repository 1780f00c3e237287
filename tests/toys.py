"""The shipped configs with their structure, but narrow and on small inputs."""

from mmbus.engine.settings import load_config, walk
from mmbus.workflows.ucapsnet import assemble, is_pipeline

WIDTHS = ("in_channels", "out_channels", "feat_channels", "fc_out_channels", "widths")
SMALL = dict(scale=(96, 64), num=8, max_per_img=8, size=64, feature_size=16)
LOOK_SIZES = ("sizes", "close_up_sizes", "box_sizes", "close_up_size", "quick_size")


def toy_config(name):
    cfg = load_config(name)
    cfg = assemble(cfg) if is_pipeline(cfg) else cfg
    for node in list(walk(cfg._cfg_dict)):
        if "backbone" in node and "type" in node and not name.endswith("_demo"):
            _narrow(node)
        node.update({key: value for key, value in SMALL.items() if key in node})
        if node.get("type") == "CapsuleHead":
            node["filters"] = 16
        for key in LOOK_SIZES:
            if node.get(key):
                node[key] = [56] * len(node[key]) if key.endswith("s") else 56
    return cfg


def _narrow(model):
    """Divide all widths alike, so that parts that don't fit at full size don't fit here either."""
    kind = model.backbone.type
    if kind in ("TimmBackbone", "DenseNetTrunk"):
        return  # their widths are fixed
    if kind.endswith("ViT"):
        model.backbone.embed_dim = 12
        _divide_widths(model.head, 32, ["in_channels"])
    elif "shared_head" in model.get("roi_head", {}):  # it has no other way to be narrower
        model.backbone.depth = model.roi_head.shared_head.depth = 18
        _divide_widths(model, 4)
    elif model.type == "DETR":
        _narrow_backbones(model.backbone)
        _divide_widths(model.neck, 8, ["in_channels"])
        model.encoder.num_layers = model.decoder.num_layers = 1
    else:
        _narrow_backbones(model.backbone)
        _divide_widths(model, 8)


def _narrow_backbones(backbone):
    for node in walk(backbone):
        kind = node.get("type", "")
        if kind.endswith(("ResNet", "UNetEncoder")):
            node["base_channels"] = node.get("base_channels", 64) // 8
        if kind.endswith("PVT"):
            node.update(embed_dims=node.get("embed_dims", 64) // 8, num_layers=[1] * 4)


def _divide_widths(part, factor, keys=WIDTHS):
    for node in walk(part):
        for key in node.keys() & keys:
            width = node[key]
            node[key] = width // factor if isinstance(width, int) else [w // factor for w in width]
        if node.get("type") == "AFPN":
            node["num_blocks"] = 1

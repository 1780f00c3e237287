# The backbones and necks that the D-Faster R-CNN paper combines.
resnet50 = dict(
    type="mmdet.ResNet",
    depth=50,
    frozen_stages=-1,
    norm_eval=False,
    init_cfg=dict(type="StrictPretrained", checkpoint="hf://timm/resnet50.a1_in1k"),
)
pvt_large = dict(
    type="FusedPVT",
    num_layers=[3, 8, 27, 3],
    init_cfg=dict(
        type="StrictPretrained",
        checkpoint="https://github.com/whai362/PVT/releases/download/v2/pvt_large.pth",
    ),
)
resnet_fpn = dict(
    type="PooledFPN", in_channels=[256, 512, 1024, 2048], out_channels=256, num_outs=5
)
pvt_fpn = dict(resnet_fpn, in_channels=[64, 128, 320, 512])
resnet_afpn = dict(resnet_fpn, type="AFPN", widths=[32, 64, 128, 256])
pvt_afpn = dict(pvt_fpn, type="AFPN", widths=[32, 64, 128, 256])

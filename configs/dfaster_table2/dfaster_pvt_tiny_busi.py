_base_ = "../dfaster_busi.py"

weights = "https://github.com/whai362/PVT/releases/download/v2/pvt_tiny.pth"
model = dict(backbone=dict(second=dict(num_layers=[2, 2, 2, 2], init_cfg=dict(checkpoint=weights))))

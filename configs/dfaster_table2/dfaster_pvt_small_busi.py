_base_ = "../dfaster_busi.py"

weights = "https://github.com/whai362/PVT/releases/download/v2/pvt_small.pth"
model = dict(backbone=dict(second=dict(num_layers=[3, 4, 6, 3], init_cfg=dict(checkpoint=weights))))

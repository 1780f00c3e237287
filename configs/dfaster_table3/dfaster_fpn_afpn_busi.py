_base_ = "../dfaster_busi.py"

model = dict(neck=dict(first=dict(_delete_=True, **_base_.resnet_fpn), second=_base_.pvt_afpn))

_base_ = "../dfaster_busi.py"

model = dict(neck=dict(second=_base_.pvt_afpn))

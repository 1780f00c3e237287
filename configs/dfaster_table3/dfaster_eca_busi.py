# Channel attention before the fusing convolution, which the paper tried and dropped.
_base_ = "../dfaster_busi.py"

model = dict(neck=dict(attention=dict(type="ECA")))

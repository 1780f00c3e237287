# One look at 168 pixels, as for a frame of a cine loop. It trains as the whole model does.
_base_ = "../lesionnet_busi.py"

model = dict(test_cfg=dict(sizes=[168], close_up_size=None))

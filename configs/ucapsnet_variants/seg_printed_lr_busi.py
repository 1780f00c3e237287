# The learning rate that the paper prints.
_base_ = "../ucapsnet_seg_busi.py"

optim_wrapper = dict(optimizer=dict(lr=1e-5))

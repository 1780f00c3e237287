# The learning rate that the paper prints.
_base_ = "../ucapsnet_cls_busi.py"

optim_wrapper = dict(optimizer=dict(lr=5e-3))

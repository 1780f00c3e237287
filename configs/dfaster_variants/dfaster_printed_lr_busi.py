# The learning rate that the paper prints.
_base_ = "../dfaster_busi.py"

optim_wrapper = dict(optimizer=dict(lr=1e-3))

# No close-ups, in training or in testing. So it does not learn to use a box either.
_base_ = "../lesionnet_busi.py"

model = dict(close_up_share=0, test_cfg=dict(close_up_size=None))

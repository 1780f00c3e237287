# Each scan keeps its own brightness and contrast.
_base_ = "../lesionnet_busi.py"

model = dict(standardise=False, data_preprocessor=dict(mean=[128.0], std=[64.0]))

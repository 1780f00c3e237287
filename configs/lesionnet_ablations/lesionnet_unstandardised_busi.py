# Each scan keeps its own brightness and contrast.
_base_ = "../lesionnet_busi.py"

model = dict(standardise=False)

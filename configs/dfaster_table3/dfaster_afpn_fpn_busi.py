# The headline model. In these names, ResNet-50's neck comes first and PVT's second.
_base_ = "../dfaster_busi.py"

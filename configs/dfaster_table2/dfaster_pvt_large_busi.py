# The headline model.
_base_ = "../dfaster_busi.py"

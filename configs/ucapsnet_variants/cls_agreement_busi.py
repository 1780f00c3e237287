# Routing by agreement, with capsule lengths as scores.
_base_ = "../ucapsnet_cls_busi.py"

model = dict(head=dict(routing="agreement"))

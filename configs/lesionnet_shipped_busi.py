# The shipped LesionNet. It trains on all of BUSI but the validation part, which calibrates it.
_base_ = "lesionnet_busi.py"

train_dataloader = dict(dataset=dict(part="train+test"))

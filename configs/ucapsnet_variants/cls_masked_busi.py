# Stage 2 sees the scan, blackened outside the mask.
_base_ = "../ucapsnet_cls_busi.py"

steps = [
    dict(step, kind="masked") if step["type"] == "mmpretrain.LesionInput" else step
    for step in _base_.load
]
train_dataloader = dict(
    dataset=dict(pipeline=[dict(type="mmpretrain.Cached", transforms=steps), _base_.pack])
)
val_dataloader = test_dataloader = dict(dataset=dict(pipeline=[*steps, _base_.pack]))
del steps

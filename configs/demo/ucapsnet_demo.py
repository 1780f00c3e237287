# A tiny UCapsNet from random weights, for the demo's phantoms.
_base_ = "../ucapsnet_busi.py"

seg = dict(config="{{ fileDirname }}/ucapsnet_seg_demo.py")
cls = dict(
    model=dict(backbone=dict(depths=[1], init_cfg=None), head=dict(in_channels=96, filters=16)),
    train_dataloader=dict(batch_size=8, num_workers=0),
    train_cfg=dict(max_epochs=16, val_interval=4),
    optim_wrapper=dict(optimizer=dict(lr=1e-3)),
)
cross_fit = False

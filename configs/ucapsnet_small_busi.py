# A reduced UCapsNet for a CPU: the reduced stage 1, and a shorter stage 2.
_base_ = "ucapsnet_busi.py"

seg = dict(config="{{ fileDirname }}/ucapsnet_seg_small_busi.py")
cls = dict(train_cfg=dict(max_epochs=20), train_dataloader=dict(num_workers=0))

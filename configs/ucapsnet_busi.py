# UCapsNet: stage 1, its masks, stage 2, and a test of the two together.
# A stage is a config, by path or by name, and any changes to it: seg.train_cfg.max_epochs=10.
custom_imports = dict(imports=["mmbus.plugin"])

seg = dict(config="{{ fileDirname }}/ucapsnet_seg_busi.py")
cls = dict(config="{{ fileDirname }}/ucapsnet_cls_busi.py")

# True trains two more U-Nets, each on half of the training scans, so that stage 2 trains on
# masks as rough as those it will meet. False trains it on stage 1's in-sample masks.
cross_fit = True

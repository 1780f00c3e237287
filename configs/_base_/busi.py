# The loaders that all tasks share. Each task adds its pipelines and its training batch size.
train_dataloader = dict(
    num_workers=2,
    persistent_workers=True,
    sampler=dict(type="DefaultSampler", shuffle=True),
    dataset=dict(type="ScanDataset", data_root="data/busi", fold=0, part="train"),
)
# One scan at a time: padding to a batch's largest scan would change the predictions.
val_dataloader = dict(
    batch_size=1,
    num_workers=0,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(type="ScanDataset", data_root="data/busi", fold=0, part="val"),
)
test_dataloader = dict(
    batch_size=1,
    num_workers=0,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(type="ScanDataset", data_root="data/busi", fold=0, part="test"),
)

# No other scanners are mimicked.
_base_ = "../lesionnet_busi.py"

train_pipeline = [step for step in _base_.train_pipeline if step["type"] != "mmseg.RandomScanner"]
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))

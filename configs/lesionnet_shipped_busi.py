# The shipped LesionNet, which tools/train_shipped.py trains on three hospitals and calibrates.
_base_ = "lesionnet_busi.py"

train_dataloader = dict(
    num_workers=0,  # as the shipped weights trained: workers would draw other random numbers
    persistent_workers=False,
    sampler=dict(type="BalancedSampler", by=["site", "label"], strength=0.5),
    dataset=dict(part="train+val+test"),
)
train_cfg = dict(max_epochs=9)
# No scan is left to validate on. Its thresholds are fitted on out-of-fold predictions.
val_cfg = val_dataloader = val_evaluator = None

"""Registered hooks. They live in the config, so they also guard runs under the stock tools."""

from mmbus.engine.hooks.calibration import CalibrationHook
from mmbus.engine.hooks.checkpoint import RunCheckpointHook
from mmbus.engine.hooks.finite import FiniteLossHook
from mmbus.engine.hooks.loading import LoadingHook
from mmbus.engine.hooks.memory import KeepMemoryHook
from mmbus.engine.hooks.normalisation import NormalisationHook
from mmbus.engine.hooks.overlay import OverlayHook
from mmbus.engine.hooks.provenance import ProvenanceHook
from mmbus.engine.hooks.seed import EpochSeedHook
from mmbus.engine.hooks.threshold import ThresholdHook

"""The device that MMEngine puts models on."""

import multiprocessing

import torch
from mmengine.device import get_device, utils


def avoid_mps() -> None:
    """Use the CPU on a Mac. MMEngine picks Apple's GPU, but has no mixed precision for it."""
    if get_device() == "mps":
        utils.DEVICE = "cpu"


def describe_device() -> str:
    """Name the device. For the CPU, also say why it is not a GPU."""
    device = get_device()
    if device == "cuda":
        return f"cuda ({torch.cuda.get_device_name()})"
    if device == "cpu":
        return f"cpu (no GPU: {_why_no_gpu()})"
    return device


def _why_no_gpu() -> str:
    if torch.backends.mps.is_available():
        return "Apple's is not supported"
    if multiprocessing.parent_process():  # a fork cannot start CUDA, whatever the machine has
        return "this job was given none"
    try:
        torch.cuda.init()
    except (AssertionError, RuntimeError) as error:  # a build without CUDA, or the driver
        first_sentence = str(error).strip().partition(". ")[0]
        return f"{first_sentence}; torch is {torch.__version__}"
    return "CUDA was not available at the start"

"""Registered data sets and transforms over a prepared data set."""

from mmbus.datasets.cached import Cached
from mmbus.datasets.lesions import LesionInput, LoadLesionMask
from mmbus.datasets.masked_scans import MaskedScanDataset
from mmbus.datasets.noise import GaussianNoise
from mmbus.datasets.scans import ScanDataset, SegScanDataset

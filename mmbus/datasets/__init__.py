"""Registered data sets and transforms over a prepared data set."""

from mmbus.datasets.masked_scans import MaskedScanDataset
from mmbus.datasets.sampler import BalancedSampler
from mmbus.datasets.scans import ScanDataset, SegScanDataset
from mmbus.datasets.transforms.cached import Cached
from mmbus.datasets.transforms.lesions import LesionInput, LoadLesionMask
from mmbus.datasets.transforms.marks import RandomMarks
from mmbus.datasets.transforms.noise import GaussianNoise
from mmbus.datasets.transforms.scanner import RandomScanner
from mmbus.datasets.transforms.square import GreySquare
from mmbus.datasets.transforms.views import CutColumns, RandomCloseUp, RandomView

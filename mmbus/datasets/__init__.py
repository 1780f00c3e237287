"""Registered data sets and transforms over a prepared data set."""

from mmbus.datasets.cached import Cached
from mmbus.datasets.lesions import LesionInput, LoadLesionMask
from mmbus.datasets.marks import RandomMarks
from mmbus.datasets.masked_scans import MaskedScanDataset
from mmbus.datasets.noise import GaussianNoise
from mmbus.datasets.scanner import RandomScanner
from mmbus.datasets.scans import ScanDataset, SegScanDataset
from mmbus.datasets.square import GreySquare
from mmbus.datasets.views import CutColumns, RandomCloseUp, RandomView

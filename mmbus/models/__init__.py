"""Registered modules, one idea to a file."""

from mmbus.models.backbones.any_size_vit import AnySizeViT
from mmbus.models.backbones.densenet_trunk import DenseNetTrunk
from mmbus.models.backbones.dual import DualBackbone
from mmbus.models.backbones.fused_pvt import FusedPVT
from mmbus.models.backbones.pvt import PVT
from mmbus.models.backbones.timm_backbone import TimmBackbone
from mmbus.models.backbones.unet import UNetEncoder
from mmbus.models.backbones.vit import TimmViT
from mmbus.models.heads.batched_roi import BatchedRoIHead
from mmbus.models.heads.capsule import CapsuleHead
from mmbus.models.heads.enhanced_unet import EnhancedUNetHead
from mmbus.models.heads.lesion import LesionHead
from mmbus.models.heads.roi_extractor import GatherRoIExtractor
from mmbus.models.heads.sparse_rpn import SparseRPNHead
from mmbus.models.heads.window_bbox import WindowBBoxHead
from mmbus.models.lesionnet import LesionNet
from mmbus.models.losses.dice import LesionDiceLoss
from mmbus.models.losses.margin import MarginLoss
from mmbus.models.necks.afpn import AFPN
from mmbus.models.necks.concat_fuse import ConcatFuse
from mmbus.models.necks.eca import ECA
from mmbus.models.necks.pooled_fpn import PooledFPN
from mmbus.models.onnx_weights import read_export
from mmbus.models.preprocessors import ScanDetPreprocessor, ScanSegPreprocessor
from mmbus.models.ucapsnet import UCapsNet
from mmbus.models.weights import StrictPretrained
from mmbus.models.zoom_lesionnet import ZoomLesionNet

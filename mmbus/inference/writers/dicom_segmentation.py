"""A DICOM Segmentation, with a segment per lesion or track. ``source`` is the scan's header."""

import copy
from typing import Any

import highdicom as hd
import numpy as np
from pydicom.pixels import pack_bits
from pydicom.sr.codedict import codes

import mmbus
from mmbus.data.labels import UNDIAGNOSED
from mmbus.data.lesion_masks import union
from mmbus.data.stamps import stamp
from mmbus.findings.predictions import NONE, NOTICE
from mmbus.inference.writers import dicom_common as common
from mmbus.inference.writers.annotated import Annotated, Frame, Segment
from mmbus.report.drawing import COLOURS

_SERIES_NUMBER = 9001
_FRAMES_PER_BLOCK = 8  # so many frames of bits always end on a whole byte


def segmentation(annotated: Annotated, source: Any) -> Any:
    """A Segmentation needs a segment, so a scan without a finding gets an empty one."""
    first = next(iter(annotated.names))
    descriptions = [_describe(annotated, each, source) for each in annotated.segments]
    masks = [_mask(annotated, each, first) for each in annotated.segments]
    dataset = hd.seg.Segmentation(
        source_images=[source],
        pixel_array=np.dstack(masks or [np.zeros(annotated.shape, bool)])[None],
        segmentation_type="BINARY",
        segment_descriptions=descriptions or [_describe(annotated, None, source)],
        omit_empty_frames=False,
        content_label="MMBUS_RESEARCH",
        content_description=NOTICE,
        **common.new_series(_SERIES_NUMBER, "segmentation"),
    )
    if first is not None:
        _add_frames(dataset, annotated, first)
    dataset.PatientOrientation = source.get("PatientOrientation")
    common.mark_as_research(dataset)
    return dataset


def _describe(annotated: Annotated, segment: Segment | None, source: Any) -> Any:
    algorithm = hd.AlgorithmIdentificationSequence(
        name=common.NAME,
        family=codes.DCM.ArtificialIntelligence,
        version=mmbus.__version__,
        parameters=common.thresholds(annotated.found),
    )
    colour = COLOURS[segment.lesion.label if segment else UNDIAGNOSED]
    description = hd.seg.SegmentDescription(
        segment_number=segment.number if segment else 1,
        segment_label=segment.name if segment else NONE,
        segmented_property_category=common.CATEGORY,
        segmented_property_type=common.FINDING,
        algorithm_type="AUTOMATIC",
        algorithm_identification=algorithm,
        tracking_id=segment.name if segment else None,
        tracking_uid=common.tracking_uid(segment, source) if segment else None,
        anatomic_regions=[codes.SCT.Breast],
        display_color=hd.color.CIELabColor.from_rgb(*colour),
    )
    # Of a loop, prepare takes the frame in which a segment has the most pixels.
    frames = segment.sightings if segment else []
    largest = max(frames, key=lambda f: _mask(annotated, segment, f).sum(), default=None)
    labels = stamp(annotated.lesions_in(largest))
    description.SegmentDescription = f"Model-labelled. {NOTICE} {labels}"
    return description


def _mask(annotated: Annotated, segment: Segment | None, frame: Frame) -> np.ndarray:
    lesion = segment.sightings.get(frame) if segment else None
    return union([lesion.mask] if lesion and lesion.mask else [], annotated.shape)


def _add_frames(dataset: Any, annotated: Annotated, first: int) -> None:
    """Give a Segmentation that was made for a loop's ``first`` key frame all its tracks' frames."""
    frames: list[tuple[Segment | None, Frame]]
    frames = [(segment, frame) for segment in annotated.segments for frame in segment.sightings]
    frames = frames or [(None, first)]
    groups = dataset.PerFrameFunctionalGroupsSequence
    dataset.PerFrameFunctionalGroupsSequence = [
        _for_frame(groups[segment.number - 1 if segment else 0], frame) for segment, frame in frames
    ]
    dataset.NumberOfFrames = len(frames)
    blocks = (frames[i : i + _FRAMES_PER_BLOCK] for i in range(0, len(frames), _FRAMES_PER_BLOCK))
    masks = (np.stack([_mask(annotated, *each) for each in block]) for block in blocks)
    dataset.PixelData = b"".join(pack_bits(block.ravel(), pad=False) for block in masks)


def _for_frame(group: Any, frame: Frame) -> Any:
    own = copy.deepcopy(group)
    own.DerivationImageSequence[0].SourceImageSequence[0].ReferencedFrameNumber = (frame or 0) + 1
    return own

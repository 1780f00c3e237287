"""A measurement report by DICOM's template TID 1500. ``source`` is the scan's header."""

from typing import Any

import numpy as np
from highdicom import sr
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code
from pydicom.uid import generate_uid

import mmbus
from mmbus.data.lesions import Lesion
from mmbus.findings.predictions import NONE
from mmbus.inference.writers import dicom_common as common
from mmbus.inference.writers.annotated import Annotated, Segment

_SERIES_NUMBER = 9002
_DIAGNOSES = {"benign": codes.SCT.Benign, "malignant": codes.SCT.Malignant}
_NO_LESION = Code("NO_LESION", "99MMBUS", NONE.capitalize())
_MILLIMETRES = Code("mm", "UCUM", "millimeter"), Code("mm2", "UCUM", "square millimeter")
_PIXELS = (Code("{pixels}", "UCUM", "pixels"),) * 2


def report(annotated: Annotated, source: Any, segmentation: Any) -> Any:
    """Each lesion refers to its segment, or without a ``segmentation`` has its box."""
    algorithm = sr.AlgorithmIdentification(
        common.NAME,
        mmbus.__version__,
        [f"{name}={value}" for name, value in common.thresholds(annotated.found).items()],
    )
    groups = [_group(each, source, segmentation, algorithm) for each in annotated.segments]
    content = sr.MeasurementReport(
        observation_context=_observer(),
        procedure_reported=codes.SCT.UltrasonographyOfBreast,
        imaging_measurements=groups or [_nothing_found(source, algorithm)],
    )
    dataset = sr.ComprehensiveSR(
        evidence=[source] if segmentation is None else [source, segmentation],
        content=content,
        is_complete=True,
        is_final=False,
        is_verified=False,
        **common.new_series(_SERIES_NUMBER, "measurements"),
    )
    common.mark_as_research(dataset)
    return dataset


def _observer() -> sr.ObservationContext:
    uid = generate_uid(entropy_srcs=[common.NAME, mmbus.__version__])
    device = sr.DeviceObserverIdentifyingAttributes(uid, name=common.NAME)
    return sr.ObservationContext(
        observer_device_context=sr.ObserverContext(codes.DCM.Device, device)
    )


def _nothing_found(source: Any, algorithm: sr.AlgorithmIdentification) -> Any:
    image = sr.SourceImageForMeasurementGroup(source.SOPClassUID, source.SOPInstanceUID)
    return sr.MeasurementsAndQualitativeEvaluations(
        sr.TrackingIdentifier(generate_uid(), NONE),
        finding_type=_NO_LESION,
        algorithm_id=algorithm,
        source_images=[image],
    )


def _key_image(segment: Segment, source: Any) -> tuple[str, str, list[int] | None]:
    """Return the arguments of a reference to the image. DICOM counts frames from 1."""
    frames = None if segment.key_frame is None else [segment.key_frame + 1]
    return source.SOPClassUID, source.SOPInstanceUID, frames


def _group(segment: Segment, source: Any, segmentation: Any, algorithm: Any) -> Any:
    """Only the template for volumes can refer to a whole segment, with all frames of a track."""
    contents = {
        "tracking_identifier": sr.TrackingIdentifier(
            common.tracking_uid(segment, source), segment.name
        ),
        "finding_category": common.CATEGORY,
        "finding_type": common.FINDING,
        "finding_sites": [sr.FindingSite(codes.SCT.Breast)],
        "algorithm_id": algorithm,
        "measurements": _measurements(segment.lesion),
        "qualitative_evaluations": _evaluations(segment.lesion),
    }
    if segmentation is None:
        x1, y1, x2, y2 = segment.lesion.box
        corners = np.array([[x1, y1], [x2, y1], [x2, y2], [x1, y2], [x1, y1]], float)
        image = sr.SourceImageForRegion(*_key_image(segment, source))
        box = sr.ImageRegion("POLYLINE", corners, image)
        return sr.PlanarROIMeasurementsAndQualitativeEvaluations(referenced_region=box, **contents)
    drawn = sr.ReferencedSegment(
        sop_class_uid=segmentation.SOPClassUID,
        sop_instance_uid=segmentation.SOPInstanceUID,
        segment_number=segment.number,
        source_images=[sr.SourceImageForSegmentation(*_key_image(segment, source))],
    )
    return sr.VolumetricROIMeasurementsAndQualitativeEvaluations(
        referenced_segment=drawn, **contents
    )


def _measurements(lesion: Lesion) -> list[sr.Measurement]:
    """They are in millimetres where those are known."""
    if lesion.diameter_mm is None:
        sizes = lesion.diameter_px, lesion.short_axis_px, lesion.depth_px, lesion.area_px
        length_unit, area_unit = _PIXELS
    else:
        sizes = lesion.diameter_mm, lesion.short_axis_mm, lesion.depth_mm, lesion.area_mm2
        length_unit, area_unit = _MILLIMETRES
    long_axis, short_axis, depth, area = (size or 0.0 for size in sizes)
    measurements = [
        sr.Measurement(codes.SCT.LongAxis, long_axis, length_unit),
        sr.Measurement(codes.SCT.ShortAxis, short_axis, length_unit),
        sr.Measurement(codes.DCM.DistanceFromSkin, depth, length_unit),
        sr.Measurement(codes.SCT.Area, area, area_unit),
        _percentage(codes.DCM.CertaintyOfFinding, lesion.score),
    ]
    if lesion.p_malignant is not None:
        measurements.append(_percentage(codes.DCM.ProbabilityOfCancer, lesion.p_malignant))
    return measurements


def _percentage(name: Code, share: float) -> sr.Measurement:
    return sr.Measurement(name, round(100 * share, 1), codes.UCUM.Percent)


def _evaluations(lesion: Lesion) -> list[sr.QualitativeEvaluation]:
    orientation = codes.DCM.Parallel if lesion.parallel else codes.DCM.NotParallel
    evaluations = [sr.QualitativeEvaluation(codes.DCM.Orientation, orientation)]
    if diagnosis := _DIAGNOSES.get(lesion.label):
        evaluations.append(sr.QualitativeEvaluation(codes.DCM.AssessmentCategory, diagnosis))
    return evaluations

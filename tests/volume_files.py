"""NIfTI and NRRD files, with the headers that 3D Slicer and ITK-SNAP give them."""

import nibabel
import nrrd
import numpy as np


def save_volume(path, picture, mm=1.0, origin=(0, 0, 0), axes=((1, 0, 0), (0, 1, 0)), **fields):
    """Save (H, W), or for NRRD (layers, H, W). ``axes`` are those of columns and rows, in LPS."""
    path.parent.mkdir(parents=True, exist_ok=True)
    steps = np.array([*(np.multiply(axes, np.reshape(mm, (-1, 1)))), np.cross(*axes)], float)
    voxels = np.swapaxes(picture, -1, -2)[..., None]
    if path.suffix != ".nrrd":
        affine = np.eye(4)
        affine[:3] = (np.vstack([steps, origin]) * [-1, -1, 1]).T
        nibabel.save(nibabel.Nifti1Image(voxels, affine), path)
        return
    layered = picture.ndim == 3
    header = {
        "space": "left-posterior-superior",
        "space directions": np.vstack([[np.nan] * 3, steps]) if layered else steps,
        "kinds": ["list"] * layered + ["domain"] * 3,
        "space origin": np.array(origin, float),
    }
    nrrd.write(str(path), voxels, header | fields, compression_level=1)


def save_segments(path, segments, mm=1.0, origin=(0, 0, 0)):
    """Save named masks as 3D Slicer does: cropped, and with a further layer where they overlap."""
    shape = next(iter(segments.values())).shape
    layers, fields = np.zeros((2, *shape), np.uint8), {}
    for number, (name, mask) in enumerate(segments.items()):
        layer = int(layers[0][mask].any())
        value = layers[layer].max() + 1
        layers[layer][mask] = value
        own = {"ID": f"Segment_{number + 1}", "Name": name, "Layer": layer, "LabelValue": value}
        fields |= {f"Segment{number}_{key}": str(text) for key, text in own.items()}
    rows, columns = np.nonzero(layers.any(0)) if layers.any() else ([0], [0])
    top, left = min(rows), min(columns)
    cropped = layers[:, top : max(rows) + 1, left : max(columns) + 1]
    extent = f"0;{shape[1] - 1};0;{shape[0] - 1};0;0;"
    fields["Segmentation_ReferenceImageExtentOffset"] = f"{left} {top} 0"
    fields["Segmentation_ConversionParameters"] = f"Reference image geometry|{'0;' * 16}{extent}|&"
    corner = np.add(origin, [left * mm, top * mm, 0])
    save_volume(path, cropped if cropped[1].any() else cropped[0], mm, corner, **fields)
